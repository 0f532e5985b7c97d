//! Opens the database's file, and tells its format.

use std::path::PathBuf;
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OpenFlags, Transaction};

use crate::error::{Result, StoreError};

/// Kept as `user_version`. A new database has 0.
pub const FORMAT: u32 = 2;

/// `Jetl`.
const APPLICATION_ID: i64 = 0x4a65_746c;

pub const PAGE_BYTES: u64 = 8192;

/// The database's file, and how to open it.
pub struct Database {
    pub path: PathBuf,
    /// SQLite then keeps the log's index in memory. That takes no file, and shuts other programs out.
    pub is_disk_full: bool,
}

impl Database {
    pub fn open_writer(&self, format: u32) -> Result<Connection> {
        let connection = self.open(OpenFlags::default())?;
        connection.set_prepared_statement_cache_capacity(64);
        if format == 0 {
            connection.execute_batch(&format!(
                "PRAGMA page_size = {PAGE_BYTES}; PRAGMA auto_vacuum = INCREMENTAL"
            ))?;
        }
        // FULL syncs the log at each commit, which on macOS reaches the disk only with `fullfsync`.
        connection.execute_batch(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA cache_size = -32768;
             PRAGMA journal_size_limit = 16777216; PRAGMA temp_store = MEMORY",
        )?;
        Ok(connection)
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
        // Otherwise a statement that compares with a parameter is compiled again for each value.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
        connection.busy_timeout(Duration::from_secs(10))?;
        Ok(connection)
    }

    fn open(&self, flags: OpenFlags) -> rusqlite::Result<Connection> {
        match self.is_disk_full {
            true => Connection::open_with_flags_and_vfs(&self.path, flags, "unix-excl"),
            false => Connection::open_with_flags(&self.path, flags),
        }
    }

    /// It writes nothing, and refuses a database that this Jetlag cannot use.
    pub fn format(&self) -> Result<u32> {
        if !self.path.exists() {
            return Ok(0);
        }
        let query = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
                 FROM pragma_application_id, pragma_user_version";
        match self.open_reader()?.query_one(query, [], |row| <(i64, u32, u32)>::try_from(row)) {
            Ok((0, 0, 0)) => Ok(0),
            Ok((APPLICATION_ID, found @ ..=FORMAT, _)) => Ok(found),
            Ok((APPLICATION_ID, found, _)) => {
                Err(StoreError::NewerFormat { path: self.path.clone(), found, known: FORMAT })
            }
            Err(error) if error.sqlite_error_code() != Some(ErrorCode::NotADatabase) => Err(error.into()),
            _ => Err(StoreError::Foreign(self.path.clone())),
        }
    }
}

/// Any tables of format 1 stay beside the new ones, until they have been migrated.
pub fn create_tables(transaction: &Transaction) -> Result<()> {
    transaction.execute_batch(include_str!("schema.sql"))?;
    transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
    Ok(transaction.pragma_update(None, "user_version", FORMAT)?)
}
