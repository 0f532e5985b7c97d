//! Two profiles, side by side.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Category, Flame, Scope};
use crate::request::Normalisation;

#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct Diff {
    pub before: DiffSide,
    pub after: DiffSide,
    pub normalise: Normalisation,
    /// None when a side has `evidence`.
    pub whole: Option<DiffWhole>,
    /// The changes beyond noise first, each group by size. Empty when a side has `evidence`.
    pub rows: Vec<DiffRow>,
    /// How many rows there were before the limit.
    pub row_count: u64,
    /// Only when it is asked for.
    pub graph: Option<DiffGraph>,
    /// Only with `fail_above`.
    pub gate: Option<Gate>,
    /// What makes the sides less comparable, a sentence each.
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct DiffSide {
    #[serde(flatten)]
    pub scope: Scope,
    /// The recorded time, summed over its JVMs.
    pub jvm_ns: u64,
    /// How many JVMs have samples.
    pub runs: u64,
}

/// All methods together.
#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct DiffWhole {
    #[serde(flatten)]
    pub difference: Difference,
    /// The weight of a run after, as a multiple of that before.
    pub per_run: f64,
    /// The same for each recorded second of one JVM.
    pub per_second: f64,
    /// A sentence that gives these figures.
    pub summary: String,
}

#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct DiffRow {
    pub name: String,
    pub category: Category,
    #[serde(rename = "self")]
    pub self_weight: Difference,
    pub total: Difference,
    pub app_self: Difference,
}

/// A share from 0 to 1, or by time a weight for each second of one JVM. Before is 0 for what is new, and after is
/// 0 for what has vanished.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize, ToSchema)]
pub struct Difference {
    pub before: f64,
    pub after: f64,
    /// In the unit of `before`. By time it is after less before. By share, after is first scaled so that the
    /// unchanged methods weigh what they did before.
    pub change: f64,
    /// How large a change two runs of the same program may show.
    pub noise: f64,
    /// The change is larger than that.
    pub significant: bool,
}

#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct DiffGraph {
    /// A block is as wide as both sides together, so that what has vanished keeps a place. Widths have no unit.
    pub flame: Flame,
    /// Of each block's total.
    pub differences: Vec<Difference>,
}

#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct Gate {
    pub fail_above: f64,
    pub failed: bool,
    /// The largest rise first.
    pub regressions: Vec<Regression>,
    /// The points that a rise needed in the noisiest method, where that is more than `fail_above`.
    pub blind_below: Option<f64>,
}

/// An application method whose cost rose.
#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct Regression {
    pub name: String,
    /// The rise is spread over its callees, so the figures are of its total and not of its `app_self`.
    pub is_total: bool,
    #[serde(flatten)]
    pub difference: Difference,
}
