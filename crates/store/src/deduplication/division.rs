//! Divides a batch by who has each of its events already.

use std::collections::{BTreeMap, BTreeSet};

use jetlag_batch::Scope;
use jetlag_profile::import::{self, Chunks, Coverage, Holder, Holders, Imported, Imprint, Share};
use jetlag_profile::{Nanos, Profile, Query, Series, TimeRange};

use super::Offer;
use super::claim::{self, Held, Time};
use crate::Store;
use crate::backend::Record;
use crate::error::{Result, StoreError};
use crate::lanes::Lanes;
use crate::request::{Grain, Limits, ReadScope, Request, TargetId};

/// The part of a batch that goes into one lane.
pub(super) struct Slice {
    pub originals: Vec<TargetId>,
    pub profile: Profile,
    pub coverage: Vec<Coverage>,
}

/// What is stored that bears on one batch.
pub(super) struct Earlier {
    imprints: Vec<(Holder, Imprint)>,
    /// The time that may be of the same JVM.
    times: BTreeMap<TargetId, Vec<Time>>,
    own_time: Time,
}

impl Earlier {
    pub fn of(store: &Store, offer: &Offer, claims: &[Record]) -> Result<Self> {
        let (mut imprints, mut times, mut claimants) =
            (Vec::new(), BTreeMap::<_, Vec<Time>>::new(), BTreeSet::new());
        for record in claims {
            let (holder, Held { chunk, time }) = claim::read(record)?;
            if let Some(imprint) = chunk {
                claimants.insert(holder);
                imprints.push((holder.0, imprint));
            }
            if let Some(time) = time {
                claimants.extend(time.has_chunk_beside(&offer.time).then_some(holder));
                if time.may_be_of_one_jvm(&offer.time) {
                    times.entry(holder).or_default().push(time);
                }
            }
        }
        if offer.chunks.context.is_some_and(|context| !context.is_live()) {
            for holder in holders_without_claims(store, offer, &claimants)? {
                imprints.extend(offer.whole.imprints.iter().map(|imprint| (holder.0, imprint.clone())));
            }
        }
        Ok(Self { imprints, times, own_time: offer.time.clone() })
    }

    /// What `own` does not have yet, and the warnings that go with that.
    pub fn divide(
        &self,
        own: TargetId,
        chunks: Chunks,
        whole: Imported,
    ) -> Result<(Vec<Slice>, Vec<String>)> {
        let import = |holders: &Holders| {
            let share = Share { earlier: &self.imprints, holders: holders.clone() };
            chunks.import(share, &mut |_| {}).map_err(|error| StoreError::Damaged(error.to_string()))
        };
        let Imported { profile, coverage, shares, .. } =
            if self.imprints.is_empty() { whole } else { import(&Holders::new())? };
        let mut warnings = profile.provenance.warnings.clone();
        let new = Slice { originals: Vec::new(), profile, coverage };
        let mut slices = Vec::from_iter(shares.contains(&Holders::new()).then_some(new));
        for holders in shares.iter().filter(|holders| !holders.is_empty() && !holders.contains(&own.0)) {
            let Imported { mut profile, coverage, .. } = import(holders)?;
            warnings.append(&mut profile.provenance.warnings);
            slices.push(Slice {
                originals: holders.iter().copied().map(TargetId).collect(),
                profile,
                coverage,
            });
        }
        let mut seen = BTreeSet::new();
        warnings.retain(|warning| seen.insert(warning.clone()));

        for (holder, times) in &self.times {
            let shares_a_chunk = shares.iter().any(|holders| holders.contains(&holder.0));
            if shares_a_chunk || !times.iter().any(|time| self.is_of_another_jvm(time, own)) {
                yield_time(&mut slices, own, *holder, times);
            }
        }
        Ok((slices, warnings))
    }

    /// For the time of a holder that has none of the batch's chunks.
    fn is_of_another_jvm(&self, time: &Time, own: TargetId) -> bool {
        let mut pairs = self.times.get(&own).into_iter().flatten().flat_map(|own| time.chunks_beside(own));
        time.has_chunk_beside(&self.own_time) || pairs.any(|[one, other]| one.start != other.start)
    }
}

/// Where `holder` has rows from another recorder for the same work, those of the batch become a copy of them.
fn yield_time(slices: &mut Vec<Slice>, own: TargetId, holder: TargetId, times: &[Time]) {
    // Rows that give way to `own` cannot stand for it.
    let lanes =
        times.iter().flat_map(|time| &time.coverage).filter(|(originals, _)| !originals.contains(&own));
    let (rival, mut copies) = (Vec::from_iter(lanes.flat_map(|(_, coverage)| coverage)), Vec::new());
    for slice in slices.iter_mut().filter(|slice| !slice.originals.contains(&holder)) {
        let taken = import::take_covered(&mut slice.profile, &mut slice.coverage, &rival);
        if let Some((profile, coverage)) = taken.filter(|_| holder != own) {
            let originals = BTreeSet::from_iter(slice.originals.iter().copied().chain([holder]));
            copies.push(Slice { originals: originals.into_iter().collect(), profile, coverage });
        }
    }
    slices.append(&mut copies);
}

/// Data that was migrated from format 1 has no claims. An upload of that is known by its JVM, its recorder and its time.
fn holders_without_claims(
    store: &Store,
    offer: &Offer,
    claimants: &BTreeSet<TargetId>,
) -> Result<Vec<TargetId>> {
    let (Offer { target, range, .. }, profile) = (offer, &offer.whole.profile);
    let scope = Scope { namespace: Some(target.namespace.clone()), ..Scope::default() };
    let mut targets = store.targets(&ReadScope { scope, namespaces: None })?;
    targets.retain(|known| {
        let has_same_start = (known.target.pid, known.target.jvm_started) == (target.pid, target.jvm_started);
        (known.target == *target || (has_same_start && target.jvm_started.is_some()))
            && known.recorded.is_some_and(|recorded| range.held_to(recorded) == *range)
            && !claimants.contains(&known.id)
    });
    let mut holders = Vec::new();
    for known in targets {
        let (targets, limits) = (vec![Lanes(vec![known.id])], Limits { small: 0, ..Limits::default() });
        let request =
            Request { targets, range: *range, query: Query::default(), grain: Grain::Totals, limits };
        let stored = store.profile(&request)?.profile;
        let is_covered = |ranges: &[TimeRange]| range.covered_by(ranges) >= range.duration().max(Nanos(1));
        let has_source = |series: &Series| {
            let alike = stored
                .track(series.track)
                .filter(|other| other.source.source_type == series.source.source_type);
            is_covered(&TimeRange::union(alike.map(|other| other.source.range)))
        };
        let jvm = &stored.jvms[0];
        if jvm.recorders.is_superset(&profile.jvms[0].recorders)
            && is_covered(&jvm.recorded)
            && profile.series.iter().all(has_source)
        {
            holders.push(known.id);
        }
    }
    Ok(holders)
}
