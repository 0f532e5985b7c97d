import type { ReactNode } from "react";
import type { ScopeChoices } from "../api/types";
import { IconButton } from "../components/Icon";
import { Popover } from "../components/Popover";
import { navigate, useViewState } from "../state/navigation";
import { useShortcut } from "../state/shortcuts";
import type { Change, ViewState } from "../state/viewState";
import { ChoiceList } from "./ChoiceList";
import { narrowScope, SCOPE_PICKERS } from "./pickers";
import { labelled, scopedTo } from "./scoping";
import { Widened } from "./Widened";
import "./Scope.css";

type Level = keyof typeof SCOPE_PICKERS;

const LEVELS: Record<
  Level,
  { name: string; noun: string; choosing: (state: ViewState, name: string) => Change }
> = {
  namespace: { name: "Namespace", noun: "namespace", choosing: (_, name) => scopedTo(name) },
  service: { name: "Service", noun: "service", choosing: (state, name) => scopedTo(state.namespace, name) },
  pod: {
    name: "Pod",
    noun: "Pod",
    choosing: (state, name) => scopedTo(state.namespace, state.service, name),
  },
};

function Chosen({ name, value }: { name: string; value: string }): ReactNode {
  const { namespace, service, pod, label } = useViewState();
  // A crowded header keeps its room for the values, whose order says what they are.
  const isCrowded = [namespace, service, pod, ...label].filter(Boolean).length > 2;
  return (
    <>
      <span className={value && isCrowded ? "unseen" : "muted"}>{name}</span>{" "}
      <span className={value ? "clip scope-value" : undefined} title={value && `${name} ${value}`}>
        {value || "all"}
      </span>
    </>
  );
}

function LevelPicker({ level }: { level: Level }): ReactNode {
  const state = useViewState();
  const { name, noun, choosing } = LEVELS[level];
  return (
    <Popover id={SCOPE_PICKERS[level]} name={name} label={<Chosen name={name} value={state[level]} />}>
      {(close) => (
        <Widened without={level}>
          <ChoiceList
            noun={noun}
            all={`All ${noun}s`}
            namesOf={(choices) => choices[`${level}s`].filter(Boolean)}
            chosen={state[level] ? [state[level]] : []}
            onChoose={(choice) => {
              navigate(choosing(state, choice));
              close();
            }}
          />
        </Widened>
      )}
    </Popover>
  );
}

function labelsOf({ labels }: ScopeChoices): string[] {
  return Object.entries(labels).flatMap(([name, values]) => values.map((value) => `${name}=${value}`));
}

/** No JVM has two values of one label, so a new value replaces the old. */
function withLabel(labels: string[], label: string): string[] {
  const others = labels.filter((other) => other.split("=")[0] !== label.split("=")[0]);
  return labels.includes(label) ? others : [...others, label];
}

function LabelPicker(): ReactNode {
  const { label } = useViewState();
  return (
    <Popover name="Labels" label={<Chosen name="Labels" value={label.join(", ")} />}>
      {(close) => (
        <ChoiceList
          noun="label"
          all="Any labels"
          namesOf={labelsOf}
          chosen={label}
          onChoose={(choice) => {
            navigate(labelled(choice ? withLabel(label, choice) : []));
            close();
          }}
        />
      )}
    </Popover>
  );
}

/** These have no picker, but a link can set them. They are shown so that no filter is hidden. */
function Chip({ field, name }: { field: "cluster" | "container"; name: string }): ReactNode {
  const value = useViewState()[field];
  if (!value) return null;
  return (
    <span className="chip row">
      <span className="clip">
        <span className="muted">{name}</span> {value}
      </span>
      <IconButton icon="close" label={`Remove ${name} ${value}`} onClick={() => navigate({ [field]: "" })} />
    </span>
  );
}

export function ScopePicker(): ReactNode {
  const state = useViewState();
  useShortcut("scope", () => narrowScope(state));
  return (
    <fieldset className="scope-picker row small" aria-label="Scope">
      <Chip field="cluster" name="Cluster" />
      <LevelPicker level="namespace" />
      <LevelPicker level="service" />
      <LevelPicker level="pod" />
      <Chip field="container" name="Container" />
      <LabelPicker />
    </fieldset>
  );
}
