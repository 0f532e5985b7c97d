//! Which targets a scope has in a range, and how they and their batches fared.

use jetlag_batch::{End, Reason, Status};
use jetlag_profile::{Nanos, TimeRange};
use jetlag_store::{Entry, Gap, KnownTarget, Lanes, ReadScope};

use super::Fleet;
use super::times::Times;
use crate::error::ApiError;

/// A collector at work says something of each target, and of itself, every minute.
pub const LONGEST_SILENCE: Nanos = Nanos::MINUTE.times(3);

pub struct Member {
    pub known: KnownTarget,
    /// Those that began before the range's end, the latest first.
    pub statuses: Vec<Status>,
}

impl Member {
    /// An uploaded recording comes without one.
    pub fn status(&self) -> Status {
        let TimeRange { start, end } = self.known.known;
        self.statuses.first().cloned().unwrap_or_else(|| Status {
            cause: "Its recordings were sent without a status, as those of an upload and of Pyroscope's agent are.".into(),
            ..Status::new(Reason::Accepted, start, end)
        })
    }

    pub fn end(&self) -> Option<End> {
        self.statuses.first()?.end
    }
}

pub struct ScopeState {
    pub readable: ReadScope,
    pub times: Times,
    pub members: Vec<Member>,
    /// The scope's targets of other times.
    pub others: Vec<KnownTarget>,
    pub gaps: Vec<Gap>,
    /// What the store could not be told.
    pub unlogged: Vec<Entry>,
}

impl ScopeState {
    pub fn of(fleet: &Fleet, readable: &ReadScope, times: Times) -> Result<Self, ApiError> {
        let range = times.range;
        let is_near = |each: &KnownTarget| {
            each.known.start < range.end && each.known.end.plus(LONGEST_SILENCE) >= range.start
        };
        let unlogged = fleet.journal.flush(&fleet.store, readable);
        // Side by side, since each may be a round trip.
        let (near, mut others, statuses, mut gaps) = std::thread::scope(|scope| {
            let gaps = scope.spawn(|| fleet.store.gaps(readable, range));
            let (near, others): (Vec<KnownTarget>, Vec<KnownTarget>) =
                fleet.store.targets(readable)?.into_iter().partition(is_near);
            let statuses =
                fleet.store.statuses(&Vec::from_iter(near.iter().map(|each| each.id)), range.end)?;
            let gaps = gaps.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
            Ok::<_, ApiError>((near, others, statuses, gaps))
        })?;
        let mut members = Vec::new();
        for (known, statuses) in near.into_iter().zip(statuses) {
            // A status holds until the next is overdue.
            match statuses.is_empty() && known.known.end < range.start {
                true => others.push(known),
                false => members.push(Member { known, statuses }),
            }
        }

        for Entry { origin, outcome, reason, batches, covers, .. } in unlogged.iter().cloned() {
            let (namespace, service, pod) = (origin.namespace, origin.service, origin.pod);
            gaps.extend((outcome.is_gap() && covers.overlaps(range)).then_some(Gap {
                namespace,
                service,
                pod,
                outcome,
                reason,
                batches: batches.into(),
                range: covers,
            }));
        }
        // The log knows no labels, containers or clusters, so for those a gap must be of a Pod that has them.
        let scope = &readable.scope;
        if !scope.label.is_empty() || scope.container.is_some() || scope.cluster.is_some() {
            gaps.retain(|gap| members.iter().any(|member| gap.is_of(&member.known.target)));
        }
        Ok(Self { readable: readable.clone(), times, members, others, gaps, unlogged })
    }

    /// What a profile of the members is read from.
    pub fn target_ids(&self) -> Vec<Lanes> {
        Lanes::of(self.members.iter().map(|member| &member.known))
    }

    /// The recorded time of the target whose data lies nearest to the range.
    pub fn nearest_data(&self) -> Option<TimeRange> {
        let all = self
            .members
            .iter()
            .map(|member| &member.known)
            .chain(&self.others)
            .filter_map(|each| each.recorded);
        let range = self.times.range;
        all.min_by_key(|recorded| range.start.since(recorded.end).max(recorded.start.since(range.end)))
    }
}
