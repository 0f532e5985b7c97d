//! What the hashes stand for. Each server writes dictionaries of its own, one for each service and day.
//!
//! They are the embedded store's, with a further stream for the contexts of each part. A piece names those that
//! hold its hashes. None is read back for writing: one that is too large or whose insert failed is closed.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use bytes::Bytes;
use clickhouse::Row;
use hashbrown::{HashMap, HashSet};
use jetlag_batch::Target;
use jetlag_profile::{Id, Nanos, Renumbering, Sample, Timestamp};
use serde::{Deserialize, Serialize};

use super::fault::Fault;
use super::hashes::Contexts;
use super::ledger;
use super::nodes::Nodes;
use crate::error::Result;
use crate::format::deltas::{ALL_BYTES, Growing, LARGEST_BYTES, Stream, Tables};
use crate::format::part::Part;
use crate::format::rows::{self, Run};
use crate::random;
use crate::summing::{self, Meaning};

#[derive(Row, Deserialize, Serialize)]
pub struct Delta {
    shard: i64,
    day: u16,
    stream: u8,
    sequence: u32,
    body: Bytes,
}

fn context_stream(part: Part) -> u8 {
    Stream::ALL.len() as u8 + part.number()
}

/// What has been written of one dictionary.
pub struct Written {
    pub id: i64,
    day: u16,
    /// The deltas of each stream.
    counts: HashMap<u8, u32>,
    contexts: HashSet<u64>,
}

impl Written {
    pub fn new(time: Timestamp) -> Self {
        Self { id: random() as i64, day: ledger::day(time), counts: HashMap::new(), contexts: HashSet::new() }
    }

    /// `contexts` have the dictionary's ids. After a failure, nothing more may be added.
    pub fn add(&mut self, nodes: &Nodes, blobs: Vec<(Stream, Vec<u8>)>, contexts: Contexts) -> Result<()> {
        let mut new: HashMap<Part, BTreeMap<Meaning, Run>> = HashMap::new();
        for (hash, (part, source, row)) in
            contexts.into_iter().filter(|(hash, _)| self.contexts.insert(*hash))
        {
            let run = new.entry(part).or_default().entry(summing::meaning(&source));
            // A context has no weight, which leaves room for its hash.
            run.or_insert(Run { source, rows: Vec::new() }).rows.push(Sample { weight: hash, ..row });
        }
        let mut blobs = Vec::from_iter(blobs.into_iter().map(|(stream, blob)| (stream as u8, blob)));
        for (part, runs) in new {
            blobs.push((context_stream(part), rows::encode(&mut Vec::from_iter(runs.into_values()))?));
        }
        let deltas = blobs.into_iter().map(|(stream, blob)| {
            let count = self.counts.entry(stream).or_default();
            let sequence = std::mem::replace(count, *count + 1);
            Delta { shard: self.id, day: self.day, stream, sequence, body: blob.into() }
        });
        nodes.insert("deltas_all", &Vec::from_iter(deltas))
    }
}

/// The same context in other tables.
pub fn renumbered(row: Sample, ids: &Renumbering) -> Sample {
    let (thread, holder) =
        (ids.threads[row.thread.index()], row.holder.map(|holder| ids.threads[holder.index()]));
    Sample { thread, holder, subject: ids.strings[row.subject.index()], ..row }
}

pub struct Open {
    pub growing: Growing,
    pub written: Written,
}

type Key = (String, String, Timestamp);

#[derive(Default)]
struct Slot {
    open: Arc<Mutex<Option<Open>>>,
    bytes: u64,
    last_used: Timestamp,
}

#[derive(Default)]
pub struct OpenDictionaries(Mutex<HashMap<Key, Slot>>);

impl OpenDictionaries {
    /// A service's batches take turns here, since each may use what the one before added.
    pub fn with<T>(
        &self,
        target: &Target,
        time: Timestamp,
        add: impl FnOnce(&mut Open) -> Result<T>,
    ) -> Result<T> {
        let key = (target.namespace.clone(), target.service.clone(), time.floor(Nanos::DAY));
        let slots = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let shared = slots().entry(key.clone()).or_default().open.clone();
        let mut held = shared.lock().unwrap_or_else(PoisonError::into_inner);
        let mut open =
            held.take().unwrap_or_else(|| Open { growing: Growing::default(), written: Written::new(time) });
        let outcome = add(&mut open)?;
        let bytes = open.growing.bytes() + 16 * open.written.contexts.len() as u64;
        *held = (bytes < LARGEST_BYTES).then_some(open);

        let mut slots = slots();
        slots.insert(
            key,
            Slot {
                open: shared.clone(),
                bytes: bytes * u64::from(held.is_some()),
                last_used: Timestamp::now(),
            },
        );
        while slots.values().map(|slot| slot.bytes).sum::<u64>() > ALL_BYTES {
            let largest = slots.values().map(|slot| slot.bytes).max();
            slots.retain(|_, slot| Some(slot.bytes) != largest);
        }
        Ok(outcome)
    }

    pub fn close_unused(&self) {
        let (mut slots, now) = (self.0.lock().unwrap_or_else(PoisonError::into_inner), Timestamp::now());
        slots.retain(|_, slot| now.since(slot.last_used) < Nanos::HOUR || Arc::strong_count(&slot.open) > 1);
    }
}

/// Each dictionary's deltas, still compressed. One query sees each as of one insert.
pub fn fetch(
    nodes: &Nodes,
    ids: &[i64],
    streams: &[Stream],
    parts: &[Part],
) -> Result<Vec<(i64, Vec<Delta>)>> {
    let streams = streams.iter().map(|stream| *stream as u8).chain(parts.iter().copied().map(context_stream));
    let streams = Vec::from_iter(streams);
    let sql = "SELECT ?fields FROM deltas_all WHERE shard IN {ids:Array(Int64)} AND stream IN {streams:Array(UInt8)}";
    let mut deltas =
        nodes.rows::<Delta>(|node| node.query(sql).param("ids", ids).param("streams", &streams))?;
    deltas.sort_by_key(|delta| (delta.shard, delta.stream, delta.sequence));
    deltas.dedup_by_key(|delta| (delta.shard, delta.stream, delta.sequence));
    Ok(ids.iter().map(|id| (*id, deltas.extract_if(.., |delta| delta.shard == *id).collect())).collect())
}

/// A dictionary that was read back. A context's hash is its row's weight.
#[derive(Default)]
pub struct Read {
    pub tables: Tables,
    pub contexts: Vec<(Part, Vec<Run>)>,
}

pub fn decode(deltas: &[Delta]) -> Result<Read> {
    let mut read = Read::default();
    for stream in deltas.chunk_by(|one, next| one.stream == next.stream) {
        if stream.iter().zip(0..).any(|(delta, sequence)| delta.sequence != sequence) {
            return Err(Fault::Incomplete.into());
        }
        let number = stream[0].stream;
        if let Some(known) = Stream::ALL.get(usize::from(number)) {
            stream.iter().try_for_each(|delta| read.tables.add(*known, &delta.body))?;
        } else if let Some(part) = Part::numbered(number - Stream::ALL.len() as u8) {
            let mut runs: Vec<Run> = Vec::new();
            stream.iter().try_for_each(|delta| rows::decode(&delta.body, &mut runs))?;
            read.contexts.push((part, runs));
        }
    }
    Ok(read)
}
