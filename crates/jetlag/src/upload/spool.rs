//! A recording's chunks, compressed and on disk until all are read. Standard input cannot be read twice.

use std::fs::File;
use std::io::{self, Read, Seek, Write};

use jetlag_batch::Digest;

pub struct Spool {
    file: File,
    chunks: Vec<Spooled>,
    failure: Option<io::Error>,
}

pub struct Spooled {
    pub digest: Digest,
    pub compressed_bytes: usize,
}

pub type Packed = (Spooled, Vec<u8>);

impl Spool {
    pub fn new() -> io::Result<Self> {
        Ok(Self { file: tempfile::tempfile()?, chunks: Vec::new(), failure: None })
    }

    /// A failure shows in [`Spool::finish`].
    pub fn keep(&mut self, chunk: &[u8]) {
        if self.failure.is_none() {
            self.failure = self.write(chunk).err();
        }
    }

    fn write(&mut self, chunk: &[u8]) -> io::Result<()> {
        let compressed = zstd::bulk::compress(chunk, 1)?;
        self.chunks.push(Spooled { digest: Digest::of([chunk]), compressed_bytes: compressed.len() });
        self.file.write_all(&compressed)
    }

    /// The compressed size of all, and each with its bytes.
    pub fn finish(mut self) -> io::Result<(u64, impl Iterator<Item = io::Result<Packed>>)> {
        self.failure.map_or(Ok(()), Err)?;
        let size = self.file.stream_position()?;
        self.file.rewind()?;
        let chunks = self.chunks.into_iter().map(move |chunk| {
            let mut bytes = vec![0; chunk.compressed_bytes];
            self.file.read_exact(&mut bytes).map(|()| (chunk, bytes))
        });
        Ok((size, chunks))
    }
}
