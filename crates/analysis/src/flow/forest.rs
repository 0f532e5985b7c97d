//! Every thread's calls, as trees.
//!
//! A thread's calls are stored level by level, each level in time order. So a call's callees lie side by side,
//! and any viewport is found by binary search.

use std::ops::{Index, Range};
use std::sync::OnceLock;

use jetlag_profile::{Ending, Id, MethodId, Nanos, Thread, TimeRange};

use super::repetitions::Repetitions;
use crate::views::CallId;

/// A call as a source gives it. Callers come before their callees, and hold their time.
#[derive(Clone, Copy, Default)]
pub(crate) struct Span {
    pub range: TimeRange,
    pub unrecorded: Nanos,
    pub method: MethodId,
    pub depth: u32,
    pub ending: Ending,
    /// The calls beside it may have no record.
    pub is_past_budget: bool,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Node {
    pub span: Span,
    pub base: Nanos,
    /// Meaningless at depth 0.
    caller: CallId,
    first_callee: u32,
    callee_count: u32,
    /// The levels that it and its callees take.
    pub height: u32,
    /// A call of the same method is among its callers.
    pub is_recursive: bool,
}

impl Node {
    pub fn caller(&self) -> Option<CallId> {
        (self.span.depth > 0).then_some(self.caller)
    }

    pub fn callees(&self) -> Range<usize> {
        self.first_callee as usize..(self.first_callee + self.callee_count) as usize
    }

    pub fn duration(&self) -> Nanos {
        self.span.range.duration()
    }
}

pub(super) struct Lane {
    pub thread: Thread,
    pub nodes: Range<usize>,
    /// Where in the nodes each level starts.
    level_starts: Vec<u32>,
    /// The time of its outermost calls.
    pub busy: u64,
}

impl Lane {
    pub fn level(&self, depth: u32) -> Range<usize> {
        let start =
            |depth: usize| self.level_starts.get(depth).map_or(self.nodes.end, |start| *start as usize);
        start(depth as usize)..start(depth as usize + 1)
    }
}

#[derive(Default)]
pub(crate) struct Forest {
    pub(super) nodes: Vec<Node>,
    pub(super) lanes: Vec<Lane>,
    /// By method: how many of its calls hold the one that is being added.
    open_calls: Vec<u32>,
    repetitions: OnceLock<Repetitions>,
}

impl Index<CallId> for Forest {
    type Output = Node;

    #[inline]
    fn index(&self, id: CallId) -> &Node {
        &self.nodes[id.0 as usize]
    }
}

impl Forest {
    pub(super) fn new(method_count: usize) -> Self {
        Self { open_calls: vec![0; method_count], ..Self::default() }
    }

    pub(super) fn add_lane(&mut self, thread: Thread, spans: &[Span]) {
        let Some(deepest) = spans.iter().map(|span| span.depth as usize).max() else { return };
        let nodes = self.nodes.len()..self.nodes.len() + spans.len();
        let mut next = vec![0u32; deepest + 1];
        spans.iter().for_each(|span| next[span.depth as usize] += 1);
        next.iter_mut().fold(nodes.start as u32, |start, count| start + std::mem::replace(count, start));
        let level_starts = next.clone();

        self.nodes.resize(nodes.end, Node::default());
        let mut path: Vec<(CallId, MethodId)> = Vec::new();
        for span in spans {
            let depth = span.depth as usize;
            path.drain(depth..).for_each(|(_, method)| self.open_calls[method.index()] -= 1);
            let (id, open_calls) = (CallId(next[depth]), &mut self.open_calls[span.method.index()]);
            self.nodes[id.0 as usize] = Node {
                span: *span,
                base: Nanos(span.range.duration().0.saturating_sub(span.unrecorded.0)),
                caller: path.last().map(|(caller, _)| *caller).unwrap_or_default(),
                height: 1,
                is_recursive: *open_calls > 0,
                ..Node::default()
            };
            (next[depth], *open_calls) = (id.0 + 1, *open_calls + 1);
            path.push((id, span.method));
        }
        path.iter().for_each(|(_, method)| self.open_calls[method.index()] -= 1);

        let mut busy = 0u64;
        for position in nodes.clone().rev() {
            let callee = self.nodes[position];
            let Some(caller) = callee.caller().map(|caller| &mut self.nodes[caller.0 as usize]) else {
                busy = busy.saturating_add(callee.duration().0);
                continue;
            };
            caller.base.0 = caller.base.0.saturating_sub(callee.duration().0);
            caller.height = caller.height.max(callee.height + 1);
            (caller.first_callee, caller.callee_count) = (position as u32, caller.callee_count + 1);
        }
        self.lanes.push(Lane { thread, nodes, level_starts, busy });
    }

    pub(super) fn lane_of(&self, id: CallId) -> usize {
        self.lanes.partition_point(|lane| lane.nodes.end <= id.0 as usize)
    }

    /// Of some calls of one level, those that reach into `range`.
    pub(super) fn reaching(&self, calls: Range<usize>, range: TimeRange) -> Range<usize> {
        let nodes = &self.nodes[calls.clone()];
        let first = nodes.partition_point(|node| node.span.range.end <= range.start);
        calls.start + first
            ..calls.start + nodes.partition_point(|node| node.span.range.start < range.end).max(first)
    }

    pub(super) fn repetitions(&self) -> &Repetitions {
        self.repetitions.get_or_init(|| Repetitions::detect(self, self.open_calls.len()))
    }
}
