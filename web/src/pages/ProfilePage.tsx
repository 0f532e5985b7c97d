import type { ReactNode } from "react";
import type { Kind } from "../api/types";
import { TimeStrip } from "../charts/TimeStrip";
import { Explorer } from "../explorer/Explorer";
import { SUBJECT_LABELS, SubjectTable } from "../explorer/SubjectTable";
import { TopPanel } from "../explorer/TopPanel";

/** CPU, Wall Clock, I/O wait and Locks. */
export function ProfilePage({ kind }: { kind: Kind }): ReactNode {
  const subjects = SUBJECT_LABELS[kind] && (
    <div className="panel subjects">
      <SubjectTable kind={kind} />
    </div>
  );
  return (
    <>
      <TimeStrip kind={kind} />
      <Explorer kind={kind} withoutStacks={subjects}>
        {subjects}
        <TopPanel kind={kind} />
      </Explorer>
    </>
  );
}
