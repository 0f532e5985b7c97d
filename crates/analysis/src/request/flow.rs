//! What the flow's views take, beyond the selection. They use its range, threads and view mode.

use jetlag_profile::TimeSpec;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum FlowOrder {
    #[default]
    Cumulative,
    Base,
    Calls,
    Mean,
    P50,
    P90,
    P99,
    Max,
    Name,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct FlowOptions {
    /// Use the samples, even where there is an exact trace.
    pub estimate: bool,
    pub sort: FlowOrder,
    /// Turns the order round: least first, or names from Z to A.
    pub reverse: bool,
    /// Only methods, and repetitions of methods, whose name holds this text in any case.
    pub search: Option<String>,
    /// The most methods, and the most repetitions.
    pub limit: Option<usize>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct FlowViewportOptions {
    pub estimate: bool,
    /// The time in view, written like `from`. The whole recording by default.
    #[param(value_type = Option<String>)]
    pub zoom_from: Option<TimeSpec>,
    #[param(value_type = Option<String>)]
    pub zoom_to: Option<TimeSpec>,
    /// The height of that time. 800 by default, and at most 4,096.
    pub pixels: Option<u32>,
    /// One thread's key. By default, the busiest threads with a call in view.
    pub lane: Option<u32>,
    /// Leaves out this many callers.
    pub first_depth: u32,
    /// The most levels, of all threads together. 128 by default, and at most 512.
    pub levels: Option<u32>,
    /// Mark repetitions, and fold those whose rounds are too short to read.
    pub fold: bool,
    /// The selected call. Its run unfolds when it fills the view.
    pub call: Option<u32>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct FlowCallOptions {
    pub estimate: bool,
    pub call: u32,
}
