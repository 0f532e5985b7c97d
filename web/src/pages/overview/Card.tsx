import type { ReactNode } from "react";
import type { Evidence } from "../../api/types";
import { Amount, type Whole } from "../../components/Amount";
import { EVIDENCE_TITLES } from "../../components/Feedback";
import { Icon } from "../../components/Icon";
import { Link } from "../../components/Link";
import { Prose } from "../../components/Prose";
import type { Weight } from "../../format/quantities";
import type { Change, Page } from "../../state/viewState";
import { type Colour, tint } from "../../theme/theme";

export const CARD_ROWS = 3;

interface CardProps {
  name: string;
  page: Page;
  colour: Colour;
  total: string | null;
  /** Puts the total in proportion. */
  rate: string | null;
  children: ReactNode;
}

export function Card({ name, page, colour, total, rate, children }: CardProps): ReactNode {
  return (
    <section className="panel card" aria-label={name} style={tint(colour)}>
      <Link className="card-heading" to={{ page }}>
        <h2 className="row muted">
          {name}
          <Icon name="right" />
        </h2>
        <p className="clip">
          <strong className="number">{total ?? "–"}</strong> <span className="muted small">{rate}</span>
        </p>
      </Link>
      {children}
    </section>
  );
}

interface CardRowProps {
  to: Change;
  weight: Weight;
  of: Whole;
  children: ReactNode;
}

export function CardRow({ to, weight, of, children }: CardRowProps): ReactNode {
  return (
    <Link className="card-row row" to={to}>
      <span className="grow name">{children}</span>
      <Amount weight={weight} of={of} />
    </Link>
  );
}

export function CardEvidence({ evidence, page }: { evidence: Evidence; page: Page }): ReactNode {
  return (
    <div className="panel-text">
      <p className="card-evidence">
        <strong>{EVIDENCE_TITLES[evidence.status]}.</strong> <Prose text={evidence.explanation} />
      </p>
      <Link className="link" to={{ page }}>
        Next check
      </Link>
    </div>
  );
}
