//! Execution flow: each thread's calls over time, from an exact trace or else from consecutive samples.

mod chosen;
mod estimate;
mod forest;
mod invocation;
mod notes;
mod repetitions;
mod report;
mod statistics;
mod traced;
mod viewport;

pub use invocation::flow_call;
pub use notes::{TraceSummary, trace_summary};
pub use report::{flow, flow_query};
pub use viewport::flow_viewport;
