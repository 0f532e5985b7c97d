import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useContext, useEffect } from "react";
import { useIsStored } from "../api/source";
import { Icon, IconButton } from "../components/Icon";
import { Link } from "../components/Link";
import { FileButton } from "../drop/FileDrop";
import { showingRecording } from "../drop/upload";
import { fileName } from "../format/names";
import { formatDuration, plural } from "../format/quantities";
import { ScopePicker } from "../scope/ScopePicker";
import { WindowControls } from "../scope/WindowControls";
import { adjust, navigate, useViewState } from "../state/navigation";
import { SummaryContext } from "../state/recording";
import { signOut, useSession } from "../state/session";
import { useShortcut } from "../state/shortcuts";
import { WHOLE_FLEET } from "../state/viewState";
import { useSystemTheme, useTheme } from "../theme/theme";
import { Help } from "./Help";
import logo from "./logo.svg?inline";
import { pageEntry, usePage } from "./pages";
import { Tabs } from "./Tabs";

export function ThemeButton(): ReactNode {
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

function SignOutButton(): ReactNode {
  const { mutate, isError } = useMutation({ mutationFn: signOut });
  return (
    <>
      {isError && (
        <span className="badge danger" role="alert">
          Still signed in
        </span>
      )}
      <IconButton icon="leave" label="Sign out" onClick={() => mutate()} />
    </>
  );
}

function Tools(): ReactNode {
  return (
    <>
      <FileButton />
      <ThemeButton />
      <Help />
      {useSession().needs_token && <SignOutButton />}
    </>
  );
}

function Brand(): ReactNode {
  return (
    <Link className="brand row" to={useIsStored() ? { ...WHOLE_FLEET, page: "fleet" } : { page: "overview" }}>
      <img src={logo} width="18" height="18" alt="" />
      Jetlag
    </Link>
  );
}

function ReadingWarnings(): ReactNode {
  const count = useContext(SummaryContext)?.warnings.length ?? 0;
  return (
    count > 0 && (
      <Link className="badge warning" to={{ page: "overview" }}>
        {plural(count, "reading warning")}
      </Link>
    )
  );
}

function useTitle(subject: string): void {
  const { label } = pageEntry(usePage());
  useEffect(() => {
    document.title = [label, subject, "Jetlag"].filter(Boolean).join(" · ");
  }, [label, subject]);
}

function FilesHeader(): ReactNode {
  const { recording } = useViewState();
  const { has_store } = useSession();
  const summary = useContext(SummaryContext);
  const files = summary?.files ?? [];
  const name = files.length > 1 ? plural(files.length, "file") : fileName(files[0] ?? "");
  useTitle(name);
  return (
    <header className="app-header row">
      <Brand />
      <Tabs />
      <span className="grow" />
      <ReadingWarnings />
      {summary && (
        <span className="clip muted small" title={files.join("\n")}>
          {name} · {formatDuration(summary.duration_ns)}
        </span>
      )}
      {recording && (
        <Link
          className="button small way-back"
          title="Close the dropped file"
          to={{ ...showingRecording(""), page: has_store ? "fleet" : "overview" }}
        >
          <Icon name="left" />
          {has_store ? "Back to the fleet" : "Back"}
        </Link>
      )}
      <Tools />
    </header>
  );
}

function StoreHeader(): ReactNode {
  const { namespace, service, pod } = useViewState();
  useTitle(pod || service || namespace);
  useShortcut("fleet", () => navigate({ page: "fleet" }));
  return (
    <header className="store-header">
      <div className="app-header row">
        <Brand />
        <ScopePicker />
        <WindowControls />
        <span className="divider" />
        <Tools />
      </div>
      <div className="app-header row">
        <Tabs />
        <span className="grow" />
        <ReadingWarnings />
      </div>
    </header>
  );
}

export function Header(): ReactNode {
  return useIsStored() ? <StoreHeader /> : <FilesHeader />;
}
