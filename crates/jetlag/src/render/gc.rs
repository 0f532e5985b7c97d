//! `jetlag gc`.

use std::cmp::Reverse;

use jetlag_analysis::format::{self, duration};
use jetlag_analysis::views::{Gc, GcEvent};

use super::table::table;

pub fn gc(view: &Gc, limit: usize) -> String {
    if let Some(evidence) = &view.evidence {
        return super::paragraphs([super::evidence(evidence), other_work(view)]);
    }
    let mut heading = format!(
        "GC: {} paused the application for {}, {} of the recorded time, over {}",
        format::counted(view.collections, "collection"),
        duration(view.total_pause_ns),
        format::percent(view.pause_share),
        super::range(view.from, view.to),
    );
    if let Some(pauses) = view.pauses {
        let [p50, p90, p99, max] = [pauses.p50_ns, pauses.p90_ns, pauses.p99_ns, pauses.max_ns].map(duration);
        heading += &format!(
            "\n{}: median {p50}, p90 {p90}, p99 {p99}, longest {max}",
            format::counted(pauses.count, "pause")
        );
    }
    let causes = view.causes.iter().map(|cause| {
        let (total, longest) = (duration(cause.total_pause_ns), duration(cause.longest_pause_ns));
        vec![total, longest, format::count(cause.collections), cause.collector.clone(), cause.cause.clone()]
    });
    let mut longest: Vec<&GcEvent> = view.events.iter().collect();
    longest.sort_by_key(|event| Reverse(event.pause_ns));
    let longest = longest.into_iter().take(limit).map(|event| {
        let [before, after] = [event.heap_before_bytes, event.heap_after_bytes]
            .map(|heap| heap.map_or("-".to_owned(), format::bytes));
        vec![
            duration(event.pause_ns),
            before,
            after,
            format!("{:.3}", event.time),
            event.collector.clone(),
            event.cause.clone(),
        ]
    });
    super::paragraphs([
        heading,
        table(&["Paused", "Longest", "Count", "Collector", "Cause"], 3, causes),
        format!(
            "Longest collections:\n{}",
            table(&["Paused", "Heap before", "after", "At", "Collector", "Cause"], 3, longest)
        ),
        other_work(view),
        super::notes(&view.notes),
    ])
}

fn other_work(view: &Gc) -> String {
    if view.other_work.is_empty() {
        return String::new();
    }
    let rows = view.other_work.iter().map(|work| {
        vec![
            duration(work.total_ns),
            work.count.map(format::count).unwrap_or_default(),
            work.name.clone(),
            work.meaning.clone(),
        ]
    });
    let metaspace =
        view.metaspace_bytes.map(|bytes| format!(", with {} of metaspace in use", format::bytes(bytes)));
    format!(
        "The JVM's other work{}:\n{}",
        metaspace.unwrap_or_default(),
        table(&["Time", "Count", "Work", ""], 2, rows)
    )
}
