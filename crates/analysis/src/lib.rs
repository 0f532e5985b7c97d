//! Pure functions from a profile and a selection to a view or an export.

mod allocation;
mod analyzer;
mod call_tree;
mod categories;
mod charts;
mod collapsed;
mod evidence;
mod flame;
mod focus;
pub mod format;
mod gc;
mod insights;
mod libraries;
mod notes;
pub mod request;
mod selected;
mod subjects;
mod summary;
mod tally;
mod thread_filter;
mod threads;
mod top;
pub mod views;
mod weights;

pub use allocation::allocation;
pub use analyzer::{Analyzer, RequestError};
pub use categories::application;
pub use charts::{activity, overview};
pub use collapsed::{Collapsed, collapsed};
pub use flame::flame;
pub use gc::gc;
pub use subjects::subjects;
pub use summary::summary;
pub use threads::{threads, threads_query};
pub use top::{top, top_query};
