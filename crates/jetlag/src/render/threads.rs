//! `jetlag threads`.

use jetlag_analysis::format;
use jetlag_analysis::views::{Pool, ThreadFigures, ThreadRow, Threads, Unit};

use super::table::table;

/// How many threads of each pool are listed under it.
const THREADS_A_POOL: usize = 4;

pub fn threads(view: &Threads) -> String {
    if let Some(evidence) = &view.evidence {
        return super::evidence(evidence);
    }
    let heading = format!(
        "{} in {}, over {}\nStates from: {}",
        format::counted(view.thread_count, "thread"),
        format::counted(view.pool_count, "pool"),
        super::range(view.from, view.to),
        view.state_source.as_deref().unwrap_or("CPU samples alone"),
    );
    let header =
        ["CPU", "Allocated", "Running", "CPU wait", "Lock", "I/O", "Waiting", "Sleeping", "Idle", "Thread"];
    super::paragraphs([
        heading,
        table(&header, header.len() - 1, view.pools.iter().flat_map(|pool| pool_rows(view, pool))),
        super::omitted(view.pools.len(), view.pool_count, "pools"),
        super::notes(&view.notes),
    ])
}

fn pool_rows(view: &Threads, pool: &Pool) -> Vec<Vec<String>> {
    let thread_row = |thread: &ThreadRow, indent: &str| {
        let stuck = thread.stuck_at.as_ref().map(|frame| format!("  STUCK at {frame}")).unwrap_or_default();
        row(
            view,
            &thread.figures,
            format!("{indent}{}{}{stuck}", thread.name, super::of_target(thread.target.as_ref())),
        )
    };
    if let ([thread], 1) = (pool.threads.as_slice(), pool.thread_count) {
        return vec![thread_row(thread, "")];
    }
    let listed = pool
        .threads
        .iter()
        .enumerate()
        .filter(|(rank, thread)| *rank < THREADS_A_POOL || thread.stuck_at.is_some());
    let heading =
        row(view, &pool.figures, format!("{} ({})", pool.name, format::counted(pool.thread_count, "thread")));
    std::iter::once(heading).chain(listed.map(|(_, thread)| thread_row(thread, "  "))).collect()
}

fn row(view: &Threads, figures: &ThreadFigures, name: String) -> Vec<String> {
    let states = figures.states.each().map(|(_, weight)| (weight, view.state_unit));
    let weights =
        [(figures.cpu, view.cpu_unit), (figures.allocated_bytes, Unit::Bytes)].into_iter().chain(states);
    weights
        .map(|(weight, unit)| if weight == 0 { "-".to_owned() } else { format::weight(weight, unit) })
        .chain([name])
        .collect()
}
