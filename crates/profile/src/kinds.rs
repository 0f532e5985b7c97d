//! The table of kinds. The importer, the store, the command line, the API and the UI all read it.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::attributes::State;
use crate::source::SourceType::{self, *};
use crate::stable_enum;

/// What a weight counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Unit {
    Ns,
    Bytes,
    Events,
    /// In place of time, where the sampling period is not known.
    Samples,
}

/// How the weights of a range make one figure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Aggregation {
    Sum,
    /// The rows are snapshots, which must not be added up over time.
    Level,
}

/// A row of the table.
#[derive(Clone, Copy, Debug, Serialize, ToSchema)]
pub struct KindInfo {
    pub name: Kind,
    /// Its name in the terminal, and in the UI.
    #[serde(skip)]
    pub heading: &'static str,
    pub title: &'static str,
    pub description: &'static str,
    pub unit: Unit,
    /// The heading for what its samples were about.
    #[schema(required)]
    pub subject: Option<&'static str>,
    pub aggregation: Aggregation,
    /// Its samples are of threads in any state, idle ones too.
    pub has_states: bool,
    /// The best first.
    #[serde(skip)]
    pub sources: &'static [SourceType],
    /// It takes only the sources' rows in this state.
    #[serde(skip)]
    pub only_state: Option<State>,
    /// What a recording without it lacks, and how to get that if `jetlag record` is not all that it takes.
    #[serde(skip)]
    pub when_missing: (&'static str, Option<&'static str>),
    /// What every view of it says, since its figures are easily misread.
    #[serde(skip)]
    pub note: Option<&'static str>,
    /// The sample type and the subject's label in pprof's files.
    #[serde(skip)]
    pub pprof: (&'static str, &'static str),
}

/// A client looks the row up by its name.
impl<'de> Deserialize<'de> for KindInfo {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        struct Named {
            name: Kind,
        }
        Ok(*Named::deserialize(deserializer)?.name.info())
    }
}

/// What a row of the table need not repeat.
const USUAL: KindInfo = KindInfo {
    name: Kind::Cpu,
    heading: "",
    title: "",
    description: "",
    unit: Unit::Ns,
    subject: None,
    aggregation: Aggregation::Sum,
    has_states: false,
    sources: &[],
    only_state: None,
    when_missing: ("", None),
    note: None,
    pprof: ("", "subject"),
};

macro_rules! kinds {
    ($($(#[$attribute:meta])* $kind:ident = $id:literal as $name:literal { $($column:ident: $value:expr,)* })*) => {
        stable_enum! {
            /// What a profile measures.
            #[derive(Default)]
            pub enum Kind {
                $($(#[$attribute])* $kind = $id as $name,)*
            }
        }

        impl Kind {
            pub const fn info(self) -> &'static KindInfo {
                match self {
                    $(Self::$kind => &KindInfo { name: Self::$kind, $($column: $value,)* ..USUAL },)*
                }
            }
        }
    };
}

// In the order that they are shown. The ids are shared with the other tracks below.
kinds! {
    #[default]
    Cpu = 0 as "cpu" {
        heading: "CPU",
        title: "CPU",
        description: "The time that threads ran on a processor.",
        sources: &[AgentCpu, CpuTimeSample, DatadogExecutionSample, AsyncProfilerCpu, AsyncProfilerWall, ExecutionSample],
        when_missing: ("CPU samples", None),
        pprof: ("cpu", "subject"),
    }
    Wall = 1 as "wall" {
        heading: "Wall clock",
        title: "Wall Clock",
        description: "The time that threads spent, running or waiting.",
        has_states: true,
        sources: &[AgentWall, WallClockSample, DatadogMethodSample, AsyncProfilerWall],
        when_missing: ("wall-clock samples", None),
        note: Some("Wall time is evidence of latency, not of CPU use. It adds up over threads."),
        pprof: ("wall", "subject"),
    }
    Io = 2 as "io" {
        heading: "I/O wait",
        title: "I/O wait",
        description: "The time that threads waited for sockets and files.",
        subject: Some("File or address"),
        sources: &[AgentWall, WallClockSample, DatadogMethodSample, AsyncProfilerWall, IoEvents],
        only_state: Some(State::Io),
        when_missing: ("socket or file events", None),
        note: Some(
            "A wait for a call that another thread carries out, as in `HttpClient` or Netty, is not here. \
             The wall clock has it.",
        ),
        pprof: ("io", "address"),
    }
    Lock = 4 as "lock" {
        heading: "Lock wait",
        title: "Locks",
        description: "The time that threads waited for monitors and locks.",
        subject: Some("Lock"),
        sources: &[AgentWall, AsyncProfilerLocks, LockEvents],
        only_state: Some(State::Lock),
        when_missing: ("lock events", None),
        pprof: ("delay", "class"),
    }
    Alloc = 3 as "alloc" {
        heading: "Allocation",
        title: "Allocation",
        description: "The bytes of the objects that were created.",
        unit: Unit::Bytes,
        subject: Some("Class"),
        sources: &[AgentAllocations, AllocationSample, TlabEvents, DatadogObjectSample],
        when_missing: (
            "allocation samples",
            Some("`jetlag record` takes them. On JDK 8, or beside another agent that samples allocation, that needs `--jdk-events on`."),
        ),
        note: Some("This estimates where objects were created, not what keeps them alive."),
        pprof: ("alloc_space", "class"),
    }
    Exception = 7 as "exception" {
        heading: "Exceptions",
        title: "Exceptions",
        description: "The exceptions and errors that were created.",
        unit: Unit::Events,
        subject: Some("Class"),
        sources: &[AgentExceptions, ExceptionEvents],
        when_missing: (
            "exception events",
            Some("Record with Jetlag's agent, or enable `jdk.JavaExceptionThrow` in the JDK's recorder."),
        ),
        note: Some("An exception counts where it was created, however often it was thrown."),
        pprof: ("exceptions", "class"),
    }
    Holder = 11 as "holder" {
        heading: "Lock holders",
        title: "Holders",
        description: "The time that threads waited for locks, by what each lock's holder was doing.",
        subject: Some("Lock"),
        sources: &[AgentHolders],
        when_missing: ("samples of locks' holders", Some("Only Jetlag's agent takes them, with its wall clock on.")),
        note: Some("Each stack weighs the time that others waited for it. Semaphores and read locks have no one holder, and are not here."),
        pprof: ("delay_caused", "class"),
    }
}

/// A list of rows: a kind's, or one that views draw on and users cannot choose.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[serde(try_from = "u8", into = "u8")]
pub enum Track {
    Kind(Kind),
    /// Sleeps, `Object.wait` and parks that are no contention. They fill in thread states.
    OtherWaits,
    /// When the collector's threads worked, with the longest phase as the subject. There are no stacks.
    GcWork,
    /// Waits of virtual threads that held on to their carriers.
    Pinning,
    /// Sampled objects that were still alive at the end, by class, at the time of their allocation. Each weighs 1.
    Survivors,
    /// Calls of `System.gc()`.
    ExplicitGc,
}

type TrackRow = (Track, u8, &'static [SourceType], Aggregation);

const OTHER_TRACKS: &[TrackRow] = &[
    (Track::OtherWaits, 5, &[WaitEvents], Aggregation::Sum),
    (Track::GcWork, 6, &[GcPhases], Aggregation::Sum),
    (Track::Pinning, 8, &[PinnedEvents], Aggregation::Sum),
    (Track::Survivors, 9, &[OldObjectSample], Aggregation::Level),
    (Track::ExplicitGc, 10, &[SystemGcEvents], Aggregation::Sum),
];

impl Track {
    pub fn all() -> impl Iterator<Item = Self> {
        Kind::ALL.into_iter().map(Self::Kind).chain(OTHER_TRACKS.iter().map(|row| row.0))
    }

    fn row(self) -> TrackRow {
        match self {
            Self::Kind(kind) => (self, kind.id(), kind.info().sources, kind.info().aggregation),
            _ => *OTHER_TRACKS.iter().find(|row| row.0 == self).expect("every track is listed"),
        }
    }

    pub fn id(self) -> u8 {
        self.row().1
    }

    /// The best first.
    pub fn sources(self) -> &'static [SourceType] {
        self.row().2
    }

    /// Lower is better.
    pub fn rank(self, source: SourceType) -> usize {
        self.sources().iter().take_while(|each| **each != source).count()
    }

    pub fn aggregation(self) -> Aggregation {
        self.row().3
    }

    /// Whether a source's row in this state belongs to it.
    pub(crate) fn takes(self, state: State) -> bool {
        match self {
            Self::Kind(kind) => kind.info().only_state.is_none_or(|only| state == only),
            Self::OtherWaits => state != State::Lock,
            _ => true,
        }
    }
}

impl From<Track> for u8 {
    fn from(track: Track) -> Self {
        track.id()
    }
}

impl TryFrom<u8> for Track {
    type Error = &'static str;

    fn try_from(id: u8) -> Result<Self, Self::Error> {
        Self::all().find(|track| track.id() == id).ok_or("no kind has this id")
    }
}

#[test]
fn each_track_has_an_id_of_its_own() {
    assert!(Track::all().all(|track| Track::try_from(track.id()) == Ok(track)));
}
