//! Where samples come from.

use serde::{Deserialize, Serialize};

use crate::ids::JvmId;
use crate::stable_enum;
use crate::time::{Nanos, TimeRange};

stable_enum! {
    /// The events that samples were made from. The table of kinds ranks them.
    pub enum SourceType {
        AgentCpu = 0 as "agent_cpu",
        AgentWall = 1 as "agent_wall",
        CpuTimeSample = 2 as "jdk_cpu_time",
        DatadogExecutionSample = 3 as "datadog_cpu",
        WallClockSample = 4 as "async_profiler_wall_clock",
        DatadogMethodSample = 5 as "datadog_wall",
        /// `jdk.ExecutionSample` from async-profiler's CPU engines.
        AsyncProfilerCpu = 6 as "async_profiler_cpu",
        /// `jdk.ExecutionSample` from async-profiler in wall mode.
        AsyncProfilerWall = 7 as "async_profiler_wall",
        ExecutionSample = 8 as "jdk_execution",
        IoEvents = 9 as "jdk_io",
        AllocationSample = 10 as "jdk_allocation",
        TlabEvents = 11 as "tlabs",
        DatadogObjectSample = 12 as "datadog_allocation",
        /// The lock events as async-profiler writes them.
        AsyncProfilerLocks = 13 as "async_profiler_locks",
        LockEvents = 14 as "jdk_locks",
        WaitEvents = 15 as "jdk_waits",
        GcPhases = 16 as "jdk_gc_phases",
        ExceptionEvents = 17 as "jdk_exceptions",
        PinnedEvents = 18 as "jdk_pinning",
        OldObjectSample = 19 as "jdk_old_objects",
        SystemGcEvents = 20 as "jdk_system_gc",
        AgentAllocations = 21 as "agent_allocation",
        AgentExceptions = 22 as "agent_exceptions",
        AgentHolders = 23 as "agent_holders",
    }
}

impl SourceType {
    pub fn title(self) -> &'static str {
        match self {
            Self::AgentCpu
            | Self::AgentWall
            | Self::AgentAllocations
            | Self::AgentExceptions
            | Self::AgentHolders => "Jetlag's agent",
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
            Self::GcPhases => "jdk.GCPhaseParallel",
            Self::ExceptionEvents => "jdk.JavaExceptionThrow",
            Self::PinnedEvents => "jdk.VirtualThreadPinned",
            Self::OldObjectSample => "jdk.OldObjectSample",
            Self::SystemGcEvents => "jdk.SystemGC",
        }
    }

    pub fn is_agents(self) -> bool {
        self.title() == Self::AgentCpu.title()
    }

    /// Each row is one wait with its exact duration, where other sources have samples.
    pub fn is_timed(self) -> bool {
        matches!(self, Self::IoEvents | Self::AsyncProfilerLocks | Self::LockEvents | Self::WaitEvents)
    }
}

/// How one stretch of one JVM was observed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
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

impl Source {
    /// Whether chance chose its rows, so that their shares have a margin of error.
    pub fn is_sampled(&self) -> bool {
        match self.source_type {
            SourceType::ExceptionEvents => self.is_throttled,
            source_type => !source_type.is_timed(),
        }
    }

    /// One of the first JVM that was on, and saw nothing.
    pub fn silent(source_type: SourceType, range: TimeRange) -> Self {
        Self {
            source_type,
            jvm: JvmId::default(),
            range,
            saw_events: false,
            is_weighed: true,
            period: None,
            threshold: None,
            is_throttled: false,
            lost_samples: 0,
            excluded_weight: 0,
        }
    }
}
