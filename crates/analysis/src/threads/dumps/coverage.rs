//! Where a deadlock could be that the dumps do not show.

use std::collections::BTreeMap;

use jetlag_profile::{Id, Jvm, JvmId, Nanos, Profile, TimeRange, Timestamp};

use super::checks::{Check, Checks, is_within};
use super::{agent, virtual_threads};
use crate::format::{counted, duration};
use crate::views::{DeadlockHole, HoleCause};

/// Recorders stop a moment apart, so the dump at the end is not quite the last thing in a recording.
pub const LONGEST_TAIL: Nanos = Nanos::SECOND.times(5);
const LONGEST_TAIL_OF_A_SHORT_RECORDING: Nanos = Nanos::SECOND.times(2);

const TAKE_ONE: &str = "Run `jetlag deadlocks --pid PID` now.";
const LIST_THEM: &str = "`jetlag record PID` checks those too.";

/// Each cause once, told of the JVM where it is worst.
pub fn holes(profile: &Profile, dumps: &Checks, range: TimeRange) -> Vec<DeadlockHole> {
    // A store also gives the JVMs of a scope that have no data in the range.
    let jvms = (0..profile.jvms.len()).map(JvmId::from_index).filter(|jvm| was_running(profile, *jvm, range));
    let jvms = Vec::from_iter(jvms);
    let mut found: BTreeMap<HoleCause, Vec<(Nanos, JvmId)>> = BTreeMap::new();
    for &jvm in &jvms {
        for (cause, tail) in of_jvm(profile, dumps, jvm, range) {
            found.entry(cause).or_default().push((tail, jvm));
        }
    }
    let holes = found.into_iter().filter_map(|(cause, affected)| {
        let (tail, worst) = *affected.iter().max()?;
        let mut reason = reason(cause, tail);
        if jvms.len() > 1 {
            reason = format!("For {} of {}: {reason}", affected.len(), counted(jvms.len() as u64, "JVM"));
        }
        Some(DeadlockHole { cause, target: profile.target_of(worst), reason })
    });
    holes.collect()
}

pub fn outside_range(profile: &Profile, jvm: JvmId, first_seen: Timestamp) -> DeadlockHole {
    let reason = format!("A dump outside this range shows a deadlock, at {first_seen:.0}. Widen the range.");
    DeadlockHole { cause: HoleCause::OutsideRange, target: profile.target_of(jvm), reason }
}

pub fn was_running(profile: &Profile, jvm: JvmId, range: TimeRange) -> bool {
    profile.jvms.get(jvm.index()).is_none_or(|jvm| jvm.recorded.is_empty() || jvm.range().overlaps(range))
}

/// With the time that went unchecked, where that is the cause.
fn of_jvm(profile: &Profile, dumps: &Checks, jvm: JvmId, range: TimeRange) -> Vec<(HoleCause, Nanos)> {
    let life = profile.jvms.get(jvm.index()).map(Jvm::range).unwrap_or_default();
    let tail_after = |time: Timestamp| life.end.min(range.end).since(time);
    let longest_tail = Nanos(life.duration().0 / 2).clamp(LONGEST_TAIL_OF_A_SHORT_RECORDING, LONGEST_TAIL);
    let agents_last =
        agent::complete_checks(profile).rfind(|check| check.jvm == jvm && check.time >= range.start);
    if agents_last.is_some_and(|check| tail_after(check.time) <= longest_tail) {
        return Vec::new();
    }
    let is_own = |check: &&Check| check.jvm == jvm && check.time >= range.start;
    let mut complete = dumps.readable.iter().filter(is_own).filter(|check| check.dump.is_complete);
    // A deadlock stays, so a dump speaks for all the time before it.
    let deciding = complete.clone().find(|check| check.time >= range.end).or_else(|| complete.next_back());
    let Some(check) = deciding else {
        let mut all = dumps.readable.iter().chain(&dumps.unreadable).filter(is_own);
        let is_damaged = all.any(|check| is_within(check.time, range));
        let cause = if is_damaged { HoleCause::DamagedDump } else { HoleCause::NoDump };
        return vec![
            agents_last.map_or((cause, Nanos(0)), |check| (HoleCause::EarlyDump, tail_after(check.time))),
        ];
    };
    let tail = tail_after(agents_last.map_or(check.time, |last| last.time.max(check.time)));
    let is_early = tail > longest_tail;
    let unseen = match virtual_threads::are_in_use(profile, check) {
        _ if !check.dump.covers_synchronizers => Some(HoleCause::MonitorsOnly),
        Some(true) => Some(HoleCause::VirtualThreads),
        Some(false) => None,
        None => Some(HoleCause::VirtualThreadsUnknown),
    };
    let early = is_early.then_some((HoleCause::EarlyDump, tail));
    early.into_iter().chain(unseen.map(|cause| (cause, Nanos(0)))).collect()
}

fn reason(cause: HoleCause, tail: Nanos) -> String {
    match cause {
        HoleCause::NoDump | HoleCause::OutsideRange => {
            format!("There is no thread dump in this range. {TAKE_ONE}")
        }
        HoleCause::DamagedDump => format!("The thread dumps are cut short, or cannot be read. {TAKE_ONE}"),
        HoleCause::EarlyDump => {
            format!("The last {} came after the last whole check. {TAKE_ONE}", duration(tail.0))
        }
        HoleCause::MonitorsOnly => {
            "OpenJ9's dumps do not say who holds a `java.util.concurrent` lock, so only \
            monitors were checked. The javacore from `jcmd PID Dump.java` has both."
                .to_owned()
        }
        HoleCause::VirtualThreads => {
            format!("The JVM uses virtual threads, and its dumps leave out those that wait. {LIST_THEM}")
        }
        HoleCause::VirtualThreadsUnknown => format!(
            "Dumps leave out virtual threads that wait, and this recording does not say whether the JVM has any. \
             {TAKE_ONE}"
        ),
    }
}
