import type { ViewState } from "../state/viewState";

export const SCOPE_PICKERS = { namespace: "pick-namespace", service: "pick-service", pod: "pick-pod" };
export const TIME_PICKER = "pick-time";

/** Opens a picker of the header from anywhere on the page. */
export function openPicker(id: string): void {
  document.querySelector<HTMLElement>(`#${id}[aria-expanded=false]`)?.click();
}

/** Opens the first level that is not chosen yet, or else the last. */
export function narrowScope({ namespace, service }: ViewState): void {
  openPicker(SCOPE_PICKERS[!namespace ? "namespace" : !service ? "service" : "pod"]);
}
