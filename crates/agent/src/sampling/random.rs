//! Chance, which keeps samples out of step with a program's own rhythms.

use std::hash::{BuildHasher, RandomState};

/// From 0 to 1. Each new state has other keys.
pub fn fraction() -> f64 {
    RandomState::new().hash_one(()) as f64 / u64::MAX as f64
}
