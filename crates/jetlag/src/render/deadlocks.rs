//! `jetlag deadlocks`.

use jetlag_analysis::format::{self, inert};
use jetlag_analysis::views::{DeadlockCycle, DeadlockedThread, Deadlocks, DumpFrame, LockKind};
use jetlag_profile::Timestamp;

/// `limit` holds for each stack, and for the threads behind each cycle.
pub fn deadlocks(view: &Deadlocks, limit: usize) -> String {
    let holes = view.unchecked.iter().map(|hole| {
        format!("Not checked{}: {}", super::of_target(hole.target.as_ref()), inert(&hole.reason))
    });
    let holes = Vec::from_iter(holes).join("\n");
    let (Some(first), Some(last)) = (view.checked_at.first(), view.checked_at.last()) else {
        let evidence = view.evidence.as_ref().map(super::evidence).unwrap_or_default();
        return super::paragraphs([format!("Never checked for deadlocks.\n{evidence}"), holes]);
    };
    let found = match view.cycles.len() {
        0 if view.checked => "No deadlock".to_owned(),
        0 => "A deadlock is not ruled out, though there is no cycle".to_owned(),
        count => format::counted(count as u64, "deadlock"),
    };
    let heading = format!(
        "{found} in {} {}",
        format::counted(view.checked_at.len() as u64, "check"),
        when(*first, *last)
    );
    let cycles = view.cycles.iter().enumerate().map(|(index, found)| cycle(index + 1, found, limit));
    super::paragraphs([heading].into_iter().chain(cycles).chain([holes, super::notes(&view.notes)]))
}

fn when(first: Timestamp, last: Timestamp) -> String {
    if first == last { format!("at {first:.3}") } else { format!("over {}", super::range(first, last)) }
}

fn cycle(number: usize, cycle: &DeadlockCycle, limit: usize) -> String {
    let heading = format!(
        "Deadlock {number}{}: {} threads, seen {}",
        super::of_target(cycle.target.as_ref()),
        cycle.threads.len(),
        when(cycle.first_seen, cycle.last_seen)
    );
    let owners = cycle.threads.iter().cycle().skip(1);
    let threads = cycle.threads.iter().zip(owners).map(|(waiter, owner)| thread(waiter, &owner.name, limit));
    let mut behind: Vec<String> =
        cycle.blocked_behind.iter().take(limit).map(|name| format!("\"{}\"", inert(name))).collect();
    if cycle.blocked_behind.len() > limit {
        behind.push(format!("and {} more", cycle.blocked_behind.len() - limit));
    }
    let behind = (!behind.is_empty()).then(|| format!("  Blocked behind it: {}", behind.join(", ")));
    super::paragraphs([heading].into_iter().chain(threads).chain(behind))
}

fn thread(thread: &DeadlockedThread, owner: &str, limit: usize) -> String {
    let kind = match thread.waits_for.kind {
        LockKind::Monitor => "monitor",
        LockKind::Synchronizer => "lock",
    };
    let mut lines = vec![
        format!("  \"{}\" waits for \"{owner}\"", thread.name),
        format!("    {kind} {} {}", thread.waits_for.class, thread.waits_for.address),
    ];
    let responsible = thread.frames.iter().position(|frame| Some(&frame.method) == thread.method.as_ref());
    lines.extend(stack(&thread.frames, responsible, limit));
    inert_lines(&lines)
}

pub(super) fn stack(frames: &[DumpFrame], responsible: Option<usize>, limit: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for (position, frame) in frames.iter().enumerate().take(limit) {
        let marker = if Some(position) == responsible { '>' } else { ' ' };
        lines.push(format!("    {marker} at {}({})", frame.method, frame.location));
        lines.extend(frame.locks.iter().map(|remark| format!("           - {remark}")));
    }
    if frames.len() > limit {
        lines.push(format!("      {}", super::omitted(limit, frames.len() as u64, "frames")));
    }
    lines
}

pub(super) fn inert_lines(lines: &[String]) -> String {
    lines.iter().map(|line| inert(line.trim_end())).collect::<Vec<_>>().join("\n")
}
