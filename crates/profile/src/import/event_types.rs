//! The event types that the importer understands.

use serde::{Deserialize, Serialize};

use crate::query::Query;
use crate::sample::{Kind, Track};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub(super) enum EventType {
    ActiveRecording,
    ActiveSetting,
    AgentSampling,
    AgentWallSample,
    AllocationInNewTlab,
    AllocationOutsideTlab,
    AllocationSample,
    BooleanFlag,
    CallTotals,
    ContainerConfiguration,
    CpuInformation,
    CpuLoad,
    CpuTimeSample,
    CpuTimeSamplesLost,
    DataLoss,
    DatadogDeadlockedThread,
    DatadogExecutionSample,
    DatadogMethodSample,
    DatadogObjectSample,
    ErrorThrow,
    ExecutionSample,
    FileForce,
    FileRead,
    FileWrite,
    GarbageCollection,
    GcConfiguration,
    GcHeapConfiguration,
    GcHeapMemoryUsage,
    GcHeapSummary,
    GcPhaseParallel,
    GcPhasePause,
    JvmEnd,
    JvmInformation,
    MethodTiming,
    MethodTrace,
    MonitorEnter,
    MonitorWait,
    NotTraced,
    OsInformation,
    OutOfMemory,
    SocketRead,
    SocketWrite,
    ThreadCpuLoad,
    ThreadDump,
    ThreadPark,
    ThreadSleep,
    ThreadStart,
    Tracing,
    WallClockSample,
    ContainerCpuThrottling,
    ExceptionStatistics,
    ExceptionThrow,
    OldObjectSample,
    SystemGc,
    VirtualThreadPinned,
}

impl EventType {
    pub const COUNT: usize = Self::VirtualThreadPinned as usize + 1;

    /// False for the numerous events of tracks that `query` leaves out.
    pub fn is_needed(self, query: &Query) -> bool {
        let tracks: &[Track] = match self {
            Self::AllocationInNewTlab | Self::AllocationOutsideTlab | Self::AllocationSample => {
                &[Track::Kind(Kind::Alloc)]
            }
            Self::FileForce | Self::FileRead | Self::FileWrite | Self::SocketRead | Self::SocketWrite => {
                &[Track::Kind(Kind::Io)]
            }
            Self::MonitorEnter | Self::ThreadPark => &[Track::Kind(Kind::Lock), Track::OtherWaits],
            Self::MonitorWait | Self::ThreadSleep => &[Track::OtherWaits],
            Self::GcPhaseParallel => &[Track::GcWork],
            Self::ExceptionThrow => &[Track::Exceptions],
            Self::VirtualThreadPinned => &[Track::Pinning],
            Self::BooleanFlag | Self::ThreadCpuLoad => return query.accounts,
            Self::ErrorThrow => return query.runtime,
            Self::CallTotals | Self::MethodTiming | Self::MethodTrace => return query.calls,
            _ => return true,
        };
        tracks.iter().any(|track| query.tracks.contains(track))
    }

    pub fn named(name: &str) -> Option<Self> {
        // Format 1.0 has the JDK's events under another prefix.
        Some(match name.strip_prefix("com.oracle.").unwrap_or(name) {
            "jdk.ActiveRecording" => Self::ActiveRecording,
            "jdk.ActiveSetting" => Self::ActiveSetting,
            "jdk.ObjectAllocationInNewTLAB" => Self::AllocationInNewTlab,
            "jdk.ObjectAllocationOutsideTLAB" => Self::AllocationOutsideTlab,
            "jdk.ObjectAllocationSample" => Self::AllocationSample,
            "jdk.BooleanFlag" => Self::BooleanFlag,
            "jdk.ContainerConfiguration" => Self::ContainerConfiguration,
            "jdk.CPUInformation" => Self::CpuInformation,
            "jdk.CPULoad" => Self::CpuLoad,
            "jdk.CPUTimeSample" => Self::CpuTimeSample,
            "jdk.CPUTimeSamplesLost" => Self::CpuTimeSamplesLost,
            "jdk.DataLoss" => Self::DataLoss,
            "datadog.DeadlockedThread" => Self::DatadogDeadlockedThread,
            "datadog.ExecutionSample" => Self::DatadogExecutionSample,
            "datadog.MethodSample" => Self::DatadogMethodSample,
            "datadog.ObjectSample" => Self::DatadogObjectSample,
            "jdk.ExecutionSample" => Self::ExecutionSample,
            "jdk.FileForce" => Self::FileForce,
            "jdk.FileRead" => Self::FileRead,
            "jdk.FileWrite" => Self::FileWrite,
            "jdk.GarbageCollection" => Self::GarbageCollection,
            "jdk.GCConfiguration" => Self::GcConfiguration,
            "jdk.GCHeapConfiguration" => Self::GcHeapConfiguration,
            "jdk.GCHeapMemoryUsage" => Self::GcHeapMemoryUsage,
            "jdk.GCHeapSummary" => Self::GcHeapSummary,
            "jdk.GCPhaseParallel" => Self::GcPhaseParallel,
            "jdk.GCPhasePause" => Self::GcPhasePause,
            "jdk.JVMInformation" => Self::JvmInformation,
            "jdk.JavaMonitorEnter" => Self::MonitorEnter,
            "jdk.JavaMonitorWait" => Self::MonitorWait,
            "jdk.MethodTiming" => Self::MethodTiming,
            "jdk.MethodTrace" => Self::MethodTrace,
            "jdk.OSInformation" => Self::OsInformation,
            "jdk.SocketRead" => Self::SocketRead,
            "jdk.SocketWrite" => Self::SocketWrite,
            "jdk.ThreadCPULoad" => Self::ThreadCpuLoad,
            "jdk.ThreadDump" => Self::ThreadDump,
            "jdk.ThreadPark" => Self::ThreadPark,
            "jdk.ThreadSleep" => Self::ThreadSleep,
            "jdk.ThreadStart" => Self::ThreadStart,
            "jdk.ContainerCPUThrottling" => Self::ContainerCpuThrottling,
            "jdk.ExceptionStatistics" => Self::ExceptionStatistics,
            "jdk.JavaErrorThrow" => Self::ErrorThrow,
            "jdk.JavaExceptionThrow" => Self::ExceptionThrow,
            "jdk.OldObjectSample" => Self::OldObjectSample,
            "jdk.SystemGC" => Self::SystemGc,
            "jdk.VirtualThreadPinned" => Self::VirtualThreadPinned,
            "jetlag.CallTotals" => Self::CallTotals,
            "jetlag.JvmEnd" => Self::JvmEnd,
            "jetlag.NotTraced" => Self::NotTraced,
            "jetlag.OutOfMemory" => Self::OutOfMemory,
            "jetlag.Sampling" => Self::AgentSampling,
            "jetlag.Tracing" => Self::Tracing,
            "jetlag.WallSample" => Self::AgentWallSample,
            "profiler.WallClockSample" => Self::WallClockSample,
            _ => return None,
        })
    }
}
