//! Where a target's data is kept, so that what several targets were sent counts once in any scope.
//!
//! A target's own *lane* has the data that no target of its namespace had before. What others had already is a *copy*,
//! in a lane for just those others, its *originals*. A scope reads a copy only if it has none of the originals. Each lane
//! has its own segments, so rollups never mix them.

use std::collections::BTreeMap;

use jetlag_batch::{Digest, Target};
use jetlag_profile::TimeRange;
use serde::{Deserialize, Serialize};

use crate::request::TargetId;

/// It is stored in JSON.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct Lane {
    #[serde(flatten)]
    pub target: Target,
    /// Empty for the target's own.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub originals: Vec<TargetId>,
}

impl Lane {
    pub fn id(&self) -> TargetId {
        let own = TargetId::of(&self.target);
        let ids = Vec::from_iter([&own].into_iter().chain(&self.originals).flat_map(|id| id.0.to_le_bytes()));
        if self.originals.is_empty() { own } else { TargetId::from(Digest::of([ids.as_slice()])) }
    }
}

pub(crate) struct KnownLane {
    pub id: TargetId,
    pub lane: Lane,
    pub known: TimeRange,
    pub recorded: Option<TimeRange>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KnownTarget {
    pub id: TargetId,
    pub target: Target,
    /// From the first time that anything is known of it to the last.
    pub known: TimeRange,
    pub recorded: Option<TimeRange>,
    has_own_data: bool,
    copies: Vec<KnownCopy>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct KnownCopy {
    id: TargetId,
    originals: Vec<TargetId>,
    recorded: Option<TimeRange>,
}

/// Those that are read for one JVM of a profile.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lanes(pub(crate) Vec<TargetId>);

impl KnownTarget {
    /// In the order of their identities.
    pub(crate) fn all_of(mut lanes: Vec<KnownLane>) -> Vec<Self> {
        lanes.sort_by_key(|each| each.id);
        let mut targets: BTreeMap<Target, Self> = BTreeMap::new();
        for KnownLane { id, lane: Lane { target, originals }, known, recorded } in lanes {
            let whole = targets.entry(target).or_insert_with_key(|target| Self {
                id: if originals.is_empty() { id } else { TargetId::of(target) },
                target: target.clone(),
                known,
                recorded,
                has_own_data: false,
                copies: Vec::new(),
            });
            whole.known = whole.known.hull(known);
            whole.recorded = whole.recorded.into_iter().chain(recorded).reduce(TimeRange::hull);
            match originals.is_empty() {
                true => whole.has_own_data = recorded.is_some(),
                false => whole.copies.push(KnownCopy { id, originals, recorded }),
            }
        }
        targets.into_values().collect()
    }

    /// What to read of it, in a profile of the targets in `scope`.
    pub fn lanes(&self, scope: &[TargetId]) -> Lanes {
        let read = self.copies.iter().filter(|copy| !copy.is_read_elsewhere(scope));
        Lanes([self.id].into_iter().chain(read.map(|copy| copy.id)).collect())
    }

    /// The time of its data that such a profile has under other targets.
    pub fn recorded_elsewhere(&self, scope: &[TargetId]) -> impl Iterator<Item = TimeRange> {
        self.copies.iter().filter(|copy| copy.is_read_elsewhere(scope)).filter_map(|copy| copy.recorded)
    }

    /// It has data, and such a profile has all of that under other targets.
    pub fn is_another_name(&self, scope: &[TargetId]) -> bool {
        self.recorded.is_some() && !self.has_own_data && self.lanes(scope).0.len() == 1
    }
}

impl KnownCopy {
    fn is_read_elsewhere(&self, scope: &[TargetId]) -> bool {
        self.originals.iter().any(|original| scope.contains(original))
    }
}

impl Lanes {
    /// Of each of the targets, for a profile of them all.
    pub fn of<'a>(targets: impl IntoIterator<Item = &'a KnownTarget, IntoIter: Clone>) -> Vec<Self> {
        let targets = targets.into_iter();
        let scope = Vec::from_iter(targets.clone().map(|target| target.id));
        targets.map(|target| target.lanes(&scope)).collect()
    }

    pub(crate) fn ids(all: &[Self]) -> Vec<TargetId> {
        all.iter().flat_map(|lanes| &lanes.0).copied().collect()
    }
}
