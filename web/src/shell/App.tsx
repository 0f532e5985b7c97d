import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useMemo } from "react";
import { loadKinds } from "../api/kinds";
import { SourceContext, sourceOf } from "../api/source";
import { viewOf } from "../api/useView";
import { Loaded } from "../components/Feedback";
import { FileDrop } from "../drop/FileDrop";
import { clock } from "../state/clock";
import { openFirstPage, useViewState } from "../state/navigation";
import { loadSession, session, useSession } from "../state/session";
import { useStore } from "../state/store";
import { useAppliedTheme } from "../theme/theme";
import { SignIn } from "./SignIn";
import { Workspace } from "./Workspace";
import "./Shell.css";

function SignedIn(): ReactNode {
  const state = useViewState();
  const { has_store } = useSession();
  const time = useStore(clock);
  // Memoised by value: most state changes leave the source alone, and must not redraw every view.
  const written = JSON.stringify(sourceOf(state, has_store, time));
  const source = useMemo(() => JSON.parse(written), [written]);
  return (
    <SourceContext value={source}>
      <Workspace key={state.recording} />
      <FileDrop />
    </SourceContext>
  );
}

async function start(): Promise<true> {
  await Promise.all([loadSession(), loadKinds()]);
  openFirstPage();
  return true;
}

export function App(): ReactNode {
  useAppliedTheme();
  const mayRead = useStore(session)?.may_read;
  const started = viewOf(useQuery({ queryKey: ["start"], queryFn: start }));
  return <Loaded view={started}>{() => (mayRead ? <SignedIn /> : <SignIn />)}</Loaded>;
}
