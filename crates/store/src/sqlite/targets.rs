//! The targets that are known, and their statuses.

use jetlag_batch::Status;
use jetlag_profile::{TimeRange, Timestamp};
use rusqlite::{Connection, params};

use crate::batch::Batch;
use crate::error::Result;
use crate::lanes::{KnownLane, Lane};
use crate::request::{Audience, MOST_STATUSES, TargetId};

pub fn note(connection: &Connection, lane: &Lane, batch: &Batch) -> Result<TargetId> {
    let (id, status, recorded) = (lane.id(), batch.envelope.status.as_ref(), batch.profile.recorded_range());
    let known = batch.known();
    let mut upsert = connection.prepare_cached(
        "INSERT INTO targets VALUES (?, ?, ?, ?, ?5, ?6, ?7, ?8) ON CONFLICT DO UPDATE SET
           known_from = min(known_from, ?5), known_to = max(known_to, ?6),
           recorded_from = coalesce(min(recorded_from, ?7), recorded_from, ?7),
           recorded_to = coalesce(max(recorded_to, ?8), recorded_to, ?8)",
    )?;
    upsert.execute(params![
        id.0,
        lane.target.namespace,
        lane.target.service,
        serde_json::to_string(lane)?,
        known.start.0,
        known.end.0,
        recorded.map(|range| range.start.0),
        recorded.map(|range| range.end.0),
    ])?;
    if let Some(status) = status {
        let mut upsert = connection.prepare_cached(
            "INSERT INTO statuses VALUES (?, ?, ?, ?4, ?5) ON CONFLICT DO UPDATE SET seen = ?4, status = ?5 WHERE seen <= ?4",
        )?;
        let (reason, text) = (serde_json::to_string(&status.reason)?, serde_json::to_string(status)?);
        upsert.execute(params![id.0, status.since.0, reason, status.seen.0, text])?;
    }
    Ok(id)
}

/// Those of the audience's namespace and service.
pub fn lanes(connection: &Connection, audience: &Audience) -> Result<Vec<KnownLane>> {
    let scope = &audience.scope;
    let mut select = connection.prepare_cached(
        "SELECT id, identity, known_from, known_to, recorded_from, recorded_to FROM targets
         WHERE (?1 IS NULL OR namespace = ?1) AND (?2 IS NULL OR service = ?2)",
    )?;
    let range = |(start, end): (i64, i64)| TimeRange { start: Timestamp(start), end: Timestamp(end) };
    let mut lanes = Vec::new();
    for row in select.query_map([&scope.namespace, &scope.service], |row| row.try_into())? {
        let (id, identity, from, to, recorded_from, recorded_to): (
            i64,
            String,
            i64,
            i64,
            Option<i64>,
            Option<i64>,
        ) = row?;
        let lane = serde_json::from_str(&identity)?;
        let (known, recorded) = (range((from, to)), recorded_from.zip(recorded_to).map(range));
        lanes.push(KnownLane { id: TargetId(id), lane, known, recorded });
    }
    Ok(lanes)
}

pub fn statuses(connection: &Connection, target: TargetId, until: Timestamp) -> Result<Vec<Status>> {
    let mut select = connection.prepare_cached(
        "SELECT status FROM statuses WHERE target = ? AND since < ? ORDER BY since DESC, seen DESC LIMIT ?",
    )?;
    let rows = select.query_map(params![target.0, until.0, MOST_STATUSES], |row| row.get::<_, String>(0))?;
    rows.map(|text| Ok(serde_json::from_str::<Status>(&text?)?.explained())).collect()
}
