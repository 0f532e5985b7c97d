//! Decodes the stacks that a query's events use, and no others.
//!
//! Stacks are taken in an order that puts alike ones side by side. Where one ends in the same bytes as the
//! one before, it has the same callers, and those frames are not decoded again.

use hashbrown::HashMap;
use jetlag_jfr::{Chunk, FormatError, Frames, Key, StackTrace, StackTraces, TypeIndex};

use super::methods::FrameReader;
use crate::ids::{FrameId, Id, StackId};
use crate::profile::Profile;
use crate::query::Detail;
use crate::symbols::Marker;

/// About five frames.
const SKETCH_BLOCK: usize = 48;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Wanted {
    Trace(TypeIndex, Key),
    NoStack,
    FailedWalk,
}

impl From<Option<(TypeIndex, Key)>> for Wanted {
    fn from(reference: Option<(TypeIndex, Key)>) -> Self {
        reference.map_or(Self::NoStack, |(index, key)| Self::Trace(index, key))
    }
}

#[derive(Clone, Copy)]
pub(super) struct Resolved {
    pub stack: StackId,
    /// Known at any [`Detail`].
    pub is_leaf_inlined: bool,
}

#[derive(Default)]
pub(super) struct WantedStacks {
    tickets: HashMap<Wanted, StackId>,
    wanted: Vec<Wanted>,
}

impl WantedStacks {
    pub fn reserve(&mut self, events: usize) {
        self.tickets.reserve(events.saturating_sub(self.tickets.len()).min(1 << 14));
    }

    /// A ticket, which is an index into what [`WantedStacks::resolve`] returns.
    #[inline]
    pub fn want(&mut self, stack: Wanted) -> StackId {
        *self.tickets.entry(stack).or_insert_with(|| {
            self.wanted.push(stack);
            StackId::from_index(self.wanted.len() - 1)
        })
    }

    /// Equal stacks may get different nodes here. Merging makes them one.
    pub fn resolve(
        self,
        chunk: &Chunk,
        detail: Detail,
        depth_limit: usize,
        profile: &mut Profile,
    ) -> Result<Vec<Resolved>, FormatError> {
        let [no_stack, failed_walk, truncated] = [Marker::NoStack, Marker::FailedWalk, Marker::Truncated]
            .map(|marker| {
                let frame = profile.symbols.plain_frame(marker.method());
                profile.stacks.push(StackId::ROOT, frame)
            });
        let fallback = |stack: &Wanted| {
            let stack = if *stack == Wanted::FailedWalk { failed_walk } else { no_stack };
            Resolved { stack, is_leaf_inlined: false }
        };
        let mut resolved: Vec<Resolved> = self.wanted.iter().map(fallback).collect();

        // A chunk has one type for its stack traces.
        let index = self
            .wanted
            .iter()
            .find_map(|stack| if let Wanted::Trace(index, _) = stack { Some(*index) } else { None });
        let Some(traces) = index.and_then(|index| StackTraces::new(chunk, index)) else {
            return Ok(resolved);
        };
        let mut found: Vec<(StackTrace, usize)> = Vec::with_capacity(self.wanted.len());
        for (ticket, stack) in self.wanted.iter().enumerate() {
            if let Wanted::Trace(_, key) = stack {
                found.extend(traces.get(*key)?.filter(|trace| trace.depth > 0).map(|trace| (trace, ticket)));
            }
        }
        found.sort_by_cached_key(|(trace, _)| callers_sketch(trace.bytes));

        let mut builder = Builder {
            reader: FrameReader::new(&traces, detail),
            previous: None,
            path: Vec::new(),
            fresh: Vec::new(),
        };
        for (position, (mut trace, ticket)) in found.iter().copied().enumerate() {
            prefetch(found.get(position + 1).map_or(&[], |(next, _)| next.bytes));
            trace.is_truncated |= trace.depth >= depth_limit;
            let root = if trace.is_truncated { truncated } else { StackId::ROOT };
            let frames = traces.frames(&trace);
            resolved[ticket] = Resolved {
                stack: builder.add(trace, frames, root, profile),
                is_leaf_inlined: builder.reader.is_next_inlined(frames),
            };
        }
        Ok(resolved)
    }
}

struct Builder<'a, 'traces> {
    reader: FrameReader<'a, 'traces>,
    previous: Option<StackTrace<'a>>,
    /// The previous stack from its root: each frame's node, and the bytes that it and its callers take.
    path: Vec<(StackId, u32)>,
    /// The frames that the current stack does not share, from its leaf.
    fresh: Vec<(FrameId, u32)>,
}

impl<'a> Builder<'a, '_> {
    #[inline(never)]
    fn add(
        &mut self,
        trace: StackTrace<'a>,
        mut frames: Frames,
        root: StackId,
        profile: &mut Profile,
    ) -> StackId {
        let previous =
            self.previous.replace(trace).filter(|previous| previous.is_truncated == trace.is_truncated);
        let shared_bytes = previous.map_or(0, |previous| common_suffix(trace.bytes, previous.bytes));
        self.fresh.clear();
        let shared_frames = loop {
            let (left, bytes) = frames.remaining();
            // Equal bytes are equal frames only if both stacks have a frame's first byte here.
            if bytes <= shared_bytes
                && self.path.get(left.wrapping_sub(1)).is_some_and(|(_, taken)| *taken == bytes as u32)
            {
                break left;
            }
            let Some(frame) = self.reader.next(&mut frames, &mut profile.symbols) else { break 0 };
            self.fresh.push((frame, bytes as u32));
        };
        self.path.truncate(shared_frames);
        let parent = self.path.last().map_or(root, |(node, _)| *node);
        let nodes = profile.stacks.extend(parent, self.fresh.iter().rev().map(|(frame, _)| *frame));
        self.path.extend(nodes.zip(self.fresh.iter().rev()).map(|(node, (_, bytes))| (node, *bytes)));
        self.path.last().map_or(root, |(node, _)| *node)
    }
}

/// A byte for each block of a stack, from the root end. Sorting by it puts stacks with the same callers
/// side by side, and reads each stack once, where comparing stacks would miss the cache again and again.
fn callers_sketch(bytes: &[u8]) -> [u128; 2] {
    let mut sketch = [[0u8; 16]; 2];
    for (slot, block) in
        sketch.as_flattened_mut().iter_mut().zip(bytes.as_rchunks::<SKETCH_BLOCK>().1.iter().rev())
    {
        let sum =
            block.as_chunks::<8>().0.iter().map(|word| u64::from_le_bytes(*word)).fold(0, u64::wrapping_add);
        *slot = (sum.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56) as u8;
    }
    sketch.map(u128::from_be_bytes)
}

/// Reads a byte of each cache line. Nothing waits for these reads, so their misses overlap.
fn prefetch(bytes: &[u8]) {
    std::hint::black_box(bytes.iter().step_by(64).fold(0, |bits, byte| bits | byte));
}

fn common_suffix(one: &[u8], other: &[u8]) -> usize {
    let words = one.as_rchunks::<16>().1.iter().rev().zip(other.as_rchunks::<16>().1.iter().rev());
    let whole = words.take_while(|(one, other)| one == other).count() * 16;
    let rest = one.iter().rev().skip(whole).zip(other.iter().rev().skip(whole));
    whole + rest.take_while(|(one, other)| one == other).count()
}
