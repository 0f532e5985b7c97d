//! Takes off what threads allocated before the recording began.
//!
//! On many JDKs a thread's first `jdk.ObjectAllocationSample` weighs all that it ever allocated
//! (JDK-8307488, JDK-8362573), which would blame one innocent stack for hours of history.

use std::collections::BinaryHeap;

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

use super::context::RecordingContext;
use crate::ids::{Id, JvmId};
use crate::jvm::Jvm;
use crate::profile::Profile;
use crate::sample::Sample;
use crate::series::Series;
use crate::source::SourceType;
use crate::threads::ThreadIdentity;
use crate::time::{Nanos, Timestamp};

/// A first sample is history when it weighs this many times what is usual for its thread and its JVM.
const OUTLIER_FACTOR: u64 = 8;

/// Less history than this misleads nobody.
const MIN_HISTORY_BYTES: u64 = 1 << 20;

/// A recording that was to start with its JVM, and starts later than this, has lost its first chunks.
const LONGEST_START: Nanos = Nanos::SECOND.times(30);

/// A virtual thread's sample weighs what its carrier allocated, and names no carrier. Each carrier's first is taken to
/// be among this many of the earliest, for each processor.
const FIRSTS_A_CARRIER: usize = 4;

/// The samples of one thread, or of all virtual ones, in one recording.
#[derive(Default)]
struct Weights {
    firsts: BinaryHeap<((Timestamp, u64), ThreadIdentity)>,
    heaviest_later: u64,
}

/// A sample that holds what its thread allocated before the recording.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub(super) struct InflatedSample {
    java_id: u64,
    os_id: u64,
    time: Timestamp,
    bytes: u64,
    /// What the JVM's other samples weigh.
    usual_bytes: u64,
}

fn is_affected(series: &Series) -> bool {
    series.source.source_type == SourceType::AllocationSample
}

pub(super) fn find_history(profile: &Profile, contexts: &mut [RecordingContext]) {
    let resumptions = Vec::from_iter(profile.jvms.iter().map(resumptions));
    let began_with_jvm = Vec::from_iter(profile.jvms.iter().map(began_with_jvm));
    let mut streams: HashMap<(ThreadIdentity, usize), Weights> = HashMap::new();
    // Each JVM's later samples, counted by the power of two of their weight.
    let mut magnitudes: HashMap<JvmId, [u64; 64]> = HashMap::new();
    let affected = profile.series.iter().filter(|series| is_affected(series));
    for row in affected.flat_map(|series| series.samples.iter()) {
        let thread = profile.threads[row.thread];
        let (owner, most_firsts) = if thread.is_virtual {
            let processors = profile.jvms[thread.jvm.index()].facts.hardware_threads.unwrap_or(8) as usize;
            let all =
                ThreadIdentity { jvm: thread.jvm, java_id: RecordingContext::VIRTUAL_THREADS, os_id: 0 };
            (all, FIRSTS_A_CARRIER.saturating_mul(processors))
        } else {
            (thread.identity(), 1)
        };
        let recording = resumptions[thread.jvm.index()].partition_point(|start| *start <= row.time);
        let stream = streams.entry((owner, recording)).or_default();
        stream.firsts.push(((row.time, row.weight), thread.identity()));
        if stream.firsts.len() > most_firsts
            && let Some(((_, weight), _)) = stream.firsts.pop()
        {
            stream.heaviest_later = stream.heaviest_later.max(weight);
            magnitudes.entry(thread.jvm).or_insert([0; 64])[weight.max(1).ilog2() as usize] += 1;
        }
    }

    for ((owner, recording), stream) in &streams {
        let is_resumed = (0..*recording).any(|earlier| streams.contains_key(&(*owner, earlier)));
        let weight = magnitudes.get(&owner.jvm).map_or(0, median);
        let usual = stream.heaviest_later.max(weight);
        let is_new =
            profile.new_threads.contains(owner) || (*recording == 0 && began_with_jvm[owner.jvm.index()]);
        if usual == 0 || (is_new && !is_resumed) {
            continue;
        }
        let least = MIN_HISTORY_BYTES.max(usual.saturating_mul(OUTLIER_FACTOR));
        for &((time, bytes), ThreadIdentity { jvm, java_id, os_id }) in &stream.firsts {
            if bytes > least {
                let inflated = InflatedSample { java_id, os_id, time, bytes, usual_bytes: weight };
                contexts[jvm.index()].inflated_samples.push(inflated);
            }
        }
    }
}

/// Its threads then have no history, and a heavy first sample is a real allocation.
fn began_with_jvm(jvm: &Jvm) -> bool {
    let facts = &jvm.facts;
    let was_told = facts.option("-XX:StartFlightRecording").is_some_and(|options| !options.contains("delay"))
        || facts.agent.as_ref().is_some_and(|agent| agent.has_debug_information_from_start);
    was_told && facts.started.is_some_and(|started| jvm.range().start.since(started) < LONGEST_START)
}

/// Where the recorded time goes on after a gap, whose allocation the next samples hold.
fn resumptions(jvm: &Jvm) -> Vec<Timestamp> {
    let gaps = jvm.recorded.windows(2).filter(|pair| pair[1].start > pair[0].end.plus(Nanos::SECOND));
    gaps.map(|pair| pair[1].start).collect()
}

pub(super) fn exclude_history(profile: &mut Profile, contexts: &[RecordingContext]) {
    let corrections = (0..).map(JvmId::from_index).zip(contexts).flat_map(|(jvm, context)| {
        context.inflated_samples.iter().map(
            move |&InflatedSample { java_id, os_id, time, bytes, usual_bytes }| {
                ((ThreadIdentity { jvm, java_id, os_id }, (time, bytes)), usual_bytes.min(bytes))
            },
        )
    });
    let corrections: HashMap<(ThreadIdentity, (Timestamp, u64)), u64> = corrections.collect();
    let correction =
        |row: &Sample| corrections.get(&(profile.threads[row.thread].identity(), (row.time, row.weight)));
    if corrections.is_empty() {
        return;
    }
    for series in profile.series.iter_mut().filter(|series| is_affected(series)) {
        let excess = series.samples.iter().filter_map(|row| Some(row.weight - correction(&row)?));
        series.source.excluded_weight = excess.fold(0, u64::saturating_add);
        if series.source.excluded_weight > 0 {
            let corrected = series
                .samples
                .iter()
                .map(|row| Sample { weight: *correction(&row).unwrap_or(&row.weight), ..row });
            series.samples = corrected.collect();
        }
    }
}

/// To within a factor of two.
fn median(magnitudes: &[u64; 64]) -> u64 {
    let mut left = magnitudes.iter().sum::<u64>().div_ceil(2);
    let magnitude = magnitudes.iter().position(|count| {
        left = left.saturating_sub(*count);
        left == 0
    });
    1 << magnitude.unwrap_or(0)
}
