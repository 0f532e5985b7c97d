//! `jetlag summary`.

use std::cmp::Reverse;

use jetlag_analysis::format;
use jetlag_analysis::views::{JvmSummary, Summary};

use super::table::table;

pub fn summary(view: &Summary) -> String {
    if let Some(evidence) = &view.evidence {
        return super::evidence(evidence);
    }
    let heading = format!(
        "{}, in {} of format {}",
        super::range(view.start, view.end),
        format::counted(view.chunks, "chunk"),
        view.formats.join(" and ")
    );
    let kinds = view.kinds.iter().map(|kind| {
        vec![kind.kind.info().heading.to_owned(), kind.source.clone().unwrap_or("not recorded".to_owned())]
    });
    let kinds = kinds.chain([vec!["Thread dumps".to_owned(), format::count(view.thread_dumps)]]);
    let mut events: Vec<(&String, &u64)> = view.events.iter().collect();
    events.sort_by_key(|(_, count)| Reverse(**count));
    let events = events.into_iter().map(|(name, count)| vec![format::count(*count), name.clone()]);
    let tables = [table(&[], 0, kinds), table(&["Count", "Event type"], 1, events)];
    super::paragraphs(
        [heading]
            .into_iter()
            .chain(view.jvms.iter().map(jvm))
            .chain(tables)
            .chain([super::notes(&view.notes)]),
    )
}

fn jvm(jvm: &JvmSummary) -> String {
    let runtime: Vec<&str> = jvm.name.iter().chain(&jvm.version).map(String::as_str).collect();
    let facts = [
        ("Target", jvm.target.clone()),
        ("JVM", Some(if runtime.is_empty() { "not described".to_owned() } else { runtime.join(" ") })),
        ("Main", jvm.main.clone()),
        ("Pid", jvm.pid.map(|pid| pid.to_string())),
        ("Started", jvm.started.map(|time| format!("{time:.3}"))),
        (
            "Recorded",
            Some(format!("{}, by {}", super::range(jvm.start, jvm.end), jvm.recorders.join(" and "))),
        ),
        ("System", jvm.os.clone()),
        ("Processors", jvm.hardware_threads.map(format::count)),
        ("Collectors", Some(jvm.collectors.join(", "))),
        ("Heap limit", jvm.max_heap_bytes.map(format::bytes)),
        ("Options", Some(jvm.options.join(" "))),
    ];
    let known = facts
        .into_iter()
        .filter_map(|(label, value)| Some(vec![label.to_owned(), value.filter(|value| !value.is_empty())?]));
    table(&[], 0, known)
}
