//! What the end-to-end tests share.

mod binary;
pub mod clickhouse;
mod jdk;
mod needs;
mod synthetic;
mod workload;

pub use binary::*;
pub use jdk::*;
pub use needs::*;
pub use synthetic::*;
pub use workload::*;

/// Seeded, so that a failure repeats. The long form runs many more cases.
pub fn property_config(cases: u32) -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        cases: if is_long_form() { cases * 20 } else { cases },
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}
