import { type KeyboardEvent, type ReactNode, useEffect, useId, useState } from "react";
import type { ScopeChoices } from "../api/types";
import { useView } from "../api/useView";
import { Loaded, Placeholder } from "../components/Feedback";
import { Icon } from "../components/Icon";
import { formatCount } from "../format/quantities";

const MOST_SHOWN = 200;

interface ChoiceListProps {
  /** What is chosen, as in "Find a namespace". */
  noun: string;
  /** Names the choice of none. */
  all: string;
  namesOf: (choices: ScopeChoices) => string[];
  chosen: string[];
  /** The name is empty for the choice of none. */
  onChoose: (name: string) => void;
}

/** A list that typing narrows, the arrows walk and Enter chooses from. */
export function ChoiceList({ noun, all, namesOf, chosen, onChoose }: ChoiceListProps): ReactNode {
  const id = useId();
  const view = useView("scopes");
  const [search, setSearch] = useState("");
  const [cursor, setCursor] = useState(0);
  // What is chosen stays listed in a window that has none of it.
  const names = [...new Set([...(view.data ? namesOf(view.data) : []), ...chosen])];
  const found = names.filter((name) => name.toLowerCase().includes(search.trim().toLowerCase()));
  const options = [...(search === "" ? [""] : []), ...found.slice(0, MOST_SHOWN)];
  useEffect(() => {
    document.getElementById(`${id}-${cursor}`)?.scrollIntoView({ block: "nearest" });
  }, [id, cursor]);

  function onKeyDown(event: KeyboardEvent): void {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const name = options[cursor];
    if (step) setCursor(Math.max(0, Math.min(options.length - 1, cursor + step)));
    else if (event.key === "Enter" && name !== undefined) onChoose(name);
    else return;
    event.preventDefault();
  }

  function option(name: string, index: number): ReactNode {
    const isChosen = name === "" ? chosen.length === 0 : chosen.includes(name);
    return (
      <button
        key={name}
        id={`${id}-${index}`}
        type="button"
        className={index === cursor ? "choice row under-cursor" : "choice row"}
        role="option"
        tabIndex={-1}
        aria-selected={isChosen}
        title={name}
        onPointerMove={() => setCursor(index)}
        onClick={() => onChoose(name)}
      >
        <span className={name ? "grow clip" : "grow muted"}>{name || all}</span>
        {isChosen && <Icon name="check" />}
      </button>
    );
  }

  return (
    <>
      <input
        className="field"
        role="combobox"
        aria-label={`Find a ${noun}`}
        aria-expanded="true"
        aria-controls={id}
        aria-activedescendant={`${id}-${cursor}`}
        placeholder={`Find a ${noun}`}
        spellCheck={false}
        value={search}
        onChange={(event) => {
          setSearch(event.target.value);
          setCursor(0);
        }}
        onKeyDown={onKeyDown}
      />
      <Loaded view={view}>
        {() => (
          <div className="scroll" id={id} role="listbox" aria-label="Choices">
            {options.map(option)}
            {found.length === 0 && (
              <Placeholder>
                No {search && "such "}
                {noun} in this window.
              </Placeholder>
            )}
            {found.length > MOST_SHOWN && (
              <Placeholder>{formatCount(found.length - MOST_SHOWN)} more: search for them</Placeholder>
            )}
          </div>
        )}
      </Loaded>
    </>
  );
}
