//! The flame graph, pruned to what a screen can show.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Category, Scope};

#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct Flame {
    #[serde(flatten)]
    pub scope: Scope,
    pub methods: Vec<FlameMethod>,
    /// The weight at the graph's base: `total` and `missing`, or less when it is rooted at one method.
    pub root: u64,
    /// The CPU time without a sample, when that was asked for. It is the last block, and has no key.
    pub missing: u64,
    /// The focused path from the base outwards, as indexes into `methods`. Its blocks come first in
    /// `blocks`, each as wide as the last.
    pub focus: Vec<u32>,
    /// True when a focus was asked for and no selected stack follows it; `blocks` is then empty.
    pub focus_missing: bool,
    pub blocks: FlameBlocks,
    /// The weight of the drawn stacks with a frame that matches the search, pruned frames included.
    pub matched: Option<u64>,
}

#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct FlameMethod {
    pub name: String,
    /// The rows that it belongs to in the tables by class and by package.
    pub class: String,
    pub package: String,
    pub category: Category,
    /// Stands for this method in a `focus` path. It depends on the name alone.
    pub key: String,
    pub matches_search: bool,
}

/// Blocks in depth-first order, as columns. Siblings are sorted by name, and lie side by side from their
/// parent's left edge. Blocks too narrow to draw are merged into a last sibling named `[narrow frames]`.
#[derive(Clone, Debug, Default, Deserialize, Serialize, ToSchema)]
pub struct FlameBlocks {
    /// Indexes into `methods`.
    pub method: Vec<u32>,
    /// 0 for the blocks on the base.
    pub depth: Vec<u32>,
    pub total: Vec<u64>,
    /// The weight of the stacks that end at this block.
    #[serde(rename = "self")]
    pub self_weight: Vec<u64>,
    /// The weight of the stacks whose leaf is this block, as an inlined frame. It is approximate.
    pub inlined_self: Vec<u64>,
    /// How many sibling blocks a `[narrow frames]` block stands for; 0 for every other block.
    pub merged: Vec<u32>,
}
