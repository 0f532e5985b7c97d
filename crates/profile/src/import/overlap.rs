//! Leaves each JVM one source for each track at each time, when several recorders watched it at once.

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

use super::rulings::Rulings;
use crate::ids::{Id, JvmId};
use crate::profile::Profile;
use crate::sample::{Sample, Track};
use crate::series::{Samples, Series};
use crate::source::{Source, SourceType};
use crate::time::{Nanos, TimeRange, Timestamp};

const ONE_ROUND: Nanos = Nanos(5_000_000);

/// When one source saw events for one track. Stores keep it, by position.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Coverage {
    track: Track,
    source_type: SourceType,
    ranges: Vec<TimeRange>,
}

impl Coverage {
    /// Waits may begin long before their chunk, so all that is earlier stays.
    pub(super) fn within(&self, range: TimeRange) -> Self {
        Self { ranges: self.ranges.iter().copied().filter(|each| each.start <= range.end).collect(), ..*self }
    }
}

pub(super) fn find_coverage(profile: &Profile, rulings: &mut [Rulings]) {
    let mut found: HashMap<(JvmId, Track, SourceType), Vec<TimeRange>> = HashMap::new();
    // A source that is said to be on may not have worked, so a silent one displaces no other.
    for Series { track, source, .. } in profile.series.iter().filter(|series| series.source.saw_events) {
        found.entry((source.jvm, *track, source.source_type)).or_default().push(source.range);
    }
    for ((jvm, track, source_type), ranges) in found {
        rulings[jvm.index()].coverage.push(Coverage { track, source_type, ranges: TimeRange::union(ranges) });
    }
}

/// Two recorders' chunks end a moment apart, and the better one's next chunk has what lies between.
pub(super) fn at_all_times(profile: &Profile) -> Vec<Coverage> {
    let seeing = profile.series.iter().filter(|series| series.source.saw_events);
    let everlasting = |series: &Series| Coverage {
        track: series.track,
        source_type: series.source.source_type,
        ranges: vec![TimeRange::ALL],
    };
    seeing.map(everlasting).collect()
}

pub(super) fn keep_best_sources(profile: &mut Profile, rulings: &[Rulings]) {
    let mut displaced: HashMap<(JvmId, Track, Option<SourceType>), Vec<TimeRange>> = HashMap::new();
    profile.series.retain_mut(|series| {
        let Series { track, source, samples } = series;
        let rank = source.saw_events.then_some(source.source_type);
        let better = displaced.entry((source.jvm, *track, rank)).or_insert_with(|| {
            let sources = rulings[source.jvm.index()].coverage.iter().filter(|other| other.track == *track);
            let better = sources.filter(|other| rank.is_none_or(|rank| other.source_type < rank));
            TimeRange::union(better.flat_map(|other| other.ranges.iter().copied()))
        });
        // Recorders start and stop a moment apart, and their clocks drift. Neither is worth a second source.
        let (covered, whole) = (source.range.covered_by(better).0, source.range.duration().0);
        if covered > whole / 50 {
            if source.source_type.is_timed() {
                profile.displaced_wait_ends.extend(samples.iter().map(|wait| (wait.thread, wait.span().end)));
            }
            if covered >= whole - whole / 50 || !source.saw_events {
                return false;
            }
            let is_uncovered = |row: &Sample| {
                !better
                    .get(better.partition_point(|range| range.end <= row.time))
                    .is_some_and(|range| range.contains(row.time))
            };
            let was_off = source.source_type == SourceType::ExecutionSample
                && is_one_round(
                    samples.iter().map(|row| row.time).filter(|time| source.range.contains(*time)),
                );
            *samples = samples.iter().filter(is_uncovered).collect();
            // Nor is a source that saw nothing in the rest.
            return covered <= whole / 2
                || (!was_off && samples.iter().any(|row| source.range.contains(row.time)));
        }
        true
    });
}

/// The time that the rows of a profile of one JVM stand for. `elsewhere` are the sources of its other chunks.
pub(super) fn of_rows(profile: &Profile, elsewhere: &[Coverage]) -> Vec<Coverage> {
    let mut own = [Rulings::default()];
    find_coverage(profile, &mut own);
    let with_rows = profile.series.iter().filter(|series| series.samples.iter().len() > 0);
    let kept = with_rows.map(|&Series { track, source: Source { source_type, range, .. }, .. }| {
        let better = (own[0].coverage.iter().chain(elsewhere))
            .filter(|other| other.track == track && other.source_type < source_type);
        let better = TimeRange::union(better.flat_map(|other| other.ranges.iter().copied()));
        Coverage { track, source_type, ranges: range.without(&better) }
    });
    kept.collect()
}

/// Takes out of a profile of one JVM, and of its `coverage`, the time for which `rival` has rows from another source.
/// None when it has no rows in that time.
pub fn take_covered(
    profile: &mut Profile,
    coverage: &mut [Coverage],
    rival: &[&Coverage],
) -> Option<(Profile, Vec<Coverage>)> {
    let mut covered: Vec<Coverage> = Vec::new();
    for own in coverage {
        let others =
            rival.iter().filter(|other| other.track == own.track && other.source_type != own.source_type);
        let others = TimeRange::union(others.flat_map(|other| other.ranges.iter().copied()));
        let left = TimeRange::union(own.ranges.iter().flat_map(|range| range.without(&others)));
        covered.push(Coverage {
            ranges: own.ranges.iter().flat_map(|range| range.without(&left)).collect(),
            ..*own
        });
        own.ranges = left;
    }
    covered.retain(|each| !each.ranges.is_empty());

    let mut taken = Vec::new();
    for Series { track, source, samples } in &mut profile.series {
        let own =
            covered.iter().filter(|each| (each.track, each.source_type) == (*track, source.source_type));
        let time = TimeRange::union(own.flat_map(|each| each.ranges.iter().copied()));
        let is_covered = |row: &Sample| TimeRange::instant(row.time).covered_by(&time) > Nanos(0);
        if time.is_empty() || !samples.iter().any(|row| is_covered(&row)) {
            continue;
        }
        let (rows, rest): (Vec<Sample>, Vec<Sample>) = samples.iter().partition(is_covered);
        let source = Source { lost_samples: 0, excluded_weight: 0, ..*source };
        taken.push(Series { track: *track, source, samples: Samples::pack(&rows) });
        // The source stays, even without rows. Without it, its time would look as if nothing had sampled it.
        *samples = Samples::pack(&rest);
    }
    let Profile { symbols, stacks, threads, jvms, .. } = &*profile;
    (!taken.is_empty()).then(|| {
        let (symbols, stacks, threads, jvms) =
            (symbols.clone(), stacks.clone(), threads.clone(), jvms.clone());
        (Profile { symbols, stacks, threads, jvms, series: taken, ..Profile::default() }, covered)
    })
}

/// After an earlier recording, JDK 8 and 11 may begin with one round of samples though their sampler is off.
fn is_one_round(mut times: impl Iterator<Item = Timestamp>) -> bool {
    times.next().is_none_or(|first| times.all(|time| time.max(first).since(time.min(first)) < ONE_ROUND))
}
