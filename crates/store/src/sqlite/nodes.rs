//! The rows of the forest that the schema describes.

use jetlag_profile::{TimeRange, Timestamp};
use rusqlite::{Connection, Row, params};

use super::dictionaries::DictionaryId;
use crate::error::Result;
use crate::format::part::{Part, Piece};
use crate::request::TargetId;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NodeId(pub i64);

impl NodeId {
    /// The parent of roots.
    pub const NONE: Self = Self(0);
}

#[derive(Clone, Copy, Debug)]
pub struct Node {
    pub id: NodeId,
    pub level: usize,
    pub dictionary: DictionaryId,
    pub time: Timestamp,
    pub received: Timestamp,
    pub range: TimeRange,
    pub events: u64,
    pub rows: u64,
}

impl Node {
    pub const COLUMNS: &str = "id, level, dictionary, time, received, start, end, events, rows";

    pub fn read(row: &Row) -> rusqlite::Result<Self> {
        let (id, level, dictionary, time, received, start, end, events, rows): (
            _,
            u8,
            _,
            _,
            _,
            _,
            _,
            i64,
            i64,
        ) = row.try_into()?;
        Ok(Self {
            id: NodeId(id),
            level: level.into(),
            dictionary: DictionaryId(dictionary),
            time: Timestamp(time),
            received: Timestamp(received),
            range: TimeRange { start: Timestamp(start), end: Timestamp(end) },
            events: events as u64,
            rows: rows as u64,
        })
    }
}

/// What a new root is, beyond its piece.
pub struct Place {
    pub target: TargetId,
    pub dictionary: DictionaryId,
    pub level: usize,
    pub time: Timestamp,
    pub received: Timestamp,
    pub events: u64,
    pub may_roll: bool,
}

pub fn insert(connection: &Connection, place: &Place, piece: &Piece) -> Result<NodeId> {
    let mut insert = connection.prepare_cached(
        "INSERT INTO nodes (target, part, parent, level, dictionary, time, received, start, end, events, rows, may_roll)
         VALUES (?, ?, 0, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
    )?;
    let id = insert.insert(params![
        place.target.0,
        piece.part.number(),
        place.level as u8,
        place.dictionary.0,
        place.time.0,
        place.received.0,
        piece.range.start.0,
        piece.range.end.0,
        place.events as i64,
        piece.rows as i64,
        place.may_roll,
    ])?;
    connection.prepare_cached("INSERT INTO blobs VALUES (?, ?)")?.execute(params![id, piece.blob])?;
    Ok(NodeId(id))
}

/// Those that touch `range`, by their ends.
pub fn children(
    connection: &Connection,
    target: TargetId,
    part: Part,
    parent: NodeId,
    range: TimeRange,
) -> Result<Vec<Node>> {
    let query = format!(
        "SELECT {} FROM nodes WHERE target = ? AND part = ? AND parent = ? AND end >= ? AND start <= ? ORDER BY end",
        Node::COLUMNS
    );
    let arguments = params![target.0, part.number(), parent.0, range.start.0, range.end.0];
    Ok(connection
        .prepare_cached(&query)?
        .query_map(arguments, Node::read)?
        .collect::<rusqlite::Result<_>>()?)
}

/// A batch's nodes follow each other, and its rows come before their outline.
pub fn earlier_in_batch(connection: &Connection, node: NodeId, part: Part) -> Result<Node> {
    let query =
        format!("SELECT {} FROM nodes WHERE id < ? AND part = ? ORDER BY id DESC LIMIT 1", Node::COLUMNS);
    Ok(connection.prepare_cached(&query)?.query_one(params![node.0, part.number()], Node::read)?)
}

pub fn blob(connection: &Connection, node: NodeId) -> Result<Vec<u8>> {
    Ok(connection
        .prepare_cached("SELECT data FROM blobs WHERE node = ?")?
        .query_one([node.0], |row| row.get(0))?)
}

/// Its children go to `heir`.
pub fn dissolve(
    connection: &Connection,
    target: TargetId,
    part: u8,
    node: NodeId,
    heir: NodeId,
) -> Result<()> {
    let mut adopt = connection
        .prepare_cached("UPDATE nodes SET parent = ? WHERE target = ? AND part = ? AND parent = ?")?;
    adopt.execute(params![heir.0, target.0, part, node.0])?;
    connection.prepare_cached("DELETE FROM nodes WHERE id = ?")?.execute([node.0])?;
    connection.prepare_cached("DELETE FROM blobs WHERE node = ?")?.execute([node.0])?;
    Ok(())
}
