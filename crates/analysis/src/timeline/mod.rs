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
mod sweep;
mod thread_list;
mod viewport;

pub use event::timeline_event;
pub use thread_list::timeline_threads;
pub use viewport::timeline;
