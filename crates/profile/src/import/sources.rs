//! Which events of a chunk each track is made from, and what one of them weighs.

use super::event_types::EventType as E;
use super::facts::Recorder;
use super::lineage::Context;
use super::settings::{self, Settings};
use super::survey::Survey;
use crate::kinds::{Kind, Track};
use crate::source::{Source, SourceType};
use crate::time::{Nanos, Timestamp};

const IO_EVENTS: [E; 5] = [E::SocketRead, E::SocketWrite, E::FileRead, E::FileWrite, E::FileForce];

/// One series to be made.
pub(super) struct Plan {
    pub track: Track,
    pub source: Source,
    pub event_types: &'static [E],
    /// The events are async-profiler's CPU and wall samples together.
    pub has_wall_beside: bool,
    periods: Vec<(Timestamp, Nanos)>,
}

impl Plan {
    /// The period in force at `time`. A chunk's first samples may come just before its settings.
    #[inline]
    pub fn period_at(&self, time: Timestamp) -> Option<Nanos> {
        let position = self.periods.partition_point(|(since, _)| *since <= time);
        self.periods.get(position.saturating_sub(1)).map(|(_, period)| *period)
    }
}

/// The best source of each track. It may have samples and timed events too, since only those name the address or file.
pub(super) fn plan(survey: &Survey, context: &Context) -> Vec<Plan> {
    let mut planner = Planner { survey, context, settings: &context.settings, wall_mode: WallMode::Off };
    if context.recorder == Recorder::AsyncProfiler {
        planner.wall_mode = planner.find_wall_mode();
    }
    let groups = Track::all().flat_map(|track| [(track, false), (track, true)]);
    let plans = groups.filter_map(|(track, is_timed)| {
        let sources = track.sources().iter().copied();
        let candidates =
            sources.filter(|source| source.is_timed() == is_timed && planner.may_have(track, *source));
        planner.best(track, &Vec::from_iter(candidates))
    });
    plans.filter(|plan| plan.source.saw_events || tells_by_silence(plan)).collect()
}

/// Whether a source that was on and wrote nothing shows that nothing happened.
fn tells_by_silence(plan: &Plan) -> bool {
    match plan.source.source_type {
        SourceType::OldObjectSample | SourceType::SystemGcEvents => false,
        source => source.is_timed() || plan.track != Track::Kind(Kind::Io),
    }
}

pub(super) fn lost_samples(survey: &Survey, source_type: SourceType) -> u64 {
    let reports =
        survey.events(E::CpuTimeSamplesLost).iter().filter(|_| source_type == SourceType::CpuTimeSample);
    reports.filter_map(|event| event.get("lostSamples").unsigned()).fold(0, u64::saturating_add)
}

/// Whether async-profiler's `jdk.ExecutionSample` holds wall-clock samples.
#[derive(Clone, Copy, PartialEq)]
enum WallMode {
    Off,
    Only,
    /// Beside CPU samples, which have the state `STATE_DEFAULT`.
    Mixed,
}

struct Planner<'a> {
    survey: &'a Survey<'a>,
    context: &'a Context,
    settings: &'a Settings,
    wall_mode: WallMode,
}

impl Planner<'_> {
    /// Recorders use the same event types for different things.
    fn may_have(&self, track: Track, source: SourceType) -> bool {
        use SourceType as S;
        let (recorder, has) =
            (self.context.recorder, |event_type: E| !self.survey.events(event_type).is_empty());
        match source {
            S::AgentWall if track == Track::Kind(Kind::Lock) => self.names_locks(),
            S::AgentHolders => self.names_locks(),
            S::AgentCpu | S::AgentWall => recorder == Recorder::Agent,
            S::AsyncProfilerCpu => recorder == Recorder::AsyncProfiler && self.wall_mode != WallMode::Only,
            // Newer versions say that `jdk.ExecutionSample` is on in wall mode, and write another event.
            S::AsyncProfilerWall => {
                self.wall_mode != WallMode::Off
                    && !has(E::WallClockSample)
                    && (track != Track::Kind(Kind::Cpu) || has(E::ExecutionSample))
            }
            S::AsyncProfilerLocks => recorder == Recorder::AsyncProfiler,
            S::ExecutionSample => !matches!(recorder, Recorder::Agent | Recorder::AsyncProfiler),
            S::LockEvents => recorder != Recorder::AsyncProfiler,
            S::WaitEvents => recorder == Recorder::Jvm,
            _ => true,
        }
    }

    /// The first agent's samples do not, so its recordings have the JDK's lock events.
    fn names_locks(&self) -> bool {
        let sample = self.survey.events(E::AgentWallSample).first();
        sample.is_some_and(|sample| sample.described().field_position("awaitedClass").is_some())
    }

    fn is_on_in_agent(&self, source_type: SourceType) -> bool {
        let says_on = |field: &str| {
            self.survey
                .events(E::AgentSampling)
                .iter()
                .take(1)
                .any(|event| event.get(field).text().as_deref() == Some("on"))
        };
        match source_type {
            SourceType::AgentAllocations => says_on("allocations"),
            SourceType::AgentExceptions => says_on("exceptions"),
            _ => self.agent_interval(source_type).is_some(),
        }
    }

    fn best(&self, track: Track, candidates: &[SourceType]) -> Option<Plan> {
        let is_enabled = |source: &&SourceType| {
            self.is_on_in_agent(**source)
                || event_types(**source).iter().any(|each| self.settings.was_enabled(*each))
        };
        let source_type = *candidates
            .iter()
            .find(|source| self.has_events(**source))
            .or(candidates.iter().find(is_enabled))?;
        let event_types = event_types(source_type);
        let values = |name: &'static str| {
            let enabled = event_types.iter().filter(|each| self.settings.was_enabled(**each));
            enabled.flat_map(move |each| self.settings.history(*each, name)).map(|(_, value)| value.as_str())
        };
        let periods = self.periods(source_type);
        let source = Source {
            source_type,
            jvm: self.context.jvm,
            range: self.survey.stated,
            saw_events: self.has_events(source_type) && !self.was_switched_off(source_type),
            is_weighed: periods.as_ref().is_none_or(|periods| !periods.is_empty()),
            period: match periods.as_deref() {
                Some([(_, only)]) => Some(*only),
                _ => self.agent_interval(source_type),
            },
            threshold: values("threshold")
                .filter_map(settings::timespan)
                .max()
                .filter(|_| source_type.is_timed()),
            is_throttled: (source_type.is_timed() || source_type == SourceType::ExceptionEvents)
                && values("throttle").any(|value| value != "off"),
            lost_samples: lost_samples(self.survey, source_type),
            excluded_weight: 0,
        };
        let has_wall_beside =
            source_type == SourceType::AsyncProfilerCpu && self.wall_mode == WallMode::Mixed;
        Some(Plan { track, source, event_types, has_wall_beside, periods: periods.unwrap_or_default() })
    }

    fn has_events(&self, source_type: SourceType) -> bool {
        event_types(source_type).iter().any(|each| !self.survey.events(*each).is_empty())
    }

    /// After an earlier recording, JDK 8 and 11 sample until the new settings apply, which takes long on a busy host.
    fn was_switched_off(&self, source_type: SourceType) -> bool {
        source_type == SourceType::ExecutionSample
            && self.context.recorder == Recorder::Jvm
            && self.settings.last(E::ExecutionSample, "enabled").is_some()
            && !self.settings.was_enabled(E::ExecutionSample)
    }

    /// What the agent aimed at. Each of its samples carries its real weight.
    fn agent_interval(&self, source_type: SourceType) -> Option<Nanos> {
        let field = match source_type {
            SourceType::AgentCpu => "cpuInterval",
            SourceType::AgentWall | SourceType::AgentHolders => "wallInterval",
            _ => return None,
        };
        let interval = self.survey.events(E::AgentSampling).last()?.get(field).nanos()?;
        interval.try_into().ok().filter(|nanos| *nanos > 0).map(Nanos)
    }

    fn find_wall_mode(&self) -> WallMode {
        let has_wall_interval = self.settings.last(E::ExecutionSample, "wall").is_some();
        match self.settings.last(E::ActiveRecording, "event") {
            Some("wall") => WallMode::Only,
            Some("") | None if has_wall_interval => WallMode::Only,
            Some(_) if has_wall_interval => WallMode::Mixed,
            Some(_) => WallMode::Off,
            // With no settings, only a sleeping thread gives wall mode away.
            None => {
                let mut states =
                    self.survey.events(E::ExecutionSample).iter().map(|event| event.get("state").text());
                if states.any(|state| state.as_deref() == Some("STATE_SLEEPING")) {
                    WallMode::Only
                } else {
                    WallMode::Off
                }
            }
        }
    }

    /// None for sources whose events carry their own weight, and empty when the period is unknown.
    fn periods(&self, source_type: SourceType) -> Option<Vec<(Timestamp, Nanos)>> {
        let stated = |event_type: E, name: &'static str, adjust: &dyn Fn(Nanos) -> Nanos| {
            let history = self.settings.history(event_type, name).iter();
            let mut periods: Vec<(Timestamp, Nanos)> = history
                .filter_map(|(time, value)| Some((*time, adjust(settings::timespan(value)?))))
                .collect();
            periods.dedup_by_key(|(_, period)| *period);
            periods
        };
        // The profilers write 0 where they use their default.
        let or_default = |milliseconds: u64| {
            move |period: Nanos| {
                if period == Nanos(0) { Nanos::MILLISECOND.times(milliseconds) } else { period }
            }
        };
        let event = self.settings.last(E::ActiveRecording, "event");
        Some(match source_type {
            SourceType::ExecutionSample
                if self.settings.history(E::ExecutionSample, "period").is_empty()
                    && self.context.is_openj9() =>
            {
                vec![(Timestamp::MIN, Nanos::MILLISECOND.times(10))]
            }
            // The JDK's sampler counts whole milliseconds.
            SourceType::ExecutionSample => stated(E::ExecutionSample, "period", &|period| {
                Nanos::MILLISECOND.times((period.0 / Nanos::MILLISECOND.0).max(1))
            }),
            // Other engines sample cache misses, page faults or calls, and their interval is no time.
            SourceType::AsyncProfilerCpu
                if !matches!(event, Some("cpu" | "itimer" | "ctimer" | "cpu-clock" | "task-clock")) =>
            {
                Vec::new()
            }
            SourceType::AsyncProfilerCpu => stated(E::ExecutionSample, "interval", &or_default(10)),
            SourceType::AsyncProfilerWall | SourceType::WallClockSample => {
                let name = if self.settings.last(E::ExecutionSample, "wall").is_some() {
                    "wall"
                } else {
                    "interval"
                };
                stated(E::ExecutionSample, name, &or_default(50))
            }
            SourceType::DatadogExecutionSample => {
                stated(E::DatadogExecutionSample, "interval", &or_default(10))
            }
            SourceType::DatadogMethodSample => stated(E::DatadogMethodSample, "interval", &or_default(50)),
            _ => return None,
        })
    }
}

pub(super) fn event_types(source_type: SourceType) -> &'static [E] {
    match source_type {
        SourceType::AgentCpu => &[E::ExecutionSample],
        SourceType::AgentWall => &[E::AgentWallSample],
        SourceType::AgentAllocations => &[E::AgentAllocation],
        SourceType::AgentExceptions => &[E::AgentException],
        SourceType::AgentHolders => &[E::AgentHolder],
        SourceType::CpuTimeSample => &[E::CpuTimeSample],
        SourceType::DatadogExecutionSample => &[E::DatadogExecutionSample],
        SourceType::WallClockSample => &[E::WallClockSample],
        SourceType::DatadogMethodSample => &[E::DatadogMethodSample],
        SourceType::AsyncProfilerCpu | SourceType::AsyncProfilerWall | SourceType::ExecutionSample => {
            &[E::ExecutionSample]
        }
        SourceType::IoEvents => &IO_EVENTS,
        SourceType::AllocationSample => &[E::AllocationSample],
        SourceType::TlabEvents => &[E::AllocationInNewTlab, E::AllocationOutsideTlab],
        SourceType::DatadogObjectSample => &[E::DatadogObjectSample],
        SourceType::AsyncProfilerLocks | SourceType::LockEvents => &[E::MonitorEnter, E::ThreadPark],
        SourceType::WaitEvents => &[E::ThreadSleep, E::MonitorWait, E::ThreadPark],
        SourceType::GcPhases => &[E::GcPhaseParallel],
        SourceType::ExceptionEvents => &[E::ExceptionThrow],
        SourceType::PinnedEvents => &[E::VirtualThreadPinned],
        SourceType::OldObjectSample => &[E::OldObjectSample],
        SourceType::SystemGcEvents => &[E::SystemGc],
    }
}
