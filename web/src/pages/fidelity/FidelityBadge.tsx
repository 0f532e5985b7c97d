import type { ReactNode } from "react";
import type { Kind } from "../../api/types";
import { Link } from "../../components/Link";
import { GRADES, useFidelity } from "./useFidelity";

/** The profile's worst fidelity grade, as a link to the report. */
export function FidelityBadge({ kind }: { kind: Kind }): ReactNode {
  const { data, loading } = useFidelity(kind);
  const [worst] = data?.checks ?? [];
  if (!data || !worst) return null;
  const { warnings, checks } = data;
  // Every sampled profile has inlined frames, so they alone are no reason for doubt.
  const shown =
    warnings.length > 0
      ? worst
      : checks.find((check) => check.grade === "note" && check.topic !== "inlining");
  return (
    <Link
      className={`badge ${GRADES[shown?.grade ?? "good"].tone}`}
      to={{ page: "fidelity", of: kind }}
      title={checks.map(({ grade, title }) => `${GRADES[grade].label}: ${title}`).join("\n")}
      aria-busy={loading}
    >
      Fidelity: {shown ? shown.title.charAt(0).toLowerCase() + shown.title.slice(1) : "good"}
      {warnings.length > 1 && ` +${warnings.length - 1}`}
    </Link>
  );
}
