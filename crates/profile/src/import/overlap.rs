//! Leaves each JVM one source for each track at each time, when several recorders watched it at once.

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

use super::context::RecordingContext;
use crate::ids::{Id, JvmId};
use crate::kinds::Track;
use crate::profile::Profile;
use crate::sample::Sample;
use crate::series::{Samples, Series};
use crate::source::{Source, SourceType};
use crate::time::{Nanos, TimeRange, Timestamp};

const ONE_ROUND: Nanos = Nanos(5_000_000);

/// When one source saw events for one track.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Coverage {
    #[serde(rename = "kind_id")]
    track: Track,
    #[serde(rename = "source")]
    source_type: SourceType,
    ranges: Vec<TimeRange>,
}

impl Coverage {
    /// Waits may begin long before their chunk, so all that is earlier stays.
    pub(super) fn within(&self, range: TimeRange) -> Self {
        Self { ranges: self.ranges.iter().copied().filter(|each| each.start <= range.end).collect(), ..*self }
    }
}

pub(super) fn find_coverage(profile: &Profile, contexts: &mut [RecordingContext]) {
    let mut found: HashMap<(JvmId, Track, SourceType), Vec<TimeRange>> = HashMap::new();
    // A source that is said to be on may not have worked, so a silent one displaces no other.
    for Series { track, source, .. } in profile.series.iter().filter(|series| series.source.saw_events) {
        found.entry((source.jvm, *track, source.source_type)).or_default().push(source.range);
    }
    for ((jvm, track, source_type), ranges) in found {
        contexts[jvm.index()].sources.push(Coverage {
            track,
            source_type,
            ranges: TimeRange::joined(ranges),
        });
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

/// Takes from each source exactly the time for which a better one was on.
pub(super) fn keep_best_sources(profile: &mut Profile, contexts: &[RecordingContext]) {
    let mut displaced: HashMap<(JvmId, Track, Option<usize>), Vec<TimeRange>> = HashMap::new();
    profile.series.retain_mut(|Series { track, source, samples }| {
        let rank = source.saw_events.then(|| track.rank(source.source_type));
        let better = displaced.entry((source.jvm, *track, rank)).or_insert_with(|| {
            better_than(rank.unwrap_or(usize::MAX), *track, contexts[source.jvm.index()].sources.iter())
        });
        if better.is_empty() {
            return true;
        }
        let was_off = !source.saw_events
            || (source.source_type == SourceType::ExecutionSample
                && is_one_round(
                    samples.iter().map(|row| row.time).filter(|time| source.range.contains(*time)),
                ));
        let (covered, rest) = divide(samples, better);
        if source.source_type.is_timed() {
            let waits = samples.iter().filter(|wait| is_within(wait.span().end, better));
            profile.displaced_wait_ends.extend(waits.map(|wait| (wait.thread, wait.span().end)));
        }
        if !covered.is_empty() {
            *samples = Samples::pack(&rest);
        }
        // Recorders start and stop a moment apart. One that saw nothing in that moment is not worth naming.
        let is_mostly_alone = source.range.covered_by(better).0 <= source.range.duration().0 / 2;
        is_mostly_alone || (!was_off && !rest.is_empty())
    });
}

fn better_than<'a>(rank: usize, track: Track, sources: impl Iterator<Item = &'a Coverage>) -> Vec<TimeRange> {
    let better = sources.filter(|other| other.track == track && track.rank(other.source_type) < rank);
    TimeRange::union(better.flat_map(|other| other.ranges.iter().copied()))
}

fn is_within(time: Timestamp, union: &[TimeRange]) -> bool {
    union.get(union.partition_point(|range| range.end <= time)).is_some_and(|range| range.contains(time))
}

/// The rows inside `union`, and those outside. A span that crosses an edge is cut there.
fn divide(samples: &Samples, union: &[TimeRange]) -> (Vec<Sample>, Vec<Sample>) {
    let (mut inside, mut outside) = (Vec::new(), Vec::new());
    for row in samples.iter() {
        if row.duration == Nanos(0) {
            if is_within(row.time, union) { &mut inside } else { &mut outside }.push(row);
            continue;
        }
        let rest = row.span().without(union);
        inside.extend(row.span().without(&rest).into_iter().filter_map(|part| row.clipped(part)));
        outside.extend(rest.into_iter().filter_map(|part| row.clipped(part)));
    }
    (inside, outside)
}

/// The time that the rows of a profile of one JVM stand for. `elsewhere` are the sources of its other chunks.
pub(super) fn of_rows(profile: &Profile, elsewhere: &[Coverage]) -> Vec<Coverage> {
    let mut own = [RecordingContext::default()];
    find_coverage(profile, &mut own);
    let with_rows = profile.series.iter().filter(|series| series.samples.iter().len() > 0);
    let kept = with_rows.map(|&Series { track, source: Source { source_type, range, .. }, .. }| {
        let better = better_than(track.rank(source_type), track, own[0].sources.iter().chain(elsewhere));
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
        let (rows, rest) = if time.is_empty() { Default::default() } else { divide(samples, &time) };
        if rows.is_empty() {
            continue;
        }
        let source = Source { lost_samples: 0, excluded_weight: 0, ..*source };
        taken.push(Series { track: *track, source, samples: Samples::pack(&rows) });
        // The source stays, even without rows. Without it, its time would look as if nothing had sampled it.
        *samples = Samples::pack(&rest);
    }
    (!taken.is_empty()).then(|| {
        let Profile { symbols, stacks, threads, attributes, jvms, .. } = profile.clone();
        (Profile { symbols, stacks, threads, attributes, jvms, series: taken, ..Profile::default() }, covered)
    })
}

/// After an earlier recording, JDK 8 and 11 may begin with one round of samples though their sampler is off.
fn is_one_round(mut times: impl Iterator<Item = Timestamp>) -> bool {
    times.next().is_none_or(|first| times.all(|time| time.max(first).since(time.min(first)) < ONE_ROUND))
}
