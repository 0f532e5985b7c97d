//! What every store decides alike as it answers a request: the grain, the parts, the rollups, and the limits.

use jetlag_profile::{Dictionary, Nanos, TimeRange, Track};

use crate::error::{Result, StoreError};
use crate::format::deltas::Stream;
use crate::format::part::Part;
use crate::request::{Grain, Request};
use crate::summing::{SPANS, STEPS};

/// Thread dumps of all targets together. A deadlock stays, so the latest say most.
const MOST_DUMPS: usize = 500;
const FEWEST_DUMPS: usize = 3;

/// A view reads at most this many times the rows that it may keep.
const READ_FACTOR: u64 = 20;

/// Nodes of the profile's stack tree, for each row that it may have.
const STACK_FACTOR: u64 = 3;

/// In the memory that they took while they grew. They are read one at a time.
pub const MOST_DICTIONARY_BYTES: u64 = 4 << 30;

impl Request {
    /// The parts whose events say whether the range is small.
    pub(crate) fn counted_parts(&self) -> Vec<Part> {
        let wants_events = self.grain == Grain::Events;
        let is_counted = |part: &Part| {
            (self.limits.small > 0 || wants_events)
                && (part.has_rollups() || (*part == Part::Trace && wants_events))
        };
        Part::of(&self.query).into_iter().filter(is_counted).collect()
    }

    /// Its own, or events for a small range.
    pub(crate) fn grain_for(&self, events: u64) -> Result<Grain> {
        let grain =
            if events < self.limits.small.min(self.limits.events) { Grain::Events } else { self.grain };
        if grain == Grain::Events {
            self.fit(events, self.limits.events)?;
        }
        Ok(grain)
    }

    pub(crate) fn parts(&self, grain: Grain) -> Vec<Part> {
        let at_grain = |part: Part| match (part, grain) {
            (_, Grain::Events) | (Part::Dumps, _) => Some(part),
            (Part::Rows(Track::Kind(kind)), _) if grain.is_outline() => Some(Part::Outline(kind)),
            (Part::Rows(_), _) if grain.is_outline() => None,
            _ => part.has_rollups().then_some(part),
        };
        Part::of(&self.query).into_iter().filter_map(at_grain).collect()
    }

    /// The part to read in place of one batch's `part`, whose times lie in `span`. An outline has its weights spread over
    /// steps, so the range would take a share of it and not the rows that lie inside.
    pub(crate) fn finer_part(&self, part: Part, span: TimeRange, grain: Grain) -> Option<Part> {
        match (part, grain) {
            (Part::Outline(kind), Grain::Figures(_)) if span.held_to(self.range) != span => {
                Some(Part::Rows(Track::Kind(kind)))
            }
            _ => None,
        }
    }

    pub(crate) fn streams(&self, grain: Grain) -> &'static [Stream] {
        let query = &self.query;
        match grain {
            _ if query.tracks.is_empty() && !query.calls && !query.accounts && !query.dumps => &[],
            _ if grain.is_outline() => &[Stream::Threads],
            _ => &Stream::ALL,
        }
    }

    /// Of each target.
    pub(crate) fn most_dumps(&self) -> usize {
        FEWEST_DUMPS.max(MOST_DUMPS / self.targets.len().max(1))
    }

    /// Of events that lie in `span`, as if they were spread evenly, so that some range is always narrow enough.
    pub(crate) fn events_within(&self, events: u64, span: TimeRange) -> u64 {
        let share = span.held_to(self.range).duration().0 as f64 / span.duration().0.max(1) as f64;
        (events as f64 * share).ceil() as u64
    }

    /// Whether a rollup of this level keeps times finely enough.
    pub(crate) fn is_fine(&self, level: usize, part: Part, grain: Grain) -> bool {
        let share = |parts: u64| Nanos(self.range.duration().0 / parts);
        match (part, grain) {
            (_, Grain::Events) => false,
            (Part::Runtime, Grain::Totals) => STEPS[level] <= share(200),
            (
                Part::Runtime | Part::Outline(_),
                Grain::Chart(step) | Grain::Outline(step) | Grain::Figures(step),
            ) => STEPS[level] <= step,
            // A rollup's rows are spread evenly over it. Finer ones would take many times as long to read.
            (Part::Rows(_), Grain::Chart(step)) => SPANS[level] <= step.max(share(20)),
            _ => true,
        }
    }

    /// Fails if `amount` is over `limit`, with the share of the range that would be under it.
    pub(crate) fn fit(&self, amount: u64, limit: u64) -> Result<()> {
        let longest = Nanos((self.range.duration().0 as f64 * 0.8 * limit as f64 / amount as f64) as u64);
        if amount > limit { Err(StoreError::TooWide { longest }) } else { Ok(()) }
    }

    pub(crate) fn may_read(&self, rows: u64) -> Result<()> {
        self.fit(rows, self.limits.events.saturating_mul(READ_FACTOR).max(self.limits.small))
    }

    pub(crate) fn most_sums(&self) -> u64 {
        self.limits.events.max(self.limits.small)
    }

    /// For a profile that is summed.
    pub(crate) fn may_keep(&self, rows: u64, dictionary: &Dictionary) -> Result<()> {
        self.fit(rows.max(dictionary.stacks.tree().node_count() as u64 / STACK_FACTOR), self.most_sums())
    }
}
