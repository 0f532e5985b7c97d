import type { ReactNode } from "react";
import { useView } from "../api/useView";
import { Loaded } from "../components/Feedback";
import { Link } from "../components/Link";

const MOST_SHOWN = 40;

/** Shown instead of a profile until a namespace is chosen. */
export function ChooseNamespace(): ReactNode {
  return (
    <section className="evidence column" aria-label="Choose a namespace">
      <h2>Choose a namespace</h2>
      <p>A profile is of one namespace, or of a service or a Pod in it.</p>
      <Loaded view={useView("scopes")}>
        {({ namespaces }) => (
          <p className="row chips">
            {namespaces.length === 0 && <span className="muted">No namespace has a JVM in this window.</span>}
            {namespaces.slice(0, MOST_SHOWN).map((namespace) => (
              <Link key={namespace} className="button" to={{ namespace }}>
                {namespace}
              </Link>
            ))}
          </p>
        )}
      </Loaded>
      <Link className="link" to={{ page: "fleet" }}>
        Rank the services of the fleet
      </Link>
    </section>
  );
}
