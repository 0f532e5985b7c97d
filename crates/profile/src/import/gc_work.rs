//! From `jdk.GCPhaseParallel` to the stretches for which each of the collector's threads worked.
//!
//! A worker writes dozens of phases a collection, most of a few microseconds. A row stands for a burst of them.

use jetlag_jfr::Record;

use super::rows::RowReader;
use super::stacks::Wanted;
use crate::attributes::Attributes;
use crate::ids::{JvmId, ThreadId};
use crate::sample::Sample;
use crate::time::{Nanos, TimeRange, Timestamp};

/// Phases nearer to each other than this are one burst.
const GAP: Nanos = Nanos(200_000);

struct Burst<'a> {
    thread: ThreadId,
    span: TimeRange,
    longest: (Nanos, Record<'a>),
}

pub(super) fn read<'a>(
    reader: &mut RowReader<'a, '_>,
    jvm: JvmId,
    phases: &[Record<'a>],
    rows: &mut Vec<Sample>,
) {
    let mut bursts: Vec<Burst> = Vec::new();
    for run in phases.chunk_by(|one, next| one.type_index() == next.type_index()) {
        let positions =
            ["startTime", "duration", "eventThread"].map(|name| run[0].described().field_position(name));
        let [Some(start), Some(duration), Some(thread)] = positions else { continue };
        for phase in run {
            let interval = phase.at(start).interval(phase.at(duration));
            let thread = reader.constants.thread(phase.at(thread), jvm, reader.profile);
            let Some(((start, end), thread)) = interval.zip(thread) else { continue };
            let span = TimeRange { start: Timestamp(start), end: Timestamp(end) };
            // A thread's events are written together, so most join the burst before them.
            let burst = Burst { thread, span, longest: (span.duration(), *phase) };
            if !bursts.last_mut().is_some_and(|last| last.absorb(&burst)) {
                bursts.push(burst);
            }
        }
    }
    bursts.sort_unstable_by_key(|burst| (burst.thread, burst.span));
    bursts.dedup_by(|later, earlier| earlier.absorb(later));
    rows.extend(bursts.into_iter().map(|Burst { thread, span, longest: (_, phase) }| {
        let subject = reader.profile.symbols.string(&phase.get("name").text().unwrap_or_default());
        Sample {
            time: span.start,
            duration: span.duration(),
            weight: span.duration().0,
            count: 1,
            thread,
            stack: reader.stacks.want(Wanted::NoStack),
            attributes: reader.profile.attributes.intern(Attributes { subject, ..Attributes::default() }),
        }
    }));
}

impl Burst<'_> {
    #[inline]
    fn absorb(&mut self, other: &Self) -> bool {
        let joins = self.thread == other.thread
            && other.span.start <= self.span.end.plus(GAP)
            && self.span.start <= other.span.end.plus(GAP);
        if joins {
            self.span = self.span.hull(other.span);
            if other.longest.0 > self.longest.0 {
                self.longest = other.longest;
            }
        }
        joins
    }
}
