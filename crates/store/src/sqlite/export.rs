//! All that the embedded store holds but its rollups, for a copy.

use jetlag_batch::{BatchId, Digest, Status};
use jetlag_profile::{TimeRange, Timestamp};
use rusqlite::Row;

use super::dictionaries::{self, DictionaryId};
use super::nodes::{self, Node};
use super::{SqliteStore, log, targets};
use crate::error::{Result, StoreError};
use crate::format::deltas::Stream;
use crate::format::part::{Part, Piece};
use crate::lanes::KnownLane;
use crate::log::{Entry, Origin};
use crate::once::{Claim, ClaimKey};
use crate::request::{Audience, TargetId};

/// The data of one batch.
pub struct Stored {
    pub target: TargetId,
    /// Its last instant.
    pub time: Timestamp,
    pub received: Timestamp,
    nodes: Vec<(u8, Node)>,
}

impl Stored {
    /// It tells this batch from another of the same times.
    pub fn number(&self) -> i64 {
        self.nodes[0].1.id.0
    }

    pub fn rows(&self) -> u64 {
        self.nodes.iter().map(|(_, node)| node.rows).sum()
    }
}

/// What the log has.
pub enum Logged {
    /// With the batch's last instant.
    Receipt(Origin, Digest, Timestamp),
    /// With its batch's last instant.
    Claim(Claim, Timestamp),
    Status(TargetId, Status),
    /// All of one minute, Pod and reason.
    Outcome(Entry),
    /// With its number.
    Gap(Entry, i64),
    /// A name, a namespace, and when it was last heard.
    Collector(String, String, Timestamp),
}

/// From the namespace, service, Pod, outcome, reason, batches, start and end.
fn entry(row: &Row, batch: BatchId) -> rusqlite::Result<Entry> {
    let origin =
        Origin { batch, namespace: row.get(0)?, service: row.get(1)?, pod: row.get(2)?, ..Origin::default() };
    let covers = TimeRange { start: Timestamp(row.get(6)?), end: Timestamp(row.get(7)?) };
    Ok(Entry {
        origin,
        time: covers.end,
        outcome: log::outcome(row, 3)?,
        reason: row.get(4)?,
        batches: row.get(5)?,
        covers,
    })
}

impl SqliteStore {
    pub(crate) fn export_lanes(&self) -> Result<Vec<KnownLane>> {
        self.read(|connection| targets::lanes(connection, &Audience::default()))
    }

    pub(crate) fn export_log(&self, mut take: impl FnMut(Logged) -> Result<()>) -> Result<()> {
        type Reading = fn(&Row) -> Result<Logged>;
        let tables: [(&str, Reading); 6] = [
            ("SELECT namespace, id, digest, time FROM batches ORDER BY time", |row| {
                let origin =
                    Origin { namespace: row.get(0)?, batch: BatchId(row.get(1)?), ..Origin::default() };
                Ok(Logged::Receipt(origin, Digest(row.get(2)?), Timestamp(row.get(3)?)))
            }),
            ("SELECT key, start, end, data, time FROM claims", |row| {
                let range = TimeRange { start: Timestamp(row.get(1)?), end: Timestamp(row.get(2)?) };
                Ok(Logged::Claim(
                    Claim { key: ClaimKey(row.get(0)?), range, data: row.get(3)? },
                    Timestamp(row.get(4)?),
                ))
            }),
            ("SELECT target, status FROM statuses", |row| {
                Ok(Logged::Status(TargetId(row.get(0)?), serde_json::from_str(&row.get::<_, String>(1)?)?))
            }),
            ("SELECT namespace, service, pod, outcome, reason, batches, last, last FROM outcomes", |row| {
                Ok(Logged::Outcome(entry(row, BatchId::default())?))
            }),
            (
                "SELECT namespace, service, pod, outcome, reason, batches, start, end, ifnull(batch, ''), rowid FROM gaps",
                |row| Ok(Logged::Gap(entry(row, BatchId(row.get(8)?))?, row.get(9)?)),
            ),
            ("SELECT name, namespace, seen FROM collectors", |row| {
                Ok(Logged::Collector(row.get(0)?, row.get(1)?, Timestamp(row.get(2)?)))
            }),
        ];
        // It may still lack some of the tables.
        drop(self.writer()?);
        self.read(|connection| {
            tables.into_iter().try_for_each(|(query, read)| {
                connection.prepare(query)?.query_and_then([], read)?.try_for_each(|logged| take(logged?))
            })
        })
    }

    /// The latest first, each with the number of its batches' rows.
    pub(crate) fn export_dictionaries(&self) -> Result<Vec<(DictionaryId, u64)>> {
        let query =
            "SELECT dictionary, sum(rows) FROM nodes WHERE level = 0 GROUP BY 1 ORDER BY max(time) DESC";
        self.read(|connection| {
            let read = |row: &Row| Ok((DictionaryId(row.get(0)?), row.get::<_, i64>(1)? as u64));
            connection.prepare(query)?.query_and_then([], read)?.collect()
        })
    }

    pub(crate) fn export_deltas(&self, dictionary: DictionaryId) -> Result<Vec<(Stream, Vec<u8>)>> {
        self.read(|connection| dictionaries::read(connection, dictionary, &Stream::ALL))
    }

    /// A batch's nodes follow each other, and it has each part once.
    pub(crate) fn export_batches(&self, dictionary: DictionaryId) -> Result<Vec<Stored>> {
        let query = format!(
            "SELECT {}, target, part FROM nodes INDEXED BY nodes_by_time
             WHERE time BETWEEN (SELECT time - 86400000000000 FROM dictionaries WHERE id = ?1) AND (SELECT time FROM dictionaries WHERE id = ?1)
               AND dictionary = ?1 AND level = 0 ORDER BY id",
            Node::COLUMNS
        );
        self.read(|connection| {
            let (mut select, mut batches) = (connection.prepare(&query)?, Vec::<Stored>::new());
            let read =
                |row: &Row| Ok((Node::read(row)?, TargetId(row.get("target")?), row.get::<_, u8>("part")?));
            for row in select.query_map([dictionary.0], read)? {
                let (node, target, part) = row?;
                let is_its = |batch: &&mut Stored| {
                    (batch.target, batch.time, batch.received) == (target, node.time, node.received)
                        && batch.nodes.iter().all(|(known, _)| *known != part)
                };
                match batches.last_mut().filter(is_its) {
                    Some(batch) => batch.nodes.push((part, node)),
                    None => batches.push(Stored {
                        target,
                        time: node.time,
                        received: node.received,
                        nodes: vec![(part, node)],
                    }),
                }
            }
            Ok(batches)
        })
    }

    pub(crate) fn export_pieces(&self, batch: &Stored) -> Result<Vec<Piece>> {
        self.read(|connection| {
            let piece = |(part, node): &(u8, Node)| {
                let part =
                    Part::numbered(*part).ok_or_else(|| StoreError::Damaged("a part is unknown".into()))?;
                Ok(Piece {
                    part,
                    range: node.range,
                    rows: node.rows,
                    blob: nodes::blob(connection, node.id)?,
                })
            };
            batch.nodes.iter().map(piece).collect()
        })
    }
}
