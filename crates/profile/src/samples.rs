//! Samples and timed waits, in columns.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::column::Column;
use crate::ids::{JvmId, StackId, StringId, ThreadId};
use crate::time::{Nanos, TimeRange, Timestamp};

/// What a profile measures.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    #[default]
    Cpu,
    Wall,
    Io,
    Alloc,
    Lock,
}

impl Kind {
    pub const ALL: [Self; 5] = [Self::Cpu, Self::Wall, Self::Io, Self::Alloc, Self::Lock];
}

/// The samples of one kind, or the waits that belong to none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Track {
    Kind(Kind),
    /// Sleeps, `Object.wait` and parks that are no contention. They fill in thread states.
    OtherWaits,
}

/// What a thread was doing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum State {
    #[default]
    Running,
    Lock,
    Io,
    Waiting,
    Sleeping,
    /// Waiting for work, a connection or an event.
    Idle,
}

/// The events that samples were made from. For each kind, better sources come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum SourceType {
    CpuTimeSample,
    DatadogExecutionSample,
    WallClockSample,
    DatadogMethodSample,
    /// `jdk.ExecutionSample` from async-profiler's CPU engines.
    AsyncProfilerCpu,
    /// `jdk.ExecutionSample` from async-profiler in wall mode.
    AsyncProfilerWall,
    ExecutionSample,
    IoEvents,
    AllocationSample,
    TlabEvents,
    DatadogObjectSample,
    /// The lock events as async-profiler writes them.
    AsyncProfilerLocks,
    LockEvents,
    WaitEvents,
}

impl SourceType {
    pub fn name(self) -> &'static str {
        match self {
            Self::CpuTimeSample => "jdk.CPUTimeSample",
            Self::DatadogExecutionSample => "datadog.ExecutionSample",
            Self::WallClockSample => "profiler.WallClockSample",
            Self::DatadogMethodSample => "datadog.MethodSample",
            Self::AsyncProfilerCpu | Self::AsyncProfilerWall | Self::ExecutionSample => "jdk.ExecutionSample",
            Self::IoEvents => "jdk.SocketRead/Write, jdk.FileRead/Write/Force",
            Self::AllocationSample => "jdk.ObjectAllocationSample",
            Self::TlabEvents => "jdk.ObjectAllocationInNewTLAB, jdk.ObjectAllocationOutsideTLAB",
            Self::DatadogObjectSample => "datadog.ObjectSample",
            Self::AsyncProfilerLocks | Self::LockEvents => "jdk.JavaMonitorEnter, jdk.ThreadPark",
            Self::WaitEvents => "jdk.ThreadSleep, jdk.JavaMonitorWait, jdk.ThreadPark",
        }
    }

    /// Each row is one wait with its exact duration, where other sources have samples.
    pub fn is_timed(self) -> bool {
        matches!(self, Self::IoEvents | Self::AsyncProfilerLocks | Self::LockEvents | Self::WaitEvents)
    }
}

/// How one stretch of one JVM was observed.
#[derive(Clone, Copy, Debug)]
pub struct Source {
    pub source_type: SourceType,
    pub jvm: JvmId,
    /// The time for which the source was on.
    pub range: TimeRange,
    /// False when the source was on and wrote no event at all.
    pub saw_events: bool,
    /// False when the period is unknown. Weights are then counts.
    pub is_weighed: bool,
    /// None when it is unknown, changed, or has no meaning for the source.
    pub period: Option<Nanos>,
    /// Shorter waits have no event.
    pub threshold: Option<Nanos>,
    /// The recorder was told to drop events above some rate.
    pub is_throttled: bool,
    /// Samples that the recorder says it could not take. They are in no row.
    pub lost_samples: u64,
    /// Weight taken off the rows because it belongs to the time before the recording.
    pub excluded_weight: u64,
}

/// One row. It may be an instant or a span, and may stand for many samples.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Sample {
    pub time: Timestamp,
    /// The weight is spread evenly over this long.
    pub duration: Nanos,
    pub thread: ThreadId,
    pub stack: StackId,
    /// In the kind's unit.
    pub weight: u64,
    pub count: u32,
    pub state: State,
    /// The allocated class, the lock's class, the address or the file. Empty when there is none.
    pub subject: StringId,
    /// The thread that held the lock.
    pub holder: Option<ThreadId>,
}

impl Sample {
    #[inline]
    pub fn span(&self) -> TimeRange {
        TimeRange { start: self.time, end: self.time.plus(self.duration) }
    }

    /// The part of this row that lies in `range`.
    #[inline]
    pub fn clipped(self, range: TimeRange) -> Option<Self> {
        let inside = self.span().held_to(range);
        if inside.duration() == self.duration {
            return range.contains(self.time).then_some(self);
        }
        let share =
            |amount: u64| u128::from(amount) * u128::from(inside.duration().0) / u128::from(self.duration.0);
        (inside.duration() > Nanos(0)).then(|| Self {
            time: inside.start,
            duration: inside.duration(),
            weight: share(self.weight) as u64,
            count: (share(self.count.into()) as u32).max(1),
            ..self
        })
    }
}

/// Rows in no particular order.
#[derive(Clone, Debug, Default)]
pub struct Samples {
    rows: usize,
    time: Column<Timestamp>,
    duration: Column<Nanos>,
    thread: Column<ThreadId>,
    stack: Column<StackId>,
    weight: Column<u64>,
    count: Column<u32>,
    state: Column<State>,
    subject: Column<StringId>,
    holder: Column<Option<ThreadId>>,
}

impl Samples {
    pub fn is_empty(&self) -> bool {
        self.rows == 0
    }

    #[inline]
    pub fn push(&mut self, sample: Sample) {
        self.time.push(self.rows, sample.time);
        self.duration.push(self.rows, sample.duration);
        self.thread.push(self.rows, sample.thread);
        self.stack.push(self.rows, sample.stack);
        self.weight.push(self.rows, sample.weight);
        self.count.push(self.rows, sample.count);
        self.state.push(self.rows, sample.state);
        self.subject.push(self.rows, sample.subject);
        self.holder.push(self.rows, sample.holder);
        self.rows += 1;
    }

    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Sample> {
        (0..self.rows).map(|row| Sample {
            time: self.time.get(row),
            duration: self.duration.get(row),
            thread: self.thread.get(row),
            stack: self.stack.get(row),
            weight: self.weight.get(row),
            count: self.count.get(row),
            state: self.state.get(row),
            subject: self.subject.get(row),
            holder: self.holder.get(row),
        })
    }

    /// Moves the rows to another profile's tables.
    pub(crate) fn renumber(&mut self, strings: &[StringId], threads: &[ThreadId], stacks: &[StackId]) {
        use crate::ids::Id;
        if self.is_empty() {
            return;
        }
        self.time.map(|time| time);
        self.duration.map(|duration| duration);
        self.weight.map(|weight| weight);
        self.thread.map(|thread| threads[thread.index()]);
        self.stack.map(|stack| stacks[stack.index()]);
        self.subject.map(|subject| strings[subject.index()]);
        self.holder.map(|holder| holder.map(|thread| threads[thread.index()]));
    }
}

impl FromIterator<Sample> for Samples {
    fn from_iter<I: IntoIterator<Item = Sample>>(rows: I) -> Self {
        let mut samples = Self::default();
        rows.into_iter().for_each(|row| samples.push(row));
        samples
    }
}

/// What one source saw for one track. An empty series says that the source was on and saw nothing.
#[derive(Clone, Debug)]
pub struct Series {
    pub track: Track,
    pub source: Source,
    pub samples: Samples,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_takes_its_share_of_a_span_and_all_or_nothing_of_an_instant() {
        let range = TimeRange { start: Timestamp(100), end: Timestamp(200) };
        let clip = |time: i64, duration: u64| {
            let row = Sample {
                time: Timestamp(time),
                duration: Nanos(duration),
                weight: 80,
                count: 8,
                ..Sample::default()
            };
            row.clipped(range).map(|row| (row.weight, row.count))
        };
        assert_eq!([clip(99, 0), clip(100, 0), clip(200, 0)], [None, Some((80, 8)), None]);
        assert_eq!([clip(60, 40), clip(70, 40), clip(160, 40)], [None, Some((20, 2)), Some((80, 8))]);
        assert_eq!([clip(0, 400), clip(200, 40)], [Some((20, 2)), None]);
    }
}
