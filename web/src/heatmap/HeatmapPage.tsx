import { type ReactNode, useState } from "react";
import { chartSelectionOf } from "../api/selection";
import type { Heatmap } from "../api/types";
import { useView } from "../api/useView";
import { Loaded } from "../components/Feedback";
import { KindSwitch } from "../components/KindSwitch";
import { Panel } from "../components/Panel";
import { Explorer } from "../explorer/Explorer";
import { TopPanel } from "../explorer/TopPanel";
import { formatDuration, formatWeight, withoutZeros } from "../format/quantities";
import { navigate, useViewState } from "../state/navigation";
import { usePageKind } from "../state/recording";
import { NO_FOCUS } from "../state/viewState";
import { kindColour, tint } from "../theme/theme";
import { heaviestCell } from "./grid";
import { HeatmapPlot } from "./HeatmapPlot";
import "./Heatmap.css";

/** When a column is as long as the period of some spikes, they line up in one row. */
function ColumnField({ heatmap }: { heatmap: Heatmap | null }): ReactNode {
  const { column_ms } = useViewState();
  const [draft, setDraft] = useState<string | null>(null);
  function apply(field: HTMLInputElement): void {
    if (!field.reportValidity()) return;
    navigate({ column_ms: field.value === "" ? null : field.valueAsNumber });
    setDraft(null);
  }
  return (
    <label className="row muted small" title="Set it to a spike's period, and the spikes form a level line">
      Column
      <input
        className="field heatmap-column number"
        type="number"
        min={50}
        max={86_400_000}
        value={draft ?? column_ms ?? ""}
        onChange={(event) => setDraft(event.target.value)}
        placeholder={heatmap ? String((heatmap.cell_ns * heatmap.rows) / 1e6) : ""}
        onKeyDown={(event) => event.key === "Enter" && apply(event.currentTarget)}
        onBlur={(event) => (event.currentTarget.validity.valid ? apply(event.currentTarget) : setDraft(null))}
      />
      ms
    </label>
  );
}

function Scale({ heatmap }: { heatmap: Heatmap }): ReactNode {
  const most = formatWeight(heatmap.cells[heaviestCell(heatmap)] ?? 0, heatmap.unit);
  return (
    <p className="row muted small number" style={tint(kindColour(heatmap.kind))}>
      0 <span className="heatmap-scale" /> {most} in a cell of {withoutZeros(formatDuration(heatmap.cell_ns))}
    </p>
  );
}

export function HeatmapPage(): ReactNode {
  const state = useViewState();
  const kind = usePageKind();
  const view = useView("heatmap", { ...chartSelectionOf(state, kind), column_ms: state.column_ms });
  const heatmap = view.data?.evidence ? null : view.data;
  const header = (
    <>
      <KindSwitch label="Kind" value={kind} onChange={(of) => navigate({ ...NO_FOCUS, of, chosen: "" })} />
      <ColumnField heatmap={heatmap} />
      <span className="grow" />
      {heatmap && <Scale heatmap={heatmap} />}
    </>
  );
  return (
    <>
      <Panel
        name="Heatmap"
        header={header}
        className={view.data?.evidence ? "heatmap-panel" : "heatmap-panel drawn"}
      >
        {/* The explorer gives an empty view's reason. */}
        <Loaded view={view}>
          {() => heatmap && <HeatmapPlot key={heatmap.cell_ns} heatmap={heatmap} />}
        </Loaded>
      </Panel>
      <Explorer key={kind} kind={kind}>
        <TopPanel kind={kind} />
      </Explorer>
    </>
  );
}
