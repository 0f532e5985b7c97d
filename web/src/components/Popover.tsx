import { type ReactNode, useEffect, useRef, useState } from "react";
import { Icon } from "./Icon";
import "./Popover.css";

interface PopoverProps {
  /** Names the panel for screen readers. */
  name: string;
  /** The button's id, so that other parts of the page can open the panel. */
  id?: string;
  label: ReactNode;
  align?: "left" | "right";
  /** Called only while open, so that a closed panel asks the server for nothing. */
  children: (close: () => void) => ReactNode;
}

export function Popover({ name, id, label, align = "left", children }: PopoverProps): ReactNode {
  const [open, setOpen] = useState(false);
  const anchor = useRef<HTMLDivElement>(null);
  const button = useRef<HTMLButtonElement>(null);

  useEffect(() => {
    if (!open) return;
    const listening = new AbortController();
    const options = { signal: listening.signal, capture: true };
    function closeFromOutside({ target }: Event): void {
      if (target instanceof Node && !anchor.current?.contains(target)) setOpen(false);
    }
    function closeOnEscape(event: KeyboardEvent): void {
      if (event.key !== "Escape") return;
      event.preventDefault();
      setOpen(false);
      button.current?.focus();
    }
    addEventListener("pointerdown", closeFromOutside, options);
    addEventListener("focusin", closeFromOutside, options);
    addEventListener("keydown", closeOnEscape, options);
    anchor.current?.querySelector<HTMLElement>("[data-first-focus], input, textarea")?.focus();
    return () => listening.abort();
  }, [open]);

  function close(): void {
    setOpen(false);
    button.current?.focus();
  }

  return (
    <div className="popover" ref={anchor}>
      <button
        type="button"
        className="button"
        id={id}
        ref={button}
        aria-haspopup="dialog"
        aria-expanded={open}
        onClick={() => setOpen(!open)}
      >
        {label}
        <Icon name="down" />
      </button>
      {open && (
        <div className="popover-panel column" style={{ [align]: 0 }} role="dialog" aria-label={name}>
          {children(close)}
        </div>
      )}
    </div>
  );
}
