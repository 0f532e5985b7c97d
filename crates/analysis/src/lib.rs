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

pub use base::{Analyzer, ThreadFilter, application, categorizer};
pub use diff::{Side, diff, diff_query};
pub use explain::{explain, explain_query};
pub use export::{Collapsed, Pprof, Trace, collapsed, pprof, report, trace};
pub use fidelity::{fidelity, fidelity_query};
pub use flow::{TraceSummary, flow, flow_call, flow_query, flow_viewport, trace_summary};
pub use hotspots::flame::flame;
pub use hotspots::lines::lines;
pub use hotspots::subjects::subjects;
pub use hotspots::top::{top, top_query};
pub use memory::allocation::allocation;
pub use memory::gc::gc;
pub use memory::{JvmMemory, USUAL_LOSS, memory_query};
pub use overview::charts::{activity, overview};
pub use overview::heatmap::heatmap;
pub use overview::summary::summary;
pub use request::RequestError;
pub use threads::dumps::{deadlocks, thread_dumps};
pub use threads::table::{threads, threads_query};
pub use timeline::{timeline, timeline_event, timeline_threads};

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
