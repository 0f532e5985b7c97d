//! The columnar model that every view is computed from, and its one importer.

mod accounts;
mod attributes;
mod column;
mod dictionary;
mod ids;
pub mod import;
mod jvm;
mod kinds;
mod merge;
pub mod names;
mod profile;
mod query;
mod ranked_bits;
mod runtime;
mod sample;
pub mod secrets;
mod series;
mod source;
mod stable_enum;
mod stack_tree;
mod symbols;
mod threads;
mod time;
mod trace;
pub mod waits;

pub use accounts::{Accounts, CpuUse, Loss, Lost, Processors};
pub use attributes::{AttributeSets, Attributes, Kept, State};
pub use dictionary::{Dictionary, Renumbering};
pub use ids::{AttributesId, FrameId, Id, JvmId, MethodId, StackId, StringId, Table, ThreadId};
pub use jvm::{AgentFacts, Jvm, JvmFacts, is_openj9};
pub use kinds::{Aggregation, Kind, KindInfo, Track, Unit};
pub use merge::Merger;
pub use profile::{Profile, Provenance};
pub use query::{Detail, Query};
pub use ranked_bits::RankedBits;
pub use runtime::{
    Collection, Counter, Extent, JvmEnd, Pause, Reading, ReportedDeadlock, Runtime, ThreadDump,
};
pub use sample::{Cells, Sample};
pub use series::{Samples, Series};
pub use source::{Source, SourceType};
pub use stack_tree::{StackInterner, StackTree};
pub use symbols::{Frame, FrameType, Marker, Method, Origin, Symbols};
pub use threads::{Thread, ThreadIdentity};
pub use time::{Nanos, TimeRange, TimeSpec, Timestamp};
pub use trace::{Call, CallTotals, Ending, NotTraced, Trace, Tracer, Tracing};
