import type { ReactNode } from "react";
import { kindEntry } from "../api/kinds";
import type { Kind } from "../api/types";
import { TimeStrip } from "../charts/TimeStrip";
import { Explorer } from "../explorer/Explorer";
import { SubjectTable } from "../explorer/SubjectTable";
import { TopPanel } from "../explorer/TopPanel";

/** The page of any kind that has none of its own. */
export function ProfilePage({ kind }: { kind: Kind }): ReactNode {
  const subjects = kindEntry(kind).subject && (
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
