//! Frees a download's room on the disk as it is read, so that saving it takes no more than it had.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};

const STEP_BYTES: u64 = 1 << 20;

/// What has been read is gone.
pub struct Spent {
    file: File,
    freed_bytes: u64,
}

impl Spent {
    pub fn new(file: File) -> Self {
        Self { file, freed_bytes: 0 }
    }
}

impl Read for Spent {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.file.read(buffer)?;
        let position = self.file.stream_position()?;
        if count == 0 || position >= self.freed_bytes + STEP_BYTES {
            // A file system without holes just keeps the room.
            #[cfg(target_os = "linux")]
            {
                use rustix::fs::{FallocateFlags as Flags, fallocate};
                _ = fallocate(&self.file, Flags::PUNCH_HOLE | Flags::KEEP_SIZE, 0, position);
            }
            self.freed_bytes = position;
        }
        Ok(count)
    }
}

impl Seek for Spent {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        self.file.seek(position)
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::io::Write;
    use std::os::unix::fs::MetadataExt;

    use super::*;

    #[test]
    fn every_byte_arrives_and_leaves_the_disk() {
        let (bytes, mut file) =
            (Vec::from_iter((0..5 << 20).map(|at: u32| (at % 251) as u8)), tempfile::tempfile().unwrap());
        file.write_all(&bytes).unwrap();
        let (mut spent, mut read) = (Spent::new(file), Vec::new());
        spent.rewind().unwrap();
        spent.read_to_end(&mut read).unwrap();
        assert!(read == bytes);
        assert!(spent.file.metadata().unwrap().blocks() * 512 < STEP_BYTES);
    }
}
