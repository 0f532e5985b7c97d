//! Finds the threads that stand still from one dump to the next.
//!
//! A busy thread is often caught twice at the same place, so any sign of progress clears it.

use std::cell::LazyCell;

use hashbrown::HashMap;
use jetlag_profile::{JvmId, Nanos, Profile};

use super::checks::Check;
use super::dump::{Frame, Thread};
use crate::base::Wakeups;
use crate::base::idle::IdleRules;
use crate::views::Stuck;

/// Recorders take a dump as one chunk ends and another as the next begins, which proves nothing.
const SHORTEST: Nanos = Nanos::MILLISECOND.times(500);

/// A thread's place in a list of checks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Occurrence {
    pub check: usize,
    pub thread: usize,
}

/// Every occurrence of a thread while it was stuck.
pub fn find(profile: &Profile, checks: &[Check]) -> HashMap<Occurrence, Stuck> {
    let thread_at = |occurrence: Occurrence| &checks[occurrence.check].dump.threads[occurrence.thread];
    let wakeups = LazyCell::new(|| Wakeups::from_waits(profile));
    let idle_rules = IdleRules::of(profile);
    let mut stuck = HashMap::new();
    let mut close = |streak: Vec<Occurrence>| {
        let (Some(first), Some(last)) = (streak.first(), streak.last()) else { return };
        let (since, until) = (checks[first.check].time, checks[last.check].time);
        let thread = thread_at(*first);
        // Two occurrences of a running thread in one hot loop are too likely to be chance.
        let needed = if is_computing(thread) { 3 } else { 2 };
        if streak.len() >= needed
            && until.since(since) >= SHORTEST
            && !thread.is_idle(idle_rules.for_jvm(checks[first.check].jvm))
            && !thread.keeps_the_jvm_alive()
        {
            let mark = Stuck { dumps: streak.len() as u32, since, until };
            stuck.extend(streak.iter().map(|occurrence| (*occurrence, mark.clone())));
        }
    };

    let mut streaks: HashMap<(JvmId, u64), Vec<Occurrence>> = HashMap::new();
    for (index, check) in checks.iter().enumerate() {
        for (position, thread) in check.dump.threads.iter().enumerate() {
            let Some(java_id) = thread.java_id.filter(|_| !thread.frames.is_empty()) else { continue };
            let streak = streaks.entry((check.jvm, java_id)).or_default();
            let has_moved = streak.last().is_some_and(|last| {
                let then = checks[last.check].time;
                last.check == index
                    || has_moved(thread_at(*last), thread, check.time.since(then))
                    // Without CPU times, as on JDK 8, the ends of waits are the only sign of progress.
                    || wakeups.any_between((check.jvm, java_id), then, check.time).unwrap_or(thread.cpu.is_none())
            });
            if has_moved {
                close(std::mem::take(streak));
            }
            streak.push(Occurrence { check: index, thread: position });
        }
    }
    streaks.into_values().for_each(close);
    stuck
}

fn is_computing(thread: &Thread) -> bool {
    let is_in_java = thread.frames.first().is_some_and(|leaf| !leaf.is_native());
    thread.awaits.is_none() && (thread.carries.is_some() || (thread.is_runnable() && is_in_java))
}

fn has_moved(before: &Thread, after: &Thread, elapsed: Nanos) -> bool {
    let same_stack = before.frames.iter().map(Frame::place).eq(after.frames.iter().map(Frame::place));
    if !same_stack || before.state != after.state || before.carries != after.carries {
        return true;
    }
    let (Some(cpu_before), Some(cpu_after)) = (before.cpu, after.cpu) else { return false };
    let allowance = if is_computing(after) {
        // An endless loop uses all the CPU time that it gets.
        u64::MAX
    } else if after.is_blocked() || after.is_runnable() {
        // The JVM wakes blocked threads to look again, and samplers interrupt those in native code.
        elapsed.0 / 200
    } else {
        0
    };
    cpu_after.0.saturating_sub(cpu_before.0) > allowance
}
