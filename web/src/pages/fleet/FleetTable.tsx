import type { CSSProperties, ReactNode } from "react";
import type { Fleet, Service } from "../../api/types";
import { Placeholder } from "../../components/Feedback";
import { Link } from "../../components/Link";
import { FIRST_ROWS, MoreRows } from "../../components/MoreRows";
import { type Column, Table } from "../../components/Table";
import { formatCount, formatWeight, plural } from "../../format/quantities";
import { matcherFor } from "../../format/search";
import { parseInstant, spanOf } from "../../format/time";
import { scopedTo } from "../../scope/scoping";
import { navigate, useViewState } from "../../state/navigation";
import { ALL_THREADS, type Change, type Page, type ViewState } from "../../state/viewState";
import { kindColour, tint } from "../../theme/theme";
import { COSTS, type Cost, ranked, rateOf } from "./costs";
import { Sparkline } from "./Sparkline";

function keyOf({ namespace, service }: Pick<Service, "namespace" | "service">): string {
  return `${namespace}/${service}`;
}

/** Clears the thread and code filters, which belong to another service and would match nothing. */
function showing({ namespace, service }: Service, page: Page): Change {
  return { ...scopedTo(namespace, service), ...ALL_THREADS, contains: [], from: "", to: "", page };
}

function ServiceName({ service }: { service: Service }): ReactNode {
  const { namespace, pods, jvms, unprofiled_jvms, restarts } = service;
  return (
    <div className="row">
      <Link
        className="grow fleet-service"
        to={showing(service, "overview")}
        title={keyOf(service)}
        tabIndex={-1}
      >
        <strong className="clip">{service.service}</strong>{" "}
        <span className="clip muted small">
          {namespace} · {pods > 0 ? plural(pods, "Pod") : plural(jvms, "JVM")}
          {pods > 0 && jvms !== pods && ` · ${plural(jvms, "JVM")}`}
        </span>
      </Link>
      {restarts.length > 0 && (
        <Link className="badge danger" to={showing(service, "memory")}>
          {plural(restarts.length, restarts.every(({ is_oom_kill }) => is_oom_kill) ? "OOM kill" : "restart")}
        </Link>
      )}
      {unprofiled_jvms > 0 && (
        <Link className="badge warning" to={showing(service, "targets")}>
          {formatCount(unprofiled_jvms)} not profiled
        </Link>
      )}
    </div>
  );
}

function CostCell({ cost, service, fleet }: { cost: Cost; service: Service; fleet: Fleet }): ReactNode {
  const trend = cost.of(service);
  if (!trend) {
    return (
      <Link className="fleet-cost muted small" to={showing(service, cost.page)} tabIndex={-1}>
        Not recorded
      </Link>
    );
  }
  const { from, to } = spanOf(fleet);
  const marks = service.restarts.map(({ time }) => (parseInstant(time) - from) / (to - from));
  const peers = fleet.services.map(cost.of).map((other) => (other?.unit === trend.unit ? other.total : 0));
  const style = {
    ...tint(cost.page === "gc" ? "gc" : kindColour(cost.page)),
    "--share": trend.total / Math.max(1, ...peers),
  };
  return (
    <Link
      className="fleet-cost"
      style={style as CSSProperties}
      to={showing(service, cost.page)}
      tabIndex={-1}
    >
      <Sparkline
        weights={trend.weights}
        marks={marks}
        label={`${cost.label} of ${service.service} over time`}
      />
      <span className="fleet-figure">
        <strong>{formatWeight(trend.total, trend.unit)}</strong>{" "}
        <span className="muted">{rateOf(cost, trend)}</span>
      </span>
    </Link>
  );
}

export function FleetTable({ fleet }: { fleet: Fleet }): ReactNode {
  const state = useViewState();
  const { by, reverse, search } = state;
  const matches = matcherFor(search);
  const found = fleet.services.filter((service) => search === "" || matches(keyOf(service)));
  const rows = ranked(found, by, reverse).slice(0, state.rows ?? FIRST_ROWS);

  function sorting(column: ViewState["by"]): Pick<Column<Service>, "sorted" | "onSort"> {
    const direction = (column === "name") !== reverse ? "ascending" : "descending";
    return {
      sorted: by === column ? direction : undefined,
      onSort: () => navigate({ by: column, reverse: by === column && !reverse }),
    };
  }

  return (
    <Table<Service>
      name="Services"
      columns={[
        { label: "Service", cell: (service) => <ServiceName service={service} />, ...sorting("name") },
        ...COSTS.map((cost) => ({
          label: cost.label,
          hint: cost.hint,
          width: 256,
          cell: (service: Service) => <CostCell cost={cost} service={service} fleet={fleet} />,
          ...sorting(cost.page),
        })),
      ]}
      rows={rows}
      keyOf={keyOf}
      chosen={keyOf(state)}
      onChoose={(service) => navigate(showing(service, by === "name" ? "overview" : by))}
    >
      {found.length === 0 && <Placeholder>No service has such a name.</Placeholder>}
      <MoreRows shown={rows.length} count={found.length} />
    </Table>
  );
}
