//! Stores a batch. Two servers may do so at once: both attempts then stand in the ledger under one key, and readers
//! take one of them.

use jetlag_profile::{Kind, Query};

use super::dictionaries::renumbered;
use super::hashes::{Contexts, Hashes};
use super::ledger::{Line, Receipt, hash};
use super::pages::{self, Draft, Place};
use super::{ClickHouseStore, claims};
use crate::batch::{Batch, Put};
use crate::error::Result;
use crate::format::part::{Part, Piece};
use crate::format::rows::Run;
use crate::lanes::Lane;
use crate::log::Origin;
use crate::summing;

pub fn put(store: &ClickHouseStore, mut batch: Batch) -> Result<Put> {
    let receipt = Receipt::of(&Origin::of(&batch.envelope), batch.digest);
    if let Some(put) = repeat(store, &batch)? {
        return Ok(put);
    }
    let (time, lane, mut drafts) = (batch.range().end, batch.lane(), Vec::new());
    let receipts = batch.origins().map(|origin| Receipt::of(&origin, batch.digest).line(batch.received));
    let mut lines =
        Vec::from_iter(receipts.chain(batch.claims.iter().map(|claim| claims::line(claim, receipt.key()))));
    for (index, entry) in batch.entries().iter().enumerate() {
        lines.extend(Line::logged(entry, hash(&(receipt, index))));
    }
    if let Some(lane) = &lane {
        let id = lane.id();
        lines.extend(Line::lane(lane, batch.known(), batch.profile.recorded_range())?);
        lines.extend(batch.envelope.status.as_ref().map(|status| Line::status(id, status)).transpose()?);
        if batch.has_data() {
            lines.extend(Line::chores(id, time, batch.received));
            let (dictionary, pieces) = pieces(store, lane, &mut batch)?;
            let place = Place { target: id, level: 0, time, key: receipt.key(), dictionaries: &[dictionary] };
            drafts.extend(pieces.into_iter().map(|draft| draft.at(&place)));
        }
    }
    let shard = lane.as_ref().map_or(receipt.name.0, |lane| lane.id().0);
    pages::commit(
        &store.nodes,
        drafts,
        &Vec::from_iter(lines.into_iter().map(|line| line.placed(shard, time))),
    )?;
    Ok(Put::Stored)
}

/// It asks every shard, since the other batch of this id may be of another target.
pub fn repeat(store: &ClickHouseStore, batch: &Batch) -> Result<Option<Put>> {
    let receipt = Receipt::of(&Origin::of(&batch.envelope), batch.digest);
    let sql =
        "SELECT id FROM ledger_all WHERE kind = 'receipt' AND owner = {owner:Int64} AND key = {key:UInt64}";
    let (owner, key) = receipt.name;
    let digests = store.nodes.rows::<u64>(|node| node.query(sql).param("owner", owner).param("key", key))?;
    Ok((!digests.is_empty())
        .then(|| if digests.contains(&receipt.digest) { Put::Duplicate } else { Put::Conflict }))
}

/// With the dictionary that now holds what they need.
fn pieces(store: &ClickHouseStore, lane: &Lane, batch: &mut Batch) -> Result<(i64, Vec<Draft>)> {
    let (id, time, profile) = (lane.id(), batch.range().end, &mut batch.profile);
    let (hashes, parts) = (Hashes::of_profile(id, profile), Part::of(&Query::everything()));
    let (mut drafts, mut contexts) = (Vec::new(), Contexts::new());
    let rows = parts.iter().filter_map(|part| Some((*part, Run::all_of(profile, part.track()?))));
    for (part, runs) in
        rows.chain(Kind::ALL.map(|kind| (Part::Outline(kind), summing::outline(profile, kind))))
    {
        drafts.extend(hashes.draft(part, &runs, &mut contexts)?);
    }
    let dictionary = store.dictionaries.with(&lane.target, time, |open| {
        let ids = open.growing.adopt(id, profile);
        contexts.values_mut().for_each(|(.., row)| *row = renumbered(*row, &ids));
        open.written.add(&store.nodes, open.growing.take_deltas()?, contexts)?;
        Ok(open.written.id)
    })?;
    for part in parts {
        drafts.extend(Piece::of(part, profile)?.map(Draft::of_blob));
    }
    Ok((dictionary, drafts))
}
