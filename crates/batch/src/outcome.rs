//! What became of a batch.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Accepted,
    /// It was stored already.
    Duplicate,
    /// It never will be stored.
    Rejected,
    /// Send it again.
    Retryable,
    /// The collector gave it up.
    Dropped,
    /// It is stored in part.
    Truncated,
}

impl Outcome {
    pub const ALL: [Self; 6] =
        [Self::Accepted, Self::Duplicate, Self::Rejected, Self::Retryable, Self::Dropped, Self::Truncated];

    pub fn name(self) -> &'static str {
        match self {
            Self::Accepted => "accepted",
            Self::Duplicate => "duplicate",
            Self::Rejected => "rejected",
            Self::Retryable => "retryable",
            Self::Dropped => "dropped",
            Self::Truncated => "truncated",
        }
    }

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
