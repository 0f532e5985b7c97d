//! Traced calls. A method's figures are those of its [`Call`]s and its [`CallTotals`] together.

use serde::Serialize;
use utoipa::ToSchema;

use crate::ids::{Id, JvmId, MethodId, StringId, ThreadId};
use crate::time::{Nanos, TimeRange, Timestamp};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tracer {
    #[default]
    Agent,
    /// JDK 25's `jdk.MethodTrace` and `jdk.MethodTiming`.
    Jdk,
}

/// How a call ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    #[default]
    Unknown,
    Returned,
    Threw,
    /// It was still running when tracing stopped.
    Unfinished,
}

/// Its caller is the shortest call of its thread that holds its time.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Call {
    pub start: Timestamp,
    pub duration: Nanos,
    /// The time of its callees that are only in totals.
    pub unrecorded: Nanos,
    pub thread: ThreadId,
    pub method: MethodId,
    pub ending: Ending,
    pub tracer: Tracer,
}

/// Calls of one method that ended in `range`, and have no row of their own.
#[derive(Clone, Copy, Debug)]
pub struct CallTotals {
    pub jvm: JvmId,
    pub range: TimeRange,
    /// None for several threads together.
    pub thread: Option<ThreadId>,
    pub method: MethodId,
    pub calls: u64,
    /// The JDK does not measure it.
    pub base: Option<Nanos>,
    /// Our agent counts recursion once here, and each time in `sum`.
    pub cumulative: Nanos,
    pub sum: Nanos,
    pub longest: Nanos,
    pub tracer: Tracer,
}

/// One stretch of our agent's tracing, as of its latest report.
#[derive(Clone, Debug)]
pub struct Tracing {
    pub jvm: JvmId,
    pub range: TimeRange,
    pub patterns: Vec<String>,
    pub unmatched_patterns: Vec<String>,
    pub traced_methods: u64,
    /// There may be more than are listed.
    pub skipped: u64,
    pub budget: u64,
    /// Of the calls that began after this, only slow ones have rows.
    pub cut: Option<Timestamp>,
    /// The cut came before the budget was spent, since calls came faster than they could be written.
    pub is_overrun: bool,
    pub lost_chunks: u64,
}

impl Tracing {
    pub fn past_budget(&self) -> Option<TimeRange> {
        Some(TimeRange { start: self.cut?, ..self.range })
    }
}

/// A class or a method that matched, and was left as it is.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, ToSchema)]
pub struct NotTraced {
    pub name: String,
    pub reason: String,
}

/// The JDK's running count of one overload.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Timing {
    pub descriptor: StringId,
    pub so_far: CallTotals,
}

#[derive(Clone, Debug, Default)]
pub struct Trace {
    /// In no order.
    pub calls: Vec<Call>,
    pub totals: Vec<CallTotals>,
    pub tracings: Vec<Tracing>,
    pub not_traced: Vec<NotTraced>,
    /// The JDK's tracer wrote no event for a call shorter than this.
    pub threshold: Option<Nanos>,
    /// Empty once an import has turned them into totals.
    pub(crate) timings: Vec<Timing>,
}

impl Trace {
    pub fn is_empty(&self) -> bool {
        self.calls.is_empty() && self.totals.is_empty()
    }

    /// The lists give the ids here for the ids in `other`.
    pub(crate) fn append(
        &mut self,
        other: Self,
        strings: &[StringId],
        methods: &[MethodId],
        threads: &[ThreadId],
    ) {
        let renumbered = |totals: CallTotals| CallTotals {
            thread: totals.thread.map(|thread| threads[thread.index()]),
            method: methods[totals.method.index()],
            ..totals
        };
        self.calls.extend(other.calls.into_iter().map(|call| Call {
            thread: threads[call.thread.index()],
            method: methods[call.method.index()],
            ..call
        }));
        self.totals.extend(other.totals.into_iter().map(renumbered));
        self.timings.extend(other.timings.into_iter().map(|Timing { descriptor, so_far }| Timing {
            descriptor: strings[descriptor.index()],
            so_far: renumbered(so_far),
        }));
        self.tracings.extend(other.tracings);
        self.not_traced.extend(other.not_traced);
        self.threshold = self.threshold.max(other.threshold);
    }
}
