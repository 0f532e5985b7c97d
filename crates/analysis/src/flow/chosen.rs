//! The calls that a selection takes.

use std::sync::Arc;

use jetlag_profile::{Profile, TimeRange, Timestamp};

use super::forest::{Forest, Lane, Node};
use super::{estimate, traced};
use crate::base::{Analyzer, Categories, FrameRule, Memo, ThreadFilter};
use crate::request::{RequestError, Selection, ViewMode};
use crate::views::{CallId, CallPosition, CallSummary, FlowThread, Stretch};

/// The key is None for the exact trace. An estimate depends on the frames shown, and on whether idle time is.
type Forests = Memo<Option<(FrameRule, bool)>, Forest>;

pub(super) struct Chosen<'a> {
    pub profile: &'a Profile,
    pub forest: Arc<Forest>,
    pub is_exact: bool,
    pub range: TimeRange,
    pub categories: Categories<'a>,
    pub filter: ThreadFilter<'a>,
    /// The threads with a selected call, the busiest first.
    pub lanes: Vec<usize>,
    origin: Timestamp,
}

impl<'a> Chosen<'a> {
    pub fn new(
        analyzer: &'a Analyzer,
        selection: &'a Selection,
        wants_estimate: bool,
    ) -> Result<Self, RequestError> {
        let (profile, filter, range) =
            (analyzer.profile(), ThreadFilter::new(selection)?, analyzer.range(selection)?);
        let is_exact = !wants_estimate && !profile.trace.is_empty();
        let key = (!is_exact).then(|| (FrameRule::new(selection, &profile.symbols), selection.idle));
        let build = || if is_exact { traced::forest(profile) } else { estimate::forest(analyzer, selection) };
        let forest = analyzer.forests.get(Forests::default).get(key, build);

        let hides_jvm_threads = !is_exact && selection.view == ViewMode::User;
        let takes = |lane: &Lane| {
            filter.takes(&lane.thread, &profile.symbols)
                && !(hides_jvm_threads && lane.thread.is_of_the_jvm(&profile.symbols))
                && !forest.reaching(lane.level(0), range).is_empty()
        };
        let mut lanes: Vec<usize> =
            (0..forest.lanes.len()).filter(|lane| takes(&forest.lanes[*lane])).collect();
        // Among samples, a thread that waits throughout is one stack, and the least to look at.
        lanes.sort_by_key(|lane| {
            let lane = &forest.lanes[*lane];
            std::cmp::Reverse(if is_exact { lane.busy } else { lane.nodes.len() as u64 })
        });
        let (categories, origin) = (Categories::new(analyzer, selection), profile.range().start);
        Ok(Self { profile, forest, is_exact, range, categories, filter, lanes, origin })
    }

    #[inline]
    pub fn reaches(&self, span: TimeRange) -> bool {
        span.start < self.range.end && span.end > self.range.start
    }

    #[inline]
    pub fn calls(&self) -> impl Iterator<Item = (CallId, &Node)> {
        let positions = self.lanes.iter().flat_map(|lane| self.forest.lanes[*lane].nodes.clone());
        let calls = positions.map(|position| (CallId(position as u32), &self.forest.nodes[position]));
        calls.filter(|(_, node)| self.reaches(node.span.range))
    }

    pub fn stretch(&self, range: TimeRange) -> Stretch {
        Stretch { start_ns: range.start.0.saturating_sub(self.origin.0), duration_ns: range.duration().0 }
    }

    pub fn thread(&self, lane: usize) -> FlowThread {
        let name = self.forest.lanes[lane].thread.display_name(&self.profile.symbols);
        FlowThread { key: lane as u32, name: name.into_owned() }
    }

    pub fn place(&self, id: CallId) -> CallPosition {
        let (span, thread_key) = (self.forest[id].span, self.forest.lane_of(id) as u32);
        CallPosition { id, thread_key, depth: span.depth, stretch: self.stretch(span.range) }
    }

    pub fn summary(&self, id: CallId) -> CallSummary {
        CallSummary { method: self.categories.named(self.forest[id].span.method), place: self.place(id) }
    }
}
