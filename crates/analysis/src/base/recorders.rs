//! What differs between the programs that take samples.

use std::collections::BTreeSet;

use jetlag_profile::{Id, Jvm, JvmId, Kind, Profile, Source, SourceType, Track};

use super::Selected;
use crate::base::evidence::RECORD_WITH_AGENT;
use crate::views::DebugInformation;

/// The threads of the JDK's recorder, of those who ask it for data, and of other profilers.
pub(crate) fn is_recorders_thread(name: &str) -> bool {
    const PREFIXES: [&str; 8] = [
        "JFR ",
        "jetlag",
        "Attach Listener",
        "JMX server",
        "Async-profiler",
        "dd-",
        "Pyroscope",
        "pyroscope",
    ];
    PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}

pub(crate) fn is_recorders_class(class: &str) -> bool {
    const PREFIXES: [&str; 7] = [
        "jdk.jfr.",
        "jdk.management.jfr.",
        "oracle.jrockit.jfr.",
        "jetlag.",
        "one.profiler.",
        "com.datadog.profiling.",
        "io.pyroscope.javaagent.",
    ];
    PREFIXES.iter().any(|prefix| class.starts_with(prefix))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Recorder {
    Jdk,
    Agent,
    AsyncProfiler,
    Datadog,
}

impl Recorder {
    pub fn all(selected: &Selected) -> BTreeSet<Self> {
        selected
            .sources()
            .map(|source| Self::of(source, &selected.profile.jvms[source.jvm.index()]))
            .collect()
    }

    pub fn of(source: &Source, jvm: &Jvm) -> Self {
        use SourceType as S;
        // Every source is listed, so that a new one cannot pass for the JDK's.
        match source.source_type {
            S::AgentCpu | S::AgentWall | S::AgentAllocations | S::AgentExceptions | S::AgentHolders => {
                Self::Agent
            }
            S::WallClockSample | S::AsyncProfilerCpu | S::AsyncProfilerWall | S::AsyncProfilerLocks => {
                Self::AsyncProfiler
            }
            S::TlabEvents if has_recorder(jvm, "async-profiler") => Self::AsyncProfiler,
            S::DatadogExecutionSample | S::DatadogMethodSample | S::DatadogObjectSample => Self::Datadog,
            S::CpuTimeSample
            | S::ExecutionSample
            | S::IoEvents
            | S::AllocationSample
            | S::TlabEvents
            | S::LockEvents
            | S::WaitEvents
            | S::GcPhases
            | S::ExceptionEvents
            | S::PinnedEvents
            | S::OldObjectSample
            | S::SystemGcEvents => Self::Jdk,
        }
    }

    pub fn depth_remedy(self) -> String {
        let own_setting = match self {
            Self::Agent => {
                return "Read such stacks leaf first, where they are whole: the agent has no deeper setting."
                    .into();
            }
            Self::Jdk => "start the JVM with `-XX:FlightRecorderOptions=stackdepth=2048`",
            Self::AsyncProfiler => "raise async-profiler's depth, as in `asprof -j 8192`",
            Self::Datadog => "start the JVM with `-Ddd.profiling.stackdepth=2048`",
        };
        format!("For deeper stacks, {own_setting}. {RECORD_WITH_AGENT} takes CPU and wall stacks whole.")
    }

    pub fn sampling_remedy(self) -> String {
        match self {
            Self::Agent => {
                "Look at the reasons in the flame graph, and record with `--engine jfr` to see whether \
                            the JDK finds more."
                    .into()
            }
            _ => format!("Record with {RECORD_WITH_AGENT}, which samples every thread by its CPU time."),
        }
    }
}

/// Each recorder's remedy, once.
pub(crate) fn remedies(recorders: &BTreeSet<Recorder>, remedy: fn(Recorder) -> String) -> String {
    let remedies: BTreeSet<String> = recorders.iter().copied().map(remedy).collect();
    Vec::from_iter(remedies).join(" ")
}

/// Whether our agent's wall clock saw a JVM's parked virtual threads, and when threads woke. The version that does so
/// also samples locks' holders.
pub(crate) fn sees_every_wait(profile: &Profile, jvm: JvmId) -> bool {
    profile.track(Track::Kind(Kind::Holder)).any(|series| series.source.jvm == jvm)
}

/// How to get the selection's stacks whole.
pub(crate) fn depth_remedy(selected: &Selected) -> String {
    remedies(&Recorder::all(selected), Recorder::depth_remedy)
}

fn has_recorder(jvm: &Jvm, name: &str) -> bool {
    jvm.recorders.iter().any(|recorder| recorder.starts_with(name))
}

pub(crate) fn debug_information(jvm: &Jvm) -> DebugInformation {
    let facts = &jvm.facts;
    let options = || facts.options.iter().flatten().rev();
    let by_option = options()
        .find_map(|option| option.strip_suffix("DebugNonSafepoints"))
        .map(|sign| sign.ends_with('+'));
    // HotSpot switches it on for an agent that follows its compiled code, as async-profiler does.
    let starts_with_profiler =
        options().any(|option| option.starts_with("-agent") && option.contains("asyncProfiler"));
    let is_hotspot =
        facts.name.as_ref().is_none_or(|name| name.contains(" Server VM") || name.contains(" Client VM"));
    match (by_option.or(facts.debug_flag), &facts.agent) {
        (Some(true), _) => DebugInformation::FromStart,
        (_, Some(agent)) if agent.has_debug_information_from_start => DebugInformation::FromStart,
        (Some(false), _) => DebugInformation::Off,
        (None, Some(_)) => DebugInformation::SinceAttach,
        _ if facts.options.is_none() || !is_hotspot => DebugInformation::Unknown,
        _ if starts_with_profiler => DebugInformation::FromStart,
        _ if has_recorder(jvm, "async-profiler") || has_recorder(jvm, "Datadog") => {
            DebugInformation::SinceAttach
        }
        _ => DebugInformation::Off,
    }
}
