import type { ReactNode } from "react";
import { type Option, Segmented, Switch } from "../components/Controls";
import { IconButton } from "../components/Icon";
import { plural } from "../format/quantities";
import { formatSpan } from "../format/time";
import { navigate, useViewState } from "../state/navigation";
import { useTimeRange } from "../state/recording";
import { useShortcut } from "../state/shortcuts";
import { type Change, NO_FILTERS, NO_FOCUS, toggle, type ViewState, WHOLE_RANGE } from "../state/viewState";
import { ApplicationPicker } from "./ApplicationPicker";
import { RangePicker, ZoomButtons } from "./RangePicker";
import { StackPicker } from "./StackPicker";
import { ThreadPicker } from "./ThreadPicker";
import "./Filters.css";

const VIEW_MODES: Option<ViewState["view"]>[] = [
  { value: "user", label: "User", hint: "Java threads, without lambda and method-handle plumbing" },
  { value: "expert", label: "Expert", hint: "Adds the JVM's own threads, such as GC and compilers" },
  { value: "machine", label: "Machine", hint: "Every frame that was recorded" },
];
const MOST_THREAD_CHIPS = 3;

interface Filter {
  kind: string;
  value: string;
  /** Shown instead of a value that is too long for a chip. */
  shown?: string;
  removal: Change;
}

function namedFilters(kind: string, field: "pool" | "thread_name", names: string[]): Filter[] {
  if (names.length > MOST_THREAD_CHIPS)
    return [{ kind: `${kind}s`, value: String(names.length), removal: { [field]: [] } }];
  return [...new Set(names)].map((value) => ({ kind, value, removal: { [field]: toggle(names, value) } }));
}

function useFilters(): Filter[] {
  const state = useViewState();
  const { selected } = useTimeRange();
  const focus = state.focus || state.callers_focus;
  return [
    { kind: "Range", value: selected ? formatSpan(selected) : "", removal: WHOLE_RANGE },
    ...namedFilters("Pool", "pool", state.pool),
    ...namedFilters("Thread", "thread_name", state.thread_name),
    { kind: "Threads matching", value: state.thread, removal: { thread: "" } },
    ...state.contains.map((name) => ({
      kind: "Stacks with",
      value: name,
      shown: name.split(".").slice(-2).join("."),
      removal: { contains: toggle(state.contains, name) },
    })),
    { kind: "Only", value: state.subject, removal: { subject: "" } },
    { kind: "Focus", value: focus && `${plural(focus.split(".").length, "frame")} deep`, removal: NO_FOCUS },
  ].filter(({ value }) => value !== "");
}

export function FilterBar(): ReactNode {
  const { view, native, fold_inlined } = useViewState();
  const filters = useFilters();
  useShortcut("clearFilters", () => navigate(NO_FILTERS));
  useShortcut("leaveFocus", () => navigate(NO_FOCUS));
  // The focus is cleared, because its path may hold frames that this change adds or removes.
  const fold = (): void => navigate({ ...NO_FOCUS, fold_inlined: !fold_inlined });
  useShortcut("foldInlined", fold);
  return (
    <section className="filter-bar row small" aria-label="Selection">
      <RangePicker />
      <ThreadPicker />
      <StackPicker />
      <div className="row grow">
        <ul className="chips row" aria-label="Filters">
          {filters.map(({ kind, value, shown = value, removal }) => (
            <li key={`${kind} ${value}`} className="chip row" title={value}>
              <span className="clip">
                <span className="muted">{kind}</span> {shown}
              </span>
              <IconButton icon="close" label={`Remove ${kind} ${value}`} onClick={() => navigate(removal)} />
            </li>
          ))}
        </ul>
        <ZoomButtons />
      </div>
      <Switch
        checked={native}
        hint="Keep the native, JVM and kernel frames that Java code called"
        onChange={(checked) => navigate({ native: checked })}
      >
        Native frames
      </Switch>
      <Switch
        checked={fold_inlined}
        hint="Give inlined frames' time to the compiled method that really ran, where skid cannot mislead"
        onChange={fold}
      >
        Fold inlined
      </Switch>
      <Segmented
        label="View mode"
        options={VIEW_MODES}
        value={view}
        onChange={(mode) => navigate({ view: mode })}
      />
      <ApplicationPicker />
    </section>
  );
}
