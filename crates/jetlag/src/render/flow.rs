//! `jetlag flow`.

use jetlag_analysis::format::{self, count, duration};
use jetlag_analysis::views::{Flow, FlowMethod, Repetition};

use super::table::table;

/// The methods of a pattern that a line has room for.
const SHOWN_METHODS: usize = 4;

pub fn flow(view: &Flow, limit: usize) -> String {
    let body = match &view.evidence {
        Some(evidence) => super::evidence(evidence),
        None => super::paragraphs([
            heading(view),
            methods(view),
            super::omitted(view.methods.len(), view.method_count, "methods"),
            repetitions(&view.repetitions),
            super::omitted(view.repetitions.len(), view.repetition_count, "repetitions"),
        ]),
    };
    let skipped = view.not_traced.iter().take(limit).map(|each| vec![each.name.clone(), each.reason.clone()]);
    super::paragraphs([
        body,
        if view.not_traced.is_empty() {
            String::new()
        } else {
            table(&["Not traced", "Because"], 0, skipped)
        },
        super::omitted(limit, view.not_traced.len() as u64, "that were not traced"),
        super::notes(&view.notes),
    ])
}

fn heading(view: &Flow) -> String {
    let what = match view.calls {
        Some(calls) => format!("Exact trace: {}", format::counted(calls, "call")),
        None => "Estimate from samples:".to_owned(),
    };
    let threads = match view.thread_count {
        0 => String::new(),
        threads => format!("{} {}", if view.exact { " on" } else { "" }, format::counted(threads, "thread")),
    };
    format!(
        "{what}{threads}, over {}\nSource: {}",
        super::range(view.from, view.to),
        view.source.as_deref().unwrap_or("none")
    )
}

fn methods(view: &Flow) -> String {
    let times = |times: &[Option<u64>], row: &FlowMethod| -> Vec<String> {
        times
            .iter()
            .map(|time| time.map_or("-".to_owned(), duration))
            .chain([row.method.name.clone()])
            .collect()
    };
    if !view.exact {
        let rows = view
            .methods
            .iter()
            .map(|row| times(&[row.base_ns, Some(row.cumulative_ns), Some(row.max_ns)], row));
        return table(&["Base", "Cumulative", "Longest", "Method"], 3, rows);
    }
    let rows = view.methods.iter().map(|row| {
        let figures = [
            row.base_ns,
            Some(row.cumulative_ns),
            row.mean_ns,
            row.p50_ns,
            row.p90_ns,
            row.p99_ns,
            Some(row.max_ns),
        ];
        [vec![count(row.calls.unwrap_or(0))], times(&figures, row)].concat()
    });
    table(&["Calls", "Base", "Cumulative", "Mean", "Median", "p90", "p99", "Max", "Method"], 8, rows)
}

fn repetitions(repetitions: &[Repetition]) -> String {
    let rows = repetitions.iter().map(|each| {
        let least = if each.least_count < each.count {
            format!("{} to ", count(each.least_count))
        } else {
            String::new()
        };
        let mut pattern: Vec<String> =
            each.pattern.iter().take(SHOWN_METHODS).map(|name| short(name).to_owned()).collect();
        pattern.extend(
            (each.pattern.len() > SHOWN_METHODS)
                .then(|| format!("{} more", each.pattern.len() - SHOWN_METHODS)),
        );
        let caller = each.caller.as_ref().map_or("[not traced]", |caller| short(&caller.name));
        let rounds = format!("× {least}{}", count(each.count));
        vec![rounds, count(each.runs), duration(each.cumulative_ns), caller.to_owned(), pattern.join(", ")]
    });
    if repetitions.is_empty() {
        String::new()
    } else {
        table(&["Repeated", "Runs", "Time", "In", "Calls"], 3, rows)
    }
}

/// `Class.method`.
fn short(name: &str) -> &str {
    name.rmatch_indices('.').nth(1).map_or(name, |(dot, _)| &name[dot + 1..])
}
