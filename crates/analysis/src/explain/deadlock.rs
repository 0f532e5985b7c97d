//! `deadlock`: threads that wait for each other.

use super::Verdict;
use super::context::Context;
use super::draft::{Draft, MOST_FINDINGS, short};
use crate::format::counted;
use crate::views::{
    Category, DeadlockCycle, DeadlockedThread, DumpFrame, FindingFrame, FindingKind, FindingLink, MethodName,
    Trust,
};

/// The threads that a sentence names.
const MOST_THREADS: usize = 4;

pub fn find(context: &Context) -> Verdict {
    if context.deadlocks.evidence.is_some() {
        return Err(
            "There is no thread dump in this range. Widen it, or run `jetlag deadlocks --pid PID` now.",
        );
    }
    Ok(context
        .deadlocks
        .cycles
        .iter()
        .take(MOST_FINDINGS)
        .filter_map(|cycle| draft(context, cycle))
        .collect())
}

fn line(frame: &DumpFrame) -> Option<u32> {
    frame.location.rsplit_once(':')?.1.parse().ok()
}

fn draft(context: &Context, cycle: &DeadlockCycle) -> Option<Draft> {
    let is_in_application = |thread: &&DeadlockedThread| {
        thread.frames.iter().any(|frame| frame.category == Category::Application)
    };
    let first = cycle.threads.iter().find(is_in_application).or(cycle.threads.first())?;
    let threads = (cycle.threads.len() + cycle.blocked_behind.len()) as u64;
    let range = context.range.held_to(context.profile.recorded_range()?);
    let since = range.end.since(cycle.first_seen.max(range.start));
    let stack = first.frames.iter().map(|frame| FindingFrame {
        method: MethodName { name: frame.method.clone(), category: frame.category },
        line: line(frame),
    });
    let own_line =
        first.frames.iter().find(|frame| Some(&frame.method) == first.method.as_ref()).and_then(line);
    let waits = cycle.threads.iter().take(MOST_THREADS).map(|thread| {
        let method = thread.method.as_ref().filter(|_| is_in_application(&thread));
        let place = method.map(|method| format!(" in `{}`", short(method))).unwrap_or_default();
        format!("`{}` waits for a `{}`{place}", thread.name, thread.waits_for.class)
    });
    let mut draft =
        Draft::new(FindingKind::Deadlock, "Deadlock", since.times(threads).0, FindingLink::Deadlocks)
            .with(first.method.as_ref(), |draft, method| draft.at(method, own_line, stack.collect()))
            .detail(format!(
                "{} wait for each other: {}.",
                counted(cycle.threads.len() as u64, "thread"),
                Vec::from_iter(waits).join("; ")
            ))
            .with(Some(cycle.blocked_behind.len() as u64).filter(|behind| *behind > 0), |draft, behind| {
                draft.detail(format!("It also blocks {}.", counted(behind, "other thread")))
            })
            .trust(
                Trust::High,
                &format!("The JVM's own locks show the cycle, last at {:.0}.", cycle.last_seen),
            )
            .advice("Take these locks in one order everywhere. Only a restart frees the threads.");
    draft.finding.target.clone_from(&cycle.target);
    Some(draft)
}
