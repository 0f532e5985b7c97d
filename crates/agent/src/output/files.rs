//! The chunk files, within their limit.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::PathBuf;

use jetlag_agent_protocol::{Options, chunk_file};
use jetlag_jfr::Flush;

pub struct Files {
    folder: PathBuf,
    max_bytes: u64,
    name: fn(u32, u64) -> String,
    sequence: u64,
    /// Made at the first flush, so that no file is ever empty for long.
    current: Option<(File, PathBuf)>,
    /// Oldest first, with their sizes. The controller may have taken any of them.
    finished: VecDeque<(PathBuf, u64)>,
    pub lost_chunks: u64,
}

impl Files {
    pub fn new(options: &Options) -> io::Result<Self> {
        let folder = std::path::absolute(&options.folder)?;
        // With a lease, the folder is the controller's, and one that is gone says that the controller is too.
        if options.lease.is_none() {
            fs::create_dir_all(&folder)?;
        }
        let (current, finished) = (None, VecDeque::new());
        Ok(Self {
            folder,
            max_bytes: options.max_bytes,
            name: chunk_file,
            sequence: 0,
            current,
            finished,
            lost_chunks: 0,
        })
    }

    pub fn named(self, name: fn(u32, u64) -> String) -> Self {
        Self { name, ..self }
    }

    /// Room is made by whole chunks, so each must be a small part of it.
    pub fn chunk_limit(&self) -> u64 {
        (self.max_bytes / 4).clamp(16 << 10, 4 << 20)
    }

    pub fn write(&mut self, flush: &Flush) -> io::Result<()> {
        self.make_room(flush.offset + flush.tail.len() as u64);
        let (file, _) = match self.current.take() {
            Some(current) => self.current.insert(current),
            None => {
                let created = self.create()?;
                self.current.insert(created)
            }
        };
        // Should the JVM die between the two, the old header still describes a whole chunk.
        file.write_all_at(&flush.tail, flush.offset)?;
        file.write_all_at(&flush.header, 0)
    }

    pub fn finish_chunk(&mut self) -> io::Result<()> {
        if let Some((file, path)) = self.current.take() {
            self.finished.push_back((path, file.metadata()?.len()));
        }
        while self.finished.front().is_some_and(|(path, _)| !path.exists()) {
            self.finished.pop_front();
        }
        Ok(())
    }

    /// An earlier JVM with the same pid may have left its chunks, as happens in containers.
    fn create(&mut self) -> io::Result<(File, PathBuf)> {
        loop {
            self.sequence += 1;
            let path = self.folder.join((self.name)(std::process::id(), self.sequence));
            match File::options().write(true).create_new(true).mode(0o600).open(&path) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                created => return Ok((created?, path)),
            }
        }
    }

    fn make_room(&mut self, current_bytes: u64) {
        let mut bytes = current_bytes + self.finished.iter().map(|(_, bytes)| bytes).sum::<u64>();
        while bytes > self.max_bytes
            && let Some((path, size)) = self.finished.pop_front()
        {
            self.lost_chunks += u64::from(fs::remove_file(path).is_ok());
            bytes -= size;
        }
    }
}
