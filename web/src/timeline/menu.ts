import type { MenuSection } from "../components/Menu";
import { formatSpan } from "../format/time";
import { type Code, codeMenu } from "../source/CodeActions";
import { navigate } from "../state/navigation";
import { ALL_THREADS, type ViewState } from "../state/viewState";
import type { Row } from "./rows";
import type { MarkedRange } from "./useMarkedRange";
import type { Zoom } from "./useZoom";

function timeMenu(range: MarkedRange, zoom: Zoom): MenuSection {
  const title = formatSpan(range.span ?? zoom.span);
  if (!range.span) {
    const whole = { label: "Show the whole recording", shortcut: "0", run: () => zoom.jump(zoom.recorded) };
    return {
      title,
      items: [{ label: "Add the time in view as a filter", shortcut: "f", run: range.filterTo }, whole],
    };
  }
  const items = [
    { label: "Zoom to the range", shortcut: "z", run: range.zoomTo },
    { label: "Add the range as a filter", shortcut: "f", run: range.filterTo },
    { label: "Zoom and filter", run: range.zoomAndFilterTo },
  ];
  return { title, items };
}

function threadMenu({ name, pool, isOpen }: Row): MenuSection {
  const thread = { label: "Only this thread", run: () => navigate({ ...ALL_THREADS, thread_name: [name] }) };
  const whole = { label: "Only this pool", run: () => navigate({ ...ALL_THREADS, pool: [pool.name] }) };
  return {
    title: name,
    items: [...(isOpen === null ? [thread] : []), ...(pool.threads.length > 1 ? [whole] : [])],
  };
}

export function timelineMenu(
  state: ViewState,
  range: MarkedRange,
  zoom: Zoom,
  row: Row | undefined,
  code: Code | undefined,
): MenuSection[] {
  return [timeMenu(range, zoom), ...(row ? [threadMenu(row)] : []), ...(code ? [codeMenu(state, code)] : [])];
}
