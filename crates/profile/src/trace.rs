//! Traced calls. A method's figures are those of its [`Call`]s and its [`CallTotals`] together.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::dictionary::Renumbering;
use crate::ids::{Id, JvmId, MethodId, StringId, ThreadId};
use crate::stable_enum;
use crate::time::{Nanos, TimeRange, Timestamp};

stable_enum! {
    #[derive(Default)]
    pub enum Tracer {
        #[default]
        Agent = 0 as "agent",
        /// JDK 25's `jdk.MethodTrace` and `jdk.MethodTiming`.
        Jdk = 1 as "jdk",
    }
}

stable_enum! {
    /// How a call ended.
    #[derive(Default)]
    pub enum Ending {
        #[default]
        Unknown = 0 as "unknown",
        Returned = 1 as "returned",
        Threw = 2 as "threw",
        /// It was still running when tracing stopped.
        Unfinished = 3 as "unfinished",
    }
}

/// Its caller is the shortest call of its thread that holds its time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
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
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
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
#[derive(Clone, Debug, Deserialize, Serialize)]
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
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize, ToSchema)]
pub struct NotTraced {
    pub name: String,
    pub reason: String,
}

/// The JDK's running count of one overload.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub(crate) struct Timing {
    pub descriptor: StringId,
    pub so_far: CallTotals,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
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

    /// There is nothing to say of tracing at all.
    pub fn is_blank(&self) -> bool {
        self.is_empty() && self.tracings.is_empty() && self.not_traced.is_empty() && self.timings.is_empty()
    }

    pub(crate) fn renumber(&mut self, ids: &Renumbering) {
        for call in &mut self.calls {
            (call.thread, call.method) = (ids.threads[call.thread.index()], ids.methods[call.method.index()]);
        }
        self.timings.iter_mut().for_each(|timing| timing.descriptor = ids.strings[timing.descriptor.index()]);
        for totals in self.totals.iter_mut().chain(self.timings.iter_mut().map(|timing| &mut timing.so_far)) {
            totals.thread = totals.thread.map(|thread| ids.threads[thread.index()]);
            totals.method = ids.methods[totals.method.index()];
        }
    }

    pub(crate) fn append(&mut self, other: Self) {
        self.calls.extend(other.calls);
        self.totals.extend(other.totals);
        self.timings.extend(other.timings);
        self.tracings.extend(other.tracings);
        self.not_traced.extend(other.not_traced);
        self.threshold = self.threshold.max(other.threshold);
    }

    pub(crate) fn jvms(&mut self) -> impl Iterator<Item = &mut JvmId> {
        let totals = self.totals.iter_mut().chain(self.timings.iter_mut().map(|timing| &mut timing.so_far));
        totals.map(|totals| &mut totals.jvm).chain(self.tracings.iter_mut().map(|tracing| &mut tracing.jvm))
    }
}
