import { memo, type ReactNode } from "react";
import type { EventFrame, TimelineEvent } from "../api/types";
import { Failure, Placeholder } from "../components/Feedback";
import { IconButton } from "../components/Icon";
import { Link } from "../components/Link";
import { ShortName, Swatch } from "../components/Name";
import { Panel } from "../components/Panel";
import { CATEGORY_LABELS, isJava, splitName } from "../format/names";
import { formatDuration, formatWeight, plural } from "../format/quantities";
import { formatClockOf } from "../format/time";
import { useViewState } from "../state/navigation";
import { type Coloured, markOf } from "./colours";
import { SORT_LABELS, STATE_LABELS } from "./labels";
import type { SelectedEvent } from "./useEvent";

function Frame({ frame, coloured }: { frame: EventFrame; coloured: Coloured[] }): ReactNode {
  const { name, category, line, frame_type } = frame;
  const title = `${name} (${[CATEGORY_LABELS[category], ...(isJava(category) && frame_type !== "unknown" ? [frame_type] : [])].join(", ")})`;
  const content = (
    <>
      <Swatch colour={markOf(frame.colours, coloured) ?? category} />
      <ShortName name={splitName(frame)} title={title} />
      {line && <span className="muted number">:{line}</span>}
    </>
  );
  return (
    <li data-code={name} data-line={line} className={category === "application" ? "own" : undefined}>
      {isJava(category) ? (
        <Link className="name" to={{ source: name, line }}>
          {content}
        </Link>
      ) : (
        <span className="name">{content}</span>
      )}
    </li>
  );
}

function factsOf(event: TimelineEvent): [label: string, value: string | null][] {
  const { sort, subject, samples, state } = event;
  const isTimed = sort === "wait" || sort === "gc_work";
  const amount = formatWeight(event.weight, event.unit);
  return [
    ["Thread", event.thread],
    ["Time", formatClockOf(event.time, 0.001)],
    isTimed
      ? ["Lasted", formatDuration(event.duration_ns)]
      : [
          "Stands for",
          samples > 1 && event.unit !== "samples" ? `${amount}, in ${plural(samples, "sample")}` : amount,
        ],
    [
      sort === "gc_work"
        ? "Longest phase"
        : sort === "allocation"
          ? "Class"
          : state === "io"
            ? "Address or file"
            : "On",
      subject,
    ],
    ["Held by", event.holder],
  ];
}

const Details = memo(({ event, coloured }: { event: TimelineEvent; coloured: Coloured[] }): ReactNode => {
  const frames = event.frames.map((frame, depth) => ({ frame, depth }));
  return (
    <>
      <dl className="event-facts" aria-live="polite" aria-atomic>
        <dt>Event</dt>
        <dd className="name" title={event.source}>
          {SORT_LABELS[event.sort]} <Swatch colour={event.state} /> {STATE_LABELS[event.state]}
        </dd>
        {factsOf(event).flatMap(([label, value]) =>
          value ? [<dt key={label}>{label}</dt>, <dd key={`${label}:`}>{value}</dd>] : [],
        )}
        <dt className="unseen">In</dt>
        <dd className="unseen">{event.frames[0]?.name}</dd>
      </dl>
      {frames.length === 0 ? (
        <Placeholder>
          The JDK records no stacks of GC threads. <code>jetlag record --engine agent</code> does.
        </Placeholder>
      ) : (
        <ol className="event-stack scroll" aria-label="Stack">
          {frames.map(({ frame, depth }) => (
            <Frame key={depth} frame={frame} coloured={coloured} />
          ))}
        </ol>
      )}
    </>
  );
});

export function EventPanel({
  selected: { view, step },
  coloured,
}: {
  selected: SelectedEvent;
  coloured: Coloured[];
}): ReactNode {
  const isGone = useViewState().event !== "" && !view.loading;
  const header = (
    <>
      <h2 className="grow">Event</h2>
      {view.data && <IconButton icon="left" label="Previous event" onClick={() => step("previous")} />}
      {view.data && <IconButton icon="right" label="Next event" onClick={() => step("next")} />}
    </>
  );
  return (
    <Panel name="Event" header={header} className={view.data ? "event-panel filled" : "event-panel"}>
      {view.error !== null && <Failure view={view} />}
      <div className="loaded" aria-busy={view.loading}>
        {view.data ? (
          <Details event={view.data} coloured={coloured} />
        ) : (
          <p className="panel-text">
            {isGone && "The filters leave the selected event out. "}
            Click an event for its stack, then step with the arrow keys. Drag across the rows to mark a range,
            and right-click for more.
          </p>
        )}
      </div>
    </Panel>
  );
}
