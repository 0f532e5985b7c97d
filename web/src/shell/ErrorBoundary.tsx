import { Component, type ReactNode } from "react";
import { Banner } from "../components/Feedback";

interface Caught {
  error: Error | null;
}

/** Keeps a fault in one page from blanking the tabs that lead away from it. */
export class ErrorBoundary extends Component<{ children: ReactNode }, Caught> {
  override state: Caught = { error: null };

  static getDerivedStateFromError(error: Error): Caught {
    return { error };
  }

  override render(): ReactNode {
    if (!this.state.error) return this.props.children;
    return <Banner tone="danger">Jetlag could not draw this page: {this.state.error.message}</Banner>;
  }
}
