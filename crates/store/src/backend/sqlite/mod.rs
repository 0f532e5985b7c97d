//! The embedded back end: one SQLite database, one writer, and any number of readers.

mod checkpoint;
mod database;
mod records;
mod removal;
mod room;
mod settings;

use std::fs::{self, File, TryLockError};
use std::path::Path;
use std::sync::{Mutex, MutexGuard};

use jetlag_profile::{Nanos, Timestamp};
use rusqlite::Connection;

use self::database::{Database, FORMAT};
use self::records::Snapshot;
use self::room::{Disk, Reserve};
use self::settings::Settings;
use super::{Backend, Reader, Space, Write};
use crate::error::{Result, StoreError};
use crate::{lock, migration, retention};

pub const DATABASE: &str = "jetlag.sqlite";

pub struct Sqlite {
    database: Database,
    settings: Settings,
    /// The bytes that it used at its start, and its disk then.
    at_start: (u64, Option<Disk>),
    /// They close before the writer, which can then fold the log into the database.
    readers: Mutex<Vec<Connection>>,
    writer: Mutex<Writer>,
    /// The engine's locks in memory allow one process.
    _lock: File,
}

struct Writer {
    connection: Connection,
    /// It is dropped after the connection.
    reserve: Reserve,
    /// Set until the disk has had room for these. Views do not need them saved.
    unsaved: Option<Settings>,
}

impl Sqlite {
    /// Creates the folder and the database if need be. It remembers a retention and a budget that it is given.
    pub fn open(folder: &Path, retention: Option<Nanos>, budget_bytes: Option<u64>) -> Result<Self> {
        let unusable = |cause| StoreError::Folder(folder.to_owned(), cause);
        let mut builder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(folder).map_err(unusable)?;
        let lock = File::create(folder.join("lock")).map_err(unusable)?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => StoreError::InUse(folder.to_owned()),
            TryLockError::Error(cause) => unusable(cause),
        })?;
        let disk = Disk::of(folder);
        let database =
            Database { path: folder.join(DATABASE), is_disk_full: disk.is_some_and(Disk::is_full) };
        let format = database.format()?;
        if let Some(disk) = disk.filter(|_| format == 1) {
            let used_bytes = removal::used_bytes(&database.open_reader()?)?;
            // Each batch gives its room to the next, so a little is enough.
            migration::check_room(&folder.display().to_string(), disk.free_bytes, used_bytes / 10)?;
        }

        let mut connection = database.open_writer(format)?;
        let settings =
            Settings { retention, budget_bytes }.or(Settings::remembered(&connection, format, disk)?);
        if format < FORMAT {
            let transaction = connection.transaction()?;
            database::create_tables(&transaction)?;
            settings.save(&transaction)?;
            transaction.commit()?;
        }
        let (at_start, mut reserve) =
            ((removal::used_bytes(&connection)?, disk), Reserve::new(&database.path));
        reserve.fit(&connection)?;
        let writer = Mutex::new(Writer { connection, reserve, unsaved: Some(settings) });
        let this = Self { database, settings, at_start, readers: Mutex::default(), writer, _lock: lock };
        drop(this.writer()?);
        Ok(this)
    }

    fn writer(&self) -> Result<MutexGuard<'_, Writer>> {
        let mut writer = lock(&self.writer);
        match writer.unsaved.map(|settings| settings.save(&writer.connection)) {
            Some(Err(StoreError::DiskFull)) | None => {}
            Some(saved) => writer.unsaved = saved.map(|()| None)?,
        }
        Ok(writer)
    }

    /// In one transaction.
    pub fn change<T>(&self, change: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        let mut writer = self.writer()?;
        let transaction = writer.connection.transaction()?;
        let outcome = change(&transaction)?;
        transaction.commit()?;
        Ok(outcome)
    }

    pub fn snapshot(&self) -> Result<Snapshot<'_>> {
        let idle = lock(&self.readers).pop();
        Snapshot::begin(idle.map_or_else(|| self.database.open_reader(), Ok)?, &self.readers)
    }

    fn budget_bytes(&self, used_bytes: u64) -> u64 {
        self.settings.budget_bytes(self.at_start, (used_bytes, Disk::of(&self.database.path)))
    }
}

impl Backend for Sqlite {
    fn write(&self, write: Write) -> Result<()> {
        self.check()?;
        self.change(|connection| records::write(connection, &write))
    }

    fn reader(&self) -> Result<Box<dyn Reader + '_>> {
        Ok(Box::new(self.snapshot()?))
    }

    fn delete_before(&self, horizon: Timestamp) -> Result<bool> {
        let mut writer = self.writer()?;
        let Writer { connection, reserve, .. } = &mut *writer;
        // On a full disk this may fail, until some has been deleted.
        let shortened =
            checkpoint::shorten_log(connection, &self.database.path, checkpoint::LONGEST_LOG_BYTES);
        reserve.fit(connection)?;
        Ok(removal::delete_some_before(connection, horizon)?
            || shortened.and(self.check()).map(|()| false)?)
    }

    fn keep_to_budget(&self) -> Result<()> {
        let connection = &mut self.writer()?.connection;
        let budget_bytes = self.budget_bytes(removal::used_bytes(connection)?);
        removal::keep_to_budget(connection, budget_bytes)
    }

    fn retention(&self) -> Nanos {
        self.settings.retention.unwrap_or(retention::FOREVER)
    }

    fn space(&self) -> Result<Space> {
        self.snapshot()?.with(|connection| {
            let used_bytes = removal::used_bytes(connection)?;
            let until = connection
                .prepare_cached("SELECT evicted_until FROM settings")?
                .query_one([], |row| row.get(0))?;
            Ok(Space {
                used_bytes,
                budget_bytes: Some(self.budget_bytes(used_bytes)),
                evicted_until: Timestamp(until),
            })
        })
    }

    fn check(&self) -> Result<()> {
        if Disk::of(&self.database.path).is_some_and(Disk::is_full) {
            Err(StoreError::DiskFull)
        } else {
            Ok(())
        }
    }
}
