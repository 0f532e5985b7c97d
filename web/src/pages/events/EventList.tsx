import { type ReactNode, useState } from "react";
import { selectionOf } from "../../api/selection";
import { useApiUrl } from "../../api/source";
import type { EventPage, EventRow } from "../../api/types";
import { useView } from "../../api/useView";
import { Switch } from "../../components/Controls";
import { Banner, Loaded, Placeholder } from "../../components/Feedback";
import { FIRST_ROWS, MoreRows } from "../../components/MoreRows";
import { Panel } from "../../components/Panel";
import { Prose } from "../../components/Prose";
import { SearchField } from "../../components/SearchField";
import { type Column, Table } from "../../components/Table";
import { ExportMenu } from "../../export/ExportMenu";
import { formatCount, plural } from "../../format/quantities";
import { adjust, navigate, useViewState } from "../../state/navigation";
import type { ViewState } from "../../state/viewState";
import { Conditions } from "./Conditions";
import { cellText, EventDetails } from "./EventDetails";

/** A longer cell is cut. The event's details show it whole. */
const LONGEST_CELL = 200;

const FORMATS = [
  ["csv", "csv", "CSV", "Every event that passes the filters, for a spreadsheet"],
  ["json", "jsonl", "JSON lines", "The same with nested fields, for jq"],
] as const;

type NumberedRow = EventRow & { index: number };

function columnsOf({ columns }: EventPage, { largest, reverse }: ViewState): Column<NumberedRow>[] {
  const stackLast = [...columns.entries()].sort(
    ([, one], [, other]) => Number(one.is_stack) - Number(other.is_stack),
  );
  return stackLast.map(([position, column]) => ({
    label: column.name,
    hint: column.type,
    width: column.is_number ? 90 : undefined,
    cell: ({ cells }) => cellText(column, cells[position]).slice(0, LONGEST_CELL),
    sorted: largest === column.name ? (reverse ? "ascending" : "descending") : undefined,
    onSort: () =>
      navigate({ largest: column.name, reverse: largest === column.name && !reverse, chosen: "" }),
  }));
}

function Rows({ page }: { page: EventPage }): ReactNode {
  const state = useViewState();
  const { rows, matched, why_empty } = page;
  const isAtLimit = rows.length < Math.min(matched, state.rows ?? FIRST_ROWS);
  return (
    <Table
      name="Events"
      columns={columnsOf(page, state)}
      rows={rows.map((row, index) => ({ ...row, index }))}
      keyOf={({ index }) => String(index)}
      chosen={state.chosen}
      onChoose={({ index }) => adjust({ chosen: String(index) })}
      choosesOnArrow
    >
      {why_empty && <Placeholder>{why_empty}</Placeholder>}
      {isAtLimit ? (
        <p className="panel-footer">
          {formatCount(rows.length)} of {formatCount(matched)} shown. Filter them, or export them all.
        </p>
      ) : (
        <MoreRows shown={rows.length} count={matched} />
      )}
    </Table>
  );
}

export function EventList({ type, mayShowSecrets }: { type: string; mayShowSecrets: boolean }): ReactNode {
  const state = useViewState();
  const apiUrl = useApiUrl();
  // Not in the URL, so that no link unmasks anything.
  const [showsSecrets, setShowsSecrets] = useState(false);
  const { where, search, largest: sort, reverse } = state;
  const query = { ...selectionOf(state), type, where, search, sort, reverse, show_secrets: showsSecrets };
  const view = useView("events", { ...query, limit: state.rows ?? FIRST_ROWS });
  const page = view.error ? null : view.data;
  const chosen = state.chosen === "" ? undefined : page?.rows[Number(state.chosen)];
  const downloads = FORMATS.map(([format, ending, label, hint]) => ({
    label,
    hint,
    url: apiUrl("export/events", { ...query, format }),
    fileName: `${type}.${ending}`,
  }));

  return (
    <div className="column">
      <div className="explorer-heading row">
        <h1 className="clip">{page?.type ?? type}</h1>
        <p className="grow muted number" aria-busy={view.loading}>
          {page && plural(page.matched, "event")}
        </p>
        {mayShowSecrets ? (
          <Switch checked={showsSecrets} hint="Mask nothing, here and in exports" onChange={setShowsSecrets}>
            Show secrets
          </Switch>
        ) : (
          <span className="muted small" title="To see them, run jetlag open --show-secrets on the file">
            Secrets are masked as …
          </span>
        )}
        <SearchField placeholder="Search all fields" />
        <ExportMenu downloads={downloads} />
      </div>
      {page?.warnings.map((warning) => (
        <Banner key={warning} tone="warning">
          <p>
            <Prose text={warning} />
          </p>
        </Banner>
      ))}
      <Panel name="Events" className="event-list" header={<Conditions page={page} />}>
        <Loaded view={view}>{(loaded) => <Rows page={loaded} />}</Loaded>
      </Panel>
      {page && chosen && <EventDetails columns={page.columns} row={chosen} />}
    </div>
  );
}
