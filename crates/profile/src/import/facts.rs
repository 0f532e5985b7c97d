//! What a chunk says of its JVM and its recorder.

use jetlag_jfr::{Chunk, Value};

use super::event_types::EventType;
use super::survey::Survey;
use crate::jvm::{AgentFacts, JvmFacts};
use crate::secrets::command_line;
use crate::stable_enum;
use crate::time::Timestamp;

stable_enum! {
    /// The program that wrote a chunk.
    pub enum Recorder {
        /// HotSpot's, OpenJ9's or GraalVM's own.
        Jvm = 0 as "JDK Flight Recorder",
        AsyncProfiler = 1 as "async-profiler",
        Datadog = 2 as "Datadog profiler",
        Agent = 3 as "Jetlag's agent",
        /// Our agent writes traced calls in chunks of their own.
        Tracer = 4 as "Jetlag's tracer",
        /// `jetlag record` notes how a JVM ended, and takes thread dumps where the JDK's recorder does not.
        Controller = 5 as "jetlag record",
    }
}

impl Recorder {
    /// Each describes all its event types in every chunk, used or not.
    pub fn of(chunk: &Chunk) -> Self {
        let describes = |name: &str| chunk.metadata().types().any(|(_, described)| described.name == name);
        if describes("datadog.ExecutionSample") || describes("datadog.MethodSample") {
            Self::Datadog
        } else if describes("profiler.Log") || describes("profiler.WallClockSample") {
            Self::AsyncProfiler
        } else if describes("jetlag.Tracing") {
            Self::Tracer
        } else if describes("jetlag.WallSample") {
            Self::Agent
        } else if describes("jetlag.JvmEnd") || describes("jetlag.Controller") {
            Self::Controller
        } else {
            Self::Jvm
        }
    }

    pub(super) fn with_version(self, survey: &Survey) -> String {
        // The profilers name their recording after themselves and their version.
        let recording = first(survey, EventType::ActiveRecording, "name").text().unwrap_or_default();
        let version = match self {
            Self::Agent => first(survey, EventType::AgentSampling, "version").text().unwrap_or_default(),
            Self::AsyncProfiler | Self::Datadog => {
                recording.split_once("profiler ").map_or("", |(_, version)| version).into()
            }
            Self::Jvm | Self::Tracer | Self::Controller => "".into(),
        };
        format!("{} {version}", self.name()).trim_end().to_owned()
    }
}

pub(super) fn jvm_facts(survey: &Survey) -> JvmFacts {
    let text = |event_type: EventType, field: &str| first(survey, event_type, field).text();
    let count = |event_type: EventType, field: &str| {
        first(survey, event_type, field).unsigned().filter(|count| *count > 0)
    };
    let information = |field: &str| text(EventType::JvmInformation, field);
    let collectors = ["youngCollector", "oldCollector"].map(|field| text(EventType::GcConfiguration, field));
    let collectors: Vec<String> =
        collectors.into_iter().flatten().filter(|name| name != "N/A").map(Into::into).collect();
    JvmFacts {
        name: information("jvmName").map(Into::into),
        version: information("jvmVersion").map(|version| short_version(&version).to_owned()),
        pid: [
            EventType::JvmInformation,
            EventType::AgentSampling,
            EventType::Tracing,
            EventType::JvmEnd,
            EventType::Controller,
        ]
        .into_iter()
        .find_map(|event_type| first(survey, event_type, "pid").unsigned().filter(|pid| *pid > 0)),
        started: first(survey, EventType::JvmInformation, "jvmStartTime")
            .unix_nanos()
            .filter(|nanos| *nanos > 0)
            .map(Timestamp),
        main: information("javaArguments").and_then(|command| command_line::main(&command)),
        options: information("jvmArguments").map(|arguments| command_line::options(&arguments)),
        os: text(EventType::OsInformation, "osVersion").and_then(|description| os_name(&description)),
        hardware_threads: count(EventType::CpuInformation, "hwThreads"),
        collectors: Some(collectors).filter(|names| !names.is_empty()),
        max_heap_bytes: first(survey, EventType::GcHeapConfiguration, "maxSize").unsigned(),
        container_processors: count(EventType::ContainerConfiguration, "effectiveCpuCount"),
        parallel_gc_threads: count(EventType::GcConfiguration, "parallelGCThreads"),
        debug_flag: debug_flag(survey),
        agent: survey.events(EventType::AgentSampling).first().map(|event| AgentFacts {
            cpu_engine: event.get("cpuEngine").text().unwrap_or_default().into_owned(),
            has_debug_information_from_start: event.get("debugInformationFromStart").is_true(),
            stack_depth: event.get("stackDepth").unsigned().unwrap_or(0),
        }),
    }
}

/// The only one of the JVM's flags that an import reads.
pub const DEBUG_FLAG: &str = "DebugNonSafepoints";

/// A profiler that attaches sets the flag behind the JVM's back, and its origin then stays `Default`.
fn debug_flag(survey: &Survey) -> Option<bool> {
    let mut flags = survey.events(EventType::BooleanFlag).iter();
    let flag = flags.find(|flag| flag.get("name").text().as_deref() == Some(DEBUG_FLAG))?;
    (flag.get("origin").text()? != "Default").then(|| flag.get("value").is_true())
}

/// What our agent says that it could not record.
pub(super) fn agent_limits(survey: &Survey) -> Vec<String> {
    let is_taken =
        |field: &str| first(survey, EventType::AgentSampling, field).text().as_deref() == Some("taken");
    let checks = survey.events(EventType::AgentDeadlockCheck);
    let limits = [
        (
            is_taken("allocations"),
            "another agent holds the JVM's sampling of allocations, so Jetlag's agent recorded none. The JDK's recorder \
             has them, with `--jdk-events on` or the annotation `jetlag.dev/jdk-events=on`",
        ),
        (
            is_taken("exceptions"),
            "Jetlag's agent recorded no exceptions, because the JDK's library was changed on disk or by another tool",
        ),
        (
            checks.last().is_some_and(|check| !check.get("allThreads").is_true()),
            "the JVM does not list all its virtual threads, so some of their waits and deadlocks are missing. \
             Run it without `-Djdk.trackAllThreads=false`",
        ),
    ];
    limits.into_iter().filter(|(applies, _)| *applies).map(|(_, limit)| limit.to_owned()).collect()
}

/// Our agent has the fields of several of the JDK's events in one of its own.
fn first<'a>(survey: &Survey<'a>, event_type: EventType, field: &str) -> Value<'a> {
    survey
        .events(event_type)
        .first()
        .or(survey.events(EventType::AgentConfiguration).first())
        .map_or(Value::ABSENT, |event| event.get(field))
}

/// HotSpot writes `… Server VM (21.0.3+9) for linux-amd64 JRE (21.0.3+9), built on …`. Some vendors put their own
/// name first: `JRE (Zulu 8.90.0.19-CA-linux64) (1.8.0_472-b08)`.
fn short_version(version: &str) -> &str {
    let runtime = version.split_once("JRE ").map_or("", |(_, rest)| rest);
    let mut bracketed = runtime.split('(').filter_map(|part| Some(part.split_once(')')?.0));
    let number = bracketed.find(|text| text.starts_with(|first: char| first.is_ascii_digit()));
    number.unwrap_or(version.lines().next().unwrap_or(version))
}

/// The event holds a release file, `uname` and more.
fn os_name(description: &str) -> Option<String> {
    let mut lines = description.lines().map(str::trim).filter(|line| !line.is_empty());
    let named = lines
        .clone()
        .find_map(|line| line.split_once("PRETTY_NAME=").or(line.split_once("DISTRIB_DESCRIPTION=")));
    let name = named.map(|(_, name)| name.trim_matches('"')).or(lines.next())?;
    Some(name.trim_start_matches("uname:").trim_start_matches("OS:").trim().to_owned())
}
