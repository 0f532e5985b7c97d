//! `jetlag threads --pid`: one thread dump, with the threads that stand at the same place together.

use indexmap::IndexMap;
use jetlag_analysis::format;
use jetlag_analysis::views::{Category, DumpedThread, ThreadDumps};

use super::deadlocks::{inert_lines, stack};

/// A thread's state, whether it is deadlocked, and its frames' methods and lines.
type GroupKey<'a> = (Option<&'a str>, bool, Vec<(&'a str, &'a str)>);

/// `limit` holds for each stack, and for the names above it.
pub fn dump(view: &ThreadDumps, shows_idle: bool, limit: Option<usize>) -> String {
    if let Some(evidence) = &view.evidence {
        return super::evidence(evidence);
    }
    let limit = limit.unwrap_or(usize::MAX);
    // In a JVM that hangs, the application's own waiting may be the very problem.
    let is_shown = |thread: &&DumpedThread| {
        !thread.frames.is_empty() && (shows_idle || !thread.idle || innermost_own_frame(thread).is_some())
    };
    let (shown, hidden): (Vec<&DumpedThread>, Vec<&DumpedThread>) = view.threads.iter().partition(is_shown);
    let mut groups: IndexMap<GroupKey, Vec<&DumpedThread>> = IndexMap::new();
    for thread in shown {
        let frames = thread.frames.iter().map(|frame| (frame.method.as_str(), frame.location.as_str()));
        groups
            .entry((thread.state.as_deref(), thread.deadlocked, frames.collect()))
            .or_default()
            .push(thread);
    }
    groups.sort_by_cached_key(|(_, deadlocked, _), threads| {
        (!deadlocked, threads[0].idle, std::cmp::Reverse(threads.len()))
    });

    let time = view.dumps.last().map(|dump| format!(" at {:.3}", dump.time)).unwrap_or_default();
    let heading = format::counted(view.threads.len() as u64, "thread") + &time;
    let hidden = (!hidden.is_empty())
        .then(|| format!("Idle or without a stack (--idle shows the stacks): {}", names(&hidden, limit)));
    let groups = groups.values().map(|threads| group(threads, limit));
    super::paragraphs([heading].into_iter().chain(groups).chain(hidden.map(|line| inert_lines(&[line]))))
}

fn group(threads: &[&DumpedThread], limit: usize) -> String {
    let first = threads[0];
    let count = if threads.len() > 1 { format!("{} threads: ", threads.len()) } else { String::new() };
    let state = first.state.as_deref().unwrap_or_default();
    let deadlocked = if first.deadlocked { "  DEADLOCKED" } else { "" };
    let mut lines = vec![format!("{count}{}  {state}{deadlocked}", names(threads, limit))];
    lines.extend(stack(&first.frames, innermost_own_frame(first), limit));
    inert_lines(&lines)
}

fn innermost_own_frame(thread: &DumpedThread) -> Option<usize> {
    thread.frames.iter().position(|frame| frame.category == Category::Application)
}

fn names(threads: &[&DumpedThread], limit: usize) -> String {
    let named = threads.iter().take(limit).map(|thread| format!("\"{}\"", thread.name));
    let more = (threads.len() > limit).then(|| format!("and {} more", threads.len() - limit));
    named.chain(more).collect::<Vec<String>>().join(", ")
}
