import type { Kind } from "../api/types";

export const KIND_LABELS: Record<Kind, string> = {
  cpu: "CPU",
  wall: "Wall Clock",
  io: "I/O wait",
  lock: "Locks",
  alloc: "Allocation",
};
