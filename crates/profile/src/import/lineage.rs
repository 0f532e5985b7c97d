//! Works out which JVM a chunk comes from, and which earlier chunk it continues.
//!
//! async-profiler and OpenJ9 describe the JVM and the settings in their first chunk only, and Datadog's
//! and async-profiler's chunks stand in one file with the JDK's for the same JVM.

use jetlag_jfr::Chunk;

use super::context::{Placement, RecordingContext};
use super::facts::{self, Recorder};
use super::settings::Settings;
use super::survey::Survey;
use crate::ids::{Id, JvmId};
use crate::jvm::{Jvm, JvmFacts};
use crate::time::{Nanos, TimeRange, Timestamp};

/// How far two recorders' ideas of one instant may differ.
const SLACK: Nanos = Nanos::SECOND.times(2);

/// Keeps the search linear, however many JVMs a file claims.
const RECENT_LINEAGES: usize = 4096;

/// What a chunk needs to know from the others.
pub(super) struct Context {
    pub jvm: JvmId,
    pub jvm_name: Option<String>,
    pub recorder: Recorder,
    pub settings: Settings,
}

impl Context {
    pub fn is_openj9(&self) -> bool {
        self.jvm_name.as_deref().is_some_and(crate::jvm::is_openj9)
    }

    pub fn placement(&self, survey: &Survey) -> Placement {
        Placement { jvm: self.jvm, observed: survey.observed, settings: self.settings.clone() }
    }
}

pub(super) struct Arrival {
    lineage: Lineage,
    recorder_name: String,
    pub facts: JvmFacts,
    observed: TimeRange,
}

/// One recorder in one JVM, as of its latest chunk.
struct Lineage {
    jvm: JvmId,
    recorder: Recorder,
    input: usize,
    pid: Option<u64>,
    started: Option<Timestamp>,
    /// The instant at which the recorder's clock read zero.
    clock_origin: Timestamp,
    latest: TimeRange,
    /// The times of the chunks before that.
    earlier: Vec<TimeRange>,
    settings: Settings,
}

impl Arrival {
    pub fn of(chunk: &Chunk, survey: &Survey, input: usize) -> Self {
        let (recorder, facts) = (Recorder::of(chunk), facts::jvm_facts(survey));
        let lineage = Lineage {
            jvm: JvmId::default(),
            recorder,
            input,
            pid: facts.pid,
            started: facts.started,
            clock_origin: Timestamp(chunk.header().clock.unix_nanos(0)),
            latest: survey.stated,
            earlier: Vec::new(),
            settings: Settings::of(chunk, survey),
        };
        Self { lineage, recorder_name: recorder.with_version(survey), facts, observed: survey.observed }
    }
}

impl Lineage {
    fn is_continued_by(&self, next: &Self) -> bool {
        if self.recorder != next.recorder || (self.input != next.input && self.was_busy_during(next.latest)) {
            return false;
        }
        if self.started.is_some() && next.started.is_some() {
            return (self.pid, self.started) == (next.pid, next.started);
        }
        if matches!(self.recorder, Recorder::Agent | Recorder::Tracer) {
            return self.pid == next.pid && self.clock_origin.distance(next.clock_origin) <= SLACK;
        }
        if self.recorder == Recorder::Controller {
            return (self.pid, self.input) == (next.pid, next.input);
        }
        // Tick frequencies can be off by a quarter, so the origin drifts with the time between chunks.
        let drift = Nanos(SLACK.0 + self.latest.start.distance(next.latest.start).0 / 3);
        let is_adjacent = self.latest.end.distance(next.latest.start) <= SLACK;
        let has_same_clock = self.clock_origin.distance(next.clock_origin) <= drift;
        if self.input == next.input { has_same_clock || is_adjacent } else { has_same_clock && is_adjacent }
    }

    /// A recorder writes one chunk at a time, so another chunk of the same time is another JVM's, however alike.
    fn was_busy_during(&self, range: TimeRange) -> bool {
        self.earlier.iter().chain([&self.latest]).any(|own| own.runs_with(range))
    }

    fn runs_beside(&self, other: &Self, jvm: &Jvm) -> bool {
        match (self.started, other.started) {
            (Some(one), Some(another)) => {
                one.distance(another) <= SLACK
                    && self.pid.zip(other.pid).is_none_or(|(one, another)| one == another)
            }
            _ => {
                let is_related = self
                    .pid
                    .zip(other.pid)
                    .map_or(self.input == other.input, |(one, another)| one == another);
                is_related && jvm.recorded.iter().any(|range| range.overlaps(other.latest))
            }
        }
    }
}

#[derive(Default)]
pub(super) struct Lineages {
    /// The most recently continued is last.
    lineages: Vec<Lineage>,
    jvms: Vec<(Jvm, Vec<Recorder>)>,
    /// The chunks are known to be of one JVM, and this may be known of it too.
    given: Option<RecordingContext>,
}

impl Lineages {
    pub fn of_one_jvm(given: RecordingContext) -> Self {
        let jvm = Jvm { facts: given.jvm.clone(), ..Jvm::default() };
        Self { lineages: Vec::new(), jvms: vec![(jvm, Vec::new())], given: Some(given) }
    }

    /// `known` is the JVM of an earlier sight of the same chunk.
    pub fn place(&mut self, arrival: Arrival, known: Option<JvmId>) -> Context {
        let mut lineage = arrival.lineage;
        let is_its = |earlier: &Lineage| match known {
            Some(jvm) => (earlier.jvm, earlier.recorder) == (jvm, lineage.recorder),
            None => earlier.is_continued_by(&lineage),
        };
        if let Some(position) = self.lineages.iter().rposition(is_its) {
            let earlier = self.lineages.remove(position);
            lineage.earlier = earlier.earlier;
            lineage.earlier.push(earlier.latest);
            (lineage.jvm, lineage.pid, lineage.started) =
                (earlier.jvm, lineage.pid.or(earlier.pid), lineage.started.or(earlier.started));
            // The JDK states its settings in every chunk, if it was asked to at all.
            if lineage.recorder != Recorder::Jvm && arrival.facts.started.is_none() {
                lineage.settings.inherit(&earlier.settings);
            }
        } else if let Some(given) = &self.given {
            lineage.settings.inherit(&given.settings);
        } else {
            let beside = self.lineages.iter().rev().find(|other| {
                let (jvm, recorders) = &self.jvms[other.jvm.index()];
                !recorders.contains(&lineage.recorder) && other.runs_beside(&lineage, jvm)
            });
            lineage.jvm = beside.map_or(JvmId::from_index(self.jvms.len()), |other| other.jvm);
            self.jvms.resize_with(self.jvms.len().max(lineage.jvm.index() + 1), Default::default);
            self.jvms[lineage.jvm.index()].1.push(lineage.recorder);
        }

        let jvm = &mut self.jvms[lineage.jvm.index()].0;
        jvm.recorded.push(arrival.observed);
        jvm.recorders.insert(arrival.recorder_name);
        jvm.facts.complete(arrival.facts);
        let context = Context {
            jvm: lineage.jvm,
            jvm_name: jvm.facts.name.clone(),
            recorder: lineage.recorder,
            settings: lineage.settings.clone(),
        };
        if self.lineages.len() == RECENT_LINEAGES {
            self.lineages.remove(0);
        }
        self.lineages.push(lineage);
        context
    }

    pub fn finish(self) -> Vec<Jvm> {
        self.jvms
            .into_iter()
            .map(|(jvm, _)| Jvm { recorded: TimeRange::union(jvm.recorded), ..jvm })
            .collect()
    }
}
