//! Cost by line.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Scope;

#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct Lines {
    #[serde(flatten)]
    pub scope: Scope,
    /// False for native, JVM and kernel code, and for markers. These have no lines.
    pub is_java: bool,
    /// The method's `self` and `total`, as the table has them.
    pub method_self: u64,
    pub method_total: u64,
    /// The method's lines that have a cost, in order. Overloads are one method.
    pub lines: Vec<LineCost>,
    /// Those of the other methods of its top-level class, lambdas and nested classes included.
    pub class_lines: Vec<LineCost>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize, ToSchema)]
pub struct LineCost {
    /// 0 for frames that were recorded without a line.
    pub line: u32,
    /// The weight where this line is the leaf in the view mode.
    #[serde(rename = "self")]
    pub self_weight: u64,
    /// The weight of the stacks that pass through it, recursion counted once.
    pub total: u64,
    /// Some of it was in compiled code, where a sample may be charged to a line nearby.
    pub approximate: bool,
}
