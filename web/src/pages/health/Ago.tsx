import type { ReactNode } from "react";
import { formatAgo, formatDateTime, parseInstant } from "../../format/time";
import { clock } from "../../state/clock";
import { useStore } from "../../state/store";

/** Counted from the last refresh, as the data beside it is. */
export function Ago({ time }: { time: string }): ReactNode {
  const instant = parseInstant(time);
  return (
    <time dateTime={time} title={formatDateTime(instant)}>
      {formatAgo(useStore(clock).now - instant)}
    </time>
  );
}
