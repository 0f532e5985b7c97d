import type { CSSProperties, ReactNode } from "react";
import { IconButton } from "../components/Icon";
import { formatDuration } from "../format/quantities";
import { formatSpan } from "../format/time";
import { adjust, useViewState } from "../state/navigation";
import { clampTo, DEPTH, NAME_WIDTH, ROW_HEIGHT } from "./rows";
import { lengthOf, NARROWEST, timeAtShare, type Zoom } from "./useZoom";

const STEPS = 60;

interface SliderProps {
  label: string;
  least: number;
  most: number;
  value: number;
  /** The value in words. */
  text: string;
  onChange: (value: number) => void;
}

/** Each step multiplies the value by the same factor. */
function Slider({ label, least, most, value, text, onChange }: SliderProps): ReactNode {
  const factors = Math.log(most / least) || 1;
  return (
    <input
      type="range"
      className="slider"
      aria-label={label}
      aria-valuetext={text}
      title={`${label}: ${text}`}
      max={STEPS}
      value={Math.round((Math.log(value / least) / factors) * STEPS)}
      onChange={(event) => onChange(least * Math.exp((event.target.valueAsNumber / STEPS) * factors))}
    />
  );
}

function SizeSlider({
  field,
  label,
  unit,
}: {
  field: "height" | "depth";
  label: string;
  unit: string;
}): ReactNode {
  const bounds = field === "height" ? ROW_HEIGHT : DEPTH;
  const value = clampTo(bounds, useViewState()[field]);
  // Rounded away from the present value, so that every key press changes it.
  const change = (next: number): void =>
    adjust({ [field]: clampTo(bounds, next > value ? Math.ceil(next) : Math.floor(next)) });
  return (
    <span className="slider-group row">
      <span className="muted">{label}</span>
      <Slider label={label} {...bounds} value={value} text={`${value} ${unit}`} onChange={change} />
      {field === "depth" && <span className="depth number">{value}</span>}
    </span>
  );
}

export function Sliders({ zoom }: { zoom: Zoom }): ReactNode {
  const [whole, length] = [Math.max(NARROWEST, lengthOf(zoom.recorded)), lengthOf(zoom.span)];
  return (
    <>
      <SizeSlider field="height" label="Height" unit="pixels" />
      <SizeSlider field="depth" label="Depth" unit="frames" />
      <span className="slider-group zoom row">
        <IconButton icon="minus" label="Twice the time" onClick={() => zoom.zoomBy(0.5)} />
        <Slider
          label="Zoom"
          least={1}
          most={whole / NARROWEST}
          value={whole / length}
          text={formatDuration(length * 1e6)}
          onChange={(scale) => zoom.zoomBy(scale / (whole / length))}
        />
        <IconButton icon="plus" label="Half the time" onClick={() => zoom.zoomBy(2)} />
      </span>
    </>
  );
}

/** A scroll bar for time. */
export function PanSlider({ zoom: { span, recorded, centreOn } }: { zoom: Zoom }): ReactNode {
  const centres = { from: recorded.from + lengthOf(span) / 2, to: recorded.to - lengthOf(span) / 2 };
  const room = lengthOf(centres);
  return (
    <input
      type="range"
      className="pan"
      aria-label="Time in view"
      aria-valuetext={formatSpan(span)}
      max={1}
      step="any"
      disabled={room < 0.01}
      value={room < 0.01 ? 0 : (span.from - recorded.from) / room}
      style={
        {
          marginLeft: NAME_WIDTH,
          "--thumb": `max(20px, ${(100 * lengthOf(span)) / lengthOf(recorded)}%)`,
        } as CSSProperties
      }
      onChange={(event) => centreOn(timeAtShare(event.target.valueAsNumber, centres))}
    />
  );
}
