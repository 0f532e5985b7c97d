//! Lets a recording be imported a chunk at a time, with the totals that it has as a whole.

use serde::{Deserialize, Serialize};

use super::rulings::Rulings;
use super::settings::Settings;
use crate::ids::{Id, JvmId};
use crate::jvm::{Jvm, JvmFacts};
use crate::time::TimeRange;

/// What one chunk must know of the rest of its recording.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Hindsight {
    pub(super) facts: JvmFacts,
    pub(super) settings: Settings,
    pub(super) rulings: Rulings,
    /// Set for a recording that still goes on, whose rulings are yet to be made.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) sampled_threads: Option<Vec<u64>>,
}

impl Hindsight {
    /// Stands among Java ids for all virtual threads, whose samples share their carriers' counts.
    pub const VIRTUAL_THREADS: u64 = u64::MAX;

    /// For the latest chunks of recorders that all run throughout a session. The threads with these Java ids had
    /// allocation samples in earlier chunks, or started in one.
    pub fn of_running_session(sampled_threads: Vec<u64>) -> Self {
        Self { sampled_threads: Some(sampled_threads), ..Self::default() }
    }

    /// It comes with a chunk of a recording that was read as a whole.
    pub fn is_of_a_file(&self) -> bool {
        self.sampled_threads.is_none()
    }
}

/// Where an import put one chunk.
pub(super) struct Placement {
    pub jvm: JvmId,
    pub observed: TimeRange,
    pub settings: Settings,
}

/// A recording, ready to be sent in chunks.
pub struct Division {
    pub jvms: Vec<Jvm>,
    pub warnings: Vec<String>,
    /// Those of the warnings that are about bytes in no chunk.
    pub losses: Vec<String>,
    /// None for a chunk that cannot be read.
    pub(super) placements: Vec<Option<Placement>>,
    pub(super) rulings: Vec<Rulings>,
}

pub struct Piece {
    pub jvm: JvmId,
    pub range: TimeRange,
    pub hindsight: Hindsight,
}

impl Division {
    /// One for each chunk that was kept, in their order. None for a chunk that cannot be read.
    pub fn pieces(&self) -> impl Iterator<Item = Option<Piece>> {
        self.placements.iter().map(|placement| {
            let Placement { jvm, observed, settings } = placement.as_ref()?;
            let hindsight = Hindsight {
                facts: self.jvms[jvm.index()].facts.clone(),
                settings: settings.clone(),
                rulings: self.rulings[jvm.index()].within(*observed),
                sampled_threads: None,
            };
            Some(Piece { jvm: *jvm, range: *observed, hindsight })
        })
    }
}
