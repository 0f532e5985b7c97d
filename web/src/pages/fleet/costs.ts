import type { Service, Trend } from "../../api/types";
import { formatBytes, formatShare } from "../../format/quantities";
import type { Page, ViewState } from "../../state/viewState";

export interface Cost {
  label: string;
  hint: string;
  /** The page that explains it, and its name in the URL. */
  page: Page & ViewState["by"];
  of: (service: Service) => Trend | null;
}

export const COSTS: Cost[] = [
  { label: "CPU", hint: "With the JVM's own threads", page: "cpu", of: ({ cpu }) => cpu },
  { label: "Allocation", hint: "Bytes allocated", page: "alloc", of: ({ alloc }) => alloc },
  { label: "GC pause", hint: "Summed over the JVMs", page: "gc", of: ({ gc_pause }) => gc_pause },
  { label: "Lock time", hint: "Summed over the waiting threads", page: "lock", of: ({ lock }) => lock },
];

/** The total per second of recording. */
export function rateOf({ page }: Cost, { unit, per_second }: Trend): string {
  if (unit === "samples" || per_second === 0) return "";
  if (unit === "bytes") return `${formatBytes(per_second)}/s`;
  if (page === "gc") return `${formatShare(per_second, 1e9)} of the time`;
  const average = per_second / 1e9;
  return `${average < 0.01 ? "<0.01" : average.toFixed(2)} ${page === "cpu" ? "cores" : "threads"}`;
}

/** Counts of samples cannot be set against times, so they rank after them, and what was not recorded comes last. */
export function ranked(services: Service[], by: ViewState["by"], reverse: boolean): Service[] {
  const cost = COSTS.find(({ page }) => page === by);
  const tier = (trend: Trend | null): number => (!trend ? 2 : trend.unit === "samples" ? 1 : 0);
  const direction = reverse ? -1 : 1;
  return services.toSorted((one, other) => {
    const byName = one.service.localeCompare(other.service) || one.namespace.localeCompare(other.namespace);
    if (!cost) return direction * byName;
    const [first, second] = [cost.of(one), cost.of(other)];
    return tier(first) - tier(second) || direction * ((second?.total ?? 0) - (first?.total ?? 0)) || byName;
  });
}
