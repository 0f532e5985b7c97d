//! One transaction holds a batch's pieces, what it adds to its dictionary, and its place in the log.

use jetlag_profile::{Id, Kind, Profile, Query};
use rusqlite::{Connection, OptionalExtension, params};

use super::dictionaries::Open;
use super::nodes::{self, Place};
use super::{SqliteStore, Writer, claims, expiry, log, targets};
use crate::batch::{Batch, Put};
use crate::error::Result;
use crate::format::part::{Part, Piece};
use crate::format::rows::Run;
use crate::log::Origin;
use crate::request::TargetId;
use crate::summing;

pub fn put(store: &SqliteStore, mut batch: Batch) -> Result<Put> {
    let (entries, range) = (batch.entries(), batch.range());
    let outlines = Kind::ALL.map(|kind| (kind, summing::outline(&batch.profile, kind)));

    let mut writer = store.writer()?;
    let Writer { connection, dictionaries, .. } = &mut *writer;
    if let Some(put) = repeat(connection, &batch)? {
        return Ok(put);
    }
    expiry::keep_to_budget(store, connection)?;
    store.check_room()?;
    let transaction = connection.transaction()?;
    for origin in batch.origins() {
        let row = params![origin.namespace, origin.batch.0, batch.digest.0, range.end.0];
        transaction.prepare_cached("INSERT OR IGNORE INTO batches VALUES (?, ?, ?, ?)")?.execute(row)?;
        log::close_gap(&transaction, &origin)?;
    }
    batch.claims.iter().try_for_each(|claim| claims::add(&transaction, claim, range.end))?;
    entries.iter().try_for_each(|entry| log::add(&transaction, entry))?;
    let mut used: Option<Open> = None;
    if let Some(lane) = batch.lane() {
        let id = targets::note(&transaction, &lane, &batch)?;
        if batch.has_data() {
            let open = used.insert(dictionaries.take(&transaction, &lane.target, range.end)?);
            for piece in pieces(open, id, &mut batch.profile, outlines)? {
                let place = Place {
                    target: id,
                    dictionary: open.id,
                    level: 0,
                    time: range.end,
                    received: batch.received,
                    events: piece.rows,
                    may_roll: piece.part.has_rollups(),
                };
                nodes::insert(&transaction, &place, &piece)?;
            }
            open.save(&transaction, range.end)?;
        }
    }
    transaction.commit()?;
    used.into_iter().for_each(|open| dictionaries.give_back(open, batch.received));
    Ok(Put::Stored)
}

pub fn repeat(connection: &Connection, batch: &Batch) -> Result<Option<Put>> {
    let origin = Origin::of(&batch.envelope);
    let mut select =
        connection.prepare_cached("SELECT digest FROM batches WHERE namespace = ? AND id = ?")?;
    let digest: Option<[u8; 32]> =
        select.query_one([&origin.namespace, &origin.batch.0], |row| row.get(0)).optional()?;
    Ok(digest.map(|digest| if digest == batch.digest.0 { Put::Duplicate } else { Put::Conflict }))
}

fn pieces(
    open: &mut Open,
    target: TargetId,
    profile: &mut Profile,
    outlines: [(Kind, Vec<Run>); 5],
) -> Result<Vec<Piece>> {
    let ids = open.growing.adopt(target, profile);
    let events = Part::of(&Query::everything()).into_iter().map(|part| match part {
        Part::Rows(track) => Piece::of_runs(part, Run::all_of(profile, track)),
        _ => Piece::of(part, profile),
    });
    let outlines = outlines.into_iter().map(|(kind, mut runs)| {
        runs.iter_mut()
            .flat_map(|run| &mut run.rows)
            .for_each(|row| row.thread = ids.threads[row.thread.index()]);
        Piece::of_runs(Part::Outline(kind), runs)
    });
    events.chain(outlines).filter_map(Result::transpose).collect()
}
