//! One row a thread, with its events and its state over time.
//!
//! A client asks once which rows there are, and then for those in view, at a column a pixel.

mod bands;
mod cells;
mod chosen;
mod columns;
mod event;
mod lanes;
mod parallel;
pub mod request;
mod roster;
mod sweep;
mod viewport;

pub use event::timeline_event;
pub(crate) use lanes::Lanes;
pub use roster::timeline_threads;
pub use viewport::timeline;
