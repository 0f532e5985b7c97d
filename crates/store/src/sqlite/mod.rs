//! The embedded store: one SQLite database, one writer, and any number of readers.

mod checkpoint;
mod claims;
mod dictionaries;
mod expiry;
mod export;
mod load;
mod log;
mod nodes;
mod plan;
mod put;
mod rollups;
mod room;
mod schema;
mod settings;
mod targets;

use std::fs::{self, File, TryLockError};
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use jetlag_batch::Status;
use jetlag_profile::{Nanos, TimeRange, Timestamp};
use rusqlite::Connection;

pub use self::dictionaries::DictionaryId;
use self::dictionaries::OpenDictionaries;
pub use self::export::{Logged, Stored};
use self::room::{Disk, Reserve};
use self::schema::Database;
use self::settings::Settings;
use crate::error::{Result, StoreError};
use crate::{
    Answer, Audience, Batch, Entry, Gap, KnownTarget, Lanes, Put, Request, Store, Tally, TargetId, Turn,
    Usage, retention,
};

pub struct SqliteStore {
    database: Database,
    retention: Nanos,
    settings: Settings,
    /// The budget as of the start.
    first_budget_bytes: u64,
    /// They close before the writer, which can then fold the log into the database.
    readers: Mutex<Vec<Connection>>,
    writer: Mutex<Writer>,
    /// The dictionaries in memory allow one process.
    _lock: File,
}

struct Writer {
    connection: Connection,
    /// It is dropped after the connection.
    reserve: Reserve,
    dictionaries: OpenDictionaries,
    /// Set until the disk has had room for these, and for the migrations. Views need neither.
    unsaved: Option<Settings>,
}

impl Writer {
    fn prepare(&mut self) -> Result<()> {
        if let Some(settings) = self.unsaved {
            let transaction = self.connection.transaction()?;
            schema::migrate(&transaction)?;
            settings.save(&transaction)?;
            transaction.commit()?;
            self.unsaved = None;
        }
        Ok(())
    }
}

const DATABASE: &str = "jetlag.sqlite";

impl SqliteStore {
    /// Creates the folder and the store if need be. It remembers a retention and a budget that it is given.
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
        let (connection, version) = database.open_writer()?;
        let settings =
            Settings { retention, budget_bytes }.or(Settings::remembered(&connection, version, disk)?);
        let first_budget_bytes = settings.budget_or_room(expiry::used_bytes(&connection)?, disk);
        let (reserve, dictionaries) = (Reserve::new(&database.path), OpenDictionaries::default());
        let mut writer = Writer { connection, reserve, dictionaries, unsaved: Some(settings) };
        match writer.prepare() {
            Err(StoreError::DiskFull) if version > 0 => {}
            outcome => outcome?,
        }
        writer.reserve.fit(&writer.connection)?;
        Ok(Self {
            database,
            retention: settings.retention.unwrap_or(retention::FOREVER),
            settings,
            first_budget_bytes,
            readers: Mutex::default(),
            writer: Mutex::new(writer),
            _lock: lock,
        })
    }

    /// A budget that was never set grows when the disk gains room.
    fn budget_bytes(&self, used_bytes: u64) -> u64 {
        let room =
            || Disk::of(&self.database.path).map_or(0, |disk| settings::usable(used_bytes + disk.free_bytes));
        self.settings.budget_bytes.unwrap_or_else(|| self.first_budget_bytes.max(room()))
    }

    /// One that is there already, to be read.
    pub fn open_existing(folder: &Path) -> Result<Self> {
        match folder.join(DATABASE).exists() {
            true => Self::open(folder, None, None),
            false => Err(StoreError::Missing(folder.to_owned())),
        }
    }

    /// A panic rolls its transaction back, and takes its dictionary with it.
    fn writer(&self) -> Result<MutexGuard<'_, Writer>> {
        let mut writer = self.writer.lock().unwrap_or_else(PoisonError::into_inner);
        writer.prepare()?;
        Ok(writer)
    }

    fn write<T>(&self, change: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        let mut writer = self.writer()?;
        let transaction = writer.connection.transaction()?;
        let outcome = change(&transaction)?;
        transaction.commit()?;
        Ok(outcome)
    }

    /// All of `read` sees the store as of one commit.
    fn read<T>(&self, read: impl FnOnce(&mut Connection) -> Result<T>) -> Result<T> {
        let idle = || self.readers.lock().unwrap_or_else(PoisonError::into_inner);
        let reader = idle().pop();
        let mut connection = reader.map_or_else(|| self.database.open_reader(), Ok)?;
        connection.execute_batch("BEGIN")?;
        let outcome = read(&mut connection);
        if connection.execute_batch("COMMIT").is_ok() {
            idle().push(connection);
        }
        outcome
    }

    fn check_room(&self) -> Result<()> {
        if Disk::of(&self.database.path).is_some_and(Disk::is_full) {
            Err(StoreError::DiskFull)
        } else {
            Ok(())
        }
    }
}

impl Store for SqliteStore {
    fn put(&self, batch: Batch) -> Result<Put> {
        put::put(self, batch)
    }

    fn repeat(&self, batch: &Batch) -> Result<Option<Put>> {
        self.read(|connection| put::repeat(connection, batch))
    }

    fn claims(&self, turn: &Turn) -> Result<Option<Vec<Vec<u8>>>> {
        claims::find(&self.writer()?.connection, turn).map(Some)
    }

    fn log(&self, entries: &[Entry]) -> Result<()> {
        self.check_room()?;
        self.write(|connection| entries.iter().try_for_each(|entry| log::add(connection, entry)))
    }

    fn targets(&self, audience: &Audience) -> Result<Vec<KnownTarget>> {
        Ok(audience.sees(self.read(|connection| targets::lanes(connection, audience))?))
    }

    fn statuses(&self, targets: &[TargetId], until: Timestamp) -> Result<Vec<Vec<Status>>> {
        self.read(|connection| {
            targets.iter().map(|target| targets::statuses(connection, *target, until)).collect()
        })
    }

    fn profile(&self, request: &Request) -> Result<Answer> {
        self.read(|connection| {
            let plan = plan::plan(connection, request)?;
            load::load(connection, request, plan)
        })
    }

    fn revision(&self, targets: &[Lanes], range: TimeRange) -> Result<u64> {
        self.read(|connection| plan::revision(connection, &Lanes::ids(targets), range))
    }

    fn tallies(&self, audience: &Audience, range: TimeRange, parts: u32) -> Result<Vec<Tally>> {
        self.read(|connection| log::tallies(connection, audience, range, parts))
    }

    fn gaps(&self, audience: &Audience, range: TimeRange) -> Result<Vec<Gap>> {
        self.read(|connection| log::gaps(connection, audience, range))
    }

    fn collectors(&self, audience: &Audience) -> Result<Vec<(String, Timestamp)>> {
        self.read(|connection| log::collectors(connection, audience))
    }

    fn retention(&self) -> Nanos {
        self.retention
    }

    fn usage(&self, now: Timestamp) -> Result<Usage> {
        self.read(|connection| expiry::usage(self, connection, now))
    }

    fn check(&self) -> Result<()> {
        self.check_room()?;
        self.usage(Timestamp::now()).map(drop)
    }

    fn maintain(&self, now: Timestamp) -> Result<bool> {
        let mut writer = self.writer()?;
        let Writer { connection, reserve, .. } = &mut *writer;
        // On a full disk this may fail, until some has been removed.
        let shortened =
            checkpoint::shorten_log(connection, &self.database.path, checkpoint::LONGEST_LOG_BYTES);
        reserve.fit(connection)?;
        drop(writer);
        if expiry::expire(self, now)? {
            return Ok(true);
        }
        shortened.and(self.check_room())?;
        Ok(dictionaries::join_deltas(self)? | rollups::roll(self, now)?)
    }
}
