//! Every event, by thread and in time order. It is built when a timeline is first asked for.

use std::ops::Range;

use hashbrown::HashMap;
use jetlag_profile::{
    Id, Kind, Nanos, Origin, Profile, Sample, Series, StackId, State, Thread, TimeRange, Timestamp, Track,
};

use super::bands::CpuUse;
use crate::base::focus::stable_hash;
use crate::base::pool_name;
use crate::views::EventSort;

/// What drawing needs of a row of the profile.
#[derive(Clone, Copy, Default)]
pub(super) struct Event {
    pub start: Timestamp,
    /// In nanoseconds. A sample lasts for the time that it stands for.
    pub length: f32,
    pub stack: StackId,
    /// Its position among the rows of all series.
    origin: u32,
    pub sort: EventSort,
    pub state: State,
    /// A time filter takes all of it or nothing.
    pub is_instant: bool,
}

impl Event {
    #[inline]
    pub fn span(&self) -> TimeRange {
        TimeRange { start: self.start, end: self.start.plus(Nanos(self.length as u64)) }
    }
}

/// Names a thread's or a pool's row by what it is, so that links outlive the process.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct RowKey(u64);

impl RowKey {
    pub fn parse(text: &str) -> Option<Self> {
        u64::from_str_radix(text, 16).ok().map(Self)
    }
}

impl std::fmt::Display for RowKey {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{:x}", self.0)
    }
}

/// One thread under one name, whichever recorders saw it.
pub(super) struct Lane {
    pub key: RowKey,
    pub thread: Thread,
    pub pool: usize,
    /// It is the JVM's own, and never ran Java code.
    pub is_of_the_jvm: bool,
    /// Nanoseconds on a CPU, and then in all states but idle.
    pub busy: (u64, u64),
    events: Range<usize>,
    longest: Nanos,
}

pub(super) struct Pool {
    pub key: RowKey,
    pub name: String,
    pub lanes: Vec<usize>,
}

#[derive(Clone, Copy)]
pub(super) enum Row {
    Lane(usize),
    Pool(usize),
}

#[derive(Default)]
pub(crate) struct Lanes {
    pub(super) lanes: Vec<Lane>,
    pub(super) pools: Vec<Pool>,
    pub(super) rows: HashMap<RowKey, Row>,
    pub(super) cpu_use: CpuUse,
    events: Vec<Event>,
    /// The `origin` of each series' first row.
    first_rows: Vec<u32>,
}

/// None for rows that repeat another track's.
pub(super) fn sort_of(series: &Series) -> Option<EventSort> {
    match series.track {
        Track::Kind(Kind::Cpu) => Some(EventSort::CpuSample),
        Track::Kind(Kind::Wall) => Some(EventSort::WallSample),
        Track::Kind(Kind::Alloc) => Some(EventSort::Allocation),
        Track::GcWork => Some(EventSort::GcWork),
        _ => series.source.source_type.is_timed().then_some(EventSort::Wait),
    }
}

impl Lanes {
    pub(super) fn build(profile: &Profile) -> Self {
        let mut this = Self::default();
        let lane_of: Vec<usize> =
            profile.threads.iter().map(|(_, thread)| this.lane_for(profile, thread)).collect();
        let drawn = || profile.series.iter().filter_map(|series| Some((series, sort_of(series)?)));

        // A counting sort by lane. Each lane's range starts empty, and grows as its events are placed.
        let mut counts = vec![0; this.lanes.len()];
        drawn()
            .flat_map(|(series, _)| series.samples.iter())
            .for_each(|row| counts[lane_of[row.thread.index()]] += 1);
        let mut total = 0;
        for (lane, count) in this.lanes.iter_mut().zip(counts) {
            lane.events = total..total;
            total += count;
        }
        this.events = vec![Event::default(); total];
        let mut first_row = 0;
        for series in &profile.series {
            this.first_rows.push(first_row);
            if let Some(sort) = sort_of(series) {
                let is_time = series.source.is_weighed && sort != EventSort::Allocation;
                for (origin, row) in (first_row..).zip(series.samples.iter()) {
                    let is_instant = row.duration == Nanos(0);
                    let length = if is_instant && is_time { row.weight } else { row.duration.0 } as f32;
                    let (Sample { time: start, stack, .. }, state) = (row, profile.attributes_of(&row).state);
                    let placed = &mut this.lanes[lane_of[row.thread.index()]].events;
                    this.events[placed.end] = Event { start, length, stack, origin, sort, state, is_instant };
                    placed.end += 1;
                }
            }
            first_row += series.samples.iter().len() as u32;
        }

        this.cpu_use = CpuUse::over(profile.recorded_range().unwrap_or_default());
        for lane in &mut this.lanes {
            let events = &mut this.events[lane.events.clone()];
            events.sort_by_key(|event| event.start);
            lane.is_of_the_jvm = lane.is_of_the_jvm && !events.iter().any(|event| runs_java(profile, event));
            this.cpu_use.add(events, lane.is_of_the_jvm);
            join_samples(events);
            lane.measure(events);
        }
        this
    }

    fn lane_for(&mut self, profile: &Profile, thread: &Thread) -> usize {
        let (name, identity) = (thread.display_name(&profile.symbols), thread.identity());
        let ids = [identity.jvm.index() as u64, identity.java_id, identity.os_id];
        let key = RowKey(stable_hash(name.bytes().chain(ids.into_iter().flat_map(u64::to_le_bytes))));
        if let Some(Row::Lane(known)) = self.rows.get(&key) {
            return *known;
        }
        let (lane, name) = (self.lanes.len(), pool_name(&name));
        let pool_key = RowKey(stable_hash(name.bytes()));
        let (Row::Pool(pool) | Row::Lane(pool)) =
            *self.rows.entry(pool_key).or_insert(Row::Pool(self.pools.len()));
        if pool >= self.pools.len() {
            self.pools.push(Pool { key: pool_key, name, lanes: Vec::new() });
        }
        self.pools[pool].lanes.push(lane);
        self.rows.insert(key, Row::Lane(lane));
        let is_of_the_jvm = thread.is_of_the_jvm(&profile.symbols);
        self.lanes.push(Lane {
            key,
            thread: *thread,
            pool,
            is_of_the_jvm,
            busy: (0, 0),
            events: 0..0,
            longest: Nanos(0),
        });
        lane
    }

    pub(super) fn events(&self, lane: &Lane) -> &[Event] {
        &self.events[lane.events.clone()]
    }

    /// The positions in the lane of the events that may reach into `range`.
    pub(super) fn reaching(&self, lane: &Lane, range: TimeRange) -> Range<usize> {
        let events = self.events(lane);
        let first = events.partition_point(|event| event.start.plus(lane.longest) < range.start);
        first..events.partition_point(|event| event.start < range.end).max(first)
    }

    pub(super) fn origin<'a>(&self, profile: &'a Profile, event: &Event) -> (&'a Series, Sample) {
        let position = self.first_rows.partition_point(|first| *first <= event.origin) - 1;
        let series = &profile.series[position];
        (series, series.samples.get((event.origin - self.first_rows[position]) as usize))
    }
}

impl Lane {
    fn measure(&mut self, events: &[Event]) {
        for event in events {
            // Events of no known length still tell a busy thread from a quiet one.
            let length = (event.length as u64).max(1);
            self.longest = self.longest.max(Nanos(length));
            self.busy.0 = self.busy.0.saturating_add(length * u64::from(event.state == State::Running));
            self.busy.1 = self.busy.1.saturating_add(length * u64::from(event.state != State::Idle));
        }
    }
}

fn runs_java(profile: &Profile, event: &Event) -> bool {
    let mut methods = profile.stacks.walk(event.stack).map(|frame| profile.symbols.frames[frame].method);
    methods.any(|method| profile.symbols.methods[method].origin == Origin::Java)
}

/// Samplers keep imperfect time. A sample ends where the next begins, and a wall sample also bridges a short gap.
fn join_samples(events: &mut [Event]) {
    for (sort, reach) in [(EventSort::CpuSample, 1.0), (EventSort::WallSample, 1.5)] {
        let mut next = Timestamp::MAX;
        for event in events.iter_mut().rev().filter(|event| event.sort == sort) {
            let until_next = next.since(event.start).0 as f32;
            if until_next <= event.length * if event.is_instant { reach } else { 1.1f32.min(reach) } {
                event.length = until_next;
            }
            next = event.start;
        }
    }
}
