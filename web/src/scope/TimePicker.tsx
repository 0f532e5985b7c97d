import { type ReactNode, useState } from "react";
import { Icon } from "../components/Icon";
import { Popover } from "../components/Popover";
import { SpanForm } from "../components/SpanForm";
import { formatDuration, plural, withoutZeros } from "../format/quantities";
import {
  formatClock,
  formatDate,
  formatDatedSpan,
  formatTimestamp,
  type Instant,
  parseWindowEdge,
  type TimeSpan,
} from "../format/time";
import { serverNow } from "../state/clock";
import { navigate, useViewState } from "../state/navigation";
import { useSession } from "../state/session";
import { useShortcut } from "../state/shortcuts";
import type { ViewState } from "../state/viewState";
import { NO_POSITIONS, showingLast, USUAL_SINCE } from "../state/window";
import { openPicker, TIME_PICKER } from "./pickers";

const PRESETS = ["-5m", "-15m", "-30m", "-1h", "-3h", "-6h", "-12h", "-1d", "-2d", "-7d"];
const UNITS: Record<string, string> = { s: "second", m: "minute", h: "hour", d: "day" };

/** Null unless the window ends now and starts a time ago. */
function lengthInWords({ since, until }: Pick<ViewState, "since" | "until">): string | null {
  const [, amount, unit = ""] = /^-(\d+)([smhd])$/.exec(since || USUAL_SINCE) ?? [];
  return amount && until === "" ? plural(Number(amount), UNITS[unit] ?? unit) : null;
}

function typed(instant: Instant): string {
  return `${formatDate(instant)} ${formatClock(instant)}`;
}

/** A typed time is local, and a link must mean the same in every zone. */
function written(text: string, instant: Instant): string {
  return text === "" || text.startsWith("-") ? text : formatTimestamp(instant);
}

function WindowForm({ span, close }: { span: TimeSpan; close: () => void }): ReactNode {
  const state = useViewState();
  const [texts, setTexts] = useState({ from: typed(span.from), to: typed(span.to) });
  const [since, until] = [texts.from.trim(), texts.to.trim().replace(/^now$/i, "")];
  const now = serverNow();
  const [from, to] = [parseWindowEdge(since, now), until === "" ? now : parseWindowEdge(until, now)];
  const isValid = from !== null && to !== null && from < to;

  function apply(): void {
    if (!isValid) return;
    const live = state.live && until === "";
    navigate({ ...NO_POSITIONS, since: written(since, from), until: written(until, to), live });
    close();
  }

  return (
    <SpanForm
      texts={texts}
      placeholders={{ from: "-45m", to: "now" }}
      meaning={isValid ? formatDatedSpan({ from, to }, now) : null}
      onChange={setTexts}
      onApply={apply}
    />
  );
}

function Choices({ span, close }: { span: TimeSpan; close: () => void }): ReactNode {
  const present = lengthInWords(useViewState());
  const { retention_ns } = useSession();
  function choose(since: string): void {
    navigate(showingLast(since));
    close();
  }
  return (
    <>
      <h2 className="muted">The last</h2>
      <div className="window-presets">
        {PRESETS.map((since) => {
          const length = lengthInWords({ since, until: "" });
          return (
            <button
              key={since}
              type="button"
              className="button"
              aria-pressed={length === present}
              data-first-focus={length === present || undefined}
              onClick={() => choose(since)}
            >
              {length}
            </button>
          );
        })}
      </div>
      <WindowForm span={span} close={close} />
      <p className="muted">
        Give a local time, an RFC 3339 time, or a time ago such as <code>-45m</code>.
        {retention_ns !== null && ` The server keeps ${describeRetention(retention_ns)}.`}
      </p>
    </>
  );
}

function describeRetention(nanoseconds: number): string {
  const days = nanoseconds / 86400e9;
  return Number.isInteger(days) ? plural(days, "day") : withoutZeros(formatDuration(nanoseconds));
}

export function TimePicker({ span }: { span: TimeSpan }): ReactNode {
  const length = lengthInWords(useViewState());
  useShortcut("window", () => openPicker(TIME_PICKER));
  const label = (
    <>
      <Icon name="clock" />
      <span className="unseen">Time window: </span>
      {length ? (
        <>
          <strong>Last {length}</strong> <span className="muted number">to {formatClock(span.to)}</span>
        </>
      ) : (
        <strong className="number">{formatDatedSpan(span, serverNow())}</strong>
      )}
    </>
  );
  return (
    <Popover id={TIME_PICKER} name="Time window" label={label} align="right">
      {(close) => <Choices span={span} close={close} />}
    </Popover>
  );
}
