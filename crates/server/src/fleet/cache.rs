//! The last few profiles that were read. A page asks for several views of one, and a timeline for hundreds.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use jetlag_analysis::Analyzer;
use jetlag_profile::{JvmEnd, TimeRange};
use jetlag_store::Request;

use crate::error::ApiError;

const MOST_PROFILES: usize = 12;
const LONGEST_UNUSED: Duration = Duration::from_secs(120);

#[derive(PartialEq)]
pub struct Key {
    pub request: Request,
    pub window: TimeRange,
    pub revision: u64,
    /// By target. They come with statuses, which change no revision.
    pub ends: Vec<Option<JvmEnd>>,
}

#[derive(Clone)]
pub struct Read {
    pub analyzer: Arc<Analyzer>,
    pub dump_limit: Option<usize>,
}

type Slot = Arc<OnceLock<Result<Read, ApiError>>>;

/// The last used first.
#[derive(Default)]
pub struct Cache(Mutex<VecDeque<(Key, Slot, Instant)>>);

impl Cache {
    fn entries(&self) -> MutexGuard<'_, VecDeque<(Key, Slot, Instant)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Requests for the same key wait for one reading.
    pub fn get(
        &self,
        key: Key,
        read: impl FnOnce(&Request) -> Result<Read, ApiError>,
    ) -> Result<Read, ApiError> {
        let (request, mut entries) = (key.request.clone(), self.entries());
        let known = entries
            .iter()
            .position(|(known, ..)| *known == key)
            .and_then(|position| entries.remove(position));
        let slot = known.map(|(_, slot, _)| slot).unwrap_or_default();
        entries.push_front((key, slot.clone(), Instant::now()));
        drop(entries);
        let outcome = slot.get_or_init(|| read(&request)).clone();

        // All together may be as large as one view's. The first stays in any case.
        let (mut room, mut count) = (request.limits.events as i64, 0);
        self.entries().retain(|(_, slot, _)| {
            room -= slot.get().and_then(|read| read.as_ref().ok()).map_or(0, |read| size(&read.analyzer));
            count += 1;
            !matches!(slot.get(), Some(Err(_))) && (count == 1 || (room >= 0 && count <= MOST_PROFILES))
        });
        outcome
    }

    pub fn forget_unused(&self) {
        self.entries().retain(|(.., used)| used.elapsed() < LONGEST_UNUSED);
    }
}

/// In rows, or what takes about as much memory once the views have their indexes.
fn size(analyzer: &Analyzer) -> i64 {
    let profile = analyzer.profile();
    let rows: usize = profile.series.iter().map(|series| series.samples.iter().len()).sum();
    let dumps: usize = profile.dumps.iter().map(|dump| dump.text.len() / 32).sum();
    (rows + profile.stacks.node_count() + profile.trace.calls.len() + dumps) as i64
}
