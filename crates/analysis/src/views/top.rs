//! The table of methods, classes or packages.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Category, Interval, Scope, Unit};

#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct Top {
    #[serde(flatten)]
    pub scope: Scope,
    pub rows: Vec<TopRow>,
    /// How many rows there were before the limit.
    pub row_count: u64,
    /// The weight of stacks that hold no application frame.
    pub outside_application: u64,
    /// The weight of the stacks that the focus keeps; `total` when there is none.
    pub focused: u64,
    /// For wall clock: where the rows' `cpu` figures come from, or null when there are none.
    pub cpu_source: Option<CpuSource>,
}

#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct TopRow {
    pub name: String,
    pub category: Category,
    #[serde(flatten)]
    pub figures: Figures,
    /// The part of `self` that lies in inlined frames, and so is approximate.
    pub inlined_self: u64,
    /// For each figure's share of `focused`. Null for waits that were timed, not sampled.
    pub intervals: Option<Intervals>,
    /// For wall clock: the same three figures for CPU time.
    pub cpu: Option<Figures>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize, ToSchema)]
pub struct Figures {
    /// The weight where this is the leaf in the view mode.
    #[serde(rename = "self")]
    pub self_weight: u64,
    /// The weight of stacks that hold it, recursion counted once.
    pub total: u64,
    /// The weight where it is the innermost application frame.
    pub app_self: u64,
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize, ToSchema)]
pub struct Intervals {
    #[serde(rename = "self")]
    pub self_weight: Interval,
    pub total: Interval,
    pub app_self: Interval,
}

#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct CpuSource {
    pub source: String,
    pub unit: Unit,
    /// True when there are no CPU samples, and wall samples of running threads stand in for them.
    pub estimated: bool,
}
