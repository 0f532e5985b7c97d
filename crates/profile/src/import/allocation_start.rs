//! Takes off what threads allocated before the recording began.
//!
//! On many JDKs a thread's first `jdk.ObjectAllocationSample` weighs all that it ever allocated
//! (JDK-8307488, JDK-8362573), which would blame one innocent stack for hours of history.

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

use super::rulings::Rulings;
use crate::ids::{Id, JvmId};
use crate::profile::Profile;
use crate::sample::Sample;
use crate::series::Series;
use crate::source::SourceType;
use crate::threads::ThreadIdentity;
use crate::time::Timestamp;

/// A first sample is history when it weighs this many times what is usual for its thread and its JVM.
const OUTLIER_FACTOR: u64 = 8;

/// Less history than this misleads nobody.
const MIN_HISTORY_BYTES: u64 = 1 << 20;

struct ThreadWeights {
    first: (Timestamp, u64),
    heaviest_later: u64,
}

/// One sample that holds history, and what it weighs without.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub(super) struct Correction {
    java_id: u64,
    os_id: u64,
    sample: (Timestamp, u64),
    weight: u64,
}

fn is_affected(series: &Series) -> bool {
    series.source.source_type == SourceType::AllocationSample
}

pub(super) fn find_history(profile: &Profile, rulings: &mut [Rulings]) {
    let rows = || {
        profile.series.iter().filter(|series| is_affected(series)).flat_map(|series| series.samples.iter())
    };
    let identity = |row: &Sample| profile.threads[row.thread].identity();

    let mut threads: HashMap<ThreadIdentity, ThreadWeights> = HashMap::new();
    // Each JVM's later samples, counted by the power of two of their weight.
    let mut magnitudes: HashMap<JvmId, [u64; 64]> = HashMap::new();
    for row in rows() {
        let mut sample = (row.time, row.weight);
        let Some(thread) = threads.get_mut(&identity(&row)) else {
            threads.insert(identity(&row), ThreadWeights { first: sample, heaviest_later: 0 });
            continue;
        };
        if sample.0 < thread.first.0 {
            std::mem::swap(&mut sample, &mut thread.first);
        }
        thread.heaviest_later = thread.heaviest_later.max(sample.1);
        magnitudes.entry(identity(&row).jvm).or_insert([0; 64])[sample.1.max(1).ilog2() as usize] += 1;
    }

    for (identity, thread) in
        threads.into_iter().filter(|(identity, _)| !profile.new_threads.contains(identity))
    {
        let ThreadIdentity { jvm, java_id, os_id } = identity;
        let usual = thread.heaviest_later.max(magnitudes.get(&jvm).map_or(0, median));
        if usual > 0 && thread.first.1 > MIN_HISTORY_BYTES.max(usual.saturating_mul(OUTLIER_FACTOR)) {
            let weight = magnitudes.get(&jvm).map_or(usual, median);
            rulings[jvm.index()].corrections.push(Correction {
                java_id,
                os_id,
                sample: thread.first,
                weight,
            });
        }
    }
}

pub(super) fn exclude_history(profile: &mut Profile, rulings: &[Rulings]) {
    let corrections = (0..).map(JvmId::from_index).zip(rulings).flat_map(|(jvm, rulings)| {
        rulings.corrections.iter().map(move |&Correction { java_id, os_id, sample, weight }| {
            ((ThreadIdentity { jvm, java_id, os_id }, sample), weight.min(sample.1))
        })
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
