//! The deadlocks that Datadog's agent reports, as dumps of just their threads.

use std::collections::BTreeMap;

use jetlag_profile::{Profile, ReportedDeadlock};

use super::checks::Check;
use super::dump::{Dump, Frame, Lock, LockId, Thread};

/// In time order.
pub fn reports(profile: &Profile) -> Vec<Check<'_>> {
    let mut reports: BTreeMap<_, Vec<&ReportedDeadlock>> = BTreeMap::new();
    for event in profile.reported_deadlocks.iter().filter(|event| event.dump_lines().is_none()) {
        reports.entry((event.jvm, event.report_id)).or_default().push(event);
    }
    let checks = reports.values().map(|events| Check {
        jvm: events[0].jvm,
        time: events[0].time,
        dump: Dump { threads: threads(events), is_complete: true, covers_synchronizers: true },
    });
    let mut checks: Vec<Check> = checks.collect();
    checks.sort_by_key(|check| check.time);
    checks
}

/// An event names the lock that its thread waits for, but the frame of a thread that waits for its thread.
fn threads<'a>(events: &[&'a ReportedDeadlock]) -> Vec<Thread<'a>> {
    let mut by_thread: BTreeMap<u64, Vec<&ReportedDeadlock>> = BTreeMap::new();
    events.iter().for_each(|event| by_thread.entry(event.thread_id).or_default().push(event));
    let mut threads: BTreeMap<u64, Thread> = BTreeMap::new();
    for event in by_thread.values().map(|events| events[0]) {
        let lock = lock(&event.lock);
        threads.entry(event.owner_id).or_default().holds.push(lock.id);
        let waiters = by_thread.get(&event.owner_id).into_iter().flatten();
        let frames = waiters.filter_map(|owner| frame(owner.waiting_frame.as_deref()?));
        let mut frames =
            frames.filter(|frame| (frame.method == "park") == matches!(lock.id, LockId::Synchronizer(_)));
        let first = frames.next();
        let thread = threads.entry(event.thread_id).or_default();
        thread.name.clone_from(&event.thread_name);
        thread.java_id = Some(event.thread_id);
        thread.awaits = Some(lock);
        // Where several threads wait in different places, the events do not say which is this one's.
        thread.frames.extend(first.filter(|first| frames.all(|other| other == *first)));
    }
    threads.into_values().collect()
}

/// Takes `java.lang.Object@1694e95a`. Only the class tells a synchronizer from a monitor.
fn lock(name: &str) -> Lock<'_> {
    let (class, hash) = name.rsplit_once('@').unwrap_or((name, name));
    Lock {
        id: if class.ends_with("Sync") { LockId::Synchronizer(hash) } else { LockId::Monitor(hash) },
        class,
    }
}

/// Takes `com.acme.Cart.total#62`.
fn frame(text: &str) -> Option<Frame<'_>> {
    let (name, line) = text.split_at(text.rfind('#')?);
    let (class, method) = name.rsplit_once('.')?;
    let location = if line == "#-2" { "Native Method" } else { line };
    Some(Frame { class, method, location, remarks: Vec::new() })
}
