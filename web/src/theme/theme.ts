import { type CSSProperties, useLayoutEffect, useSyncExternalStore } from "react";
import { allKinds, kindEntry } from "../api/kinds";
import type { Kind } from "../api/types";
import { CATEGORIES } from "../format/names";
import { useViewState } from "../state/navigation";

export type Theme = "light" | "dark";

/** The colours that a user gives to code, in the order that they are handed out. */
export const MARKS = ["red", "blue", "green", "purple", "yellow", "cyan", "pink", "brown"] as const;

const KIND_COLOURS = ["orange", "steel", "teal", "rose", "moss", "plum", "olive", "clay"] as const;

const COLOURS = [
  ...MARKS,
  ...KIND_COLOURS,
  ...(["running", "runnable", "lock", "io", "waiting", "sleeping", "idle"] as const),
  ...(["new", "more", "less", "gone"] as const),
  ...CATEGORIES,
  ...(["text", "muted", "grid", "line", "faint", "surface", "accent", "match", "on-accent"] as const),
  ...(["on-application", "gc", "danger"] as const),
];

export type Colour = (typeof COLOURS)[number];
export type Palette = Record<Colour, string> & { fontFamily: string };

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
// Chromium drops a change's event if `matches` is read before it, as any render might do.
let isDarkPreferred = prefersDark.matches;
prefersDark.addEventListener("change", (event) => {
  isDarkPreferred = event.matches;
});
const palettes: Partial<Record<Theme, Palette>> = {};

function onPreferenceChange(listener: () => void): () => void {
  prefersDark.addEventListener("change", listener);
  return () => prefersDark.removeEventListener("change", listener);
}

export function useSystemTheme(): Theme {
  return useSyncExternalStore(onPreferenceChange, () => (isDarkPreferred ? "dark" : "light"));
}

export function useTheme(): Theme {
  const system = useSystemTheme();
  const { theme } = useViewState();
  return theme === "system" ? system : theme;
}

export function useAppliedTheme(): void {
  const theme = useTheme();
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = theme;
  }, [theme]);
}

/** A canvas cannot use CSS variables, so an element resolves them for it. */
function readPalette(theme: Theme): Palette {
  document.documentElement.dataset.theme = theme;
  const probe = document.body.appendChild(document.createElement("span"));
  const colours = COLOURS.map((colour) => {
    probe.style.color = cssColour(colour);
    return [colour, getComputedStyle(probe).color];
  });
  const palette = { ...Object.fromEntries(colours), fontFamily: getComputedStyle(probe).fontFamily };
  probe.remove();
  return palette;
}

export function usePalette(): Palette {
  const theme = useTheme();
  palettes[theme] ??= readPalette(theme);
  return palettes[theme];
}

/** Kinds take their colours in the order of the server's table. */
export function kindColour(kind: Kind): Colour {
  return KIND_COLOURS[allKinds().indexOf(kindEntry(kind)) % KIND_COLOURS.length] ?? "faint";
}

/** The style that colours the bars and marks inside an element. */
export function tint(colour: Colour): CSSProperties {
  return { "--tint": cssColour(colour) } as CSSProperties;
}

export function cssColour(colour: Colour): string {
  return `var(--${colour})`;
}
