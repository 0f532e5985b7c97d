//! The threads of one dump, and the stuck threads of all.

use hashbrown::{HashMap, HashSet};
use jetlag_profile::{JvmId, Kind, Query, Track};

use super::checks::Checks;
use super::stuck::{self, Occurrence};
use super::{describe, wait_graph};
use crate::base::idle::IdleRules;
use crate::base::{Analyzer, Categories, Needs, ThreadFilter, View, evidence};
use crate::request::{DumpOptions, RequestError, Selection};
use crate::views::{DumpSummary, DumpedThread, ThreadDumps, ThreadFigures, ThreadRow};

pub const THREAD_DUMPS: View<DumpOptions, ThreadDumps> = View {
    name: "dumps",
    compute: thread_dumps,
    needs: |_, _| {
        // The ends of waits tell a busy thread from a stuck one.
        let mut query = Query { dumps: true, ..Query::kinds(&[Kind::Io, Kind::Lock]) };
        query.tracks.push(Track::OtherWaits);
        Needs::totals(query)
    },
};

pub fn thread_dumps(
    analyzer: &Analyzer,
    selection: &Selection,
    options: &DumpOptions,
) -> Result<ThreadDumps, RequestError> {
    let (profile, range, filter) =
        (analyzer.profile(), analyzer.range(selection)?, ThreadFilter::new(selection)?);
    let checks = Checks::within(profile, range);
    let Some(last) = checks.readable.len().checked_sub(1) else {
        let evidence = Some(checks.why_none(profile, range));
        return Ok(ThreadDumps {
            dumps: Vec::new(),
            notes: Vec::new(),
            shown: None,
            threads: Vec::new(),
            evidence,
        });
    };
    // A link may name a dump that a narrower range no longer has.
    let shown = options.dump.map_or(last, |wanted| last.min(wanted as usize));
    let all_threads = &checks.readable[shown].dump.threads;
    let cycles = wait_graph::cycles(&wait_graph::blockers(all_threads));
    let deadlocked: HashSet<usize> = cycles.into_iter().flat_map(|cycle| cycle.members).collect();
    let categories = Categories::new(analyzer, selection);
    let (mut stuck, idle_rules) = (stuck::find(profile, &checks.readable), IdleRules::of(profile));
    let idle_rule = idle_rules.for_jvm(checks.readable[shown].jvm);

    let selected =
        all_threads.iter().enumerate().filter(|(_, thread)| thread.is_selected(&filter, selection));
    let threads = selected.map(|(position, thread)| DumpedThread {
        name: thread.name.clone(),
        state: thread.state.map(str::to_owned),
        frames: describe::frames(thread, &categories, selection.view),
        idle: !deadlocked.contains(&position) && thread.is_idle(idle_rule),
        deadlocked: deadlocked.contains(&position),
        stuck: stuck.remove(&Occurrence { check: shown, thread: position }),
    });
    let mut threads: Vec<DumpedThread> = threads.collect();
    threads.sort_by_key(|thread| {
        (!thread.deadlocked, thread.stuck.is_none(), thread.idle, thread.frames.is_empty())
    });
    let summaries = checks.readable.iter();
    let summaries = summaries.map(|check| DumpSummary {
        target: profile.target_of(check.jvm),
        time: check.time,
        thread_count: check.dump.threads.len() as u64,
    });
    Ok(ThreadDumps {
        dumps: summaries.collect(),
        notes: Vec::new(),
        shown: Some(shown as u32),
        evidence: threads.is_empty().then(|| {
            evidence::nothing_happened("Remove the filters on threads and stacks, or choose another dump.")
        }),
        threads,
    })
}

/// A row without figures for each selected thread that was stuck, by its JVM and Java id.
pub(crate) fn stuck_threads(
    analyzer: &Analyzer,
    selection: &Selection,
) -> Result<HashMap<(JvmId, u64), ThreadRow>, RequestError> {
    let (filter, categories) = (ThreadFilter::new(selection)?, Categories::new(analyzer, selection));
    let checks = Checks::within(analyzer.profile(), analyzer.range(selection)?).readable;
    let mut occurrences: Vec<Occurrence> = stuck::find(analyzer.profile(), &checks).into_keys().collect();
    occurrences.sort_unstable();
    let mut rows = HashMap::new();
    for occurrence in occurrences.into_iter().rev() {
        let check = &checks[occurrence.check];
        let thread = &check.dump.threads[occurrence.thread];
        let Some(java_id) = thread.java_id.filter(|_| thread.is_selected(&filter, selection)) else {
            continue;
        };
        rows.entry((check.jvm, java_id)).or_insert_with(|| ThreadRow {
            target: analyzer.profile().target_of(check.jvm),
            name: thread.name.clone(),
            java_id: Some(java_id),
            os_id: None,
            is_virtual: false,
            figures: ThreadFigures::default(),
            stuck_at: describe::responsible_method(&describe::frames(thread, &categories, selection.view)),
            busiest_method: None,
        });
    }
    Ok(rows)
}
