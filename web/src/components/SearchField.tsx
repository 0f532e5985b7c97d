import { type KeyboardEvent, type ReactNode, useRef } from "react";
import { adjust, useViewState } from "../state/navigation";
import { useShortcut } from "../state/shortcuts";
import { Icon } from "./Icon";

interface SearchFieldProps {
  placeholder: string;
  onKeyDown?: (event: KeyboardEvent<HTMLInputElement>) => void;
  children?: ReactNode;
}

/** Edits the URL's `search`. */
export function SearchField({ placeholder, onKeyDown, children }: SearchFieldProps): ReactNode {
  const { search } = useViewState();
  const input = useRef<HTMLInputElement>(null);
  useShortcut("search", () => input.current?.select());
  return (
    <div className="search field row muted">
      <Icon name="search" />
      <input
        className="grow"
        ref={input}
        aria-label="Search"
        placeholder={placeholder}
        spellCheck={false}
        value={search}
        onChange={(event) => adjust({ search: event.target.value })}
        onKeyDown={onKeyDown}
      />
      {children}
    </div>
  );
}
