import { type ReactNode, useEffect, useState } from "react";
import { queryClient } from "../api/queryClient";
import { useSource } from "../api/source";
import { Switch } from "../components/Controls";
import { IconButton } from "../components/Icon";
import type { Milliseconds, TimeSpan } from "../format/time";
import { clock, refresh } from "../state/clock";
import { navigate, useViewState } from "../state/navigation";
import { useShortcut } from "../state/shortcuts";
import { formatState } from "../state/viewState";
import { fixedWindow, showingPresent, showingWindow } from "../state/window";
import { TimePicker } from "./TimePicker";

const LIVE_PERIOD: Milliseconds = 10_000;

function LiveSwitch(): ReactNode {
  const state = useViewState();
  useEffect(() => {
    if (!state.live) return;
    // A refresh cancels pending requests, so it waits for them, or a slow view would never be shown.
    const tick = (): unknown => document.hidden || queryClient.isFetching() > 0 || refresh();
    const timer = setInterval(tick, LIVE_PERIOD);
    document.addEventListener("visibilitychange", tick);
    return () => {
      clearInterval(timer);
      document.removeEventListener("visibilitychange", tick);
    };
  }, [state.live]);
  return (
    <span className={state.live ? "row live" : "row"}>
      <Switch
        checked={state.live}
        hint={`End the window now, and move it on every ${LIVE_PERIOD / 1000} seconds`}
        onChange={(live) => navigate(live ? { ...showingPresent(state, clock.get().now), live } : { live })}
      >
        Live
      </Switch>
    </span>
  );
}

function CopyLink({ span }: { span: TimeSpan }): ReactNode {
  const link = new URL(formatState({ ...useViewState(), ...fixedWindow(span) }), location.href).href;
  const [copied, setCopied] = useState<string | null>(null);
  async function copy(): Promise<void> {
    try {
      await navigator.clipboard.writeText(link);
      setCopied(link);
    } catch {
      // Only a page served over HTTPS or from loopback has a clipboard.
      prompt("Copy this link", link);
    }
  }
  return copied === link ? (
    <IconButton icon="check" label="The link is copied" onClick={copy} />
  ) : (
    <IconButton icon="link" label="Copy a link to exactly this time" onClick={copy} />
  );
}

export function WindowControls(): ReactNode {
  const span = useSource().window;
  useShortcut("refresh", refresh);
  if (!span) return null;
  const shift = (step: Milliseconds): void =>
    navigate(showingWindow({ from: span.from + step, to: span.to + step }));
  const half = (span.to - span.from) / 2;
  const room = clock.get().now - span.to;
  return (
    <div className="window-controls row small">
      <IconButton icon="left" label="Earlier" onClick={() => shift(-half)} />
      <TimePicker span={span} />
      <IconButton
        icon="right"
        label="Later"
        disabled={room <= 0}
        onClick={() => shift(Math.min(half, room))}
      />
      <LiveSwitch />
      <IconButton icon="refresh" label="Refresh" onClick={refresh} />
      <CopyLink span={span} />
    </div>
  );
}
