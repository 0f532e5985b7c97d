//! A folder that a JVM keeps adding chunks to. They are held open, to outlive the JVM and its container.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::os::unix::fs::MetadataExt;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use super::folder::Folder;
use crate::Plan;

/// For a continuous session, since a container may put any number of files there.
const MOST_HELD: usize = 128;
const MOST_NAMES_PER_HELD: usize = 8;

#[derive(Debug)]
pub struct ChunkFolder {
    pub(super) folder: Folder,
    held: BTreeMap<String, File>,
    /// Those that are still there, and are not to be opened again.
    known: BTreeSet<String>,
    most_held: usize,
}

impl ChunkFolder {
    pub(super) fn new(folder: Folder, plan: &Plan) -> Self {
        let most_held = if plan.is_continuous() { MOST_HELD } else { usize::MAX };
        Self { folder, held: BTreeMap::new(), known: BTreeSet::new(), most_held }
    }

    /// Passes over the chunks of recordings that began before ours.
    pub(super) fn skip_all_but_newest(&mut self) {
        self.known = self.names();
        self.known.pop_last();
    }

    /// Opens the chunks that are new.
    pub(super) fn follow(&mut self) {
        // JDK 8 and 11 reserve a chunk's name with an empty file, which the chunk replaces when it is full.
        let is_replaced =
            |file: &File| file.metadata().is_ok_and(|file| file.nlink() == 0 && file.len() == 0);
        for (name, _) in self.held.extract_if(.., |_, file| is_replaced(file)) {
            self.known.remove(&name);
        }
        let mut names = self.names();
        self.known.retain(|known| names.contains(known));
        names.retain(|name| !self.known.contains(name));
        let inode = |file: &File| file.metadata().ok().map(|file| file.ino());
        for name in names.into_iter().take(self.most_held.saturating_sub(self.held.len())) {
            let Ok(file) = self.folder.open(&name) else { continue };
            if self.held.values().all(|held| inode(held) != inode(&file)) {
                self.held.insert(name.clone(), file);
            }
            self.known.insert(name);
        }
    }

    /// By name.
    pub fn held(&self) -> impl Iterator<Item = (&str, &File)> {
        self.held.iter().map(|(name, file)| (name.as_str(), file))
    }

    pub(super) fn bytes(&self) -> u64 {
        self.held.values().map(size).sum()
    }

    /// Hands over the chunks that hold data, by name.
    pub(super) fn take_all(&mut self) -> impl Iterator<Item = File> {
        std::mem::take(&mut self.held).into_values().filter(|file| size(file) > 0)
    }

    /// Closes a chunk, and leaves it to its writer.
    pub fn release(&mut self, name: &str) {
        self.held.remove(name);
    }

    pub fn remove(&mut self, name: &str) {
        self.release(name);
        _ = self.folder.remove(name);
    }

    pub(super) fn remove_all(&mut self) {
        self.names().iter().for_each(|name| self.remove(name));
    }

    fn names(&self) -> BTreeSet<String> {
        let most = self.most_held.saturating_mul(MOST_NAMES_PER_HELD);
        let names = self.folder.some_names(most).unwrap_or_default().into_iter();
        names.filter(|name| name.ends_with(".jfr") || name.ends_with(".part")).collect()
    }
}

pub(super) fn size(file: &File) -> u64 {
    file.metadata().map_or(0, |file| file.len())
}

/// A long recording has more chunks than the usual soft limit allows.
pub fn allow_many_open_files() {
    let maximum = getrlimit(Resource::Nofile).maximum;
    _ = setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum });
}
