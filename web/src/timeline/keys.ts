import { useEffect, useEffectEvent } from "react";
import { isTaken, type Shortcut } from "../state/shortcuts";

/** The timeline's keys. The help dialog shows this list. */
export const TIMELINE_KEYS = {
  step: { keys: ["ArrowLeft", "ArrowRight"], shown: "← →", action: "The previous or next event" },
  row: {
    keys: ["ArrowUp", "ArrowDown"],
    shown: "↑ ↓",
    action: "The nearest event of the row above or below",
  },
  pan: { keys: ["Shift+ArrowLeft", "Shift+ArrowRight"], shown: "Shift ← →", action: "Pan" },
  height: { keys: ["Shift+ArrowUp", "Shift+ArrowDown"], shown: "Shift ↑ ↓", action: "Taller or lower rows" },
  zoom: { keys: ["+", "=", "-"], shown: "+ −", action: "Zoom in or out" },
  whole: { keys: ["0"], action: "Show the whole recording" },
  mark: { keys: ["[", "]"], action: "Start or end a range at the event" },
  zoomTo: { keys: ["z"], action: "Zoom to the range" },
  filterTo: { keys: ["f"], action: "Add the range, or the time in view, as a filter" },
  toggle: { keys: ["Enter"], action: "Open or close the pool" },
  clear: { keys: ["Escape"], action: "Drop the range, and then the event" },
} satisfies Record<string, Shortcut>;

/** Each action is told whether its key was the last of those listed: right, down, `-` or `]`. */
export function usePageKeys<Action extends string>(
  table: Record<Action, Shortcut>,
  actions: Record<Action, (isLast: boolean) => void>,
): void {
  const onKey = useEffectEvent((event: KeyboardEvent): void => {
    const isArrow = event.key.startsWith("Arrow");
    const control =
      event.target instanceof Element && event.target.closest(isArrow ? "input" : "button, a, input");
    if (isTaken(event) || (control && (isArrow || event.key === "Enter"))) return;
    const key = event.shiftKey && isArrow ? `Shift+${event.key}` : event.key;
    for (const [action, { keys }] of Object.entries<Shortcut>(table)) {
      if (!keys.includes(key)) continue;
      event.preventDefault();
      actions[action as Action](key === keys.at(-1));
    }
  });
  // Listening on the document puts these keys before the global ones, which listen on the window.
  useEffect(() => {
    document.addEventListener("keydown", onKey);
    return () => document.removeEventListener("keydown", onKey);
  }, []);
}
