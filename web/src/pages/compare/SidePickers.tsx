import { type ReactNode, useState } from "react";
import type { ApiError } from "../../api/client";
import { useIsStored } from "../../api/source";
import type { Diff, DiffSide } from "../../api/types";
import { useView } from "../../api/useView";
import { upload } from "../../drop/upload";
import { fileName } from "../../format/names";
import { formatDuration, formatShare, formatWeight, plural } from "../../format/quantities";
import { formatDateTime, parseInstant, spanOf } from "../../format/time";
import { navigate, useViewState } from "../../state/navigation";
import { useSummary } from "../../state/recording";
import { type Change, NO_FOCUS } from "../../state/viewState";
import { RangeSide } from "./RangeSide";
import { NO_BEFORE, nameOfLabel, useBetween, valueOfLabel } from "./sides";

interface ChoiceProps {
  name: string;
  value: string;
  options: string[];
  labelOf?: (option: string) => string;
  change: (value: string) => Change;
}

function Choice({ name, value, options, labelOf = String, change }: ChoiceProps): ReactNode {
  return (
    <select
      className="field grow"
      aria-label={name}
      value={value}
      onChange={({ target }) => navigate({ ...NO_FOCUS, ...change(target.value) })}
    >
      <option value="">{name}…</option>
      {[...new Set([...options, value])].filter(Boolean).map((option) => (
        <option key={option} value={option}>
          {labelOf(option)}
        </option>
      ))}
    </select>
  );
}

function BeforeFile(): ReactNode {
  const [progress, setProgress] = useState("");
  function send(files: File[]): void {
    if (files.length === 0) return;
    // Recordings that are joined end to end are one recording, with a JVM for each run.
    const file = new File(files, files.map(({ name }) => name).join(", "));
    upload(file, new AbortController().signal, (share) => setProgress(`Reading… ${formatShare(share)}`)).then(
      ({ id }) => {
        setProgress("");
        navigate({ ...NO_FOCUS, ...NO_BEFORE, before_recording: id });
      },
      (refusal: ApiError) => setProgress(refusal.message),
    );
  }
  return (
    <>
      <input
        type="file"
        multiple
        aria-label="Before recording"
        title="One recording, or several runs"
        onChange={({ target }) => send([...(target.files ?? [])])}
      />
      <output className="small">{progress}</output>
    </>
  );
}

/** Files that were opened together are one profile, so only JVMs that ran one after another can be told apart. */
function RecordingSide({ isBefore }: { isBefore: boolean }): ReactNode {
  const { from, before_from } = useViewState();
  const { jvms, files } = useSummary();
  const isStored = useIsStored();
  const jvmAt = (start: string): (typeof jvms)[number] | undefined => jvms.find((jvm) => jvm.start === start);
  const endOf = (start: string): string => jvmAt(start)?.end ?? "";
  const spans = jvms
    .map(({ start, end }) => spanOf({ from: start, to: end }))
    .toSorted((one, other) => one.from - other.from);
  const takeTurns = spans.every((span, position) => span.from >= (spans[position - 1]?.to ?? 0));
  return (
    <div className="row">
      {!isStored && jvms.length > 1 && takeTurns && (
        <Choice
          name={isBefore ? "Before JVM" : "After JVM"}
          value={isBefore ? before_from : from}
          options={jvms.map(({ start }) => start)}
          labelOf={(start) =>
            jvmAt(start) ? `${jvmAt(start)?.main ?? "JVM"}, ${formatDateTime(parseInstant(start))}` : start
          }
          change={(start) =>
            isBefore
              ? { ...NO_BEFORE, before_from: start, before_to: endOf(start) }
              : { from: start, to: endOf(start) }
          }
        />
      )}
      {isBefore ? (
        <BeforeFile />
      ) : (
        <span className="clip">{isStored ? "This scope and window" : files.map(fileName).join(", ")}</span>
      )}
    </div>
  );
}

function ScopeSide({ isBefore }: { isBefore: boolean }): ReactNode {
  const { pod, label, before_pod, before_label } = useViewState();
  const choices = useView("scopes").data;
  const side = isBefore ? "Before" : "After";
  if (useBetween() === "pods") {
    const field = isBefore ? "before_pod" : "pod";
    return (
      <Choice
        name={`${side} Pod`}
        value={isBefore ? before_pod : pod}
        options={choices?.pods ?? []}
        change={(name) => ({ [field]: name })}
      />
    );
  }
  const name = nameOfLabel(before_label);
  const all = Object.entries(choices?.labels ?? {}).flatMap(([key, values]) =>
    values.map((value) => `${key}=${value}`),
  );
  if (isBefore)
    return (
      <Choice
        name="Before label"
        value={before_label}
        options={all}
        change={(chosen) => ({ before_label: chosen })}
      />
    );
  const others = label.filter((each) => nameOfLabel(each) !== name);
  return (
    <Choice
      name="After label"
      value={valueOfLabel(label, name) && `${name}=${valueOfLabel(label, name)}`}
      options={all.filter((each) => nameOfLabel(each) === name)}
      change={(chosen) => ({ label: chosen ? [...others, chosen] : others })}
    />
  );
}

function sizeOf({ total, unit, samples, jvm_ns, runs, evidence }: DiffSide): string {
  if (evidence) return "No samples";
  return `${formatWeight(total, unit)} in ${plural(samples, "sample")}, over ${formatDuration(jvm_ns)} ${runs > 1 ? `in ${runs} runs` : "of JVM time"}`;
}

export function SidePickers({ diff }: { diff: Diff | null }): ReactNode {
  const between = useBetween();
  return (
    <div className="compare-sides">
      {[true, false].map((isBefore) => {
        const [name, side] = isBefore ? ["Before", diff?.before] : ["After", diff?.after];
        return (
          <section key={name} className="panel column" aria-label={name}>
            <div className="row">
              <h2>{name}</h2>
              <span className="muted small clip">{side && sizeOf(side)}</span>
            </div>
            {between === "ranges" ? (
              <RangeSide name={name} fields={isBefore ? ["before_from", "before_to"] : ["from", "to"]} />
            ) : between === "recordings" ? (
              <RecordingSide isBefore={isBefore} />
            ) : (
              <div className="row">
                <ScopeSide isBefore={isBefore} />
              </div>
            )}
          </section>
        );
      })}
    </div>
  );
}
