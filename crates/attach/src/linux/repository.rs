//! The folder in which HotSpot's recorder writes its chunks.

use std::ffi::OsStr;
use std::fs;
use std::path::Path;

use super::folder::Folder;
use super::jvm::Jvm;

impl Jvm {
    /// The folder of the recorder's chunks, while it records.
    pub(super) fn repository(&self) -> Option<Folder> {
        if self.process.is_closed() {
            let parent = self.root.folder(&self.process.absolute(&self.facts().repository_parent())).ok()?;
            let suffix = format!("_{}", self.facts().inner_pid);
            let is_its = |name: &String| name.ends_with(&suffix) && is_dated(Some(name.as_ref()));
            return parent.folder(&parent.names().ok()?.into_iter().filter(is_its).max()?).ok();
        }
        self.root.folder(&self.repository_path()?).ok()
    }

    /// The folder of the chunk that the JVM has open, as the JVM sees it.
    pub(super) fn repository_path(&self) -> Option<String> {
        let process = &self.process;
        let search = || {
            let links = fs::read_dir(process.path("fd"))?.flatten().map(|entry| entry.path());
            let open = links.flat_map(|link| process.inspect(|| fs::read_link(&link)));
            Ok(open.filter(|path| is_chunk(path)).max())
        };
        Some(process.inside_root(process.inspect(search).ok()??.parent()?).display().to_string())
    }

    /// The JDK lets every user read its chunks, which hold secrets. Not for a JVM that has a recording of its
    /// own, which another user's program may be streaming.
    pub(super) fn hide_repository(&self) {
        self.repository().inspect(|folder| _ = folder.make_private());
    }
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
