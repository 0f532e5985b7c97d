//! Weight by subject: the lock's class, the address or file, or the allocated class.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{MethodName, Scope};

#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct Subjects {
    #[serde(flatten)]
    pub scope: Scope,
    /// Heaviest first.
    pub rows: Vec<SubjectRow>,
    /// How many rows there were before the limit.
    pub row_count: u64,
}

#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct SubjectRow {
    /// `[unknown]` where the recording names no subject.
    pub name: String,
    pub total: u64,
    pub samples: u64,
    /// The longest single wait, where waits were timed.
    pub longest_ns: Option<u64>,
    pub threads: u64,
    /// The method with most of the weight: the innermost application frame, or else the leaf.
    pub method: Option<MethodName>,
    /// For locks: the threads that held it, where known, heaviest first.
    pub holders: Vec<Holder>,
    /// For locks: the methods that the holders were in while others waited, where known, heaviest first.
    pub held_in: Vec<HolderMethod>,
}

#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct Holder {
    pub thread: String,
    /// How long others waited while this thread held the lock.
    pub total: u64,
}

#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct HolderMethod {
    /// The holder's innermost application frame, or else its leaf.
    pub method: MethodName,
    pub total: u64,
}
