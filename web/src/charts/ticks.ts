import { formatClock, formatDate, type Instant, type Milliseconds, type TimeSpan } from "../format/time";

const DAY: Milliseconds = 86400e3;
const STEPS: Milliseconds[] = [
  ...[0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100, 200, 500],
  ...[1e3, 60e3].flatMap((unit) => [1, 2, 5, 10, 15, 30].map((count) => count * unit)),
  ...[1, 2, 3, 6, 12].map((hours) => hours * 3600e3),
];

export interface Tick {
  time: Instant;
  label: string;
}

/** The first round length of time that is at least `least`. */
export function stepFor(least: Milliseconds): Milliseconds {
  if (least > 0 && least <= 0.05) return stepFor(least * 10) / 10;
  return STEPS.find((candidate) => candidate >= least) ?? Math.ceil(least / DAY) * DAY;
}

/** At most `most` instants at round local times. */
export function timeTicks({ from, to }: TimeSpan, most: number): Tick[] {
  const step = stepFor(Math.max(0.1, (to - from) / most));
  const zone = new Date(from).getTimezoneOffset() * 60e3;
  const ticks: Tick[] = [];
  for (let count = Math.ceil((from - zone) / step); count * step + zone <= to; count += 1) {
    const time = count * step + zone;
    ticks.push({ time, label: step >= DAY ? formatDate(time) : formatClock(time, step) });
  }
  return ticks;
}
