//! The deadlocks that our agent reports, as dumps of just their threads. It also sees virtual threads.

use std::collections::BTreeMap;

use jetlag_profile::{Counter, JvmId, Profile, Reading, ReportedDeadlock, Timestamp};

use super::checks::Check;
use super::dump::{Dump, Thread};
use super::hotspot;

/// In time order.
pub fn reports(profile: &Profile) -> Vec<Check<'_>> {
    let mut reports: BTreeMap<(Timestamp, JvmId), Vec<(&ReportedDeadlock, &str)>> = BTreeMap::new();
    for event in &profile.reported_deadlocks {
        event
            .dump_lines()
            .inspect(|lines| reports.entry((event.time, event.jvm)).or_default().push((event, lines)));
    }
    let checks = reports.into_iter().map(|((time, jvm), events)| {
        let mut threads: BTreeMap<u64, Thread> = BTreeMap::new();
        for (event, lines) in &events {
            let body = hotspot::parse_body(&Vec::from_iter(lines.lines()));
            threads.insert(
                event.thread_id,
                Thread { name: event.thread_name.clone(), java_id: Some(event.thread_id), ..body },
            );
        }
        for (event, _) in events {
            let awaited = threads[&event.thread_id].awaits.map(|lock| lock.id);
            threads.entry(event.owner_id).and_modify(|owner| owner.holds.extend(awaited));
        }
        let threads = threads.into_values().collect();
        Check { jvm, time, dump: Dump { threads, is_complete: true, covers_synchronizers: true } }
    });
    checks.collect()
}

/// When it looked at all threads and locks, in order.
pub fn complete_checks(profile: &Profile) -> impl DoubleEndedIterator<Item = &Reading> + Clone {
    profile.runtime.readings(&Counter::DEADLOCK_CHECK).iter().filter(|check| check.value > 0.0)
}
