import { type KeyboardEvent, type ReactNode, useLayoutEffect, useRef } from "react";
import { findKind } from "../api/kinds";
import { selectionOf } from "../api/selection";
import type { Lines, Lookup } from "../api/types";
import { useView } from "../api/useView";
import { Banner, Loaded, Placeholder } from "../components/Feedback";
import { IconButton } from "../components/Icon";
import { KindSwitch } from "../components/KindSwitch";
import { ShortName } from "../components/Name";
import { Prose } from "../components/Prose";
import { splitJavaName } from "../format/names";
import { formatShare, formatWeight, type Weight } from "../format/quantities";
import { adjust, navigate, useViewState } from "../state/navigation";
import { usePageKind } from "../state/recording";
import { kindColour, tint } from "../theme/theme";
import { Listing } from "./Listing";
import "./Source.css";

const HEAVIEST_LISTED = 5;

function close(): void {
  navigate({ source: "", line: null, cost: "page" });
}

function heaviestLines(costs: Lines | null): number[] {
  const lines = (costs?.lines ?? []).filter(({ line }) => line > 0);
  return lines.toSorted((one, other) => other.total - one.total).map(({ line }) => line);
}

function Figures({ costs, line }: { costs: Lines; line: number | null }): ReactNode {
  const figure = (label: string, weight: Weight): ReactNode => (
    <span>
      {label} <strong>{formatWeight(weight, costs.unit)}</strong>{" "}
      <span className="muted">({formatShare(weight, costs.total)})</span>
    </span>
  );
  if (costs.method_total === 0)
    return (
      <p className="source-figures muted small">
        {costs.evidence?.explanation ?? "No selected stack holds this method."}
      </p>
    );
  const heaviest = heaviestLines(costs).slice(0, HEAVIEST_LISTED);
  return (
    <p className="source-figures row small">
      {figure("Self", costs.method_self)}
      {figure("Total", costs.method_total)}
      <span className="grow" />
      {heaviest.length > 0 && <span className="muted">Heaviest lines</span>}
      {heaviest.map((number) => (
        <button
          key={number}
          type="button"
          className="link number"
          aria-pressed={number === line}
          onClick={() => adjust({ line: number })}
        >
          {number}
        </button>
      ))}
    </p>
  );
}

function Body({
  method,
  costs,
  lookup,
  line,
}: {
  method: string;
  costs: Lines;
  lookup: Lookup;
  line: number | null;
}): ReactNode {
  if (!costs.is_java) return <Placeholder>This is not Java or Kotlin code, so it has no lines.</Placeholder>;
  const looked = lookup.searched.length > 0 ? ` in ${lookup.searched.join(", ")}` : "";
  const missing = `Its source was not found${looked}. Start with \`jetlag open --source DIR|JAR\`, naming a folder of source, a source jar or a JDK's \`src.zip\`.`;
  const notes = [...(lookup.file ? [] : [missing]), ...lookup.notes];
  const approximate = [...costs.lines, ...costs.class_lines].some((cost) => cost.approximate);
  return (
    <>
      {notes.length > 0 && (
        <Banner tone="warning">
          <p>
            <Prose text={notes.join(" ")} />
          </p>
        </Banner>
      )}
      <Listing method={method} costs={costs} source={lookup.file?.text ?? null} line={line} />
      <p className="panel-footer">
        Shares are of the whole selection. Total adds what a line calls.{" "}
        {approximate && "≈ marks compiled code, where a cost may belong to a line nearby. "}
        <kbd>n</kbd> and <kbd>N</kbd> step through the heaviest lines.
      </p>
    </>
  );
}

function Source({ method }: { method: string }): ReactNode {
  const state = useViewState();
  const pageKind = usePageKind();
  const kind = findKind(state.cost)?.name ?? pageKind;
  const costs = useView("lines", {
    ...selectionOf(state, kind),
    ...(kind !== pageKind && { subject: "" }),
    method,
  });
  const lookup = useView("source", { method });
  const heaviest = heaviestLines(costs.data);
  const line = state.line ?? heaviest[0] ?? null;
  const file = lookup.data?.file;

  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    // Closing it while it is still in the page hands the focus back.
    return () => element?.close();
  }, []);
  const isListed = costs.data !== null && lookup.data !== null;
  useLayoutEffect(() => {
    if (isListed) dialog.current?.querySelector<HTMLElement>(".listing")?.focus();
  }, [isListed]);

  function onKeyDown({ key }: KeyboardEvent): void {
    const stride = { n: 1, N: -1 }[key];
    if (stride)
      adjust({ line: heaviest.at((heaviest.indexOf(line ?? 0) + stride) % heaviest.length) ?? line });
  }

  return (
    <dialog
      className="source"
      ref={dialog}
      aria-label="Source"
      closedby="any"
      style={tint(kindColour(kind))}
      onCancel={close}
      onKeyDown={onKeyDown}
    >
      <header className="row">
        <div className="grow">
          <h2>
            <ShortName name={splitJavaName(method, "method")} title={method} />
          </h2>
          <p className="clip muted small">
            {file ? `${file.path} in ${file.place}` : "Costs by line number"}
          </p>
        </div>
        <KindSwitch
          label="Cost"
          onlyRecorded
          value={kind}
          onChange={(cost) => adjust({ cost, line: null })}
        />
        <IconButton icon="close" label="Close" onClick={close} />
      </header>
      <Loaded view={costs}>
        {(lines) => (
          <>
            <Figures costs={lines} line={line} />
            <Loaded view={lookup}>
              {(found) => <Body method={method} costs={lines} lookup={found} line={line} />}
            </Loaded>
          </>
        )}
      </Loaded>
    </dialog>
  );
}

/** A method's source with each line's cost, over whichever page is shown. */
export function SourceDialog(): ReactNode {
  const { source } = useViewState();
  return source !== "" && <Source key={source} method={source} />;
}
