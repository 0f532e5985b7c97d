//! What became of the batches that were sent.

use std::collections::BTreeMap;

use hashbrown::HashMap;
use jetlag_batch::{BatchId, Digest, Envelope, Outcome, Target, limits};
use jetlag_profile::{Nanos, TimeRange, Timestamp};
use serde::{Deserialize, Serialize};

use crate::backend::{Keys, Record, Scan, Summing, Table, Write};
use crate::error::Result;
use crate::format::to_bytes;
use crate::request::ReadScope;
use crate::write::Receipt;
use crate::{Store, hash, random};

/// In one answer.
const MOST_GAPS: usize = 10_000;

/// What is not known is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Origin {
    pub batch: BatchId,
    pub collector: String,
    pub namespace: String,
    pub service: String,
    pub pod: String,
}

impl Origin {
    /// The envelope may be one that was refused for the length of its names.
    pub fn of(envelope: &Envelope) -> Self {
        let cut = |name: &str| name[..name.floor_char_boundary(limits::NAME_BYTES)].to_owned();
        let target = envelope.target.as_ref();
        Self {
            batch: BatchId(cut(&envelope.id.0)),
            collector: cut(envelope.collector.as_deref().unwrap_or("")),
            namespace: cut(target.map_or("", |target| &target.namespace)),
            service: cut(target.map_or("", |target| &target.service)),
            pod: cut(target.map_or("", |target| &target.pod)),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub origin: Origin,
    /// Of arrival.
    pub time: Timestamp,
    pub outcome: Outcome,
    pub reason: String,
    pub batches: u32,
    pub covers: TimeRange,
}

/// The batches of one service with one outcome and reason, in one part of a range.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tally {
    pub part: u32,
    pub namespace: String,
    pub service: String,
    pub outcome: Outcome,
    pub reason: String,
    pub batches: u64,
    pub last: Timestamp,
}

/// A batch that was turned away stops being one when it is stored after all.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Gap {
    pub namespace: String,
    pub service: String,
    pub pod: String,
    pub outcome: Outcome,
    pub reason: String,
    pub batches: u64,
    pub range: TimeRange,
}

impl Gap {
    pub fn is_of(&self, target: &Target) -> bool {
        (&self.namespace, &self.service, &self.pod) == (&target.namespace, &target.service, &target.pod)
    }
}

/// What a series of outcomes, or a gap, is about.
#[derive(Deserialize, Serialize)]
struct Label {
    namespace: String,
    service: String,
    pod: String,
    outcome: Outcome,
    reason: String,
}

impl Label {
    /// None for one that the reader may not see.
    fn read(record: &Record, readable: &ReadScope) -> Result<Option<Self>> {
        let label: Self = postcard::from_bytes(record.data())?;
        let (namespace, service, pod) = (label.namespace.clone(), label.service.clone(), label.pod.clone());
        Ok(readable.has_origin(&Origin { namespace, service, pod, ..Origin::default() }).then_some(label))
    }
}

impl Entry {
    /// It counts once for each `id`.
    pub(crate) fn records(&self, id: i64) -> Vec<Record> {
        let Origin { collector, namespace, .. } = &self.origin;
        let gap = self.outcome.is_gap().then(|| self.gap_record(self.receipt_name().unwrap_or(id)));
        let collector = (!collector.is_empty()).then(|| collector_record(collector, namespace, self.time));
        self.outcome_records(id).into_iter().chain(gap).chain(collector).collect()
    }

    fn label(&self) -> Vec<u8> {
        let (Origin { namespace, service, pod, .. }, reason) = (self.origin.clone(), self.reason.clone());
        to_bytes(&Label { namespace, service, pod, outcome: self.outcome, reason })
    }

    /// For a batch that was turned away, and may yet be stored.
    pub(crate) fn receipt_name(&self) -> Option<i64> {
        let may_return = matches!(self.outcome, Outcome::Rejected | Outcome::Retryable);
        may_return.then(|| Receipt::of(&self.origin, Digest::default()).name.0)
    }

    /// An outcome is owned by the hash of its label, and is at its arrival.
    pub(crate) fn outcome_records(&self, id: i64) -> [Record; 2] {
        let (label, arrival) = (self.label(), TimeRange { start: self.time, end: self.time });
        let outcome = Record::new(Table::OUTCOMES.key(hash(&label), self.time, id), arrival, Vec::new());
        let key = Table::OUTCOME_LABELS.key(0, Timestamp(0), hash(&label));
        [Record::new(key, arrival, label), Record { amount: self.batches.into(), ..outcome }]
    }

    /// A gap is at its end, and its version is when it was logged. One that may close has its receipt's name as its id.
    pub(crate) fn gap_record(&self, id: i64) -> Record {
        let record = Record::new(Table::GAPS.key(0, self.covers.end, id), self.covers, self.label());
        Record { amount: self.batches.into(), version: self.time.0, ..record }
    }
}

pub(crate) fn collector_record(name: &str, namespace: &str, seen: Timestamp) -> Record {
    let key = Table::COLLECTORS.key(0, Timestamp(0), hash(&(name, namespace)));
    Record::new(key, TimeRange { start: seen, end: seen }, to_bytes(&(name, namespace)))
}

impl Store {
    /// For the batches that were not stored. All go in together, so that none counts twice when the call is made again.
    pub fn log(&self, entries: &[Entry]) -> Result<()> {
        let (call, kept) = (random(), entries.iter().map(|entry| entry.time).max().unwrap_or_default());
        let records =
            entries.iter().enumerate().flat_map(|(index, entry)| entry.records(hash(&(call, index))));
        let records = records.map(|record| Record { kept, ..record }).collect();
        self.backend.write(Write { shard: Some(call.cast_signed()), records, ..Write::default() })
    }

    /// The log by arrival, in `parts` equal parts of `range`.
    pub fn tallies(&self, readable: &ReadScope, range: TimeRange, parts: u32) -> Result<Vec<Tally>> {
        let (reader, mut labels) = (self.backend.reader()?, HashMap::new());
        for record in reader.scan(&Scan::of(Keys::Table(Table::OUTCOME_LABELS)))? {
            let label = Label::read(&record, readable)?.filter(|_| record.range.end >= range.start);
            labels.extend(label.map(|label| (record.key.id, label)));
        }
        let (owners, step) =
            (Vec::from_iter(labels.keys().copied()), Nanos((range.duration().0 / u64::from(parts)).max(1)));
        // A range ends about now, and must have the batch that was just sent.
        let times =
            TimeRange { end: range.end.minus(Nanos(1)).floor(Nanos::MINUTE).plus(Nanos::MINUTE), ..range };
        let mut tallies: BTreeMap<_, (u64, Timestamp)> = BTreeMap::new();
        for sum in reader.sum(&Summing { table: Table::OUTCOMES, owners: &owners, times, step })? {
            let Label { namespace, service, outcome, reason, .. } = &labels[&sum.owner];
            let part = (sum.start.since(range.start).0 / step.0).min(u64::from(parts) - 1) as u32;
            let (batches, last) = tallies.entry((part, namespace, service, *outcome, reason)).or_default();
            (*batches, *last) = (*batches + sum.amount as u64, sum.range.end.max(*last));
        }
        let tallies =
            tallies.into_iter().map(|((part, namespace, service, outcome, reason), (batches, last))| {
                let [namespace, service, reason] = [namespace, service, reason].map(String::clone);
                Tally { part, namespace, service, outcome, reason, batches, last }
            });
        Ok(tallies.collect())
    }

    /// The batches for `range` that are not stored, or not whole. In time order.
    pub fn gaps(&self, readable: &ReadScope, range: TimeRange) -> Result<Vec<Gap>> {
        let (reader, times) = (self.backend.reader()?, TimeRange { start: range.start, end: Timestamp::MAX });
        let touching = TimeRange { end: range.end.minus(Nanos(1)), ..range };
        let mut found = Vec::new();
        for record in reader.scan(&Scan { times, touching, ..Scan::owners(Table::GAPS, [0]) })? {
            found.extend(Label::read(&record, readable)?.map(|label| (label, record)));
        }
        found.sort_unstable_by_key(|(_, record)| (record.key.id, std::cmp::Reverse(record.version)));
        found.dedup_by_key(|(_, record)| record.key.id);
        let receipts =
            reader.scan(&Scan::owners(Table::RECEIPTS, found.iter().map(|(_, record)| record.key.id)))?;
        let stored: HashMap<i64, Timestamp> =
            receipts.iter().map(|each| (each.key.owner, each.range.start)).collect();
        // A retry that succeeded may have been logged first. What was rejected after that is another batch.
        found.retain(|(label, gap)| {
            !stored
                .get(&gap.key.id)
                .is_some_and(|first| label.outcome == Outcome::Retryable || first.0 >= gap.version)
        });
        found.sort_by_key(|(_, record)| record.range);
        let gaps = found.into_iter().take(MOST_GAPS).map(
            |(Label { namespace, service, pod, outcome, reason }, record)| Gap {
                namespace,
                service,
                pod,
                outcome,
                reason,
                batches: record.amount as u64,
                range: record.range,
            },
        );
        Ok(gaps.collect())
    }

    /// Each collector that has lately sent for one of the reader's namespaces, and when it last sent anything.
    pub fn collectors(&self, readable: &ReadScope) -> Result<Vec<(String, Timestamp)>> {
        let since = self.maintained().minus(self.retention().min(Nanos::DAY));
        let mut collectors: BTreeMap<String, (Timestamp, bool)> = BTreeMap::new();
        for record in self.backend.reader()?.scan(&Scan::of(Keys::Table(Table::COLLECTORS)))? {
            let (name, namespace): (String, String) = postcard::from_bytes(record.data())?;
            let is_chosen = readable.scope.namespace.as_ref().is_none_or(|chosen| *chosen == namespace);
            let (seen, is_shown) = collectors.entry(name).or_default();
            *seen = record.range.end.max(*seen);
            *is_shown |= record.range.end >= since && is_chosen && readable.allows(&namespace);
        }
        Ok(collectors
            .into_iter()
            .filter_map(|(name, (seen, is_shown))| is_shown.then_some((name, seen)))
            .collect())
    }
}
