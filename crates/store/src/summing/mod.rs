//! Makes less of many events, with the same totals.

mod rows;
mod runtime;
mod sources;

use jetlag_profile::{Id, Kind, Nanos, Origin, Profile, Sample, StackId, StringId, TimeRange, Track};

pub use self::rows::{Slices, Sums};
pub use self::runtime::thin;
pub use self::sources::{Meaning, join as join_sources, join_facts, meaning};
use crate::format::rows::{Run, RunSink};

/// The time that a batch, and each level of rollups above it, is for.
pub const SPANS: [Nanos; 4] = [Nanos::SECOND.times(15), Nanos::MINUTE.times(10), Nanos::HOUR, Nanos::DAY];

/// How finely each level's outlines and counters keep time.
pub const STEPS: [Nanos; 4] =
    [Nanos::SECOND.times(15), Nanos::SECOND.times(15), Nanos::SECOND.times(90), Nanos::MINUTE.times(30)];

/// A stretch is summed once it has been over, and has had no batch, for this long.
pub const QUIET: Nanos = Nanos::SECOND.times(30);

/// All that an outline keeps of a stack is whether it has a Java frame, since the view mode depends on that.
pub fn outline_stack(has_java: bool) -> StackId {
    StackId::from_index(has_java.into())
}

/// What an outline keeps of a row.
pub fn outlined(row: Sample, has_java: bool) -> Sample {
    Sample {
        stack: outline_stack(has_java),
        subject: StringId::EMPTY,
        holder: None,
        is_inlined: false,
        is_biased: false,
        ..row
    }
}

/// Rows that reach out of their source's time stay as they are, so that it spans the same time as the rows.
pub fn outline(profile: &Profile, kind: Kind) -> Vec<Run> {
    let symbols = &profile.symbols;
    let is_java = |frame| symbols.methods[symbols.frames[frame].method].origin == Origin::Java;
    let mut sums = Sums::new(Slices::Every(STEPS[0]), TimeRange::ALL);
    for series in profile.track(Track::Kind(kind)) {
        let rows =
            series.samples.iter().map(|row| outlined(row, profile.stacks.walk(row.stack).any(is_java)));
        let (inside, reaching): (Vec<Sample>, Vec<Sample>) = rows
            .partition(|row| row.duration.0 == 0 || row.span().held_to(series.source.range) == row.span());
        sums.begin(series.source);
        sums.add(&inside);
        sums.keep(reaching);
    }
    sums.finish()
}
