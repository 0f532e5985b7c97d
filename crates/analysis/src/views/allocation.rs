//! Where objects were created.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{MethodName, Scope, SubjectRow, TopRow};

#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct Allocation {
    #[serde(flatten)]
    pub scope: Scope,
    pub bytes_per_second: f64,
    /// Heaviest first. Each byte counts in at most one.
    pub insights: Vec<Insight>,
    /// The heaviest whole stacks, of `path_count`.
    pub paths: Vec<AllocationPath>,
    pub path_count: u64,
    /// The frames that allocate most themselves, of `frame_count`.
    pub frames: Vec<TopRow>,
    pub frame_count: u64,
    /// The most allocated classes, of `class_count`.
    pub classes: Vec<SubjectRow>,
    pub class_count: u64,
}

/// From the most telling to the least: bytes that fit several count in the first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum InsightKind {
    Serialisation,
    CollectionGrowth,
    Boxing,
    Strings,
    Exceptions,
    Arrays,
}

#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct Insight {
    pub kind: InsightKind,
    pub title: String,
    pub bytes: u64,
    /// The method with most of these bytes: the innermost application frame, or else the leaf.
    pub method: Option<MethodName>,
    pub advice: String,
}

#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct AllocationPath {
    pub bytes: u64,
    /// From the leaf to the root.
    pub frames: Vec<MethodName>,
    /// The class that this path allocates most.
    pub class: Option<String>,
    /// The `focus` that narrows a flame graph to this path.
    pub focus: String,
}
