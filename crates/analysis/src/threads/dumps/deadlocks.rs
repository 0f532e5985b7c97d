//! Each deadlock once, and what the search could not see.

use std::collections::BTreeMap;

use jetlag_profile::{JvmId, Profile, Query, TimeRange, Timestamp};

use super::checks::{Check, Checks, is_within};
use super::dump::Thread;
use super::{coverage, datadog, describe, wait_graph};
use crate::base::{Analyzer, Categories, Needs, ThreadFilter, View};
use crate::format;
use crate::request::{NoOptions, RequestError, Selection};
use crate::views::{DeadlockCycle, DeadlockedThread, Deadlocks};

/// A cycle as it was last seen.
struct Found<'a> {
    check: &'a Check<'a>,
    cycle: wait_graph::Cycle,
    first_seen: Timestamp,
}

impl<'a> Found<'a> {
    fn threads(&self, positions: &[usize]) -> Vec<&'a Thread<'a>> {
        positions.iter().map(|position| &self.check.dump.threads[*position]).collect()
    }

    /// The time of the first dump that no longer has it.
    fn gone_at(&self, dumps: &Checks) -> Option<Timestamp> {
        let mut own = dumps.readable.iter().filter(|check| check.jvm == self.check.jvm);
        own.find(|check| check.time > self.check.time && check.dump.is_complete).map(|check| check.time)
    }
}

pub const DEADLOCKS: View<NoOptions, Deadlocks> = View {
    name: "deadlocks",
    compute: |analyzer, selection, _| deadlocks(analyzer, selection),
    needs: |_, _| Needs::totals(Query { dumps: true, runtime: true, ..Query::default() }),
};

/// A deadlock is a fault of its whole JVM, so filters on threads and stacks do not apply. It counts for each range
/// from the dump that first shows it, until one no longer does.
pub fn deadlocks(analyzer: &Analyzer, selection: &Selection) -> Result<Deadlocks, RequestError> {
    let (profile, range) = (analyzer.profile(), analyzer.range(selection)?);
    let is_filtered = !ThreadFilter::new(selection)?.takes_all() || !selection.contains.is_empty();
    let dumps = Checks::within(profile, TimeRange::ALL);
    let reports = datadog::reports(profile);
    // Reports go first, so that a dump's whole stacks replace their single frames.
    let checks: Vec<&Check> = reports.iter().chain(&dumps.readable).collect();
    let stands_in_range = |found: &Found| {
        found.first_seen <= range.end
            && found.gone_at(&dumps).is_none_or(|gone| gone > range.start)
            && coverage::was_running(profile, found.check.jvm, range)
    };
    let (found, outside): (Vec<Found>, Vec<Found>) =
        distinct_cycles(&checks).into_iter().partition(stands_in_range);

    let mut checked_at =
        Vec::from_iter(checks.iter().map(|check| check.time).filter(|time| is_within(*time, range)));
    if checked_at.is_empty() {
        checked_at.extend(found.first().map(|found| found.first_seen));
    }
    checked_at.sort_unstable();
    let outside =
        outside.first().map(|found| coverage::outside_range(profile, found.check.jvm, found.first_seen));
    let mut unchecked = Vec::from_iter(outside);
    if !checked_at.is_empty() {
        unchecked.extend(coverage::holes(profile, &dumps, range));
    }
    let categories = Categories::new(analyzer, selection);
    Ok(Deadlocks {
        checked: !found.is_empty() || (!checked_at.is_empty() && unchecked.is_empty()),
        cycles: found.iter().map(|found| describe_cycle(profile, found, &categories, selection)).collect(),
        unchecked,
        notes: if checked_at.is_empty() {
            Vec::new()
        } else {
            notes(&dumps, range, &found, is_filtered, !reports.is_empty())
        },
        evidence: checked_at.is_empty().then(|| dumps.why_none(profile, range)),
        checked_at,
    })
}

/// Oldest first. A cycle is known by its threads, because the collector moves its locks.
fn distinct_cycles<'a>(checks: &[&'a Check<'a>]) -> Vec<Found<'a>> {
    type Members<'a> = Vec<(Option<u64>, &'a str)>;
    let mut distinct: BTreeMap<(JvmId, Members), Found> = BTreeMap::new();
    for check in checks {
        for cycle in wait_graph::cycles(&wait_graph::blockers(&check.dump.threads)) {
            let mut found = Found { check, cycle, first_seen: check.time };
            let members = found.threads(&found.cycle.members).into_iter();
            let mut members: Members = members.map(|thread| (thread.java_id, thread.name.as_str())).collect();
            members.sort_unstable();
            let key = (check.jvm, members);
            found.first_seen =
                distinct.get(&key).map_or(check.time, |earlier| earlier.first_seen.min(check.time));
            distinct.insert(key, found);
        }
    }
    let mut found: Vec<Found> = distinct.into_values().collect();
    found.sort_by_key(|found| found.first_seen);
    found
}

fn describe_cycle(
    profile: &Profile,
    found: &Found,
    categories: &Categories,
    selection: &Selection,
) -> DeadlockCycle {
    let members = found.threads(&found.cycle.members).into_iter().filter_map(|thread| {
        let frames = describe::frames(thread, categories, selection.view);
        Some(DeadlockedThread {
            name: thread.name.clone(),
            waits_for: describe::lock(thread.awaits?),
            method: describe::responsible_method(&frames),
            frames,
        })
    });
    DeadlockCycle {
        target: profile.target_of(found.check.jvm),
        threads: members.collect(),
        first_seen: found.first_seen,
        last_seen: found.check.time,
        blocked_behind: found.threads(&found.cycle.behind).iter().map(|thread| thread.name.clone()).collect(),
    }
}

fn notes(
    dumps: &Checks,
    range: TimeRange,
    found: &[Found],
    is_filtered: bool,
    has_reports: bool,
) -> Vec<String> {
    let all = dumps.readable.iter().filter(|check| !check.dump.is_complete).chain(&dumps.unreadable);
    let damaged = all.filter(|check| is_within(check.time, range)).count() as u64;
    let has_timeout =
        |found: &Found| found.threads(&found.cycle.members).iter().any(|thread| thread.has_timeout());
    let has_ended = |found: &Found| found.gone_at(dumps).is_some();
    let notes = [
        (is_filtered, "All threads were checked, whatever the filters on threads and stacks.".into()),
        (found.iter().any(has_timeout), "A thread in a cycle waits with a timeout, so that cycle may break by itself.".into()),
        (found.iter().any(has_ended), "A cycle is gone from a later dump, so it was broken after it was last seen.".into()),
        (damaged > 0, format!("{} ended early or could not be read.", format::counted(damaged, "dump"))),
        (has_reports, "Datadog's agent reports one frame of each thread, and not its stack.".into()),
        (true, "Waits with no single owner (read locks, semaphores, latches, futures) form no cycle here. They show as stuck threads.".into()),
    ];
    notes.into_iter().filter_map(|(applies, note)| applies.then_some(note)).collect()
}
