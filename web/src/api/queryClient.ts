import { notifyManager, QueryClient } from "@tanstack/react-query";
import type { ApiError } from "./client";

declare module "@tanstack/react-query" {
  interface Register {
    defaultError: ApiError;
  }
}

// The default is a timer, which would delay every picture of a moving timeline.
notifyManager.setScheduler(queueMicrotask);

export const queryClient = new QueryClient({
  defaultOptions: {
    queries: {
      // A server on loopback and an exported page both work while the browser is offline.
      networkMode: "always",
      // The user decides when to retry or refresh, so that all views of a page show the same moment.
      retry: false,
      refetchOnWindowFocus: false,
      staleTime: Number.POSITIVE_INFINITY,
      // Comparing a large flame graph with the previous one would cost more than it saves.
      structuralSharing: false,
    },
    mutations: { networkMode: "always" },
  },
});
