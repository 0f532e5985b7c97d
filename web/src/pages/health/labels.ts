import type { CrashContext, Outcome, Reason } from "../../api/types";
import type { Colour } from "../../theme/theme";

/** A reason without a tone is a state that was asked for, and no fault. */
type Tone = "good" | "warning" | "danger" | "";

export const REASONS: Record<Reason, { label: string; tone: Tone }> = {
  accepted: { label: "Profiled", tone: "good" },
  startup_delay: { label: "Starting up", tone: "" },
  disabled_by_metadata: { label: "Profiling off", tone: "" },
  temporary_expired: { label: "Window ended", tone: "" },
  invalid_metadata: { label: "Invalid metadata", tone: "danger" },
  unsupported_jvm: { label: "Unsupported JVM", tone: "warning" },
  low_memory_headroom: { label: "Low on memory", tone: "warning" },
  profiler_conflict: { label: "Profiler conflict", tone: "warning" },
  attach_failed: { label: "Attach failed", tone: "danger" },
};

export const CRASHES: Record<CrashContext, { label: string; meaning: string }> = {
  oom_killed_seen: { label: "OOM killed", meaning: "The container was killed for want of memory." },
  container_restarted: { label: "Restarted", meaning: "The container has restarted." },
  profiling_window_after_restart: {
    label: "New JVM",
    meaning: "The samples come from the new JVM, not from the one that died.",
  },
};

export const OUTCOMES: Record<Outcome, { label: string; meaning: string; colour: Colour; tone: Tone }> = {
  accepted: { label: "Accepted", meaning: "Stored", colour: "running", tone: "good" },
  duplicate: { label: "Duplicate", meaning: "Stored already", colour: "waiting", tone: "" },
  rejected: { label: "Rejected", meaning: "Will never be stored", colour: "red", tone: "danger" },
  retryable: { label: "Retryable", meaning: "To be sent again", colour: "yellow", tone: "warning" },
  dropped: { label: "Dropped", meaning: "Given up by the collector", colour: "brown", tone: "danger" },
  truncated: { label: "Truncated", meaning: "Stored in part", colour: "purple", tone: "warning" },
};
