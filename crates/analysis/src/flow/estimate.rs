//! Rebuilds calls from samples: a frame that consecutive samples of a thread share is taken for one call.

use std::collections::BTreeMap;

use jetlag_profile::{
    Kind, MethodId, Nanos, Profile, Series, StackId, State, Thread, ThreadIdentity, TimeRange, Timestamp,
    Track,
};

use super::forest::{Forest, Span};
use crate::base::{Analyzer, StackReader};
use crate::request::Selection;

/// For samples whose period the recording does not state. It is the JDK's usual one.
pub(super) const ASSUMED_PERIOD: Nanos = Nanos::MILLISECOND.times(20);

/// Samplers miss some turns, so a sample lasts until the next if that comes within this many periods.
const BRIDGED_PERIODS: u64 = 3;

struct Occurrence {
    range: TimeRange,
    /// The next occurrence continues it, if it starts by then.
    reach: Timestamp,
    /// None for idle time that is hidden.
    stack: Option<StackId>,
}

/// The series that say where a thread was at some time.
pub(super) fn series(profile: &Profile) -> impl Iterator<Item = &Series> + Clone {
    profile.series.iter().filter(|series| match series.track {
        Track::Kind(Kind::Cpu | Kind::Wall) => series.source.saw_events,
        Track::Kind(Kind::Io | Kind::Lock) | Track::OtherWaits => {
            series.source.saw_events && series.source.source_type.is_timed()
        }
        _ => false,
    })
}

pub(super) fn forest(analyzer: &Analyzer, selection: &Selection) -> Forest {
    let profile = analyzer.profile();
    let mut lanes: BTreeMap<ThreadIdentity, (Thread, Vec<Occurrence>)> = BTreeMap::new();
    for series in series(profile) {
        for row in series.samples.iter() {
            let period = if series.source.is_weighed { Nanos(row.weight) } else { ASSUMED_PERIOD };
            let (length, reach) = match row.duration {
                Nanos(0) => (period, period.times(BRIDGED_PERIODS)),
                known => (known, Nanos(known.0.saturating_add(Nanos::MILLISECOND.0))),
            };
            let thread = profile.threads[row.thread];
            lanes.entry(thread.identity()).or_insert((thread, Vec::new())).1.push(Occurrence {
                range: TimeRange { start: row.time, end: row.time.plus(length) },
                reach: row.time.plus(reach),
                stack: (selection.idle || profile.attributes_of(&row).state != State::Idle)
                    .then_some(row.stack),
            });
        }
    }
    let (mut forest, mut stacks) =
        (Forest::new(profile.symbols.methods.len()), StackReader::new(analyzer, selection));
    for (thread, mut occurrences) in lanes.into_values() {
        occurrences.sort_by_key(|occurrence| occurrence.range.start);
        let mut builder = Builder::default();
        for (range, stack) in without_overlaps(&occurrences) {
            builder.add(range, stacks.read(stack, usize::MAX).iter().rev().map(|frame| frame.method));
        }
        forest.add_lane(thread, &builder.spans);
    }
    forest
}

/// At each instant, the occurrence that began last. A long one goes on after the short ones inside it.
fn without_overlaps(occurrences: &[Occurrence]) -> Vec<(TimeRange, StackId)> {
    let (mut pieces, mut open) = (Vec::new(), Vec::<&Occurrence>::new());
    for (position, occurrence) in occurrences.iter().enumerate() {
        let next = occurrences.get(position + 1).map_or(Timestamp::MAX, |next| next.range.start);
        let mut start = occurrence.range.start;
        open.push(occurrence);
        while let Some(current) = open.last().filter(|_| start < next) {
            let end = if next <= current.reach { next } else { current.range.end };
            if start < end {
                pieces.extend(current.stack.map(|stack| (TimeRange { start, end }, stack)));
                start = end;
            }
            open.pop_if(|current| current.range.end <= start);
        }
    }
    pieces
}

#[derive(Default)]
struct Builder {
    spans: Vec<Span>,
    /// The spans of the latest stack, from its root.
    path: Vec<usize>,
}

impl Builder {
    fn add(&mut self, range: TimeRange, methods: impl Iterator<Item = MethodId>) {
        let mut depth = 0;
        for method in methods {
            match self.path.get(depth).map(|position| &mut self.spans[*position]) {
                Some(span) if span.method == method && span.range.end == range.start => {
                    span.range.end = range.end
                }
                _ => {
                    self.path.truncate(depth);
                    self.path.push(self.spans.len());
                    self.spans.push(Span { range, method, depth: depth as u32, ..Span::default() });
                }
            }
            depth += 1;
        }
        self.path.truncate(depth);
    }
}
