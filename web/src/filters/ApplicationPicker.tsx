import { type ReactNode, useState } from "react";
import { useView } from "../api/useView";
import { Swatch } from "../components/Name";
import { Popover } from "../components/Popover";
import { navigate, useViewState } from "../state/navigation";

interface PrefixFormProps {
  prefixes: string[];
  guessed: boolean;
  close: () => void;
}

function PrefixForm({ prefixes, guessed, close }: PrefixFormProps): ReactNode {
  const [text, setText] = useState(prefixes.join("\n"));
  const overridden = useViewState().app.length > 0;
  function apply(app: string[]): void {
    navigate({ app });
    close();
  }
  return (
    <form className="column" action={() => apply(text.split(/[\s,]+/).filter(Boolean))}>
      <p className="muted">
        Classes that start with one of these prefixes count as your application.{" "}
        {guessed
          ? "They are a guess, from the main class and the libraries that Jetlag knows."
          : "They replace the guess."}
      </p>
      <textarea
        className="field"
        aria-label="Prefixes, one a line"
        placeholder="com.example"
        rows={6}
        spellCheck={false}
        value={text}
        onChange={(event) => setText(event.target.value)}
      />
      <div className="row">
        <button type="submit" className="button primary">
          Apply
        </button>
        <button type="button" className="button" disabled={!overridden} onClick={() => apply([])}>
          Reset
        </button>
      </div>
    </form>
  );
}

export function ApplicationPicker(): ReactNode {
  const { app } = useViewState();
  const { prefixes, guessed } = useView("application", { app }).data ?? { prefixes: [], guessed: true };
  const label = (
    <>
      <Swatch colour="application" />
      <span className="muted">Application</span>
      <span className="clip application-prefix">{prefixes[0]?.replace(/\.$/, "") ?? "none"}</span>
      {prefixes.length > 1 && <span className="muted">+{prefixes.length - 1}</span>}
    </>
  );
  return (
    <Popover name="Application" label={label} align="right">
      {(close) => <PrefixForm key={prefixes.join()} prefixes={prefixes} guessed={guessed} close={close} />}
    </Popover>
  );
}
