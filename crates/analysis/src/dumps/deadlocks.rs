//! Each deadlock once, and what the search could not see.

use std::collections::BTreeMap;

use jetlag_profile::{Id, JvmId, Profile, Timestamp};

use super::checks::{Check, Checks};
use super::dump::Thread;
use super::{datadog, describe, wait_graph};
use crate::analyzer::{Analyzer, RequestError};
use crate::categories::Categories;
use crate::format;
use crate::request::Selection;
use crate::thread_filter::ThreadFilter;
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
}

pub fn deadlocks(analyzer: &Analyzer, selection: &Selection) -> Result<Deadlocks, RequestError> {
    let (profile, range, filter) =
        (analyzer.profile(), analyzer.range(selection)?, ThreadFilter::new(selection)?);
    let dumps = Checks::within(profile, range);
    let reports = datadog::reports(profile, range);
    // Reports go first, so that a dump's whole stacks replace their single frames.
    let checks: Vec<&Check> = reports.iter().chain(&dumps.readable).collect();
    let is_selected = |found: &Found| {
        let threads = [found.threads(&found.cycle.members), found.threads(&found.cycle.behind)].concat();
        threads.iter().any(|thread| thread.is_selected(&filter, selection))
    };
    let (found, hidden): (Vec<Found>, Vec<Found>) =
        distinct_cycles(&checks).into_iter().partition(is_selected);

    let mut checked_at: Vec<Timestamp> = checks.iter().map(|check| check.time).collect();
    checked_at.sort_unstable();
    let categories = Categories::new(analyzer, selection);
    Ok(Deadlocks {
        checked: !checks.is_empty(),
        checked_at,
        cycles: found.iter().map(|found| describe_cycle(profile, found, &categories, selection)).collect(),
        notes: if checks.is_empty() {
            Vec::new()
        } else {
            notes(profile, &dumps, &checks, &found, hidden.len())
        },
        evidence: checks.is_empty().then(|| dumps.why_none(profile, range)),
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
    profile: &Profile,
    dumps: &Checks,
    checks: &[&Check],
    found: &[Found],
    hidden: usize,
) -> Vec<String> {
    let counted = |count: usize, noun| format::counted(count as u64, noun);
    let cut_off = dumps.readable.iter().filter(|check| !check.dump.is_complete).count();
    let is_checked = |jvm: JvmId| checks.iter().any(|check| check.jvm == jvm);
    let unchecked = (0..profile.jvms.len()).filter(|index| !is_checked(JvmId::from_index(*index))).count();
    let has_timeout =
        |found: &Found| found.threads(&found.cycle.members).iter().any(|thread| thread.has_timeout());
    let has_ended = |found: &Found| {
        dumps.readable.iter().any(|later| {
            later.jvm == found.check.jvm && later.time > found.check.time && later.dump.is_complete
        })
    };
    let runs_virtual_threads =
        |thread: &Thread| thread.carries.is_some() || thread.name.starts_with("VirtualThread-unpark");
    let has_virtual_threads = profile.threads.iter().any(|(_, thread)| thread.is_virtual)
        || dumps.readable.iter().flat_map(|check| &check.dump.threads).any(runs_virtual_threads);
    let notes = [
        (hidden > 0, format!("The filters hide {}.", counted(hidden, "deadlock"))),
        (found.iter().any(has_timeout), "A thread in a cycle waits with a timeout, so that cycle may break by itself.".into()),
        (found.iter().any(has_ended), "A cycle is gone from a later dump, so it was broken after it was last seen.".into()),
        (unchecked > 0, format!("{} had no dump in this range, and went unchecked.", counted(unchecked, "JVM"))),
        (cut_off > 0, format!("{} ended early, so cycles may be missing.", counted(cut_off, "dump"))),
        (dumps.unreadable > 0, format!("{} could not be read.", counted(dumps.unreadable, "dump"))),
        (
            dumps.readable.iter().any(|check| check.dump.is_complete && !check.dump.covers_synchronizers),
            "OpenJ9's dumps do not say who holds a `java.util.concurrent` lock, so only monitors were checked.".into(),
        ),
        (checks.len() > dumps.readable.len(), "Datadog's agent reports one frame of each thread, and not its stack.".into()),
        (
            has_virtual_threads,
            "These dumps leave out virtual threads that are waiting. `jcmd PID Thread.dump_to_file FILE` lists them.".into(),
        ),
        (true, "Waits with no single owner (read locks, semaphores, latches, futures) form no cycle here. They show as stuck threads.".into()),
    ];
    notes.into_iter().filter_map(|(applies, note)| applies.then_some(note)).collect()
}
