import type { ReactNode } from "react";
import { useIsStored } from "../api/source";
import { useView } from "../api/useView";
import { Loaded } from "../components/Feedback";
import { MenuHost } from "../components/Menu";
import { Caveats } from "../diagnosis/Caveats";
import { Diagnosed } from "../diagnosis/Diagnosed";
import { FilterBar } from "../filters/FilterBar";
import { ChooseNamespace } from "../scope/ChooseNamespace";
import { CodeActions } from "../source/CodeActions";
import { SourceDialog } from "../source/SourceDialog";
import { useViewState } from "../state/navigation";
import { SummaryContext, usePageKind } from "../state/recording";
import { ErrorBoundary } from "./ErrorBoundary";
import { Header } from "./Header";
import { isStorePage, pageEntry, usePage } from "./pages";

function Profile(): ReactNode {
  const page = usePage();
  return (
    <Diagnosed kind={usePageKind()}>
      <FilterBar />
      <main key={page}>
        <Caveats />
        <ErrorBoundary>{pageEntry(page).content}</ErrorBoundary>
      </main>
      <CodeActions />
      <SourceDialog />
      <MenuHost />
    </Diagnosed>
  );
}

/** The header is shown even when the page fails, so that the user can change the scope or the page. */
export function Workspace(): ReactNode {
  const page = usePage();
  const { namespace } = useViewState();
  const lacksNamespace = useIsStored() && !namespace;
  const summary = useView("summary", isStorePage(page) || lacksNamespace ? null : {});

  function body(): ReactNode {
    if (summary.data) return <Profile />;
    return (
      <main key={page} className="unfiltered">
        {isStorePage(page) ? (
          <ErrorBoundary>{pageEntry(page).content}</ErrorBoundary>
        ) : lacksNamespace ? (
          <ChooseNamespace />
        ) : (
          <Loaded view={summary}>{() => null}</Loaded>
        )}
      </main>
    );
  }

  return (
    <SummaryContext value={summary.data}>
      <Header />
      {body()}
    </SummaryContext>
  );
}
