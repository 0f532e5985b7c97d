//! The evidence that the rules share.

use std::cell::RefCell;
use std::collections::BTreeSet;

use hashbrown::HashMap;
use jetlag_profile::{
    Counter, Id, JvmId, Kind, Profile, Reading, Sample, Source, SourceType, TimeRange, Track,
};

use super::blame::{MethodCost, MethodCosts};
use crate::base::stack_facts::Stacks;
use crate::base::{Analyzer, Categories, Resolution, Selected, Wakeups, is_recorders_thread};
use crate::request::{FlowOptions, ListOptions, RequestError, Selection};
use crate::views::{Deadlocks, Fidelity, Flow, Unit};

pub const CPU: Track = Track::Kind(Kind::Cpu);
pub const WALL: Track = Track::Kind(Kind::Wall);
pub const HOLDER: Track = Track::Kind(Kind::Holder);
pub const ALLOC: Track = Track::Kind(Kind::Alloc);

pub struct Context<'a> {
    pub analyzer: &'a Analyzer,
    pub profile: &'a Profile,
    pub range: TimeRange,
    pub categories: Categories<'a>,
    pub stacks: Stacks,
    pub resolution: Resolution,
    /// None unless our agent or the JDK's recorder noted when waits ended.
    pub wakeups: Option<Wakeups<'a>>,
    pub fidelity: Fidelity,
    pub deadlocks: Deadlocks,
    /// None without a trace.
    pub flow: Option<Flow>,
    /// Who used the CPU, which many rules fall back on.
    pub cpu: Vec<MethodCost>,
    /// The methods whose waits pass a rule's bar, and look like those of threads with nothing to do.
    pub passed_over: RefCell<BTreeSet<&'a str>>,
    tracks: HashMap<Track, Selected<'a>>,
    is_recorder: Vec<bool>,
    /// When our agent took each JVM's wall-clock samples.
    watched: Vec<Vec<TimeRange>>,
    /// How long each JVM was recorded in the range.
    seconds: Vec<f64>,
}

impl<'a> Context<'a> {
    pub fn new(analyzer: &'a Analyzer, selection: &Selection) -> Result<Self, RequestError> {
        let (kind, view, subject, idle) = Default::default();
        let selection = &Selection { kind, view, subject, idle, ..selection.clone() };
        let (profile, range) = (analyzer.profile(), analyzer.range(selection)?);
        let mut tracks = HashMap::new();
        for track in super::explain_query().tracks {
            let mut selected = Selected::new(analyzer, track, selection)?;
            // A wait that began before the recording would cost more than the time that it is set against.
            selected.range = range.held_to(profile.recorded_range().unwrap_or_default());
            tracks.insert(track, selected);
        }
        let is_recorder = profile
            .threads
            .iter()
            .map(|(_, thread)| is_recorders_thread(&profile.symbols.strings[thread.name]));
        let mut watched = vec![Vec::new(); profile.jvms.len()];
        for source in tracks[&WALL].sources().filter(|source| source.source_type == SourceType::AgentWall) {
            watched[source.jvm.index()].push(source.range);
        }
        let times_waits =
            [Track::OtherWaits, HOLDER].iter().any(|track| tracks[track].sources().next().is_some());
        let categories = Categories::new(analyzer, selection);
        let flow = (!profile.trace.calls.is_empty())
            .then(|| crate::flow::flow(analyzer, selection, &FlowOptions::default()));
        let mut context = Self {
            analyzer,
            profile,
            range,
            stacks: Stacks::new(analyzer, &categories),
            categories,
            resolution: Resolution::of(profile),
            wakeups: times_waits.then(|| Wakeups::of(profile)),
            fidelity: crate::fidelity::fidelity(analyzer, selection, &ListOptions::default())?,
            deadlocks: crate::threads::dumps::deadlocks(analyzer, selection)?,
            flow: flow.transpose()?,
            cpu: Vec::new(),
            passed_over: RefCell::default(),
            tracks,
            is_recorder: is_recorder.collect(),
            watched: watched.into_iter().map(TimeRange::union).collect(),
            seconds: profile.jvms.iter().map(|jvm| range.covered_by(&jvm.recorded).0 as f64 / 1e9).collect(),
        };
        context.cpu = super::cpu::users(&context);
        Ok(context)
    }

    /// Whether a source of the track was on, with weights that mean something.
    pub fn has(&self, track: Track) -> bool {
        self.tracks[&track].unit != Unit::Samples && self.tracks[&track].sources().next().is_some()
    }

    pub fn sources(&self, track: Track) -> impl Iterator<Item = &'a Source> {
        self.tracks[&track].sources()
    }

    /// Whether a row is of a time for which our agent's samples stand in place of the JDK's events.
    pub fn is_watched(&self, row: &Sample) -> bool {
        let watched = &self.watched[self.jvm_of(row).index()];
        watched
            .get(watched.partition_point(|range| range.end < row.time))
            .is_some_and(|range| range.overlaps(row.span()))
    }

    /// Whether a track has rows, and none says where it is from.
    pub fn lacks_stacks(&self, track: Track) -> bool {
        let (mut has_rows, mut has_stacks) = (false, false);
        self.for_each(track, |row| {
            (has_rows, has_stacks) = (true, has_stacks || self.stacks.of(row.stack).frame.is_some())
        });
        has_rows && !has_stacks
    }

    /// The selected rows that are neither idle nor a recorder's.
    pub fn for_each(&self, track: Track, mut visit: impl FnMut(&Sample)) {
        self.tracks[&track].for_each(|row| {
            if !self.is_recorder[row.thread.index()] && !self.stacks.of(row.stack).is_recorders() {
                visit(row);
            }
        });
    }

    /// The methods responsible for the rows of a track, heaviest first. `weigh` gives 0 for a row to leave out.
    pub fn blame(&self, track: Track, mut weigh: impl FnMut(&Sample) -> u64) -> Vec<MethodCost> {
        let mut costs = MethodCosts::new(track, &self.tracks[&track]);
        self.for_each(track, |row| costs.add(self, row, weigh(row)));
        costs.ranked()
    }

    pub fn jvm_of(&self, row: &Sample) -> JvmId {
        self.profile.threads[row.thread].jvm
    }

    /// Those with recorded time in the range.
    pub fn jvms(&self) -> impl Iterator<Item = JvmId> {
        (0..self.seconds.len()).filter(|index| self.seconds[*index] > 0.0).map(JvmId::from_index)
    }

    /// At least one, since a moment's rate says nothing.
    pub fn seconds(&self, jvm: JvmId) -> f64 {
        self.seconds[jvm.index()].max(1.0)
    }

    pub fn readings(&self, counter: &Counter, jvm: JvmId) -> Vec<Reading> {
        let all = self.profile.runtime.readings(counter).iter();
        all.filter(|reading| reading.jvm == jvm && self.range.contains(reading.time)).copied().collect()
    }

    /// Whether threads or stacks are filtered, which figures of a whole JVM cannot follow.
    pub fn is_filtered(&self) -> bool {
        self.tracks[&CPU].is_filtered()
    }

    pub fn has_readings(&self, counter: &Counter) -> bool {
        self.profile.runtime.readings(counter).iter().any(|reading| self.range.contains(reading.time))
    }
}
