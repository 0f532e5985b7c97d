//! Batches that wait for the server, on disk and within a budget.

mod format_1;

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use jetlag_batch::{BatchId, Envelope};
use jetlag_profile::Timestamp;
use tracing::warn;

use super::dropped::Dropped;
use super::lock;

/// A small file takes a whole block.
const BLOCK_BYTES: u64 = 4096;
const OVERFLOW: &str = "The collector's spool overflowed while the server took no batches. Bring the server \
                        back, or enlarge the spool.";

pub struct Spool {
    folder: PathBuf,
    budget_bytes: u64,
    queue: Mutex<Queue>,
}

struct Queue {
    /// Oldest first, with their sizes.
    batches: VecDeque<(BatchId, u64)>,
    bytes: u64,
    /// The oldest is on its way, and may well be stored.
    is_sending: bool,
    dropped: Dropped,
}

/// They sort by time.
pub fn new_id() -> BatchId {
    BatchId(format!("{:019}-{:016x}", Timestamp::now().0, fastrand::u64(..)))
}

impl Spool {
    /// Of the drafts that a killed collector left, only the `promised` ones count.
    pub fn open(folder: &Path, budget_bytes: u64, promised: &[BatchId]) -> io::Result<Self> {
        fs::create_dir_all(folder)?;
        let dropped = Dropped::open(folder.join("dropped.json"));
        let queue = Mutex::new(Queue { batches: VecDeque::new(), bytes: 0, is_sending: false, dropped });
        let spool = Self { folder: folder.to_owned(), budget_bytes, queue };
        let mut paths: Vec<PathBuf> = fs::read_dir(folder)?.flatten().map(|entry| entry.path()).collect();
        paths.sort();
        for path in paths {
            let id = BatchId(path.file_stem().unwrap_or_default().to_string_lossy().into_owned());
            match path.extension().and_then(|extension| extension.to_str()) {
                Some("batch") => spool.enqueue(&id)?,
                Some("draft") if promised.contains(&id) => spool.commit(&id)?,
                Some("draft") => fs::remove_file(path)?,
                _ => {}
            }
        }
        Ok(spool)
    }

    /// `promise` runs between the writing of the draft and its release. If it records the batch's id together with
    /// what went into the batch, then a kill at any point neither loses nor doubles that.
    pub fn add(&self, envelope: &Envelope, chunks: &[u8], promise: impl FnOnce()) {
        let draft = self.path(&envelope.id, "draft");
        let written = fs::write(&draft, envelope.seal(chunks));
        promise();
        if let Err(error) = written.and_then(|()| self.commit(&envelope.id)) {
            warn!(%error, "a batch cannot be written to the spool, and is dropped");
            _ = fs::remove_file(draft);
            let reason =
                format!("The collector could not write to its spool ({error}). Check the node's disk.");
            lock(&self.queue).dropped.note(envelope.clone(), &reason);
        }
    }

    fn commit(&self, id: &BatchId) -> io::Result<()> {
        fs::rename(self.path(id, "draft"), self.path(id, "batch"))?;
        self.enqueue(id)
    }

    fn enqueue(&self, id: &BatchId) -> io::Result<()> {
        let bytes = fs::metadata(self.path(id, "batch"))?.len().next_multiple_of(BLOCK_BYTES);
        let mut queue = lock(&self.queue);
        queue.batches.push_back((id.clone(), bytes));
        queue.bytes += bytes;
        while queue.bytes > self.budget_bytes && queue.batches.len() > usize::from(queue.is_sending) {
            let oldest = usize::from(queue.is_sending);
            self.remove(&mut queue, oldest, Some(OVERFLOW));
        }
        Ok(())
    }

    /// The oldest batch. One of the next two must follow.
    pub fn begin_sending(&self) -> Option<io::Result<Vec<u8>>> {
        let mut queue = lock(&self.queue);
        let path = self.path(&queue.batches.front()?.0, "batch");
        queue.is_sending = true;
        drop(queue);
        Some(fs::read(path).map(|batch| format_1::migrate(&batch).unwrap_or(batch)))
    }

    pub fn keep_for_later(&self) {
        lock(&self.queue).is_sending = false;
    }

    /// With a reason, it is reported as dropped.
    pub fn end_sending(&self, lost_because: Option<&str>) {
        let mut queue = lock(&self.queue);
        queue.is_sending = false;
        self.remove(&mut queue, 0, lost_because);
    }

    fn remove(&self, queue: &mut Queue, position: usize, lost_because: Option<&str>) {
        let Some((id, bytes)) = queue.batches.remove(position) else { return };
        queue.bytes -= bytes;
        let path = self.path(&id, "batch");
        if let Some((reason, envelope)) = lost_because.and_then(|reason| Some((reason, envelope_of(&path)?)))
        {
            queue.dropped.note(envelope, reason);
        }
        _ = fs::remove_file(path);
    }

    /// Turns what was dropped into batches that say so. Call it when the server takes batches.
    pub fn report_dropped(&self) {
        let reports = lock(&self.queue).dropped.take();
        reports.iter().for_each(|report| self.add(report, &[], || ()));
    }

    /// The waiting batches, their bytes, and the batches that this process has dropped.
    pub fn figures(&self) -> (usize, u64, u64) {
        let queue = lock(&self.queue);
        (queue.batches.len(), queue.bytes, queue.dropped.count)
    }

    fn path(&self, id: &BatchId, extension: &str) -> PathBuf {
        self.folder.join(format!("{}.{extension}", id.0))
    }
}

fn envelope_of(path: &Path) -> Option<Envelope> {
    Envelope::parse(&BufReader::new(File::open(path).ok()?).split(b'\n').next()?.ok()?).ok()
}

#[cfg(test)]
mod tests;
