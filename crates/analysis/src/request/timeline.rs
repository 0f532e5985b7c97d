//! What the timeline's views take, beyond the selection. They ignore its kind and its subject.

use jetlag_profile::TimeSpec;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

/// The events whose stacks are drawn. A thread's state comes from all that was recorded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum EventChoice {
    /// All but allocations.
    #[default]
    Time,
    Cpu,
    Wall,
    Waits,
    Alloc,
}

#[derive(Clone, Debug, Default, Deserialize, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct ThreadListOptions {
    pub events: EventChoice,
    /// The most threads. 10,000 by default.
    pub limit: Option<usize>,
}

#[derive(Clone, Debug, Default, Deserialize, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct ViewportOptions {
    pub events: EventChoice,
    /// The time in view, written like `from`. The whole recording by default.
    #[param(value_type = Option<String>)]
    pub zoom_from: Option<TimeSpec>,
    #[param(value_type = Option<String>)]
    pub zoom_to: Option<TimeSpec>,
    /// 1,000 by default, and at most 8,192.
    pub columns: Option<usize>,
    /// The keys of threads and pools.
    pub row: Vec<String>,
    /// The most frames of each stack. 12 by default.
    pub depth: Option<usize>,
    /// Up to eight methods, classes or packages to mark.
    pub coloured: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    Previous,
    Next,
}

/// Names an event by `id`, or by `row` and time.
#[derive(Clone, Debug, Default, Deserialize, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct EventOptions {
    pub events: EventChoice,
    pub id: Option<String>,
    /// With `id`: the event beside it in its thread.
    pub step: Option<Step>,
    /// A thread's key. The event is the one that a column from `near_from` to `near_to` draws, or else the nearest.
    pub row: Option<String>,
    #[param(value_type = Option<String>)]
    pub near_from: Option<TimeSpec>,
    #[param(value_type = Option<String>)]
    pub near_to: Option<TimeSpec>,
    /// Up to eight methods, classes or packages to mark.
    pub coloured: Vec<String>,
}
