import type { ReactNode } from "react";
import { allKinds, findKind } from "../api/kinds";
import { useIsStored } from "../api/source";
import { FlowPage } from "../flow/FlowPage";
import { HeatmapPage } from "../heatmap/HeatmapPage";
import { AllocationPage } from "../pages/allocation/AllocationPage";
import { ComparePage } from "../pages/compare/ComparePage";
import { DeadlocksPage } from "../pages/deadlocks/DeadlocksPage";
import { EventsPage } from "../pages/events/EventsPage";
import { FidelityPage } from "../pages/fidelity/FidelityPage";
import { FleetPage } from "../pages/fleet/FleetPage";
import { GcPage } from "../pages/gc/GcPage";
import { IngestionPage } from "../pages/health/IngestionPage";
import { TargetsPage } from "../pages/health/TargetsPage";
import { MemoryPage } from "../pages/memory/MemoryPage";
import { OverviewPage } from "../pages/overview/OverviewPage";
import { ProfilePage } from "../pages/ProfilePage";
import { ThreadsPage } from "../pages/threads/ThreadsPage";
import { useViewState } from "../state/navigation";
import type { FixedPage, Page } from "../state/viewState";
import { TimelinePage } from "../timeline/TimelinePage";

interface PageEntry {
  label: string;
  hint?: string;
  content: ReactNode;
}

const FIXED_PAGES: Record<FixedPage, PageEntry> = {
  overview: { label: "Overview", content: <OverviewPage /> },
  gc: { label: "GC", content: <GcPage /> },
  threads: { label: "Threads", content: <ThreadsPage /> },
  deadlocks: { label: "Deadlocks", content: <DeadlocksPage /> },
  timeline: { label: "Timeline", content: <TimelinePage /> },
  heatmap: { label: "Heatmap", content: <HeatmapPage /> },
  flow: { label: "Flow", content: <FlowPage /> },
  compare: { label: "Compare", content: <ComparePage /> },
  fidelity: { label: "Fidelity", content: <FidelityPage /> },
  events: { label: "Events", content: <EventsPage /> },
  memory: { label: "Memory", content: <MemoryPage /> },
  fleet: { label: "Fleet", content: <FleetPage /> },
  targets: { label: "Targets", content: <TargetsPage /> },
  ingestion: { label: "Ingestion", content: <IngestionPage /> },
};

/** In the order of the tabs: the overview, a page for each kind, and the rest. */
export function allPages(): Page[] {
  const [overview = "overview", ...others] = Object.keys(FIXED_PAGES) as FixedPage[];
  return [overview, ...allKinds().map(({ name }) => name), ...others];
}

export function pageEntry(page: Page): PageEntry {
  const kind = findKind(page);
  if (!kind) return FIXED_PAGES[page as FixedPage];
  const content = kind.name === "alloc" ? <AllocationPage /> : <ProfilePage kind={kind.name} />;
  return { label: kind.title, hint: kind.description, content };
}

/** These pages show the whole store, not one profile. */
export function isStorePage(page: Page): boolean {
  return page === "fleet" || page === "targets" || page === "ingestion";
}

export function needsStore(page: Page): boolean {
  return page === "memory" || isStorePage(page);
}

/** A store keeps no raw events. */
export function isOffered(page: Page, isStored: boolean): boolean {
  return isStored ? page !== "events" : !needsStore(page);
}

/** The URL's page, or the overview if the source has no such page. */
export function usePage(): Page {
  const { page } = useViewState();
  return isOffered(page, useIsStored()) && allPages().includes(page) ? page : "overview";
}
