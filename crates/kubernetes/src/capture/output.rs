//! The file on this machine. It takes its name last, so that a failure spares an earlier file.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};

pub struct Output {
    path: PathBuf,
    partial_path: PathBuf,
    file: File,
    bytes: u64,
}

impl Output {
    pub fn create(path: &Path) -> Result<Self> {
        let failed = |cause| Error::Output { path: path.to_owned(), cause };
        let partial_path = path.with_added_extension("part");
        let file = File::create(&partial_path).map_err(failed)?;
        Ok(Self { path: path.to_owned(), partial_path, file, bytes: 0 })
    }

    pub fn failed(&self, cause: io::Error) -> Error {
        Error::Output { path: self.path.clone(), cause }
    }

    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// A nameless file on the same disk.
    pub fn scratch_file(&self) -> io::Result<File> {
        tempfile::tempfile_in(Path::new(".").join(&self.path).with_file_name(""))
    }

    pub fn append(&mut self, bytes: &[u8]) -> Result<()> {
        self.file.write_all(bytes).map_err(|cause| self.failed(cause))?;
        self.bytes += bytes.len() as u64;
        Ok(())
    }

    pub fn replace_with(&mut self, parts: impl Iterator<Item = impl Read>) -> io::Result<()> {
        self.file.set_len(0)?;
        self.file.rewind()?;
        self.bytes = 0;
        for mut part in parts {
            self.bytes += io::copy(&mut part, &mut self.file)?;
        }
        Ok(())
    }

    /// Gives the file its name, unless it is empty.
    pub fn close(self) -> Result<()> {
        let Self { path, partial_path, file, bytes } = self;
        drop(file);
        let closed = if bytes == 0 { fs::remove_file(partial_path) } else { fs::rename(partial_path, &path) };
        closed.map_err(|cause| Error::Output { path, cause })
    }
}
