//! What a user asks of a view. The API takes these as query parameters, and the command line as flags.

mod flow;
mod timeline;

use jetlag_profile::{Detail, Kind, Query, TimeRange, TimeSpec, Timestamp};
use serde::{Deserialize, Serialize};
use thiserror::Error;
use utoipa::{IntoParams, ToSchema};

pub use self::flow::*;
pub use self::timeline::*;

/// The most methods, classes or packages in one filter.
pub(crate) const MAX_NAMES: usize = 8;

/// A request that no profile could answer.
#[derive(Debug, Error)]
pub enum RequestError {
    #[error("the thread filter is not a valid regular expression. Escape special characters with `\\`.\n{0}")]
    ThreadPattern(#[from] regex::Error),
    #[error("the range ends at {to}, before it starts at {from}. Swap the two times")]
    BackwardsRange { from: Timestamp, to: Timestamp },
    #[error("more than {MAX_NAMES} methods, classes or packages are named at once. Remove some")]
    TooManyNames,
    #[error("rows times columns times depth is more than {0}. Ask for fewer rows at a time")]
    ViewportTooLarge(usize),
    #[error("{0} is not from 0 to under 100. Give percentage points, such as 5")]
    Points(f64),
    /// This one lies with the data.
    #[error("{0}")]
    Incomparable(String),
}

/// Which threads and frames are shown. Time in a hidden frame goes to its nearest shown caller.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ViewMode {
    /// Java threads and Java frames, without lambda and method-handle plumbing.
    #[default]
    User,
    /// Adds the JVM's own threads, with their native stacks.
    Expert,
    /// Every frame that was recorded.
    Machine,
}

/// The samples that a view is about.
#[derive(Clone, Debug, Default, Deserialize, Serialize, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct Selection {
    pub kind: Kind,
    pub view: ViewMode,
    /// Keep the native, JVM and kernel frames that Java code called, in any view mode.
    pub native: bool,
    /// Give inlined frames' time to the compiled method that really ran, and hide them.
    pub fold_inlined: bool,
    /// Include idle time: pool threads waiting for work, `accept`, idle selectors.
    pub idle: bool,
    /// RFC 3339, an offset into the recording (`30s`), or a time ago (`-15m`).
    #[param(value_type = Option<String>)]
    pub from: Option<TimeSpec>,
    #[param(value_type = Option<String>)]
    pub to: Option<TimeSpec>,
    /// A regular expression. A thread is selected when it matches this, a `thread_name` or a `pool`.
    pub thread: Option<String>,
    pub thread_name: Vec<String>,
    pub pool: Vec<String>,
    /// Only samples with this subject: a lock's class, an address or file, an allocated class.
    pub subject: Option<String>,
    /// Only stacks that hold each of these: a method, a class or a package.
    pub contains: Vec<String>,
    /// Prefixes of the application's classes, in place of the guess.
    pub app: Vec<String>,
    /// Weigh by the number of samples. Only an export sets it.
    #[serde(skip)]
    pub counts: bool,
}

impl Selection {
    /// Open at an end that is not set, since a wait may begin before the recording does.
    pub fn range(&self, recording_start: Timestamp) -> Result<TimeRange, RequestError> {
        let resolve = |time: TimeSpec| time.resolve(recording_start);
        let (from, to) = (self.from.map_or(Timestamp::MIN, resolve), self.to.map_or(Timestamp::MAX, resolve));
        if to < from {
            Err(RequestError::BackwardsRange { from, to })
        } else {
            Ok(TimeRange { start: from, end: to })
        }
    }

    /// Whether it filters by stack or by subject, which a store's smallest sums do not keep.
    pub fn needs_stacks(&self) -> bool {
        self.subject.is_some() || !self.contains.is_empty()
    }

    /// A view's `query`, with the detail that this needs.
    pub fn refine(&self, query: Query) -> Query {
        Query { detail: if self.fold_inlined { Detail::Lines } else { query.detail }, ..query }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Grouping {
    #[default]
    Method,
    Class,
    Package,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum TopOrder {
    /// By `app_self`, then `self`.
    #[default]
    AppSelf,
    #[serde(rename = "self")]
    SelfWeight,
    Total,
    /// By the total of the CPU time beside wall time.
    Cpu,
    Name,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct TopOptions {
    pub group: Grouping,
    pub sort: TopOrder,
    /// Turns the order round: lightest first, or names from Z to A.
    pub reverse: bool,
    /// List only the application's rows.
    pub application_only: bool,
    /// Only stacks that start with this path: flame methods' keys from the root, joined by dots.
    pub focus: Option<String>,
    pub limit: Option<usize>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    /// From the roots, or from `method`, towards the leaves.
    #[default]
    Callees,
    /// From the leaves, or from `method`, towards the roots.
    Callers,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct FlameOptions {
    pub direction: Direction,
    /// Root the graph at this method, by name. It is then the only block on the base.
    pub method: Option<String>,
    /// Narrow to this path: flame methods' keys from the graph's base, joined by dots.
    pub focus: Option<String>,
    /// A case-insensitive regular expression, or plain text when it is not a valid one.
    pub search: Option<String>,
    /// In a large graph, blocks narrower than one part in this many are merged. 2,000 by default.
    pub resolution: Option<u32>,
    /// In the whole CPU graph, add a block for the CPU time that has no sample.
    pub missing: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ThreadOrder {
    #[default]
    Cpu,
    Allocated,
    Running,
    Runnable,
    Lock,
    Io,
    Waiting,
    Sleeping,
    Idle,
    Name,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct ThreadOptions {
    pub sort: ThreadOrder,
    /// The most pools, and the most threads in each.
    pub limit: Option<usize>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct DumpOptions {
    /// The index of the dump whose threads are wanted; the last by default.
    pub dump: Option<u32>,
}

/// For views that take none.
#[derive(Serialize)]
pub struct NoOptions {}

/// For views that are one list, or several.
#[derive(Clone, Debug, Default, Deserialize, Serialize, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct ListOptions {
    /// The most rows in each list.
    pub limit: Option<usize>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct ChartOptions {
    /// How many buckets the range is cut into. 200 by default.
    pub buckets: Option<usize>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct ExportOptions {
    /// Weigh stacks by their number of samples.
    pub count: bool,
    /// Only stacks that start with this path: flame methods' keys from the root, joined by dots.
    pub focus: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct MethodOptions {
    /// `package.Class.method`.
    pub method: String,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct HeatmapOptions {
    /// The time of a column. By default a second, or the shortest round time that gives at most 1,000 columns.
    pub column_ms: Option<u32>,
}

/// What makes two profiles of different lengths comparable.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Normalisation {
    /// Of each side's total.
    #[default]
    Share,
    /// For each recorded second of one JVM.
    Time,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct DiffOptions {
    pub normalise: Normalisation,
    /// The figure whose change orders the rows: `app_self`, `self` or `total`.
    pub sort: TopOrder,
    /// List only the application's rows.
    pub application_only: bool,
    pub limit: Option<usize>,
    /// Fail the gate when an application method's rise is beyond noise, and more than this percentage of the whole before.
    pub fail_above: Option<f64>,
    /// Add the differential flame graph.
    pub graph: bool,
    /// Narrow the graph to this path: flame methods' keys from the root, joined by dots.
    pub focus: Option<String>,
    /// In the graph, blocks narrower than one part in this many are merged. 2,000 by default.
    pub resolution: Option<u32>,
}
