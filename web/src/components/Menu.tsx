import { type KeyboardEvent, type ReactNode, useLayoutEffect, useRef, useState } from "react";
import type { Colour } from "../theme/theme";
import { Swatch } from "./Name";
import type { Pointer } from "./Tooltip";
import "./Menu.css";

export interface MenuItem {
  label: string;
  colour?: Colour;
  /** The key that does the same outside the menu. */
  shortcut?: string;
  run: () => void;
}

export interface MenuSection {
  title: string;
  items: MenuItem[];
}

interface OpenMenu {
  at: Pointer;
  sections: MenuSection[];
}

let show: (menu: OpenMenu) => void = () => {};

/** There is one menu at a time, drawn by the `MenuHost`. */
export function openMenu({ clientX, clientY }: Pointer, sections: MenuSection[]): void {
  show({ at: { clientX, clientY }, sections: sections.filter(({ items }) => items.length > 0) });
}

function Menu({ at, sections, close }: OpenMenu & { close: () => void }): ReactNode {
  const element = useRef<HTMLDivElement>(null);
  const [opener] = useState(document.activeElement);
  const buttons = (): HTMLElement[] => [...(element.current?.querySelectorAll("button") ?? [])];
  useLayoutEffect(() => {
    if (!element.current) return;
    const { offsetWidth, offsetHeight, style } = element.current;
    style.left = `${Math.max(0, Math.min(at.clientX, innerWidth - offsetWidth - 4))}px`;
    style.top = `${Math.max(0, Math.min(at.clientY, innerHeight - offsetHeight - 4))}px`;
    element.current.querySelector("button")?.focus();
  }, [at]);

  function leave(): void {
    if (opener instanceof HTMLElement) opener.focus({ preventScroll: true });
    close();
  }

  function onKeyDown(event: KeyboardEvent): void {
    event.stopPropagation();
    const all = buttons();
    const present = all.findIndex((button) => button.matches(":focus"));
    const target = { ArrowDown: present + 1, ArrowUp: present - 1, Home: 0, End: -1 }[event.key];
    if (target !== undefined) all.at(target % all.length)?.focus();
    else if (event.key === "Escape" || event.key === "Tab") leave();
    else return;
    event.preventDefault();
  }

  return (
    <div
      className="menu"
      role="menu"
      tabIndex={-1}
      ref={element}
      onKeyDown={onKeyDown}
      onBlur={(event) => !event.currentTarget.contains(event.relatedTarget) && close()}
      onContextMenu={(event) => event.preventDefault()}
    >
      {sections.map(({ title, items }) => (
        <fieldset key={title} aria-label={title}>
          <p className="clip muted">{title}</p>
          {items.map(({ label, colour, shortcut, run }) => (
            <button
              key={label}
              type="button"
              role="menuitem"
              className="row"
              onPointerMove={(event) => event.currentTarget.focus()}
              onClick={() => {
                leave();
                run();
              }}
            >
              {colour && <Swatch colour={colour} />}
              <span className="clip grow">{label}</span>
              {shortcut && <kbd aria-hidden>{shortcut}</kbd>}
            </button>
          ))}
        </fieldset>
      ))}
    </div>
  );
}

export function MenuHost(): ReactNode {
  const [menu, setMenu] = useState<OpenMenu | null>(null);
  useLayoutEffect(() => {
    show = setMenu;
  }, []);
  return menu && menu.sections.length > 0 && <Menu {...menu} close={() => setMenu(null)} />;
}
