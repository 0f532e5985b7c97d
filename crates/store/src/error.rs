//! Why a store could not do what it was asked.

use std::io;
use std::path::PathBuf;

use jetlag_profile::Nanos;
use thiserror::Error;

use crate::backend::clickhouse::Fault;

pub type Result<T> = std::result::Result<T, StoreError>;

#[derive(Debug, Error)]
pub enum StoreError {
    #[error("{0}: it cannot be used ({1}). Check the path and your permissions, or give --data-dir another")]
    Folder(PathBuf, io::Error),
    #[error("{0}: another server is using it. Stop that one, or give --data-dir another folder")]
    InUse(PathBuf),
    #[error(
        "{path}: it has format {found}, and this Jetlag knows up to {known}. It was left untouched. \
         Upgrade Jetlag, or give --data-dir another folder"
    )]
    NewerFormat { path: PathBuf, found: u32, known: u32 },
    #[error(
        "{place}: the store must be migrated to this version's format, which needs {needed_mib} MiB free on its disk, and \
         {free_mib} MiB are. It was left untouched. Make room, or run the earlier Jetlag with a shorter --retention first"
    )]
    NoRoomToMigrate { place: String, needed_mib: u64, free_mib: u64 },
    #[error("{0}: it is not a Jetlag store. It was left untouched. Give --data-dir another folder")]
    Foreign(PathBuf),
    #[error("{0}: there is no store in it. Give --data-dir the folder that has jetlag.sqlite")]
    Missing(PathBuf),
    #[error(transparent)]
    ClickHouse(#[from] Fault),
    #[error("the server's disk is full. Free some space there, or lower --disk-budget")]
    DiskFull,
    #[error("another server is storing the same JVM's time. Send it again in a moment")]
    Contended,
    #[error("the store failed ({0}). Check the server's disk")]
    Database(rusqlite::Error),
    #[error("what a batch builds on was removed to keep to the disk budget. Send it again")]
    Removed,
    #[error(
        "the store lacks some of the data that its index names. If a replica of ClickHouse is catching up, ask again. \
         Otherwise choose another range, or restore the store from a copy"
    )]
    Incomplete,
    #[error("stored data is damaged ({0}). Choose another range, or restore the store from a copy")]
    Damaged(String),
    /// `longest` is about as much of the range as would fit.
    #[error("this range holds more than a view may read")]
    TooWide { longest: Nanos },
}

impl From<rusqlite::Error> for StoreError {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(rusqlite::ErrorCode::DiskFull) => Self::DiskFull,
            _ => Self::Database(error),
        }
    }
}

macro_rules! damage {
    ($($error:ty),*) => {$(
        impl From<$error> for StoreError {
            fn from(error: $error) -> Self {
                Self::Damaged(error.to_string())
            }
        }
    )*};
}

// All three only ever work on memory.
damage!(io::Error, postcard::Error, serde_json::Error);
