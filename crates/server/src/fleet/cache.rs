//! The last few profiles that were read. A page asks for several views of one, and a timeline for hundreds.

use std::hash::{Hash, Hasher};
use std::sync::Arc;
use std::time::Duration;

use jetlag_analysis::{Analyzer, format};
use jetlag_profile::{JvmEnd, TimeRange};
use jetlag_store::{Limits, Request};

use crate::lru::Lru;

const MOST_PROFILES: u32 = 12;
const LONGEST_UNUSED: Duration = Duration::from_secs(120);

#[derive(Clone, PartialEq, Eq)]
pub struct Key {
    pub request: Request,
    pub window: TimeRange,
    pub revision: u64,
    /// By target. They come with statuses, which change no revision.
    pub ends: Vec<Option<JvmEnd>>,
}

impl Hash for Key {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.request.range, self.window, self.revision).hash(state);
    }
}

#[derive(Clone)]
pub struct Read {
    pub analyzer: Arc<Analyzer>,
    pub dump_limit: Option<usize>,
}

pub type Cache = Lru<Key, Read>;

/// All profiles together may be as large as one view's. Each takes a least share, which bounds their number.
pub fn new(limits: Limits) -> Cache {
    const CAPACITY: u32 = 1_000 * MOST_PROFILES;
    Lru::new(CAPACITY, LONGEST_UNUSED, move |read: &Read| {
        let share = format::share(size(&read.analyzer), limits.events);
        ((share * f64::from(CAPACITY)).ceil() as u32).max(CAPACITY / MOST_PROFILES)
    })
}

/// In rows, or what takes about as much memory once the views have their indexes.
fn size(analyzer: &Analyzer) -> u64 {
    let profile = analyzer.profile();
    let rows: usize = profile.series.iter().map(|series| series.samples.iter().len()).sum();
    let dumps: usize = profile.dumps.iter().map(|dump| dump.text.len() / 32).sum();
    (rows + profile.stacks.node_count() + profile.trace.calls.len() + dumps) as u64
}
