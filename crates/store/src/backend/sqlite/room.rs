//! The room on the store's disk.
//!
//! Even removing data writes to SQLite's log first. So the log's file holds some room at all times, also while no server
//! runs, and nothing else on the disk can take that. SQLite reads a log only as far as it is valid.

use std::fs::File;
use std::path::{Path, PathBuf};

use rusqlite::Connection;

use super::database::PAGE_BYTES;
use super::removal;
use crate::error::Result;

/// With less than this free, batches are turned away.
const LEAST_FREE_BYTES: u64 = 16 << 20;

#[derive(Clone, Copy)]
pub struct Disk {
    pub bytes: u64,
    pub free_bytes: u64,
}

impl Disk {
    /// None where the system does not say.
    #[cfg_attr(not(unix), expect(unused_variables))]
    pub fn of(folder: &Path) -> Option<Self> {
        #[cfg(unix)]
        if let Ok(disk) = rustix::fs::statvfs(folder)
            && disk.f_blocks > 0
        {
            let [bytes, free_bytes] =
                [disk.f_blocks, disk.f_bavail].map(|count| count.saturating_mul(disk.f_frsize));
            return Some(Self { bytes, free_bytes });
        }
        None
    }

    pub fn is_full(self) -> bool {
        self.free_bytes < LEAST_FREE_BYTES
    }
}

/// Once dropped, it leaves the room for the next start. SQLite has removed its log by then.
pub struct Reserve {
    log: PathBuf,
    bytes: u64,
}

impl Reserve {
    pub fn new(database: &Path) -> Self {
        Self { log: database.with_extension("sqlite-wal"), bytes: 0 }
    }

    /// To the store's size. The log is begun anew once it has filled half, so the other half is always free.
    pub fn fit(&mut self, writer: &Connection) -> Result<()> {
        self.bytes = (removal::used_bytes(writer)? / 16).clamp(1 << 20, 16 << 20);
        writer.pragma_update(None, "wal_autocheckpoint", (self.bytes / 2 / PAGE_BYTES) as i64)?;
        self.take();
        Ok(())
    }

    /// As far as the disk allows. Nothing may be writing to the log.
    fn take(&self) {
        if let Ok(log) = File::options().write(true).create(true).truncate(false).open(&self.log)
            && log.metadata().is_ok_and(|log| log.len() < self.bytes)
        {
            #[cfg(unix)]
            let _ = rustix::fs::fallocate(&log, rustix::fs::FallocateFlags::empty(), 0, self.bytes);
            #[cfg(not(unix))]
            let _ = log.set_len(self.bytes);
        }
    }
}

impl Drop for Reserve {
    fn drop(&mut self) {
        self.take();
    }
}
