//! Copies the recorder's and the agent's chunks as they grow, in case the container dies.
//!
//! A chunk only grows, and its header says how much of it is whole. From JDK 14 on that advances every
//! second, and before only when the chunk is finished.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};

use super::footprint::Footprint;
use super::output::Output;
use super::site::Site;
use super::survey::Process;
use super::transfer;
use crate::error::Result;
use crate::exec::Command;

const HEADER_BYTES: usize = 68;
const SIZE_AT: usize = 8;
const METADATA_OFFSET_AT: usize = 24;
const GENERATION_AT: usize = 64;
const FINISHED: u8 = 0;
const BEING_UPDATED: u8 = 255;

#[derive(Default)]
pub struct Backup {
    pub recorder: FolderCopy,
    pub agent: FolderCopy,
}

/// The chunks in one folder.
#[derive(Default)]
pub struct FolderCopy {
    /// As the JVM sees it. Empty when there is none or it is unknown, as on OpenJ9.
    pub folder: String,
    /// The chunks that sort before this are older than the recording, or copied already.
    pub next: String,
    chunks: BTreeMap<String, ChunkCopy>,
}

struct ChunkCopy {
    file: File,
    /// The size that the copied header states.
    whole_bytes: u64,
}

impl FolderCopy {
    /// Starting a recording opens a new chunk, so the one that is open just afterwards is its first.
    pub async fn of_recorder(site: &Site, jvm: &Process) -> Result<Self> {
        const FIND: &str = r#"ls -l "/proc/$1/fd" 2>/dev/null | grep -E '/[0-9_]{19,}\.(jfr|part)$'; true"#;
        let listing = site.container.text(&Command::script(FIND, &[&jvm.pid.to_string()])).await?;
        let open = listing
            .lines()
            .filter_map(|line| line.split_once(" -> ")?.1.rsplit_once('.')?.0.rsplit_once('/'));
        let (repository, first) = open.max().unwrap_or_default();
        Ok(Self { folder: repository.to_owned(), next: first.to_owned(), chunks: BTreeMap::new() })
    }

    /// `headers` has each chunk's header by its name, as `od` prints it.
    pub async fn follow(
        &mut self,
        footprint: &Footprint,
        site: &Site,
        jvm: &Process,
        headers: &BTreeMap<String, String>,
        output: &Output,
    ) -> Result<()> {
        for (name, header) in headers {
            let bytes: Vec<u8> =
                header.split_whitespace().filter_map(|byte| u8::from_str_radix(byte, 16).ok()).collect();
            let Ok(mut header) = <[u8; HEADER_BYTES]>::try_from(bytes) else { break };
            let number =
                |at: usize| header[at..at + 8].iter().fold(0, |sum, byte| sum << 8 | u64::from(*byte));
            let (size, generation) = (number(SIZE_AT), header[GENERATION_AT]);
            if size == 0 || number(METADATA_OFFSET_AT) == 0 || generation == BEING_UPDATED {
                break;
            }
            let failed = |cause: io::Error| output.failed(cause);
            if !self.chunks.contains_key(name) {
                self.chunks.insert(
                    name.clone(),
                    ChunkCopy { file: output.scratch_file().map_err(failed)?, whole_bytes: 0 },
                );
            }
            let Some(ChunkCopy { file, whole_bytes }) = self.chunks.get_mut(name) else { break };
            if *whole_bytes < size {
                file.seek(SeekFrom::Start(*whole_bytes)).map_err(failed)?;
                let path = jvm.path(&format!("{}/{name}", self.folder));
                transfer::read(footprint, site, &path, *whole_bytes..size, |bytes| {
                    file.write_all(bytes).map_err(failed)
                })
                .await?;
                if file.stream_position().map_err(failed)? < size {
                    break;
                }
            }
            // The JDK's tools wait for ever on a chunk that calls itself unfinished.
            header[GENERATION_AT] = FINISHED;
            file.rewind().and_then(|()| file.write_all(&header)).map_err(failed)?;
            *whole_bytes = size;
            // The agent calls a chunk finished after every flush.
            if generation == FINISHED && headers.keys().next_back() != Some(name) {
                self.next = format!("{name}+");
            }
        }
        Ok(())
    }
}

impl Backup {
    /// Takes the place of the output, if it holds more.
    pub fn rescue(self, output: &mut Output) -> io::Result<()> {
        let mut copies: Vec<ChunkCopy> =
            self.recorder.chunks.into_values().chain(self.agent.chunks.into_values()).collect();
        if copies.iter().map(|copy| copy.whole_bytes).sum::<u64>() <= output.bytes() {
            return Ok(());
        }
        copies.iter_mut().try_for_each(|copy| copy.file.rewind())?;
        output.replace_with(copies.into_iter().map(|copy| copy.file.take(copy.whole_bytes)))
    }
}
