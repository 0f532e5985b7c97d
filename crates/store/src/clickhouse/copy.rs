//! Copies an embedded store. It keeps no note of how far it has come: the ledger says what is there already.

use hashbrown::HashSet;
use jetlag_profile::{Nanos, Query, TimeRange, Timestamp};

use super::dictionaries::Written;
use super::hashes::{Contexts, Hashes};
use super::ledger::{Line, Receipt, hash};
use super::pages::{self, Draft, Place};
use super::survey::Sought;
use super::{ClickHouseStore, claims};
use crate::Store;
use crate::error::Result;
use crate::format::deltas::Tables;
use crate::format::part::Part;
use crate::format::rows::{self, Run};
use crate::request::TargetId;
use crate::sqlite::{DictionaryId, Logged, SqliteStore, Stored};

/// In one insert.
const MOST_LINES: usize = 50_000;
const MOST_ROWS: u64 = 1_000_000;

/// A batch's lines and blobs take about as much as this many rows.
const BATCH_ROWS: u64 = 500;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Copied {
    pub batches: u64,
    /// Those that were there already.
    pub skipped: u64,
    pub rows_done: u64,
    pub rows: u64,
}

impl ClickHouseStore {
    /// The latest data goes first. Servers may be at work meanwhile, and they make the rollups.
    /// A retention that is shorter than the source's becomes that.
    pub fn copy(&self, source: &SqliteStore, progress: &dyn Fn(Copied)) -> Result<Copied> {
        self.check()?;
        if self.retention() < source.retention() {
            self.prepare(Some(source.retention()))?;
        }
        // With the receipts there, no server takes a batch that is about to be copied.
        self.copy_log(source)?;
        let dictionaries = source.export_dictionaries()?;
        let mut copied =
            Copied { rows: dictionaries.iter().map(|(_, rows)| rows).sum(), ..Copied::default() };
        for (dictionary, _) in dictionaries {
            let (there, missing) = self.sort_out(source.export_batches(dictionary)?)?;
            copied.skipped += there.len() as u64;
            copied.rows_done += there.iter().map(Stored::rows).sum::<u64>();
            progress(copied);
            self.copy_batches(source, dictionary, &missing, |batches| {
                copied.batches += batches.len() as u64;
                copied.rows_done += batches.iter().map(Stored::rows).sum::<u64>();
                progress(copied);
            })?;
        }
        Ok(copied)
    }

    /// Each line is the same in every run, so a second run adds nothing.
    fn copy_log(&self, source: &SqliteStore) -> Result<()> {
        let mut lines = Vec::new();
        for known in source.export_lanes()? {
            let own = Line::lane(&known.lane, known.known, known.recorded)?;
            lines.extend(own.into_iter().map(|line| line.placed(known.id.0, known.known.end)));
        }
        source.export_log(|logged| {
            let (line, time) = match logged {
                Logged::Receipt(origin, digest, time) => {
                    (Receipt::of(&origin, digest).line(Timestamp(0)), time)
                }
                Logged::Claim(claim, time) => (claims::line(&claim, hash(&claim.data)), time),
                Logged::Status(target, status) => (Line::status(target, &status)?, status.seen),
                Logged::Outcome(entry) => {
                    let origin = &entry.origin;
                    (
                        Line::outcome(
                            &entry,
                            hash(&(&origin.namespace, &origin.service, &origin.pod, &entry.reason)),
                        ),
                        entry.time,
                    )
                }
                Logged::Gap(entry, number) => (Line::gap(&entry, hash(&(number, entry.time.0))), entry.time),
                Logged::Collector(name, namespace, seen) => (Line::collector(&name, &namespace, seen), seen),
            };
            let shard = if line.owner == 0 { line.key as i64 } else { line.owner };
            lines.push(line.placed(shard, time));
            if lines.len() >= MOST_LINES {
                self.nodes.insert("ledger_all", &std::mem::take(&mut lines))?;
            }
            Ok(())
        })?;
        self.nodes.insert("ledger_all", &lines)
    }

    /// Those that are there, and the others. A batch that was sent to both stores is known by its JVM and its last
    /// nanosecond, since the embedded store does not keep its name with its data.
    fn sort_out(&self, batches: Vec<Stored>) -> Result<(Vec<Stored>, Vec<Stored>)> {
        let targets = Vec::from_iter(batches.iter().map(|batch| batch.target).collect::<HashSet<TargetId>>());
        let days = batches.iter().map(|batch| (batch.target, batch.time.floor(Nanos::DAY)));
        let days = Vec::from_iter(days.collect::<HashSet<_>>());
        let parts = Part::of(&Query { runtime: true, ..Query::default() });
        let stretches = Some((Nanos::DAY, &*days));
        let sought = Sought { targets: &targets, parts: &parts, range: TimeRange::ALL, stretches };
        let found = self.nodes.rows::<(i64, i64, u64)>(|node| {
            sought.query(self, node, "SELECT owner, time, key", "AND level = 0")
        })?;
        let own: HashSet<u64> = batches.iter().map(key).collect();
        let (copied, sent): (Vec<_>, Vec<_>) = found.into_iter().partition(|(.., key)| own.contains(key));
        let copied: HashSet<u64> = copied.into_iter().map(|(.., key)| key).collect();
        let sent: HashSet<(i64, i64)> = sent.into_iter().map(|(target, time, _)| (target, time)).collect();
        Ok(batches.into_iter().partition(|batch| {
            copied.contains(&key(batch)) || sent.contains(&(batch.target.0, batch.time.0))
        }))
    }

    fn copy_batches(
        &self,
        source: &SqliteStore,
        dictionary: DictionaryId,
        batches: &[Stored],
        mut done: impl FnMut(&[Stored]),
    ) -> Result<()> {
        let Some(first) = batches.first() else { return Ok(()) };
        let (mut deltas, mut tables) = (source.export_deltas(dictionary)?, Tables::default());
        deltas.iter().try_for_each(|(stream, blob)| tables.add(*stream, blob))?;
        let (hashes, mut written) = (Hashes::of_tables(&tables), Written::new(first.time));
        for batches in pages::portions(batches, MOST_ROWS, |batch| batch.rows() + BATCH_ROWS) {
            let (mut drafts, mut chores, mut contexts) = (Vec::new(), Vec::new(), Contexts::new());
            for batch in batches {
                let (target, time) = (batch.target, batch.time);
                let place = Place { target, level: 0, time, key: key(batch), dictionaries: &[written.id] };
                for piece in source.export_pieces(batch)? {
                    let draft = if piece.part.track().is_some() {
                        let mut runs: Vec<Run> = Vec::new();
                        rows::decode(&piece.blob, &mut runs)?;
                        hashes.draft(piece.part, &runs, &mut contexts)?
                    } else {
                        Some(Draft::of_blob(piece))
                    };
                    drafts.extend(draft.map(|draft| draft.at(&place)));
                }
                chores.extend(Line::chores(target, time, Timestamp::now()));
            }
            written.add(&self.nodes, std::mem::take(&mut deltas), contexts)?;
            pages::commit(&self.nodes, drafts, &chores)?;
            done(batches);
        }
        Ok(())
    }
}

fn key(batch: &Stored) -> u64 {
    hash(&(batch.target, batch.time.0, batch.received.0, batch.number()))
}
