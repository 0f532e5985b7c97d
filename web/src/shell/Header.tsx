import { type ReactNode, useEffect } from "react";
import { IconButton } from "../components/Icon";
import { Link } from "../components/Link";
import { fileName } from "../format/names";
import { formatDuration, plural } from "../format/quantities";
import { useDeadlocks } from "../pages/deadlocks/useDeadlocks";
import { adjust, navigate, useViewState } from "../state/navigation";
import { useSummary } from "../state/recording";
import { useShortcut } from "../state/shortcuts";
import type { Page } from "../state/viewState";
import { useSystemTheme, useTheme } from "../theme/theme";
import { Help } from "./Help";
import logo from "./logo.svg";
import { PAGES } from "./pages";

const TABS = Object.keys(PAGES) as Page[];

function ThemeButton(): ReactNode {
  const system = useSystemTheme();
  const other = useTheme() === "dark" ? "light" : "dark";
  // Switching back to the system's theme follows the system again.
  const flip = (): void => adjust({ theme: other === system ? "system" : other });
  useShortcut("theme", flip);
  return (
    <IconButton
      icon={other === "dark" ? "moon" : "sun"}
      label={`Switch to the ${other} theme`}
      onClick={flip}
    />
  );
}

function Tabs(): ReactNode {
  const { page } = useViewState();
  const unrecorded: Page[] = useSummary().kinds.flatMap(({ kind, source }) => (source === null ? kind : []));
  const deadlocks = useDeadlocks().data?.cycles.length ?? 0;
  useShortcut("page", (key) => navigate({ page: TABS[Number(key) - 1] ?? page }));
  useShortcut("timeline", () => navigate({ page: "timeline" }));
  useShortcut("flow", () => navigate({ page: "flow" }));
  useShortcut("fidelity", () => navigate({ page: "fidelity" }));
  return (
    <nav className="tabs" aria-label="Pages">
      {TABS.map((tab) => (
        <Link
          key={tab}
          to={{ page: tab }}
          className={unrecorded.includes(tab) ? "row unrecorded" : "row"}
          title={unrecorded.includes(tab) ? "Not in this recording" : undefined}
          aria-current={tab === page ? "page" : undefined}
        >
          {PAGES[tab].label}
          {tab === "deadlocks" && deadlocks > 0 && <span className="badge danger">{deadlocks}</span>}
        </Link>
      ))}
    </nav>
  );
}

export function Header(): ReactNode {
  const { page } = useViewState();
  const { files, duration_ns, warnings } = useSummary();
  const recording = files.length === 1 ? fileName(files[0] ?? "") : plural(files.length, "file");
  useEffect(() => {
    document.title = `${PAGES[page].label} · ${recording} · Jetlag`;
  }, [page, recording]);
  return (
    <header className="app-header row">
      <Link className="brand row" to={{ page: "overview" }}>
        <img src={logo} width="18" height="18" alt="" />
        Jetlag
      </Link>
      <Tabs />
      <span className="grow" />
      {warnings.length > 0 && (
        <Link className="badge warning" to={{ page: "overview" }}>
          {plural(warnings.length, "reading warning")}
        </Link>
      )}
      <span className="clip muted small" title={files.join("\n")}>
        {recording} · {formatDuration(duration_ns)}
      </span>
      <ThemeButton />
      <Help />
    </header>
  );
}
