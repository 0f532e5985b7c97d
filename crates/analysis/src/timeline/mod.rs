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

use jetlag_profile::Query;

pub use self::event::{TIMELINE_EVENT, timeline_event};
pub use self::thread_list::{TIMELINE_THREADS, timeline_threads};
pub use self::viewport::{TIMELINE, timeline};
use crate::base::Needs;

fn needs() -> Needs {
    Needs::events(Query { dumps: false, calls: false, accounts: false, ..Query::everything() })
}
