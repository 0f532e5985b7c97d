//! Makes less of many events, with the same totals.

mod rows;
mod runtime;
mod sources;

use jetlag_profile::{Id, Nanos, Sample, StackId, TimeRange};

pub use self::rows::{Slices, Sums};
pub use self::runtime::thin;
pub use self::sources::join_facts;
use crate::backend::SLOT;
use crate::format::rows::{Run, RunSink};

/// The time that a batch, and each level of rollups above it, is for.
pub const SPANS: [Nanos; 4] = [Nanos::SECOND.times(15), SLOT, Nanos::HOUR, Nanos::DAY];

/// How finely each level's outlines and counters keep time.
pub const STEPS: [Nanos; 4] =
    [Nanos::SECOND.times(15), Nanos::SECOND.times(15), Nanos::SECOND.times(90), Nanos::MINUTE.times(30)];

/// All that an outline keeps of a running thread's stack is whether it has a Java frame, since the view mode depends on
/// that. These are the first two sites of every dictionary.
pub fn plain_site(has_java: bool) -> StackId {
    StackId::from_index(1 + usize::from(has_java))
}

/// Sums runs whose rows have sites and an outline's attributes. Rows that reach out of their source's time stay as they
/// are, so that the outline spans the same time as the rows.
pub fn outline(runs: impl Iterator<Item = Run>) -> Vec<Run> {
    let mut sums = Sums::new(Slices::Every(STEPS[0]), TimeRange::ALL);
    for Run { source, rows } in runs {
        let (inside, reaching): (Vec<Sample>, Vec<Sample>) = rows
            .into_iter()
            .partition(|row| row.duration.0 == 0 || row.span().held_to(source.range) == row.span());
        sums.begin(source);
        sums.add(&inside);
        sums.keep(reaching);
    }
    sums.finish()
}
