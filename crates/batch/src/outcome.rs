//! What became of a batch.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

jetlag_profile::stable_enum! {
    pub enum Outcome {
        Accepted = 0 as "accepted",
        /// It was stored already.
        Duplicate = 1 as "duplicate",
        /// It never will be stored.
        Rejected = 2 as "rejected",
        /// Send it again.
        Retryable = 3 as "retryable",
        /// The collector gave it up.
        Dropped = 4 as "dropped",
        /// It is stored in part.
        Truncated = 5 as "truncated",
    }
}

impl Outcome {
    /// Some or all of the batch is not in the store.
    pub fn is_gap(self) -> bool {
        !matches!(self, Self::Accepted | Self::Duplicate)
    }
}

/// The server's answer to a batch.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize, ToSchema)]
pub struct Receipt {
    pub outcome: Outcome,
    /// The cause and the remedy, unless all of the batch is stored.
    pub reason: Option<String>,
}
