import { type ReactNode, useLayoutEffect } from "react";
import { useView } from "../api/useView";
import { Loaded } from "../components/Feedback";
import { MenuHost } from "../components/Menu";
import { FilterBar } from "../filters/FilterBar";
import { CodeActions } from "../source/CodeActions";
import { SourceDialog } from "../source/SourceDialog";
import { useViewState } from "../state/navigation";
import { SummaryContext } from "../state/recording";
import { useTheme } from "../theme/theme";
import { ErrorBoundary } from "./ErrorBoundary";
import { Header } from "./Header";
import { PAGES } from "./pages";
import "./Shell.css";

export function App(): ReactNode {
  const { page } = useViewState();
  const theme = useTheme();
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = theme;
  }, [theme]);

  return (
    <Loaded view={useView("summary")}>
      {(summary) => (
        <SummaryContext value={summary}>
          <Header />
          <FilterBar />
          <main key={page}>
            <ErrorBoundary>{PAGES[page].content}</ErrorBoundary>
          </main>
          <CodeActions />
          <SourceDialog />
          <MenuHost />
        </SummaryContext>
      )}
    </Loaded>
  );
}
