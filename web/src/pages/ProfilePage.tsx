import type { ReactNode } from "react";
import type { Kind } from "../api/types";
import { TimeStrip } from "../charts/TimeStrip";
import { Explorer } from "../explorer/Explorer";
import { SUBJECT_LABELS, SubjectTable } from "../explorer/SubjectTable";
import { TopPanel } from "../explorer/TopPanel";

/** CPU, Wall Clock, I/O wait and Locks. */
export function ProfilePage({ kind }: { kind: Kind }): ReactNode {
  return (
    <>
      <TimeStrip kind={kind} />
      <Explorer kind={kind}>
        {SUBJECT_LABELS[kind] && (
          <section className="panel subjects" aria-label={SUBJECT_LABELS[kind]}>
            <SubjectTable kind={kind} />
          </section>
        )}
        <TopPanel kind={kind} />
      </Explorer>
    </>
  );
}
