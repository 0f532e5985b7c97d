import { type ReactNode, useState } from "react";
import { useIsStored } from "../api/source";
import { Icon } from "../components/Icon";
import { Popover } from "../components/Popover";
import { SpanForm } from "../components/SpanForm";
import { formatSpan, parseTimeSpec } from "../format/time";
import { navigate, useViewState } from "../state/navigation";
import { useTimeRange } from "../state/recording";

function RangeForm({ close }: { close: () => void }): ReactNode {
  const state = useViewState();
  const { recorded, selecting } = useTimeRange();
  const isStored = useIsStored();
  const [texts, setTexts] = useState({ from: state.from, to: state.to });
  const range = { from: texts.from.trim(), to: texts.to.trim() };
  const from = range.from === "" ? recorded.from : parseTimeSpec(range.from, recorded.from);
  const to = range.to === "" ? recorded.to : parseTimeSpec(range.to, recorded.from);
  const valid = from !== null && to !== null && from < to;

  function apply(): void {
    // A time ago becomes an offset, or the range would move within the window.
    const slides = isStored && valid && [range.from, range.to].some((edge) => edge.startsWith("-"));
    navigate(slides ? selecting({ from, to }) : range);
    close();
  }

  return (
    <>
      <SpanForm
        texts={texts}
        placeholders={{ from: "the start", to: "the end" }}
        meaning={valid ? formatSpan({ from, to }) : null}
        onChange={setTexts}
        onApply={apply}
      />
      <p className="muted">
        Give an offset into the {isStored ? "window" : "recording"}, such as <code>2.5s</code>, or an RFC 3339
        time. Or drag across any chart.
      </p>
    </>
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
