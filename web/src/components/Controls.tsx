import { type ReactNode, useId } from "react";
import "./Controls.css";

export interface Option<Value> {
  value: Value;
  label: string;
  hint?: string;
  disabled?: boolean;
}

interface SegmentedProps<Value> {
  label: string;
  options: Option<Value>[];
  value: Value;
  onChange: (value: Value) => void;
}

export function Segmented<Value extends string>({
  label,
  options,
  value,
  onChange,
}: SegmentedProps<Value>): ReactNode {
  const name = useId();
  return (
    <div className="segmented" role="radiogroup" aria-label={label}>
      {options.map((option) => (
        <label key={option.value} title={option.hint}>
          <input
            type="radio"
            name={name}
            checked={option.value === value}
            disabled={option.disabled}
            onChange={() => onChange(option.value)}
          />
          {option.label}
        </label>
      ))}
    </div>
  );
}

interface SwitchProps {
  checked: boolean;
  hint: string;
  onChange: (checked: boolean) => void;
  children: ReactNode;
}

export function Switch({ checked, hint, onChange, children }: SwitchProps): ReactNode {
  return (
    <label className="switch" title={hint}>
      <input type="checkbox" checked={checked} onChange={(event) => onChange(event.target.checked)} />
      {children}
    </label>
  );
}
