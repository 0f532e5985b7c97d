//! How much may be recorded under a Pod's limits.

use std::collections::BTreeMap;
use std::time::Duration;

use jetlag_attach::disk;

use super::{Area, Limits, Scope};

const MIB: u64 = 1 << 20;
/// The attach client, the agent's library and the settings.
const TOOL_BYTES: u64 = 8 * MIB;
/// The recorder drops data only by whole chunks, which end a little past 12 MiB.
const CHUNK_BYTES: u64 = 13 * MIB;
/// A JVM whose controller has died keeps its budget or one chunk, whichever is more. It copies that twice as the
/// collector's two recordings run out, and the agent's chunks lie beside it. A capture's JVM keeps a budget and a
/// half, and copies it once.
const COPIES: u64 = 4;
const NEEDED: u64 = 3 * CHUNK_BYTES + TOOL_BYTES + MIB;

/// What is left below one limit.
#[derive(Debug)]
pub struct Headroom {
    scope: Scope,
    limit: u64,
    /// With the most that the unseen areas can hold.
    used: u64,
    /// Areas that could not be measured, and count as full.
    assumed: Vec<Area>,
    /// Areas that could not be measured, and count as empty.
    pub uncounted: Vec<Area>,
}

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Shortage(String);

impl Limits {
    /// For the tightest limit. An area that `usage` lacks counts as full, unless `takes_risk` or it has no bound.
    pub fn headroom(&self, usage: &BTreeMap<Area, u64>, takes_risk: bool) -> Option<Headroom> {
        let all = self.limits.iter().map(|limit| {
            let (mut used, mut assumed, mut uncounted) = (0_u64, Vec::new(), Vec::new());
            for (area, most) in &limit.areas {
                let bytes = match (usage.get(area), most.filter(|_| !takes_risk)) {
                    (Some(bytes), _) => *bytes,
                    (None, Some(most)) => {
                        assumed.push(area.clone());
                        most
                    }
                    (None, None) => {
                        uncounted.push(area.clone());
                        0
                    }
                };
                used = used.saturating_add(bytes);
            }
            Headroom { scope: limit.scope.clone(), limit: limit.bytes, used, assumed, uncounted }
        });
        all.min_by_key(Headroom::left)
    }
}

impl Headroom {
    fn left(&self) -> u64 {
        self.limit.saturating_sub(self.used)
    }

    pub fn has_assumptions(&self) -> bool {
        !self.assumed.is_empty()
    }

    /// The size of a recording that stays below the limit even if nothing watches it.
    pub fn budget(&self) -> Result<u64, Shortage> {
        if self.left() < NEEDED {
            return Err(self.shortage(&format!("recording needs {} MiB", NEEDED / MIB)));
        }
        Ok(self.share())
    }

    /// The budget, for a recording that runs already.
    pub fn share(&self) -> u64 {
        (self.left().max(NEEDED) - TOOL_BYTES) / COPIES
    }

    /// While a recording goes on, whose stop will copy `bytes_to_copy`.
    pub fn check(&self, bytes_to_copy: u64) -> Result<(), Shortage> {
        if disk::is_low(self.left(), bytes_to_copy) {
            return Err(self.shortage("Jetlag stops before it is reached"));
        }
        Ok(())
    }

    fn shortage(&self, consequence: &str) -> Shortage {
        let Self { scope, limit, .. } = self;
        let assumed: Vec<String> = self.assumed.iter().map(Area::to_string).collect();
        let assumption = match &assumed[..] {
            [] => String::new(),
            _ => format!(" if what cannot be measured is full ({})", assumed.join(", ")),
        };
        Shortage(format!(
            "the Pod would be evicted past {scope}, of whose {} MiB only {} are left{assumption}, and {consequence}. \
             Raise that limit, or remove files that count against it",
            limit / MIB,
            self.left() / MIB,
        ))
    }
}

/// Until the next measurement, so that a Pod with very many files spends little on them.
pub fn pause_after(measuring: Duration) -> Duration {
    (measuring * 10).clamp(Duration::from_secs(2), Duration::from_secs(60))
}
