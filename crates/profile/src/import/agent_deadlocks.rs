//! Our agent's checks for deadlocks. It lists a cycle's threads once a chunk, and its later checks only count them.

use jetlag_jfr::Record;

use super::event_types::EventType as E;
use super::lineage::Context;
use super::runtime::start;
use super::survey::Survey;
use crate::names;
use crate::profile::Profile;
use crate::runtime::{Counter, Reading, ReportedDeadlock};
use crate::time::Timestamp;

/// As in the JVM's own dumps.
const MOST_FRAMES: usize = 1024;

pub(super) fn import(survey: &Survey, context: &Context, profile: &mut Profile) {
    let checks = Vec::from_iter(
        survey.events(E::AgentDeadlockCheck).iter().filter_map(|check| Some((start(check)?, check))),
    );
    let reading = |(time, check): &(Timestamp, &Record)| {
        let is_complete = check.get("allThreads").is_true() && check.get("allOwners").is_true();
        Reading { jvm: context.jvm, time: *time, value: f64::from(is_complete) }
    };
    // A deadlock stays, so the last check speaks for the time before it.
    let Some(last) = checks.last().map(reading) else { return };
    profile.runtime.counters.entry(Counter::DEADLOCK_CHECK).or_default().push(last);

    let listings = Vec::from_iter(
        survey.events(E::AgentDeadlockedThread).chunk_by(|one, next| start(one) == start(next)),
    );
    for (index, threads) in listings.iter().enumerate() {
        let Some(first_seen) = start(&threads[0]) else { continue };
        let next_listing = listings.get(index + 1).and_then(|next| start(&next[0]));
        let repeats = checks.iter().filter(|(time, _)| *time > first_seen).take_while(|(time, check)| {
            next_listing.is_none_or(|next| *time < next) && check.get("deadlocked").unsigned() > Some(0)
        });
        for time in [first_seen].into_iter().chain(repeats.last().map(|(time, _)| *time)) {
            profile
                .reported_deadlocks
                .extend(threads.iter().filter_map(|thread| report(thread, context, time)));
        }
    }
}

fn report(event: &Record, context: &Context, time: Timestamp) -> Option<ReportedDeadlock> {
    let class = event
        .get("awaitedClass")
        .get("name")
        .text()
        .map_or("[unknown]".to_owned(), |name| names::class_name(&name));
    let (address, is_monitor) = (event.get("lockId").unsigned()?, event.get("monitor").is_true());
    let frames = Vec::from_iter(
        event.get("stackTrace").get("frames").elements().take(MOST_FRAMES).filter_map(|frame| {
            let (method, line) = (frame.get("method"), frame.get("lineNumber").unsigned().unwrap_or(0));
            let (class, name) = (
                method.get("type").get("name").text().filter(|class| !class.is_empty())?,
                method.get("name").text()?,
            );
            let location =
                if line > 0 { format!("Unknown Source:{line}") } else { "Native Method".to_owned() };
            Some(format!("\tat {}.{name}({location})", class.replace('/', ".")))
        }),
    );
    let (state, verb) = match () {
        () if is_monitor => ("BLOCKED", "waiting to lock"),
        () if frames.iter().any(|frame| frame.contains(".LockSupport.parkNanos(")) => {
            ("TIMED_WAITING", "parking to wait for")
        }
        () => ("WAITING", "parking to wait for"),
    };
    let (leaf, callers) = frames
        .split_first()
        .map_or(("\tat [unknown].frames(Unknown Source)", &[][..]), |(leaf, callers)| (leaf, callers));
    let lines = format!(
        "\tjava.lang.Thread.State: {state}\n{leaf}\n\t- {verb} <{address:#018x}> (a {class})\n{}",
        callers.join("\n")
    );
    Some(ReportedDeadlock {
        jvm: context.jvm,
        time,
        report_id: time.0 as u64,
        thread_id: event.get("threadId").unsigned()?,
        thread_name: event.get("threadName").text().unwrap_or_default().into_owned(),
        lock: format!("{class}@{address:x}"),
        owner_id: event.get("lockOwnerThreadId").unsigned()?,
        owner_name: String::new(),
        waiting_frame: Some(lines),
    })
}
