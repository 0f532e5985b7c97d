//! What a JVM's chunks say of each other.
//!
//! Jetlag first reads all chunks to find these facts, and then corrects the rows by them. A chunk that is sent alone
//! takes them along, and so has exactly the rows that it has in the whole recording. docs/server.md has their JSON.

use serde::{Deserialize, Serialize};

use super::agent_runtime;
use super::allocation_start::{self, InflatedSample};
use super::joining::{self, IoCall, JvmThread};
use super::overlap::{self, Coverage};
use super::settings::Settings;
use crate::ids::{Id, JvmId};
use crate::jvm::{Jvm, JvmFacts};
use crate::profile::Profile;
use crate::threads::ThreadIdentity;
use crate::time::TimeRange;

/// Facts about the rest of one JVM's recording.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct RecordingContext {
    pub(super) jvm: JvmFacts,
    pub(super) settings: Settings,
    pub(super) jvm_threads: Vec<JvmThread>,
    /// Each address or path as our agent notes it, and as the program named it.
    pub(super) io_names: Vec<(String, String)>,
    /// The calls during which a sample was taken that names no file or address.
    pub(super) io_calls: Vec<IoCall>,
    pub(super) sources: Vec<Coverage>,
    /// When the JDK's recorder recorded collections.
    pub(super) jdk_collections: Vec<TimeRange>,
    pub(super) inflated_samples: Vec<InflatedSample>,
    /// The recording goes on, with the same sources. The facts above are then found in the chunks at hand.
    pub(super) is_live: bool,
    /// The Java ids of the threads that had allocation samples in earlier chunks, or started in one.
    pub(super) sampled_threads: Vec<u64>,
}

type Find = fn(&Profile, &mut [RecordingContext]);
type Apply = fn(&mut Profile, &[RecordingContext]);

/// Each builds on those before it.
const STEPS: [(Find, Apply); 5] = [
    (joining::find_threads, joining::identify_threads),
    (joining::find_io_names, joining::name_io_subjects),
    (overlap::find_coverage, overlap::keep_best_sources),
    (agent_runtime::find_jdk_time, agent_runtime::fill_other_time),
    (allocation_start::find_history, allocation_start::exclude_history),
];

/// Finds each JVM's context, and corrects the rows by it.
pub(super) fn reconcile(profile: &mut Profile) -> Vec<RecordingContext> {
    complete(vec![RecordingContext::default(); profile.jvms.len()], profile)
}

fn complete(mut contexts: Vec<RecordingContext>, profile: &mut Profile) -> Vec<RecordingContext> {
    for (find, apply) in STEPS {
        find(profile, &mut contexts);
        apply(profile, &contexts);
    }
    contexts
}

impl RecordingContext {
    /// Stands among Java ids for all virtual threads, whose samples share their carriers' counts.
    pub const VIRTUAL_THREADS: u64 = u64::MAX;

    /// More would outgrow a batch's envelope. The samples of the others keep an unknown file or address.
    const MOST_IO_CALLS: usize = 10_000;

    pub fn live(sampled_threads: Vec<u64>, has_jdk_recorder: bool) -> Self {
        let jdk_collections = Vec::from_iter(has_jdk_recorder.then_some(TimeRange::ALL));
        Self { is_live: true, sampled_threads, jdk_collections, ..Self::default() }
    }

    pub fn is_live(&self) -> bool {
        self.is_live
    }

    /// Corrects a profile of some of the JVM's chunks.
    pub(super) fn apply(&self, profile: &mut Profile) {
        if !self.is_live {
            return STEPS.iter().for_each(|(_, apply)| apply(profile, std::slice::from_ref(self)));
        }
        let identity = |java_id: &u64| ThreadIdentity { jvm: JvmId::default(), java_id: *java_id, os_id: 0 };
        profile.new_threads.extend(self.sampled_threads.iter().map(identity));
        let (sources, jdk_collections) = (overlap::at_all_times(profile), self.jdk_collections.clone());
        complete(vec![Self { sources, jdk_collections, ..Self::default() }], profile);
    }
}

/// Where an import put one chunk.
pub(super) struct Placement {
    pub jvm: JvmId,
    pub observed: TimeRange,
    pub settings: Settings,
}

/// A recording that is ready to be sent a chunk at a time.
pub struct Split {
    pub jvms: Vec<Jvm>,
    pub warnings: Vec<String>,
    /// Those of the warnings that are about bytes in no chunk.
    pub losses: Vec<String>,
    /// None for a chunk that cannot be read.
    pub(super) placements: Vec<Option<Placement>>,
    pub(super) contexts: Vec<RecordingContext>,
}

pub struct SplitChunk {
    pub jvm: JvmId,
    pub range: TimeRange,
    pub context: RecordingContext,
}

impl Split {
    /// One for each chunk that was kept, in their order. None for a chunk that cannot be read.
    pub fn chunks(&self) -> impl Iterator<Item = Option<SplitChunk>> {
        self.placements.iter().map(|placement| {
            let &Placement { jvm, observed: range, ref settings } = placement.as_ref()?;
            let whole = &self.contexts[jvm.index()];
            let io_calls = whole.io_calls.iter().filter(|call| call.range.overlaps(range));
            let context = RecordingContext {
                jvm: self.jvms[jvm.index()].facts.clone(),
                settings: settings.clone(),
                jvm_threads: whole.jvm_threads.clone(),
                io_names: whole.io_names.clone(),
                io_calls: io_calls.take(RecordingContext::MOST_IO_CALLS).cloned().collect(),
                sources: whole.sources.iter().map(|coverage| coverage.within(range)).collect(),
                jdk_collections: whole
                    .jdk_collections
                    .iter()
                    .copied()
                    .filter(|each| each.start <= range.end)
                    .collect(),
                inflated_samples: whole.inflated_samples.clone(),
                ..RecordingContext::default()
            };
            Some(SplitChunk { jvm, range, context })
        })
    }
}
