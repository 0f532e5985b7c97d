import type { ReactNode } from "react";
import { allKinds } from "../../api/kinds";
import { Banner, EvidenceNotice } from "../../components/Feedback";
import { Prose } from "../../components/Prose";
import { useSummary } from "../../state/recording";
import { CostCard } from "./CostCard";
import { Facts } from "./Facts";
import { Findings } from "./Findings";
import { GcCard } from "./GcCard";
import { OverviewCharts } from "./OverviewCharts";
import "./Overview.css";

export function OverviewPage(): ReactNode {
  const { warnings, evidence } = useSummary();
  // The reason is shown once, not on every card.
  if (evidence) return <EvidenceNotice evidence={evidence} />;
  return (
    <div className="overview">
      <h1 className="unseen">Overview</h1>
      <div className="overview-main column">
        {warnings.length > 0 && (
          <Banner tone="warning">
            <ul className="overview-warnings" aria-label="Reading warnings">
              {[...new Set(warnings)].map((warning) => (
                <li key={warning}>
                  <Prose text={warning} />
                </li>
              ))}
            </ul>
          </Banner>
        )}
        <Findings />
        <div className="cards">
          {allKinds().map(({ name }) => (
            <CostCard key={name} kind={name} />
          ))}
          <GcCard />
        </div>
        <OverviewCharts />
      </div>
      <Facts />
    </div>
  );
}
