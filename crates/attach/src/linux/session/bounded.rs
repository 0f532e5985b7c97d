//! A session that ends at a time or a size, and is then handed over whole.

use std::fs::File;
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::Session;
use crate::error::Doing;
use crate::linux::chunk_folder::{ChunkFolder, size};
use crate::linux::recorder::RECORDING_FILE;
use crate::linux::wire::Deadline;
use crate::{Ending, Error, Result, jfr};

const DUMP_FILE: &str = "thread-dump.jfr";
const TICK: Duration = Duration::from_secs(1);

impl Session {
    /// Where the agent writes its chunks, as the JVM sees it. None when the JDK samples.
    pub fn agent_folder(&self) -> Option<&str> {
        self.agent_chunks.as_ref().map(|chunks| chunks.folder.path())
    }

    pub fn elapsed(&self) -> Duration {
        self.began.elapsed()
    }

    /// Calls `tick` at once, and then about once a second.
    pub fn wait(&mut self, stop: &AtomicBool, mut tick: impl FnMut(&Self)) -> Ending {
        loop {
            tick(self);
            if let Some(ending) = Deadline::after(TICK).poll(|| self.ending(stop)) {
                self.warnings.extend(ending.warning(self.plan.max_bytes));
                return ending;
            }
        }
    }

    fn ending(&mut self, stop: &AtomicBool) -> Option<Ending> {
        if !self.jvm.is_alive() {
            return Some(Ending::JvmEnded);
        }
        self.follow();
        let endings = [
            (stop.load(Ordering::Relaxed), Ending::Interrupted),
            (self.elapsed() >= self.plan.longest(), Ending::Elapsed),
            (self.bytes() >= self.plan.max_bytes, Ending::SizeLimit),
            (self.is_disk_low(), Ending::DiskLow),
        ];
        endings.into_iter().find_map(|(applies, ending)| applies.then_some(ending))
    }

    /// The JDK's recorder takes its own.
    fn last_dump(&mut self) -> Option<File> {
        if self.engines.has_recorder() || !self.jvm.is_alive() {
            return None;
        }
        let write = |chunk: Vec<u8>| {
            self.folder().create(DUMP_FILE).and_then(|mut file| file.write_all(&chunk))?;
            self.folder().open(DUMP_FILE)
        };
        let file = self.take_dump().and_then(|chunk| write(chunk).doing("write in the JVM's /tmp"));
        file.inspect_err(|error| {
            self.warnings.push(format!("there is no thread dump, because {}", error.cause()))
        })
        .ok()
    }

    /// Stops the recording, and gives the files that make it up, in order. From a JVM that was killed or that
    /// hangs, it saves what had reached the disk.
    pub fn finish(&mut self) -> Result<Vec<File>> {
        let dump = self.last_dump();
        let stopped = self.stop();
        self.warnings.extend(self.agent_status().and_then(|status| status.warning()));
        let samples: Vec<File> = self.agent_chunks.iter_mut().flat_map(ChunkFolder::take_all).collect();
        let Some(file) = self.recorder.take_output(&self.workspace.folder) else {
            self.is_whole = !samples.is_empty();
            return match (self.is_whole, self.jvm.is_alive()) {
                (true, _) => Ok(samples.into_iter().chain(dump).collect()),
                (false, true) => Err(Error::NoAnswer(jfr::PATIENCE)),
                (false, false) => Err(Error::NothingRecorded),
            };
        };
        let chunks: Vec<File> = self.recorder_chunks.iter_mut().flat_map(ChunkFolder::take_all).collect();
        self.is_whole = size(&file) > 0 && (stopped.is_ok() || size(&file) >= chunks.iter().map(size).sum());
        if self.is_whole {
            return Ok([file].into_iter().chain(samples).collect());
        }
        let cause = match stopped {
            Ok(()) => Error::refused("JFR.stop", "It wrote no file. Its log may say why"),
            Err(Error::Ended) => Error::NothingRecorded,
            Err(error) => {
                // The JVM will write here when the recording's time is up.
                self.workspace.is_kept = true;
                let path = &self.recorder.template.path;
                self.warnings
                    .push(format!("if the JVM recovers, it leaves the whole recording in its {path}"));
                error
            }
        };
        if chunks.is_empty() && samples.is_empty() {
            return Err(cause);
        }
        let reason = if self.jvm.is_alive() { cause.cause() } else { "the JVM was killed".into() };
        self.warnings.push(format!("{reason}, so this is only what its recorder had written by then"));
        // The agent's go first, since the recorder's last chunk may be cut off.
        Ok(samples.into_iter().chain(chunks).collect())
    }

    /// Leaves a finished recording on the JVM's disk, and gives its file or folder there. None if there are only
    /// chunks that were saved from a JVM that did not finish it.
    pub fn keep(&mut self) -> Option<String> {
        self.workspace.is_kept |= self.is_whole;
        let (folder, is_one_file) = (self.folder(), self.agent_chunks.is_none());
        let path = if is_one_file { folder.path_of(RECORDING_FILE) } else { folder.path().to_owned() };
        self.is_whole.then_some(path)
    }
}
