import type { ReactNode } from "react";
import { allKinds } from "../api/kinds";
import type { Kind } from "../api/types";
import { useSummary } from "../state/recording";
import { Segmented } from "./Controls";

interface KindSwitchProps {
  label: string;
  value: Kind;
  onChange: (kind: Kind) => void;
  /** Disables the kinds that were not recorded. */
  onlyRecorded?: boolean;
}

export function KindSwitch({ onlyRecorded, ...props }: KindSwitchProps): ReactNode {
  const { kinds } = useSummary();
  const options = allKinds().map(({ name, title }) => {
    const source = kinds.find(({ kind }) => kind === name)?.source;
    return { value: name, label: title, hint: source ?? "Not recorded", disabled: onlyRecorded && !source };
  });
  return <Segmented options={options} {...props} />;
}
