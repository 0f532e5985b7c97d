//! Chooses the pieces that answer a request: the highest that lie inside its range and are fine enough.

use std::sync::Arc;

use jetlag_profile::{Dictionary, JvmId, Nanos, TimeRange, Track};

use super::index::{Index, Visitor};
use crate::backend::BlobKey;
use crate::error::{Result, StoreError};
use crate::format::deltas::{DictionaryState, Stream};
use crate::format::part::Part;
use crate::format::segment::{PieceInfo, Segment};
use crate::request::{Grain, Request, TargetId};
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

pub struct Plan {
    /// By JVM, lane, part and time.
    pub pieces: Vec<Planned>,
    /// That of the request, or events for a small range.
    pub grain: Grain,
    pub dump_limit: Option<usize>,
}

pub struct Planned {
    pub jvm: JvmId,
    pub info: PieceInfo,
    segment: Arc<Segment>,
}

impl Planned {
    pub fn dictionary(&self) -> DictionaryState {
        self.segment.contents.dictionaries[self.info.dictionary as usize]
    }

    pub fn blob_key(&self) -> BlobKey {
        self.segment.blob_key(&self.info)
    }
}

pub fn plan(mut index: Index, request: &Request) -> Result<Plan> {
    let counted = request.counted_parts();
    loop {
        let mut events = 0;
        for (lane, jvm) in request.jvms() {
            let pieces =
                counted.iter().flat_map(|part| choose(&mut index, request, (lane, jvm), *part, None));
            events +=
                pieces.map(|piece| request.events_within(piece.info.events, piece.info.range)).sum::<u64>();
        }
        // The count is short while segments are lacking. Those of the likely grain come in the same round.
        let grain = if index.is_whole() { request.grain_for(events)? } else { request.grain };
        let mut plan = Plan { pieces: Vec::new(), grain, dump_limit: None };
        if index.is_whole() || grain != Grain::Events {
            let (parts, most_dumps) = (request.parts(grain), request.most_dumps());
            for (lane, part) in request.jvms().flat_map(|lane| parts.iter().map(move |part| (lane, *part))) {
                let mut pieces = choose(&mut index, request, lane, part, Some(grain));
                if part == Part::Dumps && pieces.len() > most_dumps {
                    (pieces, plan.dump_limit) =
                        (pieces.split_off(pieces.len() - most_dumps), Some(most_dumps));
                }
                plan.pieces.append(&mut pieces);
            }
        }
        if index.is_whole() {
            request.may_read(plan.pieces.iter().map(|piece| piece.info.rows).sum())?;
            return Ok(plan);
        }
        index.fetch()?;
    }
}

/// Without a grain, the pieces are only to be counted.
fn choose(
    index: &mut Index,
    request: &Request,
    (lane, jvm): (TargetId, JvmId),
    part: Part,
    grain: Option<Grain>,
) -> Vec<Planned> {
    let mut choice = Choice { request, jvm, part, grain, pieces: Vec::new() };
    index.walk(lane, &mut choice);
    choice.pieces
}

struct Choice<'a> {
    request: &'a Request,
    jvm: JvmId,
    part: Part,
    grain: Option<Grain>,
    pieces: Vec<Planned>,
}

impl Visitor for Choice<'_> {
    fn takes(&self, level: usize) -> bool {
        self.grain.is_none_or(|grain| self.request.is_fine(level, self.part, grain))
    }

    fn visit(&mut self, level: usize, segment: &Arc<Segment>) -> bool {
        let range = self.request.range;
        let is_inside = |piece: &PieceInfo| piece.range.held_to(range) == piece.range;
        let pieces = segment.pieces(self.part).filter(|piece| piece.range.overlaps(range));
        if level > 0
            && !pieces.clone().all(|piece| is_inside(piece) && (piece.bytes > 0 || self.grain.is_none()))
        {
            return false;
        }
        self.pieces.extend(pieces.map(|piece| {
            // An outline has its weights spread over steps, so the range would take a share of it and not the rows inside.
            let rows = match (self.part, self.grain) {
                (Part::Outline(kind), Some(Grain::Figures(_))) if !is_inside(piece) => {
                    segment.pieces(Part::Rows(Track::Kind(kind))).next()
                }
                _ => None,
            };
            Planned { jvm: self.jvm, info: *rows.unwrap_or(piece), segment: segment.clone() }
        }));
        true
    }
}

impl Request {
    /// The parts whose events say whether the range is small.
    fn counted_parts(&self) -> Vec<Part> {
        let wants_events = self.grain == Grain::Events;
        let is_counted = |part: &Part| {
            (self.limits.small > 0 || wants_events)
                && (part.has_rollups() || (*part == Part::Trace && wants_events))
        };
        Part::of(&self.query).into_iter().filter(is_counted).collect()
    }

    /// Its own, or events for a small range.
    fn grain_for(&self, events: u64) -> Result<Grain> {
        let grain =
            if events < self.limits.small.min(self.limits.events) { Grain::Events } else { self.grain };
        if grain == Grain::Events {
            self.fit(events, self.limits.events)?;
        }
        Ok(grain)
    }

    fn parts(&self, grain: Grain) -> Vec<Part> {
        let at_grain = |part: Part| match (part, grain) {
            (_, Grain::Events) | (Part::Dumps, _) => Some(part),
            (Part::Rows(Track::Kind(kind)), _) if grain.is_outline() => Some(Part::Outline(kind)),
            (Part::Rows(_), _) if grain.is_outline() => None,
            _ => (part.has_rollups() || part.track().is_some()).then_some(part),
        };
        Part::of(&self.query).into_iter().filter_map(at_grain).collect()
    }

    pub(crate) fn streams(&self, grain: Grain) -> &'static [Stream] {
        let query = &self.query;
        match grain {
            _ if query.tracks.is_empty() && !query.calls && !query.accounts && !query.dumps => &[],
            _ if grain.is_outline() => &[Stream::Threads, Stream::SiteSymbols, Stream::SiteStacks],
            _ => &[Stream::Threads, Stream::Symbols, Stream::Stacks],
        }
    }

    /// Of each target.
    fn most_dumps(&self) -> usize {
        FEWEST_DUMPS.max(MOST_DUMPS / self.targets.len().max(1))
    }

    /// Of events that lie in `span`, as if they were spread evenly, so that some range is always narrow enough.
    fn events_within(&self, events: u64, span: TimeRange) -> u64 {
        let share = span.held_to(self.range).duration().0 as f64 / span.duration().0.max(1) as f64;
        (events as f64 * share).ceil() as u64
    }

    /// Whether a rollup of this level keeps times finely enough.
    fn is_fine(&self, level: usize, part: Part, grain: Grain) -> bool {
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

    fn may_read(&self, rows: u64) -> Result<()> {
        self.fit(rows, self.limits.events.saturating_mul(READ_FACTOR).max(self.limits.small))
    }

    /// For a profile that is summed.
    pub(crate) fn may_keep(&self, rows: u64, dictionary: &Dictionary) -> Result<()> {
        self.fit(
            rows.max(dictionary.stacks.tree().node_count() as u64 / STACK_FACTOR),
            self.limits.events.max(self.limits.small),
        )
    }
}
