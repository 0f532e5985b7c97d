//! The targets that are known, and their statuses.

use hashbrown::HashMap;
use jetlag_batch::Status;
use jetlag_profile::{TimeRange, Timestamp};

use crate::backend::{Keys, Record, Scan, Table};
use crate::error::Result;
use crate::lanes::{KnownLane, KnownTarget, Lane};
use crate::request::{ReadScope, TargetId};
use crate::{Store, hash};

/// Of each target. One that is in trouble may change its status with every attempt.
const MOST_STATUSES: usize = 100;

/// A lane has a record for each of its two ranges, which these tell apart.
const KNOWN: Timestamp = Timestamp(0);
const RECORDED: Timestamp = Timestamp(1);

fn service(namespace: &str, service: &str) -> i64 {
    hash(&(namespace, service))
}

pub fn lane_records(lane: &Lane, known: TimeRange, recorded: Option<TimeRange>) -> Result<Vec<Record>> {
    let key =
        |which| Table::LANES.key(service(&lane.target.namespace, &lane.target.service), which, lane.id().0);
    let recorded = recorded.map(|range| Record::new(key(RECORDED), range, Vec::new()));
    Ok([Record::new(key(KNOWN), known, serde_json::to_vec(lane)?)].into_iter().chain(recorded).collect())
}

pub fn status_record(target: TargetId, status: &Status) -> Record {
    let key = Table::STATUSES.key(target.0, status.since, hash(&status.reason.name()));
    let data = serde_json::to_vec(status).expect("a status has only text for keys");
    Record { version: status.seen.0, ..Record::new(key, TimeRange::instant(status.seen), data) }
}

impl Store {
    /// Of any time, in the order of their identities.
    pub fn targets(&self, readable: &ReadScope) -> Result<Vec<KnownTarget>> {
        let scan = match (&readable.scope.namespace, &readable.scope.service) {
            (Some(namespace), Some(name)) => Scan::owners(Table::LANES, [service(namespace, name)]),
            _ => Scan::of(Keys::Table(Table::LANES)),
        };
        let (known, recorded): (Vec<Record>, Vec<Record>) =
            self.backend.reader()?.scan(&scan)?.into_iter().partition(|record| record.key.time == KNOWN);
        let recorded: HashMap<i64, TimeRange> =
            recorded.iter().map(|each| (each.key.id, each.range)).collect();
        let mut lanes = Vec::new();
        for record in known {
            let (id, lane): (i64, Lane) = (record.key.id, serde_json::from_slice(record.data())?);
            if readable.has_target(&lane.target) {
                lanes.push(KnownLane {
                    id: TargetId(id),
                    lane,
                    known: record.range,
                    recorded: recorded.get(&id).copied(),
                });
            }
        }
        Ok(KnownTarget::all_of(lanes))
    }

    /// For each target, those that began before `until`, the latest first.
    pub fn statuses(&self, targets: &[TargetId], until: Timestamp) -> Result<Vec<Vec<Status>>> {
        let scan = Scan::owners(Table::STATUSES, targets.iter().map(|target| target.0));
        let mut records =
            self.backend.reader()?.scan(&Scan { times: TimeRange { end: until, ..scan.times }, ..scan })?;
        records.sort_unstable_by_key(|record| {
            (record.key.owner, std::cmp::Reverse((record.key.time, record.version)))
        });
        let of_target = |target: &TargetId| {
            let own = records[records.partition_point(|record| record.key.owner < target.0)..].iter();
            let own = own.take_while(|record| record.key.owner == target.0).take(MOST_STATUSES);
            own.map(|record| Ok(serde_json::from_slice::<Status>(record.data())?.explained())).collect()
        };
        targets.iter().map(of_target).collect()
    }
}
