//! `jetlag fidelity`.

use jetlag_analysis::format::{self, duration, inert, percent};
use jetlag_analysis::views::{Check, CpuTime, Fidelity, Flaw, FlawRow, Grade, ThreadBalance};

use super::table::table;

pub fn fidelity(view: &Fidelity) -> String {
    let flaw = |row: &FlawRow| {
        let name = match row.flaw {
            Flaw::Failed => "failed",
            Flaw::Lost => "lost",
            Flaw::Biased => "biased",
            Flaw::CutOff => "cut off",
        };
        let weight = format::weight(row.weight, view.scope.unit);
        vec![format::count(row.samples), weight, percent(row.share), name.to_owned(), row.reason.clone()]
    };
    let heading = view.scope.evidence.as_ref().map_or_else(|| super::scope(&view.scope), super::evidence);
    let mut parts = vec![heading];
    parts.extend(view.checks.iter().map(check));
    parts.push(table(&["Samples", "Weight", "", "Flaw", "Reason"], 3, view.flaws.iter().map(flaw)));
    if let Some(time) = &view.cpu_time {
        parts.push(threads(time, view.jvms.len() > 1));
        parts.push(super::omitted(time.threads.len(), time.thread_count, "threads"));
    }
    super::paragraphs(parts)
}

fn check(check: &Check) -> String {
    let grade = match check.grade {
        Grade::Good => "Good",
        Grade::Note => "Note",
        Grade::Warning => "Warning",
        Grade::Poor => "Poor",
    };
    let remedy = check.remedy.as_ref().map(|remedy| format!("\n  Remedy: {remedy}")).unwrap_or_default();
    format!("{grade}: {}\n  {}{remedy}", check.title, inert(&check.finding))
}

fn threads(time: &CpuTime, names_jvms: bool) -> String {
    let row = |thread: &ThreadBalance| {
        let balance = thread.balance;
        let mut cells = [balance.cpu_ns, balance.sampled_ns, balance.missing_ns].map(duration).to_vec();
        let jvm = if names_jvms { format!(" (JVM {})", thread.jvm + 1) } else { String::new() };
        cells.extend([percent(thread.missing_share), format!("{}{jvm}", thread.name)]);
        cells
    };
    table(&["CPU time", "Sampled", "Missing", "", "Thread"], 4, time.threads.iter().map(row))
}
