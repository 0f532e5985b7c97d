//! What the ledger says of targets, statuses, outcomes, gaps and collectors.

use clickhouse::query::Query;
use hashbrown::HashMap;
use jetlag_batch::{Outcome, Status};
use jetlag_profile::{Nanos, TimeRange, Timestamp};

use super::ClickHouseStore;
use super::ledger::{Line, hash};
use super::nodes::{numbers, set};
use crate::error::{Result, StoreError};
use crate::lanes::{KnownLane, KnownTarget};
use crate::log::{Entry, Gap, MOST_GAPS, Tally};
use crate::request::{Audience, MOST_STATUSES, TargetId};
use crate::{Store, random};

/// Those that have closed are read too.
const MOST_GAPS_READ: usize = 50 * MOST_GAPS;

/// These take [`heard`].
const IN_NAMESPACE: &str = "({is_open:Bool} OR has({allowed:Array(String)}, namespace))
    AND (empty({namespace:Array(String)}) OR has({namespace:Array(String)}, namespace))";
const IN_SERVICE: &str = "(empty({service:Array(String)}) OR has({service:Array(String)}, service))
    AND (empty({pod:Array(String)}) OR has({pod:Array(String)}, pod))";

fn heard(store: &ClickHouseStore, query: Query, audience: &Audience) -> Query {
    let Audience { scope, namespaces } = audience;
    query
        .param("is_open", namespaces.is_none())
        .param("allowed", namespaces.as_deref().unwrap_or_default())
        .param("namespace", scope.namespace.as_slice())
        .param("service", scope.service.as_slice())
        .param("pod", scope.pod.as_slice())
        .param("horizon", store.horizon().0)
}

pub fn range(start: i64, end: i64) -> TimeRange {
    TimeRange { start: Timestamp(start), end: Timestamp(end) }
}

fn outcome(number: u64) -> Result<Outcome> {
    Outcome::ALL
        .get(number as usize)
        .copied()
        .ok_or_else(|| StoreError::Damaged("an outcome is unknown".into()))
}

/// All go to one place, so that none is counted twice when the call fails and is made again.
pub fn add(store: &ClickHouseStore, entries: &[Entry]) -> Result<()> {
    let (call, latest) = (random(), entries.iter().map(|entry| entry.time).max().unwrap_or_default());
    let lines =
        entries.iter().enumerate().flat_map(|(index, entry)| Line::logged(entry, hash(&(call, index))));
    store.nodes.insert("ledger_all", &Vec::from_iter(lines.map(|line| line.placed(call as i64, latest))))
}

pub fn targets(store: &ClickHouseStore, audience: &Audience) -> Result<Vec<KnownTarget>> {
    let sql = format!(
        "SELECT owner, max(text), min(start), max(end) FROM ledger_all
         WHERE kind IN ('target', 'recorded') AND {IN_NAMESPACE} AND {IN_SERVICE}
         GROUP BY kind, owner HAVING max(end) >= {{horizon:Int64}}"
    );
    let rows: Vec<(i64, String, i64, i64)> =
        store.nodes.rows(|node| heard(store, node.query(&sql), audience))?;
    let (recorded, known): (Vec<_>, Vec<_>) =
        rows.into_iter().partition(|(_, identity, ..)| identity.is_empty());
    let recorded: HashMap<i64, TimeRange> =
        recorded.into_iter().map(|(id, _, start, end)| (id, range(start, end))).collect();
    let mut lanes = Vec::new();
    for (id, identity, start, end) in known {
        let (lane, recorded) = (serde_json::from_str(&identity)?, recorded.get(&id).copied());
        lanes.push(KnownLane { id: TargetId(id), lane, known: range(start, end), recorded });
    }
    Ok(audience.sees(lanes))
}

pub fn statuses(store: &ClickHouseStore, targets: &[TargetId], until: Timestamp) -> Result<Vec<Vec<Status>>> {
    if targets.is_empty() {
        return Ok(Vec::new());
    }
    let sql = format!(
        "SELECT owner, substring(max(text), 21) FROM ledger_all
         WHERE kind = 'status' AND owner IN {} AND time < {{until:Int64}} AND seen >= {{horizon:Int64}}
         GROUP BY owner, time, key ORDER BY time DESC, max(seen) DESC LIMIT {MOST_STATUSES} BY owner",
        set(&["Int64"])
    );
    let rows: Vec<(i64, String)> = store.nodes.rows(|node| {
        let query = node.query(&sql).bind(numbers(targets.iter().map(|target| target.0)));
        query.param("until", until.0).param("horizon", store.horizon().0)
    })?;
    let mut found: HashMap<i64, Vec<Status>> = HashMap::new();
    for (target, text) in rows {
        found.entry(target).or_default().push(serde_json::from_str::<Status>(&text)?.explained());
    }
    Ok(targets.iter().map(|target| found.get(&target.0).cloned().unwrap_or_default()).collect())
}

pub fn tallies(
    store: &ClickHouseStore,
    audience: &Audience,
    range: TimeRange,
    parts: u32,
) -> Result<Vec<Tally>> {
    let sql = format!(
        "SELECT toUInt32(least(intDiv(seen - {{start:Int128}}, {{step:UInt64}}), {{last:UInt32}})) AS share,
           namespace, service, id, text, sum(count), max(seen) FROM ledger_all FINAL
         WHERE kind = 'outcome' AND owner = 0 AND part = 0 AND level = 0
           AND time >= {{minute:Int64}} AND time < {{end:Int64}}
           AND seen >= greatest({{start:Int128}}, {{horizon:Int64}}) AND {IN_NAMESPACE} AND {IN_SERVICE}
         GROUP BY share, namespace, service, id, text"
    );
    let rows: Vec<(u32, String, String, u64, String, u64, i64)> = store.nodes.rows(|node| {
        heard(store, node.query(&sql), audience)
            .param("start", range.start.0)
            .param("minute", range.start.floor(Nanos::MINUTE).0)
            .param("end", range.end.0)
            .param("step", (range.duration().0 / u64::from(parts)).max(1))
            .param("last", parts - 1)
    })?;
    let tally = |(part, namespace, service, id, reason, batches, last)| {
        Ok(Tally { part, namespace, service, outcome: outcome(id)?, reason, batches, last: Timestamp(last) })
    };
    rows.into_iter().map(tally).collect()
}

pub fn gaps(store: &ClickHouseStore, audience: &Audience, within: TimeRange) -> Result<Vec<Gap>> {
    #[derive(clickhouse::Row, serde::Deserialize)]
    struct Found {
        owner: i64,
        logged: i64,
        names: [String; 4],
        outcome: u64,
        batches: u64,
        times: [i64; 2],
    }
    let sql = format!(
        "SELECT owner, seen, namespace, service, pod, text, id, count, start, end FROM ledger_all
         WHERE kind = 'gap' AND end >= greatest({{start:Int64}}, {{horizon:Int64}}) AND start < {{end:Int64}}
           AND {IN_NAMESPACE} AND {IN_SERVICE}
         ORDER BY seen DESC LIMIT 1 BY owner LIMIT {MOST_GAPS_READ}"
    );
    let found: Vec<Found> = store.nodes.rows(|node| {
        heard(store, node.query(&sql), audience).param("start", within.start.0).param("end", within.end.0)
    })?;
    if found.is_empty() {
        return Ok(Vec::new());
    }
    let sql = format!(
        "SELECT owner, min(seen) FROM ledger_all WHERE kind = 'receipt' AND owner IN {} GROUP BY owner",
        set(&["Int64"])
    );
    let stored = store
        .nodes
        .rows::<(i64, i64)>(|node| node.query(&sql).bind(numbers(found.iter().map(|gap| gap.owner))))?;
    let (stored, mut gaps) = (stored.into_iter().collect::<HashMap<i64, i64>>(), Vec::new());
    for Found {
        owner,
        logged,
        names: [namespace, service, pod, reason],
        outcome: id,
        batches,
        times: [start, end],
    } in found
    {
        // A retry that succeeded may have been logged first. What was rejected after that is another batch.
        let outcome = outcome(id)?;
        if !stored.get(&owner).is_some_and(|received| outcome == Outcome::Retryable || *received >= logged) {
            gaps.push(Gap { namespace, service, pod, outcome, reason, batches, range: range(start, end) });
        }
    }
    gaps.sort_by_key(|gap| gap.range);
    gaps.truncate(MOST_GAPS);
    Ok(gaps)
}

pub fn collectors(store: &ClickHouseStore, audience: &Audience) -> Result<Vec<(String, Timestamp)>> {
    let sql = format!(
        "SELECT text, max(seen) FROM ledger_all WHERE kind = 'collector' AND seen >= {{since:Int64}}
         GROUP BY text HAVING max({IN_NAMESPACE}) ORDER BY text"
    );
    let since = store.maintained().minus(store.retention().min(Nanos::DAY));
    let rows: Vec<(String, i64)> =
        store.nodes.rows(|node| heard(store, node.query(&sql), audience).param("since", since.0))?;
    Ok(rows.into_iter().map(|(name, seen)| (name, Timestamp(seen))).collect())
}
