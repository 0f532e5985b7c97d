//! A ClickHouse database of format 1. Its `ledger` named `pages`, whose rows had hashes in place of ids.

use std::sync::Arc;

use bytes::Bytes;
use clickhouse::Row;
use hashbrown::HashMap;
use jetlag_batch::Outcome;
use jetlag_profile::{
    Attributes, Id, Nanos, Profile, Sample, Source, StackId, ThreadId, TimeRange, Timestamp,
};
use serde::Deserialize;
use twox_hash::XxHash3_64;

use super::{OldBatch, OldStore, Progress, blobs, check_room};
use crate::backend::clickhouse::ClickHouse;
use crate::backend::clickhouse::nodes::{numbers, set};
use crate::backend::{Backend, Keys, Record, Scan, Table, Write, range};
use crate::error::{Result, StoreError};
use crate::format::decode;
use crate::format::deltas::{Stream, Tables};
use crate::log::{self, Entry, Origin};
use crate::random;
use crate::request::TargetId;
use crate::targets::{lane_records, status_record};
use crate::write::Receipt;

/// The ledger was renamed as the new tables were made.
const TABLES: [&str; 8] =
    ["ledger_all", "pages_all", "deltas_all", "shelf_all", "ledger_1", "pages", "deltas", "shelf"];

/// Of the ledger, in one answer.
const MOST_LINES: u64 = 200_000;

pub fn open_clickhouse(clickhouse: ClickHouse, progress: Progress) -> Result<Arc<ClickHouse>> {
    let clickhouse = Arc::new(clickhouse);
    let old = Old(&clickhouse);
    let has_old_tables = old.check_nodes()?;
    clickhouse.prepare(&[])?;
    if has_old_tables {
        let is_done = || {
            Ok::<_, StoreError>(
                !clickhouse.reader()?.scan(&Scan::of(Keys::Table(Table::MIGRATIONS)))?.is_empty(),
            )
        };
        if !is_done()? {
            // Another server may finish first, and drop the tables.
            super::migrate(&old, &clickhouse, progress)
                .or_else(|error| if is_done()? { Ok(()) } else { Err(error) })?;
            let done = Record::new(
                Table::MIGRATIONS.key(0, Timestamp(0), 1),
                TimeRange::instant(Timestamp::now()),
                Vec::new(),
            );
            clickhouse.write(Write { records: vec![done], ..Write::default() })?;
        }
        clickhouse.prepare(&TABLES)?;
    }
    Ok(clickhouse)
}

struct Old<'a>(&'a ClickHouse);

/// What a dictionary's hashes stand for.
struct Hashes {
    stacks: HashMap<u64, StackId>,
    /// A row's thread and attributes had one.
    contexts: HashMap<u64, (ThreadId, Attributes)>,
}

#[derive(Row, Deserialize)]
struct Line {
    day: u16,
    kind: String,
    numbers: [i64; 7],
    names: [String; 4],
}

#[derive(Row, Deserialize)]
struct Page {
    id: i64,
    blob: Bytes,
    contexts: Vec<u64>,
    stacks: Vec<u64>,
    times: Vec<i64>,
    durations: Vec<u64>,
    weights: Vec<u64>,
    counts: Vec<u32>,
}

impl Old<'_> {
    fn table(&self, name: &str) -> String {
        self.0.on_all_shards(&self.0.address.database, name)
    }

    fn rows<R: clickhouse::RowOwned + clickhouse::RowRead>(&self, sql: &str) -> Result<Vec<R>> {
        self.0.nodes.rows(|node| node.query(sql))
    }

    /// Whether a node has tables of format 1. One that has yet to be migrated must have room for its data once more.
    fn check_nodes(&self) -> Result<bool> {
        let sql = "SELECT groupArray(name), sum(ifNull(total_bytes, 0)), ifNull((SELECT sum(unreserved_space) FROM disks), 0)
                   FROM tables WHERE database = {database:String}";
        let mut has_old_tables = false;
        for node in &self.0.nodes.all {
            let query = node.system(sql).param("database", &self.0.address.database);
            // One that does not answer shows as it is prepared.
            let Ok((names, bytes, free)) = node.run(query.fetch_one::<(Vec<String>, u64, u64)>()) else {
                continue;
            };
            let has = |table: &str| names.iter().any(|name| name == table);
            if has("version_1") && has("ledger") && !has("version_2") {
                check_room(&node.url, free, bytes)?;
            }
            has_old_tables |= has("version_1") && TABLES.into_iter().any(has);
        }
        Ok(has_old_tables)
    }
}

impl Line {
    fn records(self) -> Result<Vec<Record>> {
        let Self {
            numbers: [owner, key, id, start, end, seen, count],
            names: [namespace, service, pod, text],
            ..
        } = self;
        let (seen, origin) = (Timestamp(seen), Origin { namespace, service, pod, ..Origin::default() });
        let entry = |origin: Origin, reason: String| {
            let outcome = Outcome::with_id(id as u8).unwrap_or(Outcome::Dropped);
            Entry { origin, time: seen, outcome, reason, batches: count as u32, covers: range(start, end) }
        };
        let records = match self.kind.as_str() {
            "receipt" => vec![Receipt { name: (owner, key as u64), digest: id as u64 }.record(seen)],
            // The text began with 20 digits.
            "status" => vec![status_record(
                TargetId(owner),
                &serde_json::from_str(text.get(20..).unwrap_or_default())?,
            )],
            "outcome" => entry(origin, text).outcome_records(key).into(),
            "gap" => vec![entry(origin, text).gap_record(owner)],
            _ => vec![log::collector_record(&text, &origin.namespace, seen)],
        };
        let kept = Timestamp(0).plus(Nanos::DAY.times(u64::from(self.day) + 1)).minus(Nanos(1));
        Ok(records.into_iter().map(|record| Record { kept, ..record }).collect())
    }
}

impl OldStore for Old<'_> {
    type Decoder = Hashes;

    fn log(&self, add: &mut dyn FnMut(Vec<Record>) -> Result<()>) -> Result<()> {
        let ledger = self.table("ledger_1");
        for (identity, start, end, from, to) in self.rows::<(String, i64, i64, i64, i64)>(&format!(
            "SELECT max(text), min(start), max(end), minIf(start, kind = 'recorded'), maxIf(end, kind = 'recorded')
             FROM {ledger} WHERE kind IN ('target', 'recorded') GROUP BY owner"
        ))? {
            add(lane_records(&serde_json::from_str(&identity)?, range(start, end), (to != 0).then_some(range(from, to)))?)?;
        }
        let lines =
            format!("FROM {ledger} WHERE kind IN ('receipt', 'status', 'outcome', 'gap', 'collector')");
        for (day, count) in self.rows::<(u16, u64)>(&format!("SELECT day, count() {lines} GROUP BY day"))? {
            let pages = count.div_ceil(MOST_LINES);
            for page in 0..pages {
                let sql = format!(
                    "SELECT day, toString(kind), owner, key, id, start, end, seen, count, namespace, service, pod, text
                     {lines} AND toUInt16(day) = {day} AND key % {pages} = {page}"
                );
                self.rows::<Line>(&sql)?.into_iter().try_for_each(|line| add(line.records()?))?;
            }
        }
        Ok(())
    }

    /// In no order, so that servers seldom take the same.
    fn dictionaries(&self) -> Result<Vec<(i64, u64)>> {
        let mut all: Vec<(i64, u64)> = self.rows(&format!(
            "SELECT dictionaries[1] AS dictionary, count() FROM {} WHERE kind = 'piece' AND level = 0 AND {} GROUP BY dictionary",
            self.table("ledger_1"),
            blobs::IS_MIGRATED
        ))?;
        all.sort_by_cached_key(|_| random());
        Ok(all)
    }

    /// Of a batch's attempts, one is taken.
    fn batches(&self, dictionary: i64) -> Result<Vec<OldBatch>> {
        let pieces: Vec<(i64, i64, i64, u8, i64, u64)> = self.rows(&format!(
            "SELECT owner, time, key, part, min(id), max(count) FROM {}
             WHERE kind = 'piece' AND level = 0 AND {} AND dictionaries[1] = {dictionary}
             GROUP BY owner, time, key, part ORDER BY owner, time, key, part",
            self.table("ledger_1"),
            blobs::IS_MIGRATED
        ))?;
        let batches =
            pieces.chunk_by(|one, next| (one.0, one.1, one.2) == (next.0, next.1, next.2)).map(|pieces| {
                let (target, time, key, ..) = pieces[0];
                let pieces = pieces.iter().map(|&(.., part, id, rows)| (part, id, rows)).collect();
                OldBatch { target: TargetId(target), key, time: Timestamp(time), pieces }
            });
        Ok(batches.collect())
    }

    fn tables(&self, dictionary: i64) -> Result<(Tables, Hashes)> {
        let (mut tables, mut contexts) = (Tables::default(), HashMap::new());
        for (stream, blob) in self.rows::<(u8, Bytes)>(&format!(
            "SELECT stream, body FROM {} WHERE shard = {dictionary} ORDER BY stream, sequence LIMIT 1 BY stream, sequence",
            self.table("deltas")
        ))? {
            match Stream::with_id(stream).filter(|_| stream < 3) {
                Some(stream) => drop(tables.add(stream, &blob)?),
                // A context was stored as a row, with its hash for a weight.
                None => contexts.extend(
                    (blobs::decode_rows(&blob)?.into_iter().flat_map(|(_, rows)| rows))
                        .map(|(row, attributes)| (row.weight, (row.thread, attributes))),
                ),
            }
        }
        let stacks = stack_hashes(&tables).into_iter().zip((0..).map(StackId::from_index)).collect();
        Ok((tables, Hashes { stacks, contexts }))
    }

    fn read(&self, hashes: &Hashes, batches: &[&OldBatch]) -> Result<Vec<Profile>> {
        let sql = format!(
            "SELECT id, blob, contexts, stacks, times, durations, weights, counts FROM {}
             WHERE (shard, part, level, time, id) IN {}",
            self.table("pages"),
            set(&["Int64", "UInt8", "UInt8", "Int64", "UInt64"])
        );
        let names = numbers(batches.iter().flat_map(|batch| {
            batch.pieces.iter().flat_map(|&(part, id, _)| [batch.target.0, part.into(), 0, batch.time.0, id])
        }));
        let pages = self.0.nodes.rows::<Page>(|node| node.query(&sql).bind(&names))?;
        let pages: HashMap<i64, Page> = pages.into_iter().map(|page| (page.id, page)).collect();
        let read = |batch: &&OldBatch| {
            let mut profile = Profile::default();
            for (part, id) in batch.pieces.iter().filter_map(|&(part, id, _)| Some((blobs::part(part)?, id)))
            {
                let page = pages.get(&id).ok_or(StoreError::Incomplete)?;
                match part.track() {
                    Some(track) => blobs::add_rows(&mut profile, track, page.runs(hashes)?),
                    None => blobs::read_into(&mut profile, part, &page.blob)?,
                }
            }
            Ok(profile)
        };
        batches.iter().map(read).collect()
    }
}

impl Page {
    /// Each source has the next so many rows.
    fn runs(&self, hashes: &Hashes) -> Result<Vec<blobs::OldRun>> {
        let mut rows = (0..self.contexts.len()).map(|row| {
            let (&(thread, attributes), &stack) =
                (hashes.contexts.get(&self.contexts[row])?, hashes.stacks.get(&self.stacks[row])?);
            let (time, duration) = (Timestamp(self.times[row]), Nanos(self.durations[row]));
            let (weight, count) = (self.weights[row], self.counts[row]);
            Some((Sample { time, duration, thread, stack, weight, count, ..Sample::default() }, attributes))
        });
        let sources: Vec<(Source, usize)> = decode(&self.blob)?;
        let runs = sources
            .into_iter()
            .map(|(source, count)| Some((source, rows.by_ref().take(count).collect::<Option<_>>()?)));
        runs.collect::<Option<_>>().ok_or(StoreError::Incomplete)
    }
}

/// By node.
fn stack_hashes(Tables { symbols, stacks, .. }: &Tables) -> Vec<u64> {
    let mix = |one: u64, other: u64| {
        let product = (one.rotate_left(23) ^ other).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        product ^ product >> 32
    };
    let strings =
        Vec::from_iter(symbols.strings.iter().map(|(_, text)| XxHash3_64::oneshot(text.as_bytes())));
    let frames = Vec::from_iter(symbols.frames.iter().map(|(_, frame)| {
        let method = symbols.methods[frame.method];
        let rest = u64::from(frame.line) << 16
            | u64::from(method.origin.id()) << 8
            | u64::from(frame.frame_type.id());
        mix(mix(strings[method.class.index()], strings[method.name.index()]), rest)
    }));
    let mut hashes = vec![0];
    stacks
        .nodes()
        .for_each(|(parent, frame)| hashes.push(mix(hashes[parent.index()], frames[frame.index()])));
    hashes
}
