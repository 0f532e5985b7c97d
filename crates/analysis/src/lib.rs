//! Pure functions from a profile and a selection to a view or an export.
//!
//! Each folder answers one question. A module uses only those that are declared before it.

pub mod request;

pub mod views;

pub mod format;

mod base;

mod fidelity;
mod flow;
mod overview;
mod threads;
mod timeline;

mod hotspots;

mod diff;
mod export;
mod memory;

mod explain;

pub use base::{
    APPLICATION, Analyzer, Needs, Resolution, ThreadFilter, Times, View, application, categorizer,
    samples_query,
};
pub use diff::{Side, diff, diff_query};
pub use explain::{EXPLAIN, explain, explain_query};
pub use export::{Collapsed, Pprof, Trace, collapsed, pprof, report, trace};
pub use fidelity::{FIDELITY, fidelity};
pub use flow::{FLOW, FLOW_CALL, FLOW_VIEWPORT, TraceSummary, flow, flow_call, flow_viewport, trace_summary};
pub use hotspots::flame::{FLAME, flame};
pub use hotspots::lines::{LINES, lines};
pub use hotspots::subjects::{SUBJECTS, subjects};
pub use hotspots::top::{TOP, top, top_query};
pub use memory::allocation::{ALLOCATION, allocation};
pub use memory::gc::{GC, gc};
pub use memory::{JvmMemory, USUAL_LOSS};
pub use overview::charts::{ACTIVITY, OVERVIEW, activity, overview};
pub use overview::heatmap::{HEATMAP, heatmap};
pub use overview::summary::{SUMMARY, summary};
pub use request::RequestError;
pub use threads::dumps::{DEADLOCKS, THREAD_DUMPS, deadlocks, thread_dumps};
pub use threads::table::{THREADS, threads};
pub use timeline::{TIMELINE, TIMELINE_EVENT, TIMELINE_THREADS, timeline, timeline_event, timeline_threads};

#[cfg(test)]
mod tests {
    use regex::Regex;

    #[test]
    fn a_module_uses_only_those_declared_before_it() {
        let names = |pattern: &Regex, text: &str| -> Vec<String> {
            pattern.captures_iter(text).map(|found| found[1].to_owned()).collect()
        };
        let modules = names(&Regex::new(r"mod (\w+);").unwrap(), include_str!("lib.rs"));
        let (root, used) =
            (concat!(env!("CARGO_MANIFEST_DIR"), "/src/"), Regex::new(r"crate::(\w*)").unwrap());
        for (position, module) in modules.iter().enumerate() {
            let files = walkdir::WalkDir::new(format!("{root}{module}")).into_iter().flatten();
            for file in files.filter(|entry| entry.file_type().is_file()) {
                for other in names(&used, &std::fs::read_to_string(file.path()).unwrap()) {
                    assert!(modules[..=position].contains(&other), "{:?} uses `crate::{other}`", file.path());
                }
            }
        }
    }
}
