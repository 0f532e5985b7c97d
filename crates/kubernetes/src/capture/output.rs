//! The recording as it arrives. It still holds its secrets, so its file has no name.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};

pub struct Output {
    folder: PathBuf,
    file: File,
    bytes: u64,
}

impl Output {
    pub fn create(folder: &Path) -> Result<Self> {
        let failed = |cause| Error::Output { path: folder.to_owned(), cause };
        Ok(Self { folder: folder.to_owned(), file: tempfile::tempfile_in(folder).map_err(failed)?, bytes: 0 })
    }

    pub fn failed(&self, cause: io::Error) -> Error {
        Error::Output { path: self.folder.clone(), cause }
    }

    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// Another nameless file on the same disk.
    pub fn scratch_file(&self) -> io::Result<File> {
        tempfile::tempfile_in(&self.folder)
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

    /// None if nothing has arrived.
    pub fn into_file(self) -> Option<File> {
        (self.bytes > 0).then_some(self.file)
    }
}
