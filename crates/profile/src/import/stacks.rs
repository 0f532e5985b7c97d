//! Decodes the stacks that a query's events use, and no others.
//!
//! Stacks are taken in an order that puts alike ones side by side. Where one ends in the same bytes as the
//! one before, it has the same callers, and those frames are not decoded again.

use hashbrown::HashMap;
use jetlag_jfr::{Chunk, FormatError, Key, StackTrace, StackTraces, TypeIndex};

use super::methods::FrameReader;
use crate::ids::{FrameId, Id, StackId, ThreadId};
use crate::profile::Profile;
use crate::query::Detail;
use crate::symbols::Marker;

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

#[derive(Default)]
pub(super) struct WantedStacks {
    tickets: HashMap<Wanted, StackId>,
    wanted: Vec<(Wanted, ThreadId)>,
}

impl WantedStacks {
    /// A ticket, which is an index into what [`WantedStacks::resolve`] returns.
    #[inline]
    pub fn want(&mut self, stack: Wanted, thread: ThreadId) -> StackId {
        *self.tickets.entry(stack).or_insert_with(|| {
            self.wanted.push((stack, thread));
            StackId::from_index(self.wanted.len() - 1)
        })
    }

    /// Equal stacks may get different nodes here. Merging makes them one.
    pub fn resolve(
        self,
        chunk: &Chunk,
        detail: Detail,
        profile: &mut Profile,
    ) -> Result<Vec<StackId>, FormatError> {
        let [no_stack, failed_walk, truncated] = [Marker::NoStack, Marker::FailedWalk, Marker::Truncated]
            .map(|marker| {
                let frame = profile.symbols.plain_frame(marker.method());
                profile.stacks.push(StackId::ROOT, frame)
            });
        let fallback = |(stack, _): &(Wanted, ThreadId)| {
            if *stack == Wanted::FailedWalk { failed_walk } else { no_stack }
        };
        let mut resolved: Vec<StackId> = self.wanted.iter().map(fallback).collect();

        // A chunk has one type for its stack traces.
        let index = self
            .wanted
            .iter()
            .find_map(|(stack, _)| if let Wanted::Trace(index, _) = stack { Some(*index) } else { None });
        let Some(traces) = index.and_then(|index| StackTraces::new(chunk, index)) else {
            return Ok(resolved);
        };
        let mut found: Vec<(StackTrace, usize)> = Vec::with_capacity(self.wanted.len());
        for (ticket, (stack, _)) in self.wanted.iter().enumerate() {
            if let Wanted::Trace(_, key) = stack {
                found.extend(traces.get(*key)?.filter(|trace| trace.depth > 0).map(|trace| (trace, ticket)));
            }
        }
        if std::env::var_os("BY_THREAD").is_some() {
            found.sort_unstable_by_key(|(_, ticket)| (self.wanted[*ticket].1, *ticket));
        } else {
            sort_by_callers(&mut found);
        }

        let mut reader = FrameReader::new(&traces, detail);
        let mut previous = StackTrace { is_truncated: false, depth: 0, bytes: &[] };
        // The previous stack from its root: each frame's node, and the bytes that it and its callers take.
        let mut path: Vec<(StackId, usize)> = Vec::new();
        let mut fresh: Vec<(FrameId, usize)> = Vec::new();
        for (trace, ticket) in found {
            let shared_bytes = if trace.is_truncated == previous.is_truncated {
                common_suffix(trace.bytes, previous.bytes)
            } else {
                0
            };
            let mut frames = traces.frames(&trace);
            let shared_frames = loop {
                let (left, bytes) = frames.remaining();
                if left > 0
                    && bytes <= shared_bytes
                    && path.get(left - 1).is_some_and(|(_, taken)| *taken == bytes)
                {
                    break left;
                }
                let Some(frame) = frames.next() else { break 0 };
                fresh.push((reader.frame(frame, &mut profile.symbols), bytes));
            };
            path.truncate(shared_frames);
            let mut node = path
                .last()
                .map_or(if trace.is_truncated { truncated } else { StackId::ROOT }, |(node, _)| *node);
            for (frame, bytes) in fresh.drain(..).rev() {
                node = profile.stacks.push(node, frame);
                path.push((node, bytes));
            }
            (resolved[ticket], previous) = (node, trace);
        }
        Ok(resolved)
    }
}

/// The eight bytes that end `skipped` bytes before the end, with the last as the most significant.
#[inline]
fn word_from_end(bytes: &[u8], skipped: usize) -> u64 {
    bytes[..bytes.len().saturating_sub(skipped)].last_chunk().map_or(0, |word| u64::from_le_bytes(*word))
}

/// Sorts by the bytes from the end, a word at a time, so that what a group shares is read only once.
fn sort_by_callers(traces: &mut Vec<(StackTrace, usize)>) {
    let mut keyed: Vec<(u64, u32)> = (0..traces.len() as u32).map(|position| (0, position)).collect();
    let mut groups = vec![(0..keyed.len(), 0)];
    while let Some((range, skipped)) = groups.pop() {
        let mut start = range.start;
        let group = &mut keyed[range];
        for (word, position) in group.iter_mut() {
            *word = word_from_end(traces[*position as usize].0.bytes, skipped);
        }
        group.sort_unstable_by_key(|(word, _)| *word);
        for equal in group.chunk_by(|one, next| one.0 == next.0) {
            if equal.len() > 2 && equal[0].0 != 0 {
                groups.push((start..start + equal.len(), skipped + 8));
            }
            start += equal.len();
        }
    }
    *traces = keyed.iter().map(|(_, position)| traces[*position as usize]).collect();
}

#[inline]
fn common_suffix(one: &[u8], other: &[u8]) -> usize {
    let words = one.as_rchunks::<8>().1.iter().rev().zip(other.as_rchunks::<8>().1.iter().rev());
    let whole = words.take_while(|(one, other)| one == other).count() * 8;
    let rest = one.iter().rev().skip(whole).zip(other.iter().rev().skip(whole));
    whole + rest.take_while(|(one, other)| one == other).count()
}
