//! `jetlag locks`.

use jetlag_analysis::format;
use jetlag_analysis::views::{SubjectRow, Subjects};

use super::table::table;

pub fn locks(view: &Subjects) -> String {
    // Events without stacks still name their locks.
    if let (Some(evidence), []) = (&view.scope.evidence, view.rows.as_slice()) {
        return super::evidence(evidence);
    }
    let rows = |lock: &SubjectRow| {
        let figures = vec![
            format::duration(lock.total),
            format::percent(format::share(lock.total, view.scope.total)),
            format::count(lock.samples),
            lock.longest_ns.map(format::duration).unwrap_or_default(),
            format::count(lock.threads),
            lock.name.clone(),
        ];
        let holders = lock
            .holders
            .iter()
            .take(3)
            .map(|holder| format!("  held by {} ({})", holder.thread, format::duration(holder.total)));
        let held_in = lock
            .held_in
            .iter()
            .take(3)
            .map(|held| format!("  held in {} ({})", held.method.name, format::duration(held.total)));
        let remarks = lock
            .method
            .iter()
            .map(|method| format!("  waited for in {}", method.name))
            .chain(held_in)
            .chain(holders);
        std::iter::once(figures)
            .chain(remarks.map(|remark| [vec![String::new(); 5], vec![remark]].concat()))
            .collect::<Vec<Vec<String>>>()
    };
    let (count, longest) =
        if view.scope.effective_samples.is_some() { ("Samples", "") } else { ("Waits", "Longest") };
    super::paragraphs([
        super::scope(&view.scope),
        table(&["Waited", "", count, longest, "Threads", "Lock"], 5, view.rows.iter().flat_map(rows)),
        super::omitted(view.rows.len(), view.row_count, "lock classes"),
        super::notes(&view.scope.notes),
    ])
}
