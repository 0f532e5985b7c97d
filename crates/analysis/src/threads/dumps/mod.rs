//! Thread dumps: their text, the deadlocks in them, and the threads that stand still across them.

mod agent;
mod checks;
mod coverage;
mod datadog;
mod deadlock_report;
mod deadlocks;
mod describe;
mod dump;
mod hotspot;
mod listing;
mod openj9;
mod stuck;
#[cfg(test)]
mod tests;
mod thread_info;
mod virtual_threads;
mod wait_graph;

pub use deadlocks::{DEADLOCKS, deadlocks};
pub(crate) use listing::stuck_threads;
pub use listing::{THREAD_DUMPS, thread_dumps};
