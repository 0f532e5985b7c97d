//! Claims. The store has one server, which keeps the turns itself.

use jetlag_profile::Timestamp;
use rusqlite::{Connection, params};

use crate::error::Result;
use crate::once::{Claim, Turn};

/// `time` is that of its batch.
pub fn add(connection: &Connection, claim: &Claim, time: Timestamp) -> Result<()> {
    let row = params![claim.key.0, time.0, claim.range.start.0, claim.range.end.0, claim.data];
    connection.prepare_cached("INSERT INTO claims VALUES (?, ?, ?, ?, ?)")?.execute(row)?;
    Ok(())
}

pub fn find(connection: &Connection, turn: &Turn) -> Result<Vec<Vec<u8>>> {
    let mut select =
        connection.prepare_cached("SELECT data FROM claims WHERE key = ? AND end >= ? AND start <= ?")?;
    let mut found = Vec::new();
    for (key, _) in &turn.keys {
        for data in select.query_map([key.0, turn.range.start.0, turn.range.end.0], |row| row.get(0))? {
            found.push(data?);
        }
    }
    Ok(found)
}
