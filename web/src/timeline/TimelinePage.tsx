import { type ReactNode, useMemo } from "react";
import type { EventSort, TimelineThreads } from "../api/types";
import { useView } from "../api/useView";
import { Segmented, Switch } from "../components/Controls";
import { EvidenceNotice, Loaded } from "../components/Feedback";
import { Link } from "../components/Link";
import { Legend } from "../components/Name";
import { Notes } from "../components/Prose";
import { formatCount, plural } from "../format/quantities";
import { formatSpan } from "../format/time";
import { navigate, useViewState } from "../state/navigation";
import type { ViewState } from "../state/viewState";
import { ColourPanel } from "./ColourPanel";
import { colouredOf } from "./colours";
import { EventPanel } from "./EventPanel";
import { STATE_LABELS, STATES } from "./labels";
import { PanSlider, Sliders } from "./Sliders";
import { Tracks } from "./Tracks";
import { useEvent } from "./useEvent";
import { useMarkedRange } from "./useMarkedRange";
import type { Controls } from "./useRowCursor";
import { timelineQuery } from "./useViewport";
import { useZoom } from "./useZoom";
import "./Timeline.css";

const EVENTS: { value: ViewState["events"]; label: string; hint: string; needs?: EventSort }[] = [
  { value: "time", label: "Time", hint: "CPU samples, wall samples, waits and GC work together" },
  { value: "cpu", label: "CPU", hint: "CPU samples", needs: "cpu_sample" },
  { value: "wall", label: "Wall", hint: "Wall-clock samples", needs: "wall_sample" },
  {
    value: "waits",
    label: "Waits",
    hint: "Locks, I/O, sleeps and parks, with their exact durations",
    needs: "wait",
  },
  { value: "alloc", label: "Allocation", hint: "Allocation samples", needs: "allocation" },
];
const STATE_LEGEND = STATES.map((colour) => ({ colour, label: STATE_LABELS[colour] }));

function Heading({ threads, controls }: { threads: TimelineThreads; controls: Controls }): ReactNode {
  const { events, idle } = useViewState();
  const listed = threads.pools.reduce((sum, pool) => sum + pool.threads.length, 0);
  const options = EVENTS.map((option) => ({
    ...option,
    disabled: option.needs && !threads.recorded.includes(option.needs),
  }));
  return (
    <div className="timeline-heading row small">
      <h1>Timeline</h1>
      <p className="grow clip">
        <span className="muted">
          {listed < threads.thread_count && `The busiest ${formatCount(listed)} of `}
          {plural(threads.thread_count, "thread")}
        </span>{" "}
        {threads.hidden_jvm_threads > 0 && (
          <Link className="link" to={{ view: "expert" }} title="Show them, in expert mode">
            +{plural(threads.hidden_jvm_threads, "JVM thread")}
          </Link>
        )}
      </p>
      <Segmented
        label="Events"
        options={options}
        value={events}
        onChange={(value) => navigate({ events: value })}
      />
      <Switch
        checked={idle}
        hint="Also draw the stacks of threads that wait for work"
        onChange={(checked) => navigate({ idle: checked })}
      >
        Idle stacks
      </Switch>
      <Sliders zoom={controls.zoom} />
    </div>
  );
}

function Footer({ controls: { zoom, range } }: { controls: Controls }): ReactNode {
  return (
    <div className="timeline-footer panel-footer row">
      <output
        className="grow clip number"
        aria-label={range.span ? "Marked range" : "Time in view"}
        aria-live="off"
      >
        {formatSpan(range.span ?? zoom.span)}
        {range.span && (
          <>
            <button type="button" className="link" onClick={range.zoomTo}>
              Zoom to it
            </button>
            <button type="button" className="link" onClick={range.filterTo}>
              Add as a filter
            </button>
          </>
        )}
      </output>
      <Legend items={STATE_LEGEND} />
      <span className="legend name">
        <span className="swatch unknown" /> Unknown
      </span>
    </div>
  );
}

export function TimelinePage(): ReactNode {
  const state = useViewState();
  const view = useView("timeline/threads", { ...timelineQuery(state), idle: false, limit: state.rows });
  const coloured = useMemo(() => colouredOf(state.colour), [state.colour]);
  const zoom = useZoom();
  const controls = { zoom, range: useMarkedRange(zoom), selected: useEvent(zoom, coloured) };
  return (
    <Loaded view={view} className="timeline">
      {(threads) => (
        <>
          <Heading threads={threads} controls={controls} />
          <Notes notes={threads.evidence ? [] : threads.notes} />
          {threads.evidence ? (
            <EvidenceNotice evidence={threads.evidence} />
          ) : (
            <div className="timeline-panels">
              <section className="panel" aria-label="Timeline">
                <Tracks pools={threads.pools} coloured={coloured} controls={controls} />
                <PanSlider zoom={zoom} />
                <Footer controls={controls} />
              </section>
              <div className="column">
                <EventPanel selected={controls.selected} coloured={coloured} />
                <ColourPanel coloured={coloured} />
              </div>
            </div>
          )}
        </>
      )}
    </Loaded>
  );
}
