//! What `explain` finds, and what it says that it cannot know.

mod coverage;
mod heap;
mod rules;
mod starvation;

use jetlag_analysis::views::Explanation;
use jetlag_analysis::{Analyzer, explain};

use crate::support::*;

fn explained(recording: Synthetic) -> Explanation {
    explained_in(&recording.analyzer(), "")
}

fn explained_in(analyzer: &Analyzer, selection: &str) -> Explanation {
    explain(analyzer, &select(selection)).unwrap()
}

/// Each finding's title and line, and the position of its cause.
fn titles(view: &Explanation) -> Vec<String> {
    let titles = view.findings.iter().map(|finding| {
        let line = finding.line.map(|line| format!(":{line}")).unwrap_or_default();
        let cause = finding.caused_by.map(|cause| format!(" after {cause}")).unwrap_or_default();
        format!("{}{line}{cause}", finding.title)
    });
    titles.collect()
}

/// Each finding's cost in milliseconds.
fn costs(view: &Explanation) -> Vec<u64> {
    view.findings.iter().map(|finding| finding.cost_ns / MILLISECOND).collect()
}
