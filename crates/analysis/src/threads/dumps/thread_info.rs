//! OpenJ9's `Thread.print`. It names the lock that a thread waits for only when that is a monitor.

use super::dump::{Dump, Frame, Thread};
use super::openj9::monitor;

/// It opens with the `java.vm.info` property.
pub fn is_format_of(text: &str) -> bool {
    text.starts_with("JRE ")
}

pub fn parse(text: &str) -> Dump<'_> {
    let mut dump = Dump { is_complete: text.ends_with("\n\n"), ..Dump::default() };
    for line in text.lines() {
        if let Some(thread) = header(line) {
            dump.threads.push(thread);
        } else if let Some(thread) = dump.threads.last_mut() {
            if let Some(frame) = line.strip_prefix("\tat ") {
                thread.frames.extend(Frame::parse(without_module(frame)));
            } else if let (Some(remark), Some(frame)) = (line.strip_prefix("\t- "), thread.frames.last_mut())
            {
                frame.remarks.push(remark);
                let locked = remark.strip_prefix("locked ").and_then(monitor);
                thread.holds.extend(locked.filter(|lock| Some(*lock) != thread.awaits).map(|lock| lock.id));
            }
        }
    }
    dump
}

/// Takes `"name" prio=5 Id=21 BLOCKED on java.lang.Object@5e8c owned by "other" Id=22`. Java 8 has no `prio`.
fn header(line: &str) -> Option<Thread<'_>> {
    let (own, _owner) = line.split_once(" owned by \"").unwrap_or((line, ""));
    let (name, fields) = own.strip_prefix('"')?.rsplit_once('"')?;
    let mut words = fields.split_once(" Id=")?.1.split(' ');
    Some(Thread {
        name: name.to_owned(),
        java_id: Some(words.next()?.parse().ok()?),
        state: words.next(),
        awaits: words.nth(1).and_then(monitor),
        ..Thread::default()
    })
}

/// Drops the loader and module from `app//a.B.run(B.java:1)`. A hidden class's `/0x…` is part of its name.
fn without_module(frame: &str) -> &str {
    let name = frame.split_once('(').map_or(frame, |(name, _)| name);
    let mut starts = name.rmatch_indices('/').map(|(at, _)| &frame[at + 1..]);
    starts.find(|rest| !rest.starts_with(|first: char| first.is_ascii_digit())).unwrap_or(frame)
}
