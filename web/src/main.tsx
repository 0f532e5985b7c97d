import "./theme/colours.css";
import "./theme/base.css";
import { QueryClientProvider } from "@tanstack/react-query";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { queryClient } from "./api/queryClient";
import { EMBEDDED_REPORT } from "./report/embedded";
import { ReportPage } from "./report/ReportPage";
import { App } from "./shell/App";

const root = document.getElementById("root");
if (root) {
  createRoot(root).render(
    <StrictMode>
      <QueryClientProvider client={queryClient}>
        {EMBEDDED_REPORT ? <ReportPage report={EMBEDDED_REPORT} /> : <App />}
      </QueryClientProvider>
    </StrictMode>,
  );
}
