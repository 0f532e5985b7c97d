import type { ReactNode } from "react";
import "./SpanForm.css";

export interface SpanTexts {
  from: string;
  to: string;
}

interface SpanFormProps {
  texts: SpanTexts;
  placeholders: SpanTexts;
  /** The span that the texts stand for, in words, or null if they stand for none. */
  meaning: string | null;
  onChange: (texts: SpanTexts) => void;
  onApply: () => void;
}

/** Two times to type, and what they were understood as. */
export function SpanForm({ texts, placeholders, meaning, onChange, onApply }: SpanFormProps): ReactNode {
  const field = (edge: keyof SpanTexts, label: string): ReactNode => (
    <label className="column grow">
      <span className="muted">{label}</span>
      <input
        className="field number"
        placeholder={placeholders[edge]}
        spellCheck={false}
        value={texts[edge]}
        onChange={(event) => onChange({ ...texts, [edge]: event.target.value })}
      />
    </label>
  );
  return (
    <form className="span-form column" action={onApply}>
      <div className="row">
        {field("from", "From")}
        {field("to", "To")}
        <button type="submit" className="button primary" disabled={meaning === null}>
          Apply
        </button>
      </div>
      <output>{meaning ?? "These are not two times in order."}</output>
    </form>
  );
}
