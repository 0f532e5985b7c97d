//! Takes a session's finished chunks, each exactly once.

use std::fs::File;

use jetlag_attach::{ChunkFolder, Session};
use jetlag_batch::{Loss, Outcome, limits};
use jetlag_jfr::ChunkHeader;
use jetlag_profile::{Nanos, TimeRange, Timestamp};
use serde::{Deserialize, Serialize};

use super::allocators::Sightings;
use super::chunk_file::{has_run_its_time, header, range, read};
use super::packer::{self, Packer};

/// Past this, chunks wait for the next batch.
const MOST_BATCH_BYTES: usize = 32 << 20;
/// Chunks that are further apart have lost one between them.
const LONGEST_SEAM: Nanos = Nanos::SECOND.times(2);

/// What has been taken.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Cursor {
    /// The end of the JDK's last chunk.
    pub recorder: Timestamp,
    /// The name of the agent's.
    pub agent: String,
}

#[derive(Default)]
pub struct Harvest {
    pub packer: Packer,
    pub covers: Option<TimeRange>,
    pub losses: Vec<Loss>,
    pub cursor: Cursor,
    pub sightings: Sightings,
    /// More chunks are ready.
    pub is_full: bool,
    bytes: usize,
    recorder_names: Vec<String>,
    agent_names: Vec<String>,
}

impl Harvest {
    /// `is_last` also takes the chunks that are still open, as far as they were flushed.
    pub fn of(session: &Session, cursor: &Cursor, is_last: bool) -> Self {
        let mut harvest = Self { cursor: cursor.clone(), ..Self::default() };
        let held = session.recorder_chunks.iter().flat_map(ChunkFolder::held);
        let mut chunks: Vec<_> = held.filter_map(|(name, file)| Some((header(file)?, name, file))).collect();
        chunks.sort_by_key(|(header, ..)| header.clock.start_nanos);
        for (header, name, file) in chunks.into_iter().filter(|(header, ..)| is_last || !header.is_live) {
            let (range, taken_until) = (range(&header), harvest.cursor.recorder);
            if range.end > taken_until {
                if !harvest.add(file, &header) {
                    break;
                }
                if range.start.since(taken_until) > LONGEST_SEAM {
                    let reason =
                        "The JDK's recorder stopped, or dropped chunks before the collector came for them.";
                    harvest.lose(
                        Outcome::Dropped,
                        TimeRange { start: taken_until, end: range.start },
                        reason,
                    );
                }
                harvest.cursor.recorder = range.end;
            }
            harvest.recorder_names.push(name.to_owned());
        }
        let mut chunks = session.agent_chunks.iter().flat_map(ChunkFolder::held).peekable();
        while let Some((name, file)) = chunks.next() {
            let header = header(file);
            if !is_last && chunks.peek().is_none() && !header.as_ref().is_some_and(has_run_its_time) {
                break;
            }
            if let Some(header) = header.filter(|_| name > harvest.cursor.agent.as_str()) {
                if !harvest.add(file, &header) {
                    break;
                }
                harvest.cursor.agent = name.to_owned();
            }
            harvest.agent_names.push(name.to_owned());
        }
        harvest
    }

    /// Once its batch and its cursor are on disk.
    pub fn release(&self, session: &mut Session) {
        if let Some(chunks) = &mut session.recorder_chunks {
            self.recorder_names.iter().for_each(|name| chunks.release(name));
        }
        if let Some(chunks) = &mut session.agent_chunks {
            self.agent_names.iter().for_each(|name| chunks.remove(name));
        }
    }

    pub fn lose(&mut self, outcome: Outcome, range: TimeRange, reason: &str) {
        if self.losses.len() < limits::LOSSES {
            self.losses.push(Loss {
                outcome,
                batches: 1,
                from: range.start,
                to: range.end,
                reason: reason.into(),
            });
        }
    }

    /// False when the batch has no room for it.
    fn add(&mut self, file: &File, header: &ChunkHeader) -> bool {
        self.is_full |= self.bytes >= MOST_BATCH_BYTES;
        if self.is_full {
            return false;
        }
        self.bytes += header.size;
        let _turn = packer::turn_for(header.size);
        match read(file, &mut self.sightings) {
            Ok((bytes, range)) => {
                self.packer.add(bytes);
                self.covers = Some(self.covers.map_or(range, |covers| covers.hull(range)));
            }
            Err(error) => {
                self.lose(Outcome::Truncated, range(header), &format!("A chunk could not be read: {error}."));
            }
        }
        true
    }
}
