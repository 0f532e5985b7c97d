//! A chunk in a file that a JVM may still be writing, or may have forged.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

use jetlag_attach::Session;
use jetlag_jfr::{ChunkHeader, HEADER_BYTES};
use jetlag_profile::{Nanos, TimeRange, Timestamp};

use super::allocators::Sightings;
use super::{BATCH_PERIOD, blanking};

/// The agent ends a chunk with the first flush that makes it this long, and flushes each second.
pub const AGENT_ROTATION: Nanos = Nanos(BATCH_PERIOD.0 - Nanos::SECOND.0 / 2);
/// The JDK aims at 12 MB, and the agent at 4.
const MOST_BYTES: usize = 32 << 20;

#[derive(Clone, Copy)]
pub struct AgentProgress {
    /// The end of its last whole chunk.
    pub finished: Timestamp,
    pub flushed: Timestamp,
}

impl AgentProgress {
    pub fn of(session: &Session) -> Option<Self> {
        let newest = header(session.agent_chunks.as_ref()?.held().last()?.1)?;
        let TimeRange { start, end } = range(&newest);
        Some(Self { finished: if has_run_its_time(&newest) { end } else { start }, flushed: end })
    }
}

/// For a chunk of the agent's.
pub fn has_run_its_time(header: &ChunkHeader) -> bool {
    range(header).duration() >= AGENT_ROTATION
}

/// As far as it is flushed, and without its secrets.
pub fn read(file: &File, sightings: &mut Sightings) -> io::Result<(Vec<u8>, TimeRange)> {
    // The header is kept as it was read, since an open chunk's goes on changing.
    let mut bytes = vec![0; HEADER_BYTES];
    file.read_exact_at(&mut bytes, 0)?;
    let header = ChunkHeader::parse(&bytes).map_err(io::Error::other)?;
    if header.size > MOST_BYTES {
        return Err(io::Error::other(format!("it has {} MiB, which is too large", header.size >> 20)));
    }
    bytes.resize(header.size, 0);
    file.read_exact_at(&mut bytes[HEADER_BYTES..], HEADER_BYTES as u64)?;
    blanking::blank(&mut bytes, |chunk| sightings.add(chunk)).map_err(io::Error::other)?;
    Ok((bytes, range(&header)))
}

/// None until it has been flushed, which on JDK 8 and 11 is when it is finished.
pub fn header(file: &File) -> Option<ChunkHeader> {
    let mut bytes = [0; HEADER_BYTES];
    file.read_exact_at(&mut bytes, 0).ok()?;
    ChunkHeader::parse(&bytes).ok()
}

pub fn range(header: &ChunkHeader) -> TimeRange {
    let start = Timestamp(header.clock.start_nanos);
    TimeRange { start, end: start.plus(Nanos(header.duration_nanos.cast_unsigned())) }
}
