//! A recording that can be read more than once, since raw events are too many to keep decoded.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use jetlag_profile::import::Feed;

pub struct Recording {
    pub name: String,
    /// As it was given, compressed or not.
    pub bytes: u64,
    storage: Storage,
}

enum Storage {
    File(PathBuf, SystemTime),
    /// In zstd.
    Memory(Vec<u8>),
}

impl Recording {
    /// What is no plain file, such as a pipe, is read now and kept in memory.
    pub fn at(path: &Path) -> io::Result<Self> {
        let (name, file) = (path.to_string_lossy().into_owned(), File::open(path)?);
        let facts = file.metadata()?;
        if !facts.is_file() {
            return Self::of_stream(name, file);
        }
        Ok(Self { name, bytes: facts.len(), storage: Storage::File(path.to_owned(), facts.modified()?) })
    }

    pub fn of_stream(name: String, mut stream: impl Read) -> io::Result<Self> {
        let mut packer = zstd::Encoder::new(Vec::new(), 1)?;
        let bytes = io::copy(&mut stream, &mut packer)?;
        Ok(Self { name, bytes, storage: Storage::Memory(packer.finish()?) })
    }

    pub fn open(&self) -> io::Result<Box<dyn Read + '_>> {
        Ok(match &self.storage {
            Storage::File(path, _) => Box::new(File::open(path)?),
            Storage::Memory(packed) => Box::new(zstd::Decoder::with_buffer(packed.as_slice())?),
        })
    }

    /// `watch` may wrap the stream, to follow its progress.
    #[allow(clippy::needless_lifetimes, reason = "the closure's type needs the name")]
    pub fn feed<'a, Watched: Read>(
        &'a self,
        feed: &mut Feed,
        watch: impl FnOnce(Box<dyn Read + 'a>) -> Watched,
    ) {
        match self.open() {
            Ok(stream) => feed.read(&self.name, watch(stream)),
            Err(error) => feed.warn(format!("{}: it cannot be opened ({error})", self.name)),
        }
    }

    /// A warning, if the file is no longer what it was.
    pub fn change(&self) -> Option<String> {
        let Storage::File(path, modified) = &self.storage else { return None };
        let now = path.metadata().and_then(|facts| Ok((facts.len(), facts.modified()?)));
        (now.ok() != Some((self.bytes, *modified))).then(|| {
            format!(
                "{} has changed or gone since it was opened, so its events may be missing or differ from the other \
                 pages. Run `jetlag open` again.",
                self.name
            )
        })
    }
}

pub(crate) fn feed(recordings: &[Recording], feed: &mut Feed) {
    recordings.iter().for_each(|recording| recording.feed(feed, |stream| stream));
}
