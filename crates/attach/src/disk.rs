//! How much may be recorded on a disk. HotSpot aborts when its recorder finds the disk full.

use crate::{Error, MIB, Result};

/// Left free at all times. It holds what the recorder has buffered, and what it writes between two looks.
pub const RESERVE: u64 = 16 * MIB;
const NEEDED: u64 = 2 * RESERVE;

/// The size at which to stop. The JVM copies the data when it stops, and the data may overshoot by half.
pub fn budget(folder: &str, free_bytes: u64, wanted_bytes: u64) -> Result<u64> {
    if free_bytes < NEEDED {
        return Err(Error::DiskFull { folder: folder.to_owned(), free: free_bytes, needed: NEEDED });
    }
    Ok(wanted_bytes.min((free_bytes - RESERVE) / 3))
}

/// Stopping copies the data, so there must be room for it once more.
pub fn is_low(free_bytes: u64, recorded_bytes: u64) -> bool {
    free_bytes < RESERVE + recorded_bytes
}
