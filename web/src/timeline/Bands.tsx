import { memo, type ReactNode } from "react";
import { timeTicks } from "../charts/ticks";
import type { Pixels } from "../components/useCanvas";
import { formatShare, plural } from "../format/quantities";
import type { TimeSpan } from "../format/time";
import type { Colour } from "../theme/theme";
import { Bitmap, paintStacked } from "./Bitmap";
import { Drifting } from "./Drifting";
import type { Scene } from "./paintRow";
import type { Viewport } from "./useViewport";
import { shareAt } from "./useZoom";

const TICK_SPACING: Pixels = 110;

interface Band {
  name: string;
  /** The value at the top of the band. */
  scale: string;
  full: number;
  height: Pixels;
  format: (value: number) => string;
  layers: { label: string; colour: Colour; values: (number | null)[] }[];
}

/** The bands for which the recording has data. */
export function bandsOf({ bands }: Viewport): Band[] {
  const sums = (bands.java_cores.length > 0 ? bands.java_cores : bands.jvm_cores).map(
    (_, column) => (bands.java_cores[column] ?? 0) + (bands.jvm_cores[column] ?? 0),
  );
  // Samples come in bursts, and the few columns that catch two should not set the scale.
  const cores = Math.max(
    1,
    Math.ceil((sums.sort((one, other) => one - other)[Math.floor(sums.length * 0.98)] ?? 0) - 0.05),
  );
  const others = bands.machine_load.map(
    (load, column) => load && Math.max(0, load - (bands.jvm_load[column] ?? 0)),
  );
  const all: Band[] = [
    {
      name: "CPU load",
      scale: "100%",
      full: 1,
      height: 22,
      format: formatShare,
      layers: [
        { label: "JVM's share of all processors", colour: "orange", values: bands.jvm_load },
        { label: "Other processes", colour: "idle", values: others },
      ],
    },
    {
      name: "Sampled CPU",
      scale: plural(cores, "core"),
      full: cores,
      height: 26,
      format: (value) => `${value.toFixed(2)} cores`,
      layers: [
        { label: "Java threads", colour: "running", values: bands.java_cores },
        { label: "GC, compiler and VM threads", colour: "gc", values: bands.jvm_cores },
      ],
    },
    {
      name: "GC pauses",
      scale: "100%",
      full: 1,
      height: 18,
      format: formatShare,
      layers: [{ label: "Paused", colour: "gc", values: bands.paused }],
    },
  ];
  return all.filter(({ layers }) => layers.some(({ values }) => values.length > 0));
}

export const Bands = memo(
  ({ scene }: { scene: Scene }): ReactNode =>
    bandsOf(scene.viewport).map(({ name, scale, full, height, layers }) => (
      <div key={name} className="track band" style={{ height }}>
        <div className="track-name row muted">
          <span className="grow">{name}</span>
          {scale}
        </div>
        <div className="track-plot" role="img" aria-label={name}>
          <Drifting>
            <Bitmap
              width={scene.viewport.columns}
              height={height}
              paint={(picture) => {
                const inked = layers.map(({ colour, values }) => ({ ink: scene.inks[colour], values }));
                paintStacked(picture, inked, full, 2, height - 3);
              }}
            />
          </Drifting>
        </div>
      </div>
    )),
);

export function Ruler({
  span,
  width,
  children,
}: {
  span: TimeSpan;
  width: Pixels;
  children: ReactNode;
}): ReactNode {
  return (
    <div className="track ruler muted">
      <div className="track-name row">{children}</div>
      <div className="track-plot number" aria-hidden>
        {timeTicks(span, Math.max(1, width / TICK_SPACING)).map(({ time, label }) => (
          <span key={label} style={{ translate: Math.round(shareAt(time, span) * width) }}>
            {label}
          </span>
        ))}
      </div>
    </div>
  );
}
