//! Opens the database, and brings its schema up to date.

use std::path::PathBuf;
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OpenFlags, Transaction};

use crate::error::{Result, StoreError};

/// The schema's version is the number of these that have run. Only append.
const MIGRATIONS: [&str; 2] = [include_str!("schema.sql"), include_str!("version_2.sql")];

/// `Jetl`.
const APPLICATION_ID: u32 = 0x4a65_746c;

pub const PAGE_BYTES: u64 = 8192;

/// The database's file, and how to open it.
pub struct Database {
    pub path: PathBuf,
    /// SQLite then keeps the log's index in memory. That takes no file, and shuts other programs out.
    pub is_disk_full: bool,
}

impl Database {
    /// With the version that its schema has, which is 0 for a new one. It writes to no other.
    pub fn open_writer(&self) -> Result<(Connection, u32)> {
        let (found, known) = (if self.path.exists() { self.version()? } else { 0 }, MIGRATIONS.len() as u32);
        if found > known {
            return Err(StoreError::NewerSchema { path: self.path.clone(), found, known });
        }
        let connection = self.open(OpenFlags::default())?;
        connection.set_prepared_statement_cache_capacity(64);
        if found == 0 {
            connection.execute_batch(&format!(
                "PRAGMA page_size = {PAGE_BYTES}; PRAGMA auto_vacuum = INCREMENTAL"
            ))?;
        }
        // FULL syncs the log at each commit, which on macOS reaches the disk only with `fullfsync`.
        connection.execute_batch(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA cache_size = -32768;
             PRAGMA journal_size_limit = 16777216; PRAGMA temp_store = MEMORY",
        )?;
        Ok((connection, found))
    }

    pub fn open_reader(&self) -> Result<Connection> {
        // Only a connection that may write can take the lock that an index in memory needs.
        let mode = if self.is_disk_full {
            OpenFlags::SQLITE_OPEN_READ_WRITE
        } else {
            OpenFlags::SQLITE_OPEN_READ_ONLY
        };
        let connection = self.open(mode)?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        connection.busy_timeout(Duration::from_secs(10))?;
        Ok(connection)
    }

    fn open(&self, flags: OpenFlags) -> rusqlite::Result<Connection> {
        match self.is_disk_full {
            true => Connection::open_with_flags_and_vfs(&self.path, flags, "unix-excl"),
            false => Connection::open_with_flags(&self.path, flags),
        }
    }

    fn version(&self) -> Result<u32> {
        let query = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
                 FROM pragma_application_id, pragma_user_version";
        match self.open_reader()?.query_one(query, [], |row| <(i64, u32, u32)>::try_from(row)) {
            Ok((0, 0, 0)) => Ok(0),
            Ok((application, version, _)) if application == i64::from(APPLICATION_ID) => Ok(version),
            Err(error) if error.sqlite_error_code() != Some(ErrorCode::NotADatabase) => Err(error.into()),
            _ => Err(StoreError::Foreign(self.path.clone())),
        }
    }
}

/// Within the caller's transaction, so that all run or none.
pub fn migrate(transaction: &Transaction) -> Result<()> {
    let found: u32 = transaction.pragma_query_value(None, "user_version", |row| row.get(0))?;
    for (migration, version) in MIGRATIONS.iter().zip(1u32..).skip(found as usize) {
        transaction.execute_batch(migration)?;
        transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
        transaction.pragma_update(None, "user_version", version)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn migrations_run_once_each_and_all_or_not_at_all() {
        let folder = tempfile::tempdir().unwrap();
        let database = Database { path: folder.path().join("store"), is_disk_full: false };
        for (found, is_committed) in [(0, false), (0, true), (MIGRATIONS.len() as u32, true)] {
            let (mut connection, version) = database.open_writer().unwrap();
            assert_eq!(version, found);
            let transaction = connection.transaction().unwrap();
            migrate(&transaction).unwrap();
            if is_committed {
                transaction.commit().unwrap();
            }
        }
        let rows =
            database.open_reader().unwrap().query_one("SELECT count(*) FROM settings", [], |row| row.get(0));
        assert_eq!(rows, Ok(1));
    }
}
