import type { ReactNode } from "react";
import { selectionOf } from "../../api/selection";
import type { DumpedThread, ThreadDumps } from "../../api/types";
import { useView } from "../../api/useView";
import { EvidenceNotice, Loaded, Placeholder } from "../../components/Feedback";
import { Name, ThreadLabel } from "../../components/Name";
import { Panel } from "../../components/Panel";
import { Stack } from "../../components/Stack";
import { Table } from "../../components/Table";
import { podOf } from "../../format/names";
import { plural } from "../../format/quantities";
import { matcherFor } from "../../format/search";
import { formatClockOf } from "../../format/time";
import { adjust, navigate, useViewState } from "../../state/navigation";
import { useHasSeveralJvms } from "../../state/recording";

/** `key` is the name, with a number after it for the later threads of that name. */
type KeyedThread = DumpedThread & { key: string };

function withKeys(threads: DumpedThread[]): KeyedThread[] {
  const seen = new Map<string, number>();
  return threads.map((thread) => {
    const count = (seen.get(thread.name) ?? 0) + 1;
    seen.set(thread.name, count);
    return { ...thread, key: count === 1 ? thread.name : `${thread.name} (${count})` };
  });
}

function ThreadName({ thread }: { thread: DumpedThread }): ReactNode {
  return (
    <span className={thread.idle ? "name muted" : "name"}>
      <ThreadLabel name={thread.name} />
      {thread.deadlocked && <span className="badge danger">deadlocked</span>}
      {thread.stuck && !thread.deadlocked && <span className="badge warning">stuck</span>}
      {thread.idle && <span className="badge">idle</span>}
    </span>
  );
}

function TopFrame({ thread: { frames } }: { thread: DumpedThread }): ReactNode {
  const frame = frames.find(({ category }) => category === "application") ?? frames[0];
  return frame && <Name of={{ name: frame.method, category: frame.category }} />;
}

function ThreadStack({ thread }: { thread: DumpedThread }): ReactNode {
  const { stuck } = thread;
  const header = (
    <>
      <h2 className="clip">{thread.name}</h2>
      <span className="muted small">{thread.state}</span>
    </>
  );
  return (
    <Panel name="Thread" header={header}>
      {stuck && (
        <p className="panel-text">
          <strong>Stuck:</strong> the same stack in {plural(stuck.dumps, "dump")} in a row, from{" "}
          {formatClockOf(stuck.since)} to {formatClockOf(stuck.until)}.
        </p>
      )}
      <div className="scroll">
        <Stack frames={thread.frames} />
      </div>
    </Panel>
  );
}

function DumpPicker({ dumps, shown }: ThreadDumps): ReactNode {
  const hasSeveralJvms = useHasSeveralJvms();
  const options = dumps.map((dump, index) => ({ ...dump, index }));
  return (
    <select
      className="field"
      aria-label="Dump"
      value={shown ?? 0}
      onChange={(event) => navigate({ dump: Number(event.target.value) })}
    >
      {options.map(({ time, thread_count, target, index }) => (
        <option key={index} value={index}>
          Dump {index + 1} of {dumps.length}, {formatClockOf(time)}, {plural(thread_count, "thread")}
          {hasSeveralJvms && target && `, ${podOf(target)}`}
        </option>
      ))}
    </select>
  );
}

function Dump({ dumps }: { dumps: ThreadDumps }): ReactNode {
  const { chosen, search } = useViewState();
  if (dumps.evidence) return <EvidenceNotice evidence={dumps.evidence} />;
  const matches = matcherFor(search);
  const threads = withKeys(dumps.threads).filter(
    ({ name, frames }) => search === "" || matches(name) || frames.some(({ method }) => matches(method)),
  );
  const shown = threads.find(({ key }) => key === chosen) ?? threads[0];
  const header = (
    <>
      <DumpPicker {...dumps} />
      <input
        className="field grow"
        aria-label="Filter by name or frame"
        placeholder="Filter by name or frame"
        value={search}
        onChange={(event) => adjust({ search: event.target.value })}
      />
    </>
  );
  return (
    <div className="dump">
      <Panel name="Thread dump" header={header}>
        <Table<KeyedThread>
          name="Dumped threads"
          columns={[
            { label: "Thread", cell: (thread) => <ThreadName thread={thread} /> },
            { label: "At", cell: (thread) => <TopFrame thread={thread} /> },
            {
              label: "State",
              width: 116,
              cell: ({ state }) => <span className="muted small">{state?.split(" ")[0]}</span>,
            },
          ]}
          rows={threads}
          keyOf={({ key }) => key}
          chosen={shown?.key}
          onChoose={({ key }) => adjust({ chosen: key })}
          choosesOnArrow
        >
          {!shown && <Placeholder>No thread of this dump passes the filters.</Placeholder>}
        </Table>
      </Panel>
      {shown && <ThreadStack thread={shown} />}
    </div>
  );
}

export function Dumps(): ReactNode {
  const state = useViewState();
  const view = useView("dumps", { ...selectionOf(state), dump: state.dump });
  return <Loaded view={view}>{(dumps) => <Dump dumps={dumps} />}</Loaded>;
}
