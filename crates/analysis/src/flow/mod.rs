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

use jetlag_profile::{Kind, Query, Track};

pub use self::invocation::{FLOW_CALL, flow_call};
pub use self::notes::{TraceSummary, trace_summary};
pub use self::report::{FLOW, flow};
pub use self::viewport::{FLOW_VIEWPORT, flow_viewport};
use crate::base::Needs;

fn needs() -> Needs {
    let mut query = Query { calls: true, ..Query::kinds(&[Kind::Cpu, Kind::Wall, Kind::Io, Kind::Lock]) };
    query.tracks.push(Track::OtherWaits);
    Needs::events(query)
}
