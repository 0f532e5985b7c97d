/** What can be done with any element that names code in `data-code`, with `data-level` and `data-line`. */

import { type ReactNode, useEffect, useEffectEvent } from "react";
import { type MenuSection, openMenu } from "../components/Menu";
import { requiring } from "../filters/StackPicker";
import { type NameLevel, splitJavaName } from "../format/names";
import { navigate, useViewState } from "../state/navigation";
import { useShortcut } from "../state/shortcuts";
import type { ViewState } from "../state/viewState";
import { colouring, freeMark } from "../timeline/colours";

export interface Code {
  name: string;
  level: NameLevel;
  line: number | null;
}

/** For a row or a graph, this is the first code that it names. */
function codeAt(target: EventTarget | null): Code | null {
  if (!(target instanceof Element)) return null;
  const selector = "[data-code]";
  const element =
    target.closest<HTMLElement>(selector) ??
    target.closest("tr, li, a, [role=tree]")?.querySelector<HTMLElement>(selector);
  const { code, level = "method", line } = element?.dataset ?? {};
  return code ? { name: code, level: level as NameLevel, line: Number(line) || null } : null;
}

export function codeMenu(state: ViewState, { name, level, line }: Code): MenuSection {
  const mark = freeMark(state, name);
  const onward = state.page === "timeline" ? {} : { page: "timeline" as const };
  const source = { label: "Show the source", shortcut: "s", run: () => navigate({ source: name, line }) };
  return {
    title: splitJavaName(name, level).short,
    items: [
      ...(level === "method" ? [source] : []),
      { label: "Only stacks with it", run: () => navigate(requiring(state, name)) },
      {
        label: "Colour it in the timeline",
        colour: mark,
        run: () => navigate({ ...onward, ...colouring(state, name, mark) }),
      },
    ],
  };
}

export function CodeActions(): ReactNode {
  const state = useViewState();
  const onMenu = useEffectEvent((event: MouseEvent): void => {
    const code = codeAt(event.target);
    // Selected text keeps the browser's menu, for copying.
    if (!code || event.defaultPrevented || event.shiftKey || getSelection()?.type === "Range") return;
    event.preventDefault();
    openMenu(event, [codeMenu(state, code)]);
  });
  useEffect(() => {
    addEventListener("contextmenu", onMenu);
    return () => removeEventListener("contextmenu", onMenu);
  }, []);

  useShortcut("source", () => {
    const code = codeAt(document.activeElement);
    if (code?.level === "method") navigate({ source: code.name, line: code.line });
    else if (state.group === "method" && state.page !== "threads") navigate({ source: state.chosen });
  });
  return null;
}
