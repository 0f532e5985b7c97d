//! Chrome's trace event format. Perfetto draws its slices, and Firefox Profiler builds a call tree from its profiles.

use std::io::{self, Write};
use std::sync::Arc;

use hashbrown::{HashMap, HashSet};
use jetlag_profile::{Id, JvmId, Nanos, Sample, TimeRange, Timestamp};
use serde_json::{Value, json};

use super::{focused_rows, slices};
use crate::base::{Analyzer, CallTree, Categories, Node};
use crate::format::inert;
use crate::request::{ExportOptions, RequestError, Selection};
use crate::views::{Scope, Unit};

/// Above any that Linux gives to a process or a thread.
const FIRST_INVENTED_ID: u64 = 10_000_000;

/// Firefox Profiler drops samples that are closer.
const CLOSEST_SAMPLES: Nanos = Nanos(500_000);

pub struct Trace {
    pub scope: Scope,
    analyzer: Arc<Analyzer>,
    selection: Selection,
    /// By thread, then by time.
    rows: Vec<Sample>,
}

pub fn trace(
    analyzer: Arc<Analyzer>,
    selection: &Selection,
    options: &ExportOptions,
) -> Result<Trace, RequestError> {
    let (mut rows, selection) = (Vec::new(), options.weigh(selection));
    let scope = focused_rows(&analyzer, &selection, options.focus.as_deref(), |row| rows.push(*row))?;
    rows.sort_unstable_by_key(|row| (row.thread.index(), row.time, row.stack.index()));
    Ok(Trace { scope, analyzer, selection, rows })
}

impl Trace {
    pub fn write(&self, output: &mut dyn Write) -> io::Result<()> {
        let (profile, scope) = (self.analyzer.profile(), &self.scope);
        let (tree, categories) = (
            self.analyzer.tree(scope.kind, &self.selection),
            Categories::new(&self.analyzer, &self.selection),
        );
        // Whole microseconds from here, since readers parse times as floats and would misplace a nested slice.
        let origin = self.rows.iter().map(|row| row.time).fold(scope.from, Timestamp::min);
        let micros = |time: Timestamp| time.since(origin).0 / 1_000;
        let about = json!({"start": origin, "kind": scope.kind, "unit": scope.unit, "source": scope.source, "held": scope.held, "gaps": scope.gaps});
        write!(
            output,
            "{{\"traceEvents\":[\n{}",
            json!({"name": "jetlag", "ph": "M", "pid": 0, "tid": 0, "ts": 0, "args": about})
        )?;

        let heads = self.analyzer.methods().map(|(method, name)| {
            format!("\"name\":{},\"cat\":{}", json!(inert(name)), json!(categories.of(method)))
        });
        let heads: Vec<String> = heads.collect();
        let (mut ids, mut pids, mut node_ids) =
            (Ids::default(), HashMap::<JvmId, u64>::new(), HashMap::new());
        for rows in self.rows.chunk_by(|one, next| one.thread == next.thread) {
            let thread = &profile.threads[rows[0].thread];
            let jvm = profile.jvms.get(thread.jvm.index());
            let is_new_jvm = !pids.contains_key(&thread.jvm);
            let pid = *pids
                .entry(thread.jvm)
                .or_insert_with(|| ids.take(jvm.and_then(|jvm| jvm.facts.pid).unwrap_or(0)));
            let (tid, spans) = (ids.take(thread.os_id), slices::place(rows, scope));
            let mut describe = |name: &str, phase: &str, args: Value| {
                let event = json!({"name": name, "ph": phase, "pid": pid, "tid": tid, "ts": micros(spans[0].start), "id": format!("{tid:#x}"), "cat": "jetlag", "args": args});
                write!(output, ",\n{event}")
            };
            if is_new_jvm {
                let name =
                    jvm.and_then(|jvm| jvm.target.as_deref().or(jvm.facts.main.as_deref())).unwrap_or("java");
                describe("process_name", "M", json!({"name": inert(name)}))?;
            }
            describe("thread_name", "M", json!({"name": inert(&thread.display_name(&profile.symbols))}))?;
            describe("Profile", "P", json!({"data": {"startTime": 0}}))?;
            describe("ProfileChunk", "P", self.samples(&tree, rows, &spans, &mut node_ids, micros))?;

            slices::visit(profile, &tree, rows, &spans, |slice| {
                let (head, start, samples) =
                    (&heads[tree.method(slice.node).index()], micros(slice.span.start), slice.samples);
                let length = micros(slice.span.end) - start;
                write!(
                    output,
                    ",\n{{{head},\"ph\":\"X\",\"pid\":{pid},\"tid\":{tid},\"ts\":{start},\"dur\":{length},\"args\":{{\"samples\":{samples}"
                )?;
                match scope.unit {
                    Unit::Ns => write!(output, ",\"ns\":{}", slice.weight)?,
                    Unit::Bytes => write!(output, ",\"bytes\":{}", slice.weight)?,
                    Unit::Events | Unit::Samples => {}
                }
                match &*profile.symbols.strings[slice.subject] {
                    "" => write!(output, "}}}}"),
                    subject => write!(output, ",\"subject\":{}}}}}", json!(inert(subject))),
                }
            })?;
        }
        writeln!(output, "\n],\"displayTimeUnit\":\"ms\"}}")
    }

    /// One thread's samples as V8 writes them. Firefox Profiler needs a node to have one id in all threads, and the
    /// ids to have no holes.
    fn samples(
        &self,
        tree: &CallTree,
        rows: &[Sample],
        spans: &[TimeRange],
        node_ids: &mut HashMap<Node, usize>,
        micros: impl Fn(Timestamp) -> u64,
    ) -> Value {
        let mut used: HashSet<Node> = HashSet::from_iter([Node::ROOT]);
        let (mut samples, mut deltas, mut last) = (Vec::new(), Vec::new(), 0);
        for row in rows {
            tree.ancestors(tree.node_of(row.stack)).all(|node| used.insert(node));
        }
        let mut used: Vec<Node> = used.into_iter().collect();
        used.sort_unstable();
        let nodes = used.into_iter().map(|node| {
            let (next, is_root) = (node_ids.len() + 1, node == Node::ROOT);
            let name = if is_root { "(root)" } else { self.analyzer.method_name(tree.method(node)) };
            let frame = json!({"functionName": inert(name), "scriptId": 0, "url": "", "lineNumber": -1, "columnNumber": -1});
            let mut described = json!({"id": *node_ids.entry(node).or_insert(next), "callFrame": frame});
            if !is_root {
                described["parent"] = node_ids[&tree.parent(node)].into();
            }
            described
        });
        let nodes: Vec<Value> = nodes.collect();
        for (row, span) in rows.iter().zip(spans) {
            let count = u64::from(row.count).clamp(1, (span.duration().0 / CLOSEST_SAMPLES.0).max(1));
            for index in 0..count {
                let time = micros(span.start.plus(Nanos(span.duration().0 / count * index)));
                samples.push(node_ids[&tree.node_of(row.stack)]);
                deltas.push(time - std::mem::replace(&mut last, time));
            }
        }
        json!({"data": {"cpuProfile": {"nodes": nodes, "samples": samples}, "timeDeltas": deltas}})
    }
}

/// Real ids where there are any, though two JVMs may have the same and a virtual thread has none.
#[derive(Default)]
struct Ids(HashSet<u64>);

impl Ids {
    fn take(&mut self, real: u64) -> u64 {
        let is_usable = (1..FIRST_INVENTED_ID).contains(&real) && !self.0.contains(&real);
        let id = if is_usable { real } else { FIRST_INVENTED_ID + self.0.len() as u64 };
        self.0.insert(id);
        id
    }
}
