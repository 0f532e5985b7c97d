import { type ReactNode, useEffect } from "react";
import { kindEntry } from "../api/kinds";
import type { Report } from "../api/types";
import { Segmented } from "../components/Controls";
import { Banner, EvidenceNotice } from "../components/Feedback";
import { Notes, Prose } from "../components/Prose";
import { ExplorerFrame, LAYOUTS } from "../explorer/Explorer";
import { GraphPanel } from "../explorer/GraphPanel";
import { ScopeLine } from "../explorer/ScopeLine";
import { SearchBox } from "../explorer/SearchBox";
import { TopPanel } from "../explorer/TopPanel";
import { useGraphs } from "../explorer/useGraphs";
import { formatDuration, formatWeight, plural } from "../format/quantities";
import { formatDateTime, spanOf } from "../format/time";
import { ThemeButton } from "../shell/Header";
import logo from "../shell/logo.svg?inline";
import { navigate, useViewState } from "../state/navigation";
import { useShortcut } from "../state/shortcuts";
import { NO_FOCUS } from "../state/viewState";
import { useAppliedTheme } from "../theme/theme";

const MOST_NAMED_SOURCES = 3;

function remarksOn({ top_down: flame, filters }: Report): string[] {
  const hidden = (weight: number, what: string): string | false =>
    weight > 0 && `${formatWeight(weight, flame.unit)} ${what} is left out.`;
  return [
    ...filters.map((filter) => `${filter}.`),
    flame.focus.length > 0 && "Only the stacks of the focused path were exported.",
    hidden(flame.hidden_idle, "of idle time"),
    hidden(flame.hidden_jvm_threads, "in the JVM's own threads"),
    "The table stays whole when you focus the graph.",
  ].filter((remark) => typeof remark === "string");
}

/** The page that an HTML export shows. */
export function ReportPage({ report }: { report: Report }): ReactNode {
  const { sources, reading_warnings, top_down: scope } = report;
  const { layout } = useViewState();
  const graphs = useGraphs(scope.kind);
  const { from, to } = spanOf(scope);
  const name = sources.length > MOST_NAMED_SOURCES ? plural(sources.length, "source") : sources.join(", ");
  useShortcut("leaveFocus", () => navigate(NO_FOCUS));
  useAppliedTheme();
  useEffect(() => {
    document.title = `${kindEntry(scope.kind).title} · ${name} · Jetlag`;
  }, [scope.kind, name]);

  return (
    <>
      <header className="app-header row">
        <span className="brand row">
          <img src={logo} width="18" height="18" alt="" />
          Jetlag
        </span>
        <span className="clip" title={sources.join("\n")}>
          {name}
        </span>
        <span className="clip grow muted">
          {formatDuration((to - from) * 1e6)} from {formatDateTime(from)}
        </span>
        {reading_warnings > 0 && (
          <span className="badge warning" title="Part of the recording could not be read">
            {plural(reading_warnings, "reading warning")}
          </span>
        )}
        <ThemeButton />
      </header>
      <main className="unfiltered">
        <ExplorerFrame kind={scope.kind}>
          {[scope.held, scope.gaps].map(
            (caveat) =>
              caveat && (
                <Banner key={caveat} tone="warning">
                  <p>
                    <Prose text={caveat} />
                  </p>
                </Banner>
              ),
          )}
          <div>
            <div className="explorer-heading row">
              <h1>{kindEntry(scope.kind).title}</h1>
              <div className="grow">{scope.source && <ScopeLine scope={scope} />}</div>
              <SearchBox graphs={graphs} />
              <Segmented
                label="Layout"
                options={LAYOUTS}
                value={layout}
                onChange={(chosen) => navigate({ layout: chosen })}
              />
            </div>
            <Notes notes={[...scope.notes, ...remarksOn(report)]} />
          </div>
          {scope.evidence ? (
            <EvidenceNotice evidence={scope.evidence} />
          ) : (
            <div className={`explorer-panels ${layout}`}>
              {layout !== "flame" && (
                <div className="explorer-tables column">
                  <TopPanel kind={scope.kind} />
                </div>
              )}
              {layout !== "table" && <GraphPanel graphs={graphs} />}
            </div>
          )}
        </ExplorerFrame>
      </main>
    </>
  );
}
