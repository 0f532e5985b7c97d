//! The lanes and events that a selection takes.

use jetlag_profile::{Profile, State, TimeRange, TimeSpec};

use super::lanes::{Event, Lane, Lanes, Row, RowKey};
use crate::base::{Analyzer, StackMarks, ThreadFilter};
use crate::request::{EventChoice, RequestError, Selection, ViewMode};
use crate::views::EventSort;

pub(super) struct Chosen<'a> {
    pub profile: &'a Profile,
    pub lanes: &'a Lanes,
    pub range: TimeRange,
    threads: ThreadFilter<'a>,
    contains: StackMarks,
    selection: &'a Selection,
    events: EventChoice,
}

impl<'a> Chosen<'a> {
    pub fn new(
        analyzer: &'a Analyzer,
        selection: &'a Selection,
        events: EventChoice,
    ) -> Result<Self, RequestError> {
        Ok(Self {
            profile: analyzer.profile(),
            range: analyzer.range(selection)?,
            threads: ThreadFilter::new(selection)?,
            contains: StackMarks::new(analyzer, &selection.contains)?,
            lanes: analyzer.lanes.get(|| Lanes::build(analyzer.profile())),
            selection,
            events,
        })
    }

    pub fn passes_thread_filter(&self, lane: &Lane) -> bool {
        self.threads.takes(&lane.thread, &self.profile.symbols)
    }

    pub fn is_hidden_by_mode(&self, lane: &Lane) -> bool {
        lane.is_of_the_jvm && self.selection.view == ViewMode::User
    }

    pub fn takes_lane(&self, lane: &Lane) -> bool {
        !self.is_hidden_by_mode(lane) && self.passes_thread_filter(lane)
    }

    /// Idle events count, so that an idle thread keeps its row.
    pub fn has_events(&self, lane: &Lane) -> bool {
        let events = &self.lanes.events(lane)[self.lanes.reaching(lane, self.range)];
        events.iter().any(|event| self.takes(event) && self.has_sort(event.sort))
    }

    pub fn row(&self, key: &str) -> Option<Row> {
        self.lanes.rows.get(&RowKey::parse(key)?).copied()
    }

    /// A thread's lane, if it is selected.
    pub fn lane(&self, key: &str) -> Option<&'a Lane> {
        let Row::Lane(lane) = self.row(key)? else { return None };
        Some(&self.lanes.lanes[lane]).filter(|lane| self.takes_lane(lane))
    }

    /// Whether an event passes the filters, and so counts towards its thread's state.
    #[inline]
    pub fn takes(&self, event: &Event) -> bool {
        let is_in_range = event.start < self.range.end
            && (event.start >= self.range.start
                || (!event.is_instant && event.span().end > self.range.start));
        is_in_range && self.takes_stack(event)
    }

    #[inline]
    pub fn takes_stack(&self, event: &Event) -> bool {
        self.contains.has_all(event.stack)
    }

    #[inline]
    pub fn has_sort(&self, sort: EventSort) -> bool {
        match self.events {
            EventChoice::Time => sort != EventSort::Allocation,
            EventChoice::Cpu => sort == EventSort::CpuSample,
            EventChoice::Wall => sort == EventSort::WallSample,
            EventChoice::Waits => sort == EventSort::Wait,
            EventChoice::Alloc => sort == EventSort::Allocation,
        }
    }

    /// Whether an event that is taken also has its stack drawn, and can be selected.
    #[inline]
    pub fn draws(&self, event: &Event) -> bool {
        self.has_sort(event.sort) && (self.selection.idle || event.state != State::Idle)
    }
}

/// Between two times, of which a missing one is that end of the recording.
pub(super) fn between(
    analyzer: &Analyzer,
    from: Option<TimeSpec>,
    to: Option<TimeSpec>,
) -> Result<TimeRange, RequestError> {
    let (range, recorded) =
        (analyzer.range(&Selection { from, to, ..Selection::default() })?, analyzer.profile().range());
    let start = from.map_or(recorded.start.min(range.end), |_| range.start);
    Ok(TimeRange { start, end: to.map_or(recorded.end.max(start), |_| range.end) })
}
