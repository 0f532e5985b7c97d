//! Joins the sources of batches that follow each other.

use jetlag_profile::{Profile, Samples, Series, Source, SourceType, TimeRange, Track};

const MOST_WARNINGS: usize = 20;

/// Rows whose sources agree in this may be added up.
type Meaning = (SourceType, bool, bool);

pub fn meaning(source: &Source) -> Meaning {
    (source.source_type, source.is_weighed, source.saw_events)
}

pub fn join(mut sources: Vec<Source>) -> Vec<Source> {
    let settings = |source: &Source| {
        let Source { source_type, saw_events, is_weighed, period, threshold, is_throttled, .. } = *source;
        (source_type, saw_events, is_weighed, period, threshold, is_throttled)
    };
    sources.sort_by_key(|source| (settings(source), source.range));
    sources.dedup_by(|later, earlier| {
        let follows = settings(later) == settings(earlier)
            && later.range.start <= earlier.range.end.plus(TimeRange::SEAM);
        if follows {
            earlier.range = earlier.range.hull(later.range);
            earlier.lost_samples = earlier.lost_samples.saturating_add(later.lost_samples);
            earlier.excluded_weight = earlier.excluded_weight.saturating_add(later.excluded_weight);
        }
        follows
    });
    sources
}

/// For a profile of one JVM that has only its facts.
pub fn join_facts(profile: &mut Profile) {
    let mut by_track: Vec<(Track, Vec<Source>)> = Vec::new();
    for Series { track, source, .. } in profile.series.drain(..) {
        match by_track.iter_mut().find(|(known, _)| *known == track) {
            Some((_, sources)) => sources.push(source),
            None => by_track.push((track, vec![source])),
        }
    }
    for (track, sources) in by_track {
        let series =
            join(sources).into_iter().map(|source| Series { track, source, samples: Samples::default() });
        profile.series.extend(series);
    }
    for jvm in &mut profile.jvms {
        jvm.recorded = TimeRange::joined(jvm.recorded.drain(..));
    }
    profile.provenance.warnings.truncate(MOST_WARNINGS);
}
