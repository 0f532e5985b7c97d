//! What every view builds on: the profile's indexes, the selected rows, and notes on what those miss.

mod analyzer;
mod buckets;
mod call_tree;
mod categories;
mod confidence;
pub(crate) mod evidence;
pub(crate) mod focus;
mod gaps;
mod libraries;
mod notes;
mod recorders;
mod selected;
mod shown_frames;
mod stack_marks;
mod tally;
mod thread_filter;
mod weights;

pub use self::analyzer::Analyzer;
pub(crate) use self::analyzer::Memo;
pub(crate) use self::buckets::{Buckets, spread};
pub(crate) use self::call_tree::{CallTree, Node};
pub(crate) use self::categories::{Categories, group_name};
pub use self::categories::{application, categorizer};
pub(crate) use self::confidence::*;
pub(crate) use self::gaps::{Expected, Gaps};
pub(crate) use self::notes::has_had_virtual_threads;
pub(crate) use self::recorders::*;
pub(crate) use self::selected::*;
pub(crate) use self::shown_frames::*;
pub(crate) use self::stack_marks::*;
pub(crate) use self::tally::Tally;
pub use self::thread_filter::ThreadFilter;
pub(crate) use self::thread_filter::pool_name;
pub(crate) use self::weights::Weights;
