//! The fixed 68 bytes that open a chunk, and the clock that they define.

use std::fmt;

use crate::error::LossCause;
use crate::limits;

pub const MAGIC: &[u8; 4] = b"FLR\0";
pub const HEADER_BYTES: usize = 68;
/// This byte is 0 once the chunk is finished.
const STATE_AT: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    pub major: u16,
    pub minor: u16,
}

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}.{}", self.major, self.minor)
    }
}

/// Ties one chunk's ticks to Unix time. It holds for that chunk alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Clock {
    pub start_nanos: i64,
    pub start_ticks: i64,
    pub ticks_per_second: i64,
}

impl Clock {
    /// Rounds as the JDK's reader does, so that both give the same nanosecond.
    #[inline]
    pub fn nanos(&self, ticks: i64) -> i64 {
        (ticks as f64 / (self.ticks_per_second as f64 / 1e9)) as i64
    }

    #[inline]
    pub fn unix_nanos(&self, ticks: i64) -> i64 {
        self.start_nanos.saturating_add(self.nanos(ticks.wrapping_sub(self.start_ticks)))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct ChunkHeader {
    pub version: Version,
    pub size: usize,
    pub checkpoint_offset: usize,
    pub metadata_offset: usize,
    pub clock: Clock,
    /// OpenJ9 always writes 0.
    pub duration_nanos: i64,
    /// The JVM was still writing this chunk. It is whole up to `size`.
    pub is_live: bool,
}

impl ChunkHeader {
    /// Reads the header at the start of `bytes`, which begin with the magic.
    pub fn parse(bytes: &[u8]) -> Result<Self, LossCause> {
        let cut_off = LossCause::CutOff { expected: HEADER_BYTES as u64 };
        let Some(bytes) = bytes.first_chunk::<HEADER_BYTES>() else { return Err(cut_off) };
        let version = Version {
            major: u16::from_be_bytes([bytes[4], bytes[5]]),
            minor: u16::from_be_bytes([bytes[6], bytes[7]]),
        };
        match (version.major, version.minor) {
            (1 | 2, _) => {}
            (0, 9) => return Err(LossCause::OracleFormat),
            _ => return Err(LossCause::UnknownFormat(version)),
        }
        let words = bytes[8..].as_chunks::<8>().0;
        let [size, checkpoint, metadata, start_nanos, duration_nanos, start_ticks, ticks_per_second] =
            std::array::from_fn(|index| i64::from_be_bytes(words[index]));
        if checkpoint == 0 || metadata == 0 {
            return Err(LossCause::Unfinished);
        }
        let body = HEADER_BYTES as i64..size;
        if !body.contains(&checkpoint)
            || !body.contains(&metadata)
            || ticks_per_second <= 0
            || start_nanos < 0
        {
            return Err(LossCause::Header);
        }
        if size as u64 > limits::CHUNK_BYTES {
            return Err(LossCause::TooLarge(size as u64));
        }
        Ok(Self {
            version,
            size: size as usize,
            checkpoint_offset: checkpoint as usize,
            metadata_offset: metadata as usize,
            clock: Clock { start_nanos, start_ticks, ticks_per_second },
            duration_nanos: duration_nanos.max(0),
            is_live: bytes[STATE_AT] != 0,
        })
    }

    /// For a copy of a live chunk, up to its stated size. The JDK's tools would wait for the rest.
    pub fn mark_finished(chunk: &mut [u8]) {
        chunk[STATE_AT] = 0;
    }
}
