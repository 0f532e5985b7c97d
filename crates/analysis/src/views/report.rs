//! What an exported page holds.

use jetlag_profile::{Kind, KindInfo};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Flame, Top};

#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct Report {
    /// As `/api/kinds` gives them.
    pub kinds: Vec<KindInfo>,
    /// The files' names, or a server's targets.
    pub sources: Vec<String>,
    /// What narrowed the selection, besides its range.
    pub filters: Vec<String>,
    /// How often something was lost or left out while reading.
    pub reading_warnings: u64,
    /// Its scope is the report's.
    pub top_down: Flame,
    /// Null when the export has a focus, which only a graph from the roots can follow.
    pub leaf_first: Option<Flame>,
    /// The whole table, by each grouping.
    pub method: Top,
    pub class: Top,
    pub package: Top,
    /// How each table sorts, so that the page needs no sorting rules of its own.
    pub orders: TableOrders,
}

#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct TableOrders {
    pub method: RowOrders,
    pub class: RowOrders,
    pub package: RowOrders,
}

/// For each `sort` of a table, the indices of its rows in that order.
#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct RowOrders {
    pub app_self: Vec<usize>,
    #[serde(rename = "self")]
    pub self_weight: Vec<usize>,
    pub total: Vec<usize>,
    pub cpu: Vec<usize>,
    pub name: Vec<usize>,
}

/// The table of kinds.
pub fn kinds() -> Vec<KindInfo> {
    Kind::ALL.map(|kind| *kind.info()).into()
}
