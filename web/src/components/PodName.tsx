import type { ReactNode } from "react";
import { podOf } from "../format/names";
import { useHasSeveralJvms } from "../state/recording";
import "./PodName.css";

/** The Pod of a thread or a dump, when there are several JVMs. Pods' names differ at their end. */
export function PodName({ target }: { target: string | null }): ReactNode {
  if (!useHasSeveralJvms() || !target) return null;
  return (
    <span className="pod-name clip" dir="rtl" title={target}>
      <bdi>{podOf(target)}</bdi>
    </span>
  );
}
