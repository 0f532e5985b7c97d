//! How long a store keeps its data. It remembers what it was told last, so that a start without a word loses nothing.

use jetlag_profile::Nanos;

/// That of a new store.
pub const USUAL: Nanos = Nanos::DAY.times(7);

/// That of a store that has data and was never told. Any shorter guess might remove what its owner meant to keep.
pub const FOREVER: Nanos = Nanos::DAY.times(36_500);

/// Removal moves in steps, since each puts the oldest rollups out of use. Views are held to the retention exactly.
pub(crate) fn step(retention: Nanos) -> Nanos {
    Nanos((retention.0 / 20).clamp(1, Nanos::HOUR.0))
}
