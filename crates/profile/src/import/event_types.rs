//! The event types that the importer understands.

use super::sources::event_types;
use crate::kinds::Track;
use crate::query::Query;

macro_rules! event_types {
    ($($variant:ident = $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(super) enum EventType {
            $($variant,)*
        }

        impl EventType {
            pub const COUNT: usize = [$($name),*].len();

            pub fn name(self) -> &'static str {
                [$($name),*][self as usize]
            }

            pub fn named(name: &str) -> Option<Self> {
                // Format 1.0 has the JDK's events under another prefix.
                match name.strip_prefix("com.oracle.").unwrap_or(name) {
                    $($name => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}

event_types! {
    ActiveRecording = "jdk.ActiveRecording",
    ActiveSetting = "jdk.ActiveSetting",
    AgentAllocation = "jetlag.AllocationSample",
    AgentCollection = "jetlag.Collection",
    AgentConfiguration = "jetlag.Configuration",
    AgentDeadlockCheck = "jetlag.DeadlockCheck",
    AgentDeadlockedThread = "jetlag.DeadlockedThread",
    AgentException = "jetlag.ExceptionSample",
    AgentHolder = "jetlag.LockHolderSample",
    AgentPause = "jetlag.Pause",
    AgentReadings = "jetlag.Readings",
    AgentSampling = "jetlag.Sampling",
    AgentWallSample = "jetlag.WallSample",
    AllocationInNewTlab = "jdk.ObjectAllocationInNewTLAB",
    AllocationOutsideTlab = "jdk.ObjectAllocationOutsideTLAB",
    AllocationSample = "jdk.ObjectAllocationSample",
    BooleanFlag = "jdk.BooleanFlag",
    CallTotals = "jetlag.CallTotals",
    ContainerConfiguration = "jdk.ContainerConfiguration",
    ContainerCpuThrottling = "jdk.ContainerCPUThrottling",
    Controller = "jetlag.Controller",
    CpuInformation = "jdk.CPUInformation",
    CpuLoad = "jdk.CPULoad",
    CpuTimeSample = "jdk.CPUTimeSample",
    CpuTimeSamplesLost = "jdk.CPUTimeSamplesLost",
    DataLoss = "jdk.DataLoss",
    DatadogDeadlockedThread = "datadog.DeadlockedThread",
    DatadogExecutionSample = "datadog.ExecutionSample",
    DatadogMethodSample = "datadog.MethodSample",
    DatadogObjectSample = "datadog.ObjectSample",
    ErrorThrow = "jdk.JavaErrorThrow",
    ExceptionStatistics = "jdk.ExceptionStatistics",
    ExceptionThrow = "jdk.JavaExceptionThrow",
    ExecutionSample = "jdk.ExecutionSample",
    FileForce = "jdk.FileForce",
    FileRead = "jdk.FileRead",
    FileWrite = "jdk.FileWrite",
    GarbageCollection = "jdk.GarbageCollection",
    GcConfiguration = "jdk.GCConfiguration",
    GcHeapConfiguration = "jdk.GCHeapConfiguration",
    GcHeapMemoryUsage = "jdk.GCHeapMemoryUsage",
    GcHeapSummary = "jdk.GCHeapSummary",
    GcPhaseParallel = "jdk.GCPhaseParallel",
    GcPhasePause = "jdk.GCPhasePause",
    JvmEnd = "jetlag.JvmEnd",
    JvmInformation = "jdk.JVMInformation",
    MethodTiming = "jdk.MethodTiming",
    MethodTrace = "jdk.MethodTrace",
    MonitorEnter = "jdk.JavaMonitorEnter",
    MonitorWait = "jdk.JavaMonitorWait",
    NotTraced = "jetlag.NotTraced",
    OldObjectSample = "jdk.OldObjectSample",
    OsInformation = "jdk.OSInformation",
    OutOfMemory = "jetlag.OutOfMemory",
    SocketRead = "jdk.SocketRead",
    SocketWrite = "jdk.SocketWrite",
    SystemGc = "jdk.SystemGC",
    ThreadCpuLoad = "jdk.ThreadCPULoad",
    ThreadDump = "jdk.ThreadDump",
    ThreadPark = "jdk.ThreadPark",
    ThreadSleep = "jdk.ThreadSleep",
    ThreadStart = "jdk.ThreadStart",
    ThreadAllocation = "jdk.ThreadAllocationStatistics",
    Tracing = "jetlag.Tracing",
    VirtualThreadPinned = "jdk.VirtualThreadPinned",
    WallClockSample = "profiler.WallClockSample",
}

impl EventType {
    /// False for the numerous events of what `query` leaves out.
    pub fn is_needed(self, query: &Query) -> bool {
        let is_made_of =
            |track: &Track| track.sources().iter().any(|source| event_types(*source).contains(&self));
        match self {
            Self::BooleanFlag | Self::ThreadCpuLoad => query.accounts,
            Self::ErrorThrow | Self::AgentCollection | Self::AgentPause | Self::AgentReadings => {
                query.runtime
            }
            Self::CallTotals | Self::MethodTiming | Self::MethodTrace => query.calls,
            // Their states tell which source they are.
            Self::ExecutionSample => true,
            _ => query.tracks.iter().any(is_made_of) || !Track::all().any(|track| is_made_of(&track)),
        }
    }
}
