import { type ReactNode, useState } from "react";
import { useIsStored } from "../api/source";
import { Icon } from "../components/Icon";
import { Popover } from "../components/Popover";
import { formatSpan, parseTimeSpec } from "../format/time";
import { navigate, useViewState } from "../state/navigation";
import { useTimeRange } from "../state/recording";

function RangeForm({ close }: { close: () => void }): ReactNode {
  const state = useViewState();
  const { recorded, selecting } = useTimeRange();
  const isStored = useIsStored();
  const [range, setRange] = useState({ from: state.from, to: state.to });
  const from = range.from === "" ? recorded.from : parseTimeSpec(range.from, recorded.from);
  const to = range.to === "" ? recorded.to : parseTimeSpec(range.to, recorded.from);
  const valid = from !== null && to !== null && from < to;

  function apply(): void {
    // A time ago would slide through the window.
    const slides = isStored && valid && [range.from, range.to].some((edge) => edge.startsWith("-"));
    navigate(slides ? selecting({ from, to }) : range);
    close();
  }

  const field = (edge: keyof typeof range, label: string, placeholder: string): ReactNode => (
    <label className="row grow">
      {label}
      <input
        className="field grow"
        placeholder={placeholder}
        value={range[edge]}
        onChange={(event) => setRange({ ...range, [edge]: event.target.value.trim() })}
      />
    </label>
  );
  return (
    <form className="column" action={apply}>
      <div className="row">
        {field("from", "From", "the start")}
        {field("to", "To", "the end")}
        <button type="submit" className="button primary" disabled={!valid}>
          Apply
        </button>
      </div>
      <output>{valid ? formatSpan({ from, to }) : "These are not two times in order."}</output>
      <p className="muted">
        Give an offset into the {isStored ? "window" : "recording"}, such as <code>2.5s</code>, or an RFC 3339
        time. Or drag across any chart.
      </p>
    </form>
  );
}

export function RangePicker(): ReactNode {
  // Beside a time picker, this one needs another name.
  const name = useIsStored() ? "Range" : "Time";
  const label = (
    <>
      <Icon name="clock" /> {name}
    </>
  );
  return (
    <Popover name={name} label={label}>
      {(close) => <RangeForm close={close} />}
    </Popover>
  );
}

/** Zooming changes what the charts span, so that a finer range can be dragged. It filters nothing. */
export function ZoomButtons(): ReactNode {
  const { from, to, zoom_from, zoom_to } = useViewState();
  return (
    <>
      {(from || to) && (from !== zoom_from || to !== zoom_to) && (
        <button
          type="button"
          className="link number"
          onClick={() => navigate({ zoom_from: from, zoom_to: to })}
        >
          Zoom in
        </button>
      )}
      {(zoom_from || zoom_to) && (
        <button
          type="button"
          className="link number"
          onClick={() => navigate({ zoom_from: "", zoom_to: "" })}
        >
          Zoom out
        </button>
      )}
    </>
  );
}
