//! Each deadlock once, and what the search could not see.

use std::collections::BTreeMap;

use jetlag_profile::{Counter, JvmId, Profile, Query, TimeRange, Timestamp};

use super::checks::{Check, Checks, is_within};
use super::dump::Thread;
use super::{agent, coverage, datadog, describe, wait_graph};
use crate::base::{Analyzer, Categories, Needs, ThreadFilter, View};
use crate::format;
use crate::request::{NoOptions, RequestError, Selection};
use crate::views::{DeadlockCycle, DeadlockedThread, Deadlocks};

/// A cycle as it was last seen.
struct Found<'a> {
    check: &'a Check<'a>,
    cycle: wait_graph::Cycle,
    first_seen: Timestamp,
    last_seen: Timestamp,
    /// The last time that our agent saw it.
    seen_by_agent: Option<Timestamp>,
}

impl<'a> Found<'a> {
    fn threads(&self, positions: &[usize]) -> Vec<&'a Thread<'a>> {
        positions.iter().map(|position| &self.check.dump.threads[*position]).collect()
    }

    /// The time of the first check that no longer has it. A dump misses virtual threads, and the agent misses the
    /// initialisation of classes, so only the one that saw it can tell.
    fn gone_at(&self, profile: &Profile, dumps: &Checks) -> Option<Timestamp> {
        let is_later = |jvm: JvmId, time: Timestamp| jvm == self.check.jvm && time > self.last_seen;
        match self.seen_by_agent {
            Some(_) => agent::complete_checks(profile)
                .find(|check| is_later(check.jvm, check.time))
                .map(|check| check.time),
            None => dumps
                .readable
                .iter()
                .find(|check| is_later(check.jvm, check.time) && check.dump.is_complete)
                .map(|check| check.time),
        }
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
    let (reports, agents) = (datadog::reports(profile), agent::reports(profile));
    // Reports go first, so that a dump's whole stacks replace their single frames.
    let checks: Vec<&Check> = reports.iter().chain(&dumps.readable).collect();
    let stands_in_range = |found: &Found| {
        found.first_seen <= range.end
            && found.gone_at(profile, &dumps).is_none_or(|gone| gone > range.start)
            && coverage::was_running(profile, found.check.jvm, range)
    };
    let (found, outside): (Vec<Found>, Vec<Found>) =
        distinct_cycles(&agents, &checks).into_iter().partition(stands_in_range);

    let mut checked_at =
        Vec::from_iter(checks.iter().map(|check| check.time).filter(|time| is_within(*time, range)));
    let agents_checks = profile.runtime.readings(&Counter::DEADLOCK_CHECK).iter().map(|check| check.time);
    let last_dump = checked_at.iter().max().copied();
    // It checks all the time, so only its last is listed, and only if the dumps leave much after them.
    let is_news = |time: &Timestamp| {
        is_within(*time, range) && last_dump.is_none_or(|dump| time.since(dump) > coverage::LONGEST_TAIL)
    };
    checked_at.extend(agents_checks.filter(is_news).max());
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
            notes(profile, &dumps, range, &found, is_filtered, !reports.is_empty())
        },
        evidence: checked_at.is_empty().then(|| dumps.why_none(profile, range)),
        checked_at,
    })
}

/// Oldest first. A cycle is known by its threads, because the collector moves its locks.
fn distinct_cycles<'a>(agents: &'a [Check<'a>], others: &[&'a Check<'a>]) -> Vec<Found<'a>> {
    type Members<'a> = Vec<Result<u64, &'a str>>;
    let mut distinct: BTreeMap<(JvmId, Members), Found> = BTreeMap::new();
    let checks = agents.iter().map(|check| (check, true)).chain(others.iter().map(|check| (*check, false)));
    for (check, is_agents) in checks {
        for cycle in wait_graph::cycles(&wait_graph::blockers(&check.dump.threads)) {
            let (time, seen_by_agent) = (check.time, is_agents.then_some(check.time));
            let mut found = Found { check, cycle, first_seen: time, last_seen: time, seen_by_agent };
            let members = found.threads(&found.cycle.members);
            let is_of_carriers = members.iter().any(|thread| thread.carries.is_some());
            let mut members: Members = members
                .iter()
                .map(|thread| thread.carries.or(thread.java_id).ok_or(thread.name.as_str()))
                .collect();
            members.sort_unstable();
            let key = (check.jvm, members);
            if let Some(earlier) = distinct.remove(&key) {
                let (first_seen, last_seen) = (earlier.first_seen.min(time), earlier.last_seen.max(time));
                let seen_by_agent = seen_by_agent.or(earlier.seen_by_agent);
                // A dump has the carriers of pinned threads, and the agent has the threads themselves.
                let better = if is_of_carriers && seen_by_agent.is_some() { earlier } else { found };
                found = Found { first_seen, last_seen, seen_by_agent, ..better };
            }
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
        last_seen: found.last_seen,
        blocked_behind: found.threads(&found.cycle.behind).iter().map(|thread| thread.name.clone()).collect(),
    }
}

fn notes(
    profile: &Profile,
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
    let has_ended = |found: &Found| found.gone_at(profile, dumps).is_some();
    let lacks_dumps = dumps.readable.is_empty() && agent::complete_checks(profile).next().is_some();
    let notes = [
        (is_filtered, "All threads were checked, whatever the filters on threads and stacks.".into()),
        (found.iter().any(has_timeout), "A thread in a cycle waits with a timeout, so that cycle may break by itself.".into()),
        (found.iter().any(has_ended), "A cycle is gone from a later check, so it was broken after it was last seen.".into()),
        (damaged > 0, format!("{} ended early or could not be read.", format::counted(damaged, "dump"))),
        (lacks_dumps, "Without a thread dump, a deadlock among the initialisers of classes does not show.".into()),
        (has_reports, "Datadog's agent reports one frame of each thread, and not its stack.".into()),
        (true, "Waits with no single owner (read locks, semaphores, latches, futures) form no cycle here. They show as stuck threads.".into()),
    ];
    notes.into_iter().filter_map(|(applies, note)| applies.then_some(note)).collect()
}
