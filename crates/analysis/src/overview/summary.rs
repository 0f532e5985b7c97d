//! What a recording holds.

use jetlag_profile::{Jvm, Kind, Query, Track};

use crate::base::{Analyzer, Needs, Selected, View};
use crate::request::{NoOptions, Selection};
use crate::views::{JvmSummary, KindSummary, Summary};

pub const SUMMARY: View<NoOptions, Summary> = View {
    name: "summary",
    compute: |analyzer, _, _| Ok(summary(analyzer)),
    needs: |_, _| Needs::totals(Query::default()),
};

pub fn summary(analyzer: &Analyzer) -> Summary {
    let profile = analyzer.profile();
    let (range, provenance) = (profile.range(), &profile.provenance);
    let kinds = Kind::ALL.map(|kind| {
        let selected = Selected::new(analyzer, Track::Kind(kind), &Selection::default());
        KindSummary { kind, source: selected.ok().and_then(|selected| selected.source_name()) }
    });
    let dumps = provenance.events.iter().filter(|(name, _)| name.ends_with("jdk.ThreadDump"));
    Summary {
        files: provenance.inputs.clone(),
        chunks: provenance.chunks,
        formats: provenance.formats.iter().cloned().collect(),
        start: range.start,
        end: range.end,
        duration_ns: range.duration().0,
        jvms: profile.recorded_jvms().map(jvm).collect(),
        kinds: kinds.into(),
        thread_dumps: dumps.map(|(_, count)| count).sum(),
        events: provenance.events.clone(),
        warnings: provenance.warnings.clone(),
        notes: Vec::new(),
        evidence: (provenance.chunks == 0).then(|| crate::base::evidence::not_recorded("anything")),
    }
}

fn jvm(jvm: &Jvm) -> JvmSummary {
    let facts = jvm.facts.clone();
    JvmSummary {
        target: jvm.target.clone(),
        start: jvm.range().start,
        end: jvm.range().end,
        name: facts.name,
        version: facts.version,
        pid: facts.pid,
        started: facts.started,
        main: facts.main,
        options: facts.options.unwrap_or_default(),
        recorders: jvm.recorders.iter().cloned().collect(),
        os: facts.os,
        hardware_threads: facts.hardware_threads,
        collectors: facts.collectors.unwrap_or_default(),
        max_heap_bytes: facts.max_heap_bytes,
    }
}
