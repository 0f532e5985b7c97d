import { type ReactNode, useState } from "react";
import { ANY_THREAD, selectionOf } from "../api/selection";
import type { Pool, Threads } from "../api/types";
import { useView } from "../api/useView";
import { Loaded, Placeholder } from "../components/Feedback";
import { Icon } from "../components/Icon";
import { ThreadLabel } from "../components/Name";
import { Popover } from "../components/Popover";
import { formatCount, formatWeight, plural } from "../format/quantities";
import { matcherFor } from "../format/search";
import { navigate, useViewState } from "../state/navigation";
import { ALL_THREADS, toggle } from "../state/viewState";

const MOST_FETCHED = 5000;
const MOST_POOLS = 200;
const MOST_THREADS_OF_A_POOL = 8;
const MOST_THREADS_FOUND = 200;

interface ChoiceProps {
  field: "pool" | "thread_name";
  name: string;
  figure: string;
  /** Set for a thread that stands under its pool. */
  within?: Pool;
}

function Choice({ field, name, figure, within }: ChoiceProps): ReactNode {
  const state = useViewState();
  const throughPool = within !== undefined && state.pool.includes(within.name);
  return (
    <label className={`thread-choice row ${within ? "pooled" : field}`}>
      <input
        type="checkbox"
        aria-label={name}
        checked={throughPool || state[field].includes(name)}
        disabled={throughPool}
        onChange={() => navigate({ [field]: toggle(state[field], name) })}
      />
      <span className="grow name">
        <ThreadLabel name={name} />
      </span>
      <span className="muted number">{figure}</span>
    </label>
  );
}

function Choices({ threads, search }: { threads: Threads; search: string }): ReactNode {
  const matches = search === "" ? () => true : matcherFor(search);
  const cpu = (weight: number): string => (weight === 0 ? "" : formatWeight(weight, threads.cpu_unit));
  const most = search === "" ? MOST_THREADS_OF_A_POOL : MOST_THREADS_FOUND;
  const found = threads.pools
    .map((pool) => {
      // Threads are chosen by name, so threads with the same name are one choice.
      const byName = new Map<string, number>();
      for (const { name, cpu } of pool.threads)
        if (matches(name)) byName.set(name, (byName.get(name) ?? 0) + cpu);
      return { pool, members: [...byName] };
    })
    .filter(({ members }) => members.length > 0);
  if (found.length === 0) return <Placeholder>No thread has such a name.</Placeholder>;
  return (
    <div className="scroll">
      {found.slice(0, MOST_POOLS).map(({ pool, members }) => (
        <div key={pool.name}>
          {pool.threads.some(({ name }) => name !== members[0]?.[0]) ? (
            <>
              <Choice
                field="pool"
                name={pool.name}
                figure={`${plural(pool.thread_count, "thread")} ${cpu(pool.cpu) && "·"} ${cpu(pool.cpu)}`}
              />
              {members.slice(0, most).map(([name, weight]) => (
                <Choice key={name} field="thread_name" name={name} figure={cpu(weight)} within={pool} />
              ))}
              {members.length > most && (
                <p className="thread-choice pooled muted">
                  {formatCount(members.length - most)} more: search for them
                </p>
              )}
            </>
          ) : (
            <Choice field="thread_name" name={members[0]?.[0] ?? ""} figure={cpu(pool.cpu)} />
          )}
        </div>
      ))}
      {found.length > MOST_POOLS && (
        <Placeholder>{plural(found.length - MOST_POOLS, "more pool")}: search for them</Placeholder>
      )}
    </div>
  );
}

function ThreadList(): ReactNode {
  const [search, setSearch] = useState("");
  const view = useView("threads", {
    ...selectionOf(useViewState()),
    ...ANY_THREAD,
    subject: "",
    limit: MOST_FETCHED,
  });
  return (
    <>
      <div className="row">
        <input
          className="field grow"
          aria-label="Find a thread"
          placeholder="Find a thread: text or regex"
          value={search}
          onChange={(event) => setSearch(event.target.value)}
        />
        <button
          type="button"
          className="button"
          disabled={search === ""}
          onClick={() => navigate({ ...ALL_THREADS, thread: `(?i)${search}` })}
        >
          Select matches
        </button>
        <button type="button" className="button" onClick={() => navigate(ALL_THREADS)}>
          Reset
        </button>
      </div>
      <Loaded view={view}>{(threads) => <Choices threads={threads} search={search} />}</Loaded>
      <p className="muted">Ranked by CPU. With nothing ticked, every thread counts.</p>
    </>
  );
}

export function ThreadPicker(): ReactNode {
  const label = (
    <>
      <Icon name="threads" /> Threads
    </>
  );
  return (
    <Popover name="Threads" label={label}>
      {() => <ThreadList />}
    </Popover>
  );
}
