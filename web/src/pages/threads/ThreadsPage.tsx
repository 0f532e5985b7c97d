import type { ReactNode } from "react";
import { TimeStrip } from "../../charts/TimeStrip";
import { Segmented } from "../../components/Controls";
import { formatCount } from "../../format/quantities";
import { navigate, useViewState } from "../../state/navigation";
import { useSummary } from "../../state/recording";
import { Dumps } from "./Dumps";
import { Ranking } from "./Ranking";
import "./Threads.css";

export function ThreadsPage(): ReactNode {
  const { tab } = useViewState();
  const { thread_dumps } = useSummary();
  return (
    <>
      <TimeStrip kind="cpu" />
      <div className="threads-heading row">
        <h1>Threads</h1>
        <Segmented
          label="Part"
          value={tab}
          onChange={(value) => navigate({ tab: value })}
          options={[
            { value: "ranking", label: "Ranking" },
            { value: "dumps", label: `Thread dumps (${formatCount(thread_dumps)})` },
          ]}
        />
      </div>
      {tab === "ranking" ? <Ranking /> : <Dumps />}
    </>
  );
}
