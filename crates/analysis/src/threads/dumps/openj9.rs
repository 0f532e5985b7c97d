//! The dumps that OpenJ9 writes into its recordings. They do not say who owns a `java.util.concurrent` lock.

use super::dump::{Dump, Frame, Lock, LockId, Thread};

const END_OF_NAME: &str = "\" J9VMThread: ";

/// HotSpot's dumps open with a date or a heading, and these with a thread.
pub fn wrote(text: &str) -> bool {
    text.starts_with('"') && text.contains(END_OF_NAME)
}

pub fn parse(text: &str) -> Dump<'_> {
    let mut dump = Dump::default();
    let mut name_lines = Vec::new();
    let mut released = None;
    for line in text.lines() {
        if line.starts_with('"') || !name_lines.is_empty() {
            let header = line.rsplit_once(END_OF_NAME);
            name_lines.push(header.map_or(line, |(end_of_name, _)| end_of_name));
            if let Some((_, fields)) = header {
                let name = std::mem::take(&mut name_lines).join("\n");
                released = fields.split_once(" waiting on: ").and_then(|(_, lock)| monitor(lock));
                dump.threads.push(thread(name.strip_prefix('"').unwrap_or(&name), fields));
            }
        } else if line.starts_with("Number of threads: ") {
            dump.is_complete = true;
        } else if let Some(thread) = dump.threads.last_mut() {
            if let Some(frame) = line.strip_prefix("at ") {
                thread.frames.extend(Frame::parse(frame));
            } else if let Some(remark) = line.strip_prefix("\t(").and_then(|line| line.strip_suffix(')'))
                && let Some(frame) = thread.frames.last_mut()
            {
                frame.remarks.push(remark);
                let entered = remark.strip_prefix("entered lock: ").and_then(monitor);
                let is_held = |lock: &Lock| Some(*lock) != released && Some(*lock) != thread.awaits;
                thread.holds.extend(entered.filter(is_held).map(|lock| lock.id));
            }
        }
    }
    dump
}

/// Takes `0x7f… tid: 1 nid: 77 prio: 5 state: B rawStateValue: 0x2 blocked on: java/lang/Object@0xff…`.
fn thread<'a>(name: &str, fields: &'a str) -> Thread<'a> {
    let field = |key: &str| fields.split_once(key).and_then(|(_, rest)| rest.split(' ').next());
    let parked_on = field(" parked on: ").and_then(|lock| lock.rsplit_once('@'));
    Thread {
        name: name.to_owned(),
        java_id: field(" tid: ").and_then(|id| id.parse().ok()),
        state: field(" state: ").map(|state| match state {
            "R" => "RUNNABLE",
            "B" => "BLOCKED (on object monitor)",
            "CW" => "WAITING",
            "P" => "WAITING (parking)",
            "S" => "SUSPENDED",
            "Z" => "TERMINATED",
            "I" => "INTERRUPTED",
            _ => "UNKNOWN",
        }),
        awaits: field(" blocked on: ")
            .and_then(monitor)
            .or(parked_on.map(|(class, address)| Lock { id: LockId::Synchronizer(address), class })),
        ..Thread::default()
    }
}

pub fn monitor(text: &str) -> Option<Lock<'_>> {
    text.rsplit_once('@').map(|(class, address)| Lock { id: LockId::Monitor(address), class })
}
