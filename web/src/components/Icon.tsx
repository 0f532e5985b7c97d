import type { ReactNode } from "react";
import "./Icon.css";

const PATHS = {
  close: "M4.5 4.5l7 7m0-7l-7 7",
  down: "M4.5 6.5L8 10l3.5-3.5",
  up: "M4.5 9.5L8 6l3.5 3.5",
  right: "M6.5 4.5L10 8l-3.5 3.5",
  search: "M7 11.5a4.5 4.5 0 1 0 0-9 4.5 4.5 0 0 0 0 9zm3.3-1.2L14 14",
  download: "M8 2.5v8M4.8 7.5L8 10.7l3.2-3.2M3 13.5h10",
  clock: "M8 14A6 6 0 1 0 8 2a6 6 0 0 0 0 12zM8 5v3.2l2 1.3",
  threads: "M2.5 4h11M2.5 8h7M2.5 12h9",
  sun: "M8 10.5a2.5 2.5 0 1 0 0-5 2.5 2.5 0 0 0 0 5zM8 1.5v1m0 11v1M1.5 8h1m11 0h1M3.4 3.4l.7.7m7.8 7.8l.7.7m0-9.2l-.7.7m-7.8 7.8l-.7.7",
  moon: "M13.5 9.5A5.7 5.7 0 0 1 6.5 2.5a5.7 5.7 0 1 0 7 7z",
  help: "M5.7 6a2.3 2.3 0 1 1 3.4 2C8.4 8.4 8 8.8 8 9.7m0 2.6v.1",
  alert: "M8 2.3l6.2 11H1.8zM8 6.7v2.8m0 1.9v.1",
  code: "M5.5 4.5L2 8l3.5 3.5m5-7L14 8l-3.5 3.5",
  stack: "M2.5 12h11M2.5 8h8M5.5 4h5",
  plus: "M8 3.5v9M3.5 8h9",
  minus: "M3.5 8h9",
  left: "M9.5 4.5L6 8l3.5 3.5",
  refresh: "M13 8a5 5 0 1 1-1.6-3.7L13 5.8m0-3v3h-3",
  link: "M6.8 9.2a2.6 2.6 0 0 0 3.7 0l2.2-2.2A2.6 2.6 0 0 0 9 3.3l-.7.7m.9 2.8a2.6 2.6 0 0 0-3.7 0L3.3 9A2.6 2.6 0 0 0 7 12.7l.7-.7",
  file: "M9 2H4v12h8.5V5.5zM8.2 11.5v-4M6.4 9.2l1.8-1.8L10 9.2",
  leave: "M6.5 2.5H3v11h3.5M7 8h7m-2.7-2.8L14 8l-2.7 2.8",
  check: "M3 8.5l3.3 3.3L13 4.7",
};

export function Icon({ name }: { name: keyof typeof PATHS }): ReactNode {
  return (
    <svg width="15" height="15" viewBox="0 0 16 16" style={{ flex: "none" }} aria-hidden="true">
      <path
        d={PATHS[name]}
        fill="none"
        stroke="currentColor"
        strokeWidth="1.5"
        strokeLinecap="round"
        strokeLinejoin="round"
      />
    </svg>
  );
}

interface IconButtonProps {
  icon: keyof typeof PATHS;
  label: string;
  disabled?: boolean;
  onClick: () => void;
}

export function IconButton({ icon, label, disabled, onClick }: IconButtonProps): ReactNode {
  return (
    <button
      type="button"
      className="icon-button"
      title={label}
      aria-label={label}
      disabled={disabled}
      onClick={onClick}
    >
      <Icon name={icon} />
    </button>
  );
}
