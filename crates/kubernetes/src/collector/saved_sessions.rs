//! What a collector writes down of each session, so that its successor can go on with it.

use std::fs;
use std::path::{Path, PathBuf};

use jetlag_batch::{BatchId, Target};
use jetlag_profile::{Nanos, Timestamp};
use serde::{Deserialize, Serialize};

use super::discovery::ProcessId;
use super::harvest::Cursor;
use super::metadata::Engine;
use super::state;

/// What the Pod asked of a session, which ends when one of these changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct Terms {
    pub engine: Engine,
    pub jdk_events: Option<bool>,
    pub snapshot_interval: Nanos,
    pub until: Option<Timestamp>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct SavedSession {
    pub session: String,
    pub target: Target,
    pub terms: Terms,
    pub began: Timestamp,
    /// Why the JDK samples although the agent was asked for.
    pub obstacle: Option<String>,
    /// None while the session starts.
    pub cursor: Option<Cursor>,
    /// The batch that brought the cursor to where it is.
    pub last_batch: Option<BatchId>,
}

pub struct SavedSessions(PathBuf);

impl SavedSessions {
    pub fn open(folder: &Path) -> std::io::Result<Self> {
        fs::create_dir_all(folder).map(|()| Self(folder.to_owned()))
    }

    pub fn path(&self, process: ProcessId) -> PathBuf {
        self.0.join(format!("{process}.json"))
    }

    pub fn entries(&self) -> Vec<(PathBuf, SavedSession)> {
        let paths = fs::read_dir(&self.0).into_iter().flatten().flatten().map(|entry| entry.path());
        let paths = paths.filter(|path| path.extension().is_some_and(|extension| extension == "json"));
        paths.filter_map(|path| state::load(&path).map(|entry| (path, entry))).collect()
    }

    /// The sessions whose JVM has ended.
    pub fn orphans(&self) -> Vec<(PathBuf, SavedSession)> {
        let is_alive = |path: &Path| ProcessId::parse(path.file_stem()?.to_str()?)?.stat();
        self.entries().into_iter().filter(|(path, _)| is_alive(path).is_none()).collect()
    }
}
