import type { EventSort, ThreadState } from "../api/types";

/** In the order that they are stacked, from the bottom. Each state's colour has its name. */
export const STATE_LABELS: Record<ThreadState, string> = {
  running: "On CPU",
  runnable: "Waiting for a CPU",
  lock: "Lock",
  io: "I/O",
  waiting: "Waiting",
  sleeping: "Sleeping",
  idle: "Idle",
};

export const STATES = Object.keys(STATE_LABELS) as ThreadState[];

export const SORT_LABELS: Record<EventSort, string> = {
  cpu_sample: "CPU sample",
  wall_sample: "Wall sample",
  wait: "Wait",
  gc_work: "GC work",
  allocation: "Allocation",
};
