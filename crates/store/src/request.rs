//! What a store is asked, and what it answers.

use jetlag_batch::{Digest, Scope, Target};
use jetlag_profile::{Id, JvmId, Nanos, Profile, Query, TimeRange, Timestamp};
use serde::{Deserialize, Serialize};

use crate::lanes::Lanes;
use crate::log::Origin;

/// A hash of a target's identity, or of a lane's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize)]
pub struct TargetId(pub i64);

impl TargetId {
    pub fn of(target: &Target) -> Self {
        target.digest().into()
    }
}

impl From<Digest> for TargetId {
    fn from(digest: Digest) -> Self {
        Self(i64::from_le_bytes(digest.0.as_chunks().0[0]))
    }
}

/// A scope, within what its asker may see.
#[derive(Clone, Debug, Default)]
pub struct ReadScope {
    pub scope: Scope,
    /// None allows all.
    pub namespaces: Option<Vec<String>>,
}

impl ReadScope {
    pub(crate) fn has_target(&self, target: &Target) -> bool {
        self.scope.holds(target) && self.allows(&target.namespace)
    }

    pub(crate) fn allows(&self, namespace: &String) -> bool {
        self.namespaces.as_ref().is_none_or(|allowed| allowed.contains(namespace))
    }

    /// The log knows no more of a target than this.
    pub fn has_origin(&self, origin: &Origin) -> bool {
        let Scope { namespace, service, pod, .. } = &self.scope;
        let parts = [(namespace, &origin.namespace), (service, &origin.service), (pod, &origin.pod)];
        self.allows(&origin.namespace)
            && parts.iter().all(|(wanted, name)| wanted.as_ref().is_none_or(|wanted| wanted == *name))
    }
}

/// The least that a view needs of rows. Totals are exact in each, and a small range gets its events in any.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grain {
    Events,
    /// All but their times.
    Totals,
    /// Their times to about this step.
    Chart(Nanos),
    /// The same without stacks and subjects. The range's ends may be out by 15 s.
    Outline(Nanos),
    /// An outline with exact totals, whose rows do not tell whether their stacks had Java frames.
    Figures(Nanos),
}

impl Grain {
    pub(crate) fn is_outline(self) -> bool {
        matches!(self, Self::Outline(_) | Self::Figures(_))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Request {
    /// They become the profile's JVMs, in this order.
    pub targets: Vec<Lanes>,
    pub range: TimeRange,
    pub query: Query,
    pub grain: Grain,
    pub limits: Limits,
}

impl Request {
    /// Each lane, with the JVM that it is read for.
    pub(crate) fn jvms(&self) -> impl Iterator<Item = (TargetId, JvmId)> {
        let jvms = self.targets.iter().zip((0..).map(JvmId::from_index));
        jvms.flat_map(|(lanes, jvm)| lanes.0.iter().map(move |lane| (*lane, jvm)))
    }
}

/// In rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// Up to here a range is small.
    pub small: u64,
    /// The most that a profile may have.
    pub events: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self { small: 2_000_000, events: 20_000_000 }
    }
}

pub struct Answer {
    /// It may have more than was asked for. When it is summed, it has no accounts and no calls.
    pub profile: Profile,
    /// Only so many of each JVM's latest thread dumps were read.
    pub dump_limit: Option<usize>,
}

#[derive(Clone, Copy, Debug)]
pub struct Usage {
    pub used_bytes: u64,
    pub budget_bytes: Option<u64>,
    /// By the retention, or by the budget while the store is near that.
    pub kept_from: Timestamp,
}
