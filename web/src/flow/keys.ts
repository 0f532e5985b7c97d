import type { Shortcut } from "../state/shortcuts";

/** The flow's keys. The help dialog shows this list. */
export const FLOW_KEYS = {
  level: {
    keys: ["ArrowLeft", "ArrowRight"],
    shown: "← →",
    action: "Show the caller, or the costliest callee",
  },
  step: { keys: ["ArrowUp", "ArrowDown"], shown: "↑ ↓", action: "The method's previous or next call" },
  slowest: { keys: ["m"], action: "The method's slowest call" },
  zoomTo: { keys: ["z"], action: "Zoom to the call" },
  fold: { keys: ["r"], action: "Detect repetitions, or show every call" },
  pan: { keys: ["Shift+ArrowUp", "Shift+ArrowDown"], shown: "Shift ↑ ↓", action: "Pan" },
  zoom: { keys: ["+", "=", "-"], shown: "+ −", action: "Zoom in or out" },
  whole: { keys: ["0"], action: "Show all threads and the whole recording" },
  clear: { keys: ["Escape"], action: "Drop the call" },
} satisfies Record<string, Shortcut>;
