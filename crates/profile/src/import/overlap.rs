//! Leaves each JVM one source for each track at each time, when several recorders watched it at once.

use hashbrown::HashMap;

use crate::ids::JvmId;
use crate::profile::Profile;
use crate::sample::{Sample, Track};
use crate::series::Series;
use crate::source::SourceType;
use crate::time::TimeRange;

pub(super) fn keep_best_sources(profile: &mut Profile) {
    let mut coverage: HashMap<(JvmId, Track), HashMap<SourceType, Vec<TimeRange>>> = HashMap::new();
    // A source that is said to be on may not have worked, so a silent one displaces no other.
    for series in profile.series.iter().filter(|series| series.source.saw_events) {
        let sources = coverage.entry((series.source.jvm, series.track)).or_default();
        sources.entry(series.source.source_type).or_default().push(series.source.range);
    }
    let mut displaced: HashMap<(JvmId, Track, Option<SourceType>), Vec<TimeRange>> = HashMap::new();
    profile.series.retain_mut(|series| {
        let Series { track, source, samples } = series;
        let rank = source.saw_events.then_some(source.source_type);
        let better = displaced.entry((source.jvm, *track, rank)).or_insert_with(|| {
            let sources = coverage.get(&(source.jvm, *track)).into_iter().flatten();
            let better = sources.filter(|(other, _)| rank.is_none_or(|rank| **other < rank));
            TimeRange::union(better.flat_map(|(_, ranges)| ranges.iter().copied()))
        });
        // Recorders start and stop a moment apart, and their clocks drift. Neither is worth a second source.
        let (covered, whole) = (source.range.covered_by(better).0, source.range.duration().0);
        if covered > whole / 50 {
            if source.source_type.is_timed() && profile.dumps.len() > 1 {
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
            *samples = samples.iter().filter(is_uncovered).collect();
            // Nor is a source that saw nothing in the rest. JDK 8 may begin with a sample of an earlier recording.
            return covered <= whole / 2 || samples.iter().any(|row| source.range.contains(row.time));
        }
        true
    });
}
