//! Follows the chunk files that HotSpot's recorder writes. An open file outlives the JVM and its container.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::folder::{Folder, reopen};
use super::jvm::Jvm;
use super::process::Process;

#[derive(Debug, Default)]
pub(super) struct Chunks {
    /// Oldest first.
    pub files: Vec<File>,
    /// Where the JVM's descriptor on its newest chunk leads, and that descriptor's link.
    newest: Option<(PathBuf, PathBuf)>,
}

impl Jvm {
    /// The folder of the recorder's chunks, while it records.
    pub(super) fn repository(&self) -> Option<Folder> {
        if self.process.is_closed() {
            let parent = self.root.folder(&self.process.absolute(&self.facts().repository_parent())).ok()?;
            let suffix = format!("_{}", self.facts().inner_pid);
            let is_its = |name: &String| name.ends_with(&suffix) && is_dated(Some(name.as_ref()));
            return parent.folder(&parent.names().ok()?.into_iter().filter(is_its).max()?).ok();
        }
        let mut open = Chunks::default();
        open.follow(&self.process);
        self.root.folder(open.repository()?).ok()
    }

    /// The JDK lets every user read its chunks, which hold secrets. Not for a JVM that has a recording of its
    /// own, which another user's program may be streaming.
    pub(super) fn hide_repository(&self) {
        self.repository().inspect(|folder| _ = folder.make_private());
    }
}

impl Chunks {
    /// Also for a closed JVM, whose newest chunk is known only by its name.
    pub fn follow_jvm(&mut self, jvm: &Jvm) {
        if !jvm.process.is_closed() {
            return self.follow(&jvm.process);
        }
        let Some(folder) = jvm.repository() else { return };
        let names = folder.names().unwrap_or_default().into_iter();
        let newest = names.filter(|name| is_chunk(folder.path_of(name).as_ref())).max();
        newest.and_then(|name| folder.open(&name).ok()).into_iter().for_each(|file| self.hold(file));
    }

    pub fn follow(&mut self, process: &Process) {
        let leads_to = |link: &Path| process.inspect(|| fs::read_link(link)).ok();
        // A server has thousands of descriptors, so they are searched only after a rotation.
        if self.newest.as_ref().is_some_and(|(chunk, link)| leads_to(link).as_ref() == Some(chunk)) {
            return;
        }
        let search = || {
            let links = fs::read_dir(process.path("fd"))?.flatten().map(|entry| entry.path());
            let open = links.filter_map(|link| Some((leads_to(&link)?, link)));
            Ok(open.filter(|(path, _)| is_chunk(path)).max())
        };
        self.newest = process.inspect(search).ok().flatten();
        let open = |(_, link): &(PathBuf, PathBuf)| {
            let handle = process.handle(&format!("fd/{}", link.file_name()?.display())).ok()?;
            process.owner.act(|| reopen(&handle)).ok()
        };
        self.newest.as_ref().and_then(open).into_iter().for_each(|file| self.hold(file));
    }

    fn hold(&mut self, file: File) {
        let inode = |file: &File| file.metadata().ok().map(|file| file.ino());
        if self.files.iter().all(|held| inode(held) != inode(&file)) {
            // Holding a chunk that the JVM has dropped would keep its space taken.
            self.files.retain(|held| held.metadata().is_ok_and(|held| held.nlink() > 0));
            self.files.push(file);
        }
    }

    /// The recorder's folder, as the JVM sees it.
    pub fn repository(&self) -> Option<&str> {
        self.newest.as_ref()?.0.parent()?.to_str()
    }

    pub fn bytes(&self) -> u64 {
        self.files.iter().map(size).sum()
    }
}

pub(super) fn size(file: &File) -> u64 {
    file.metadata().map_or(0, |file| file.len())
}

/// Such as `2026_01_31_09_30_00_4242/2026_01_31_09_30_00.jfr`. JDK 8 and 11 end it in `.part` until it is full.
fn is_chunk(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "jfr" || extension == "part")
        && is_dated(path.file_stem())
        && is_dated(path.parent().and_then(Path::file_name))
}

fn is_dated(name: Option<&OsStr>) -> bool {
    let name = name.unwrap_or_default().as_encoded_bytes();
    name.len() >= 19 && name.iter().all(|byte| byte.is_ascii_digit() || *byte == b'_')
}
