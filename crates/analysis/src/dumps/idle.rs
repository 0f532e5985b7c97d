//! Tells the threads that have nothing to do.

use jetlag_profile::{State, names, waits};

use super::dump::Thread;

pub fn is_idle(thread: &Thread) -> bool {
    if thread.is_blocked() || thread.carries.is_some() {
        return false;
    }
    let classes: Vec<String> = thread.frames.iter().map(|frame| frame.class_name()).collect();
    let frames = || classes.iter().zip(&thread.frames).map(|(class, frame)| (class.as_str(), frame.method));
    // The JVM's service threads, and the one that takes the dump, run none of the program's code.
    let is_service = || classes.iter().all(|class| names::is_jdk_class(class));
    match waits::classify(frames()) {
        Some(State::Idle) => true,
        Some(State::Lock | State::Io) => false,
        Some(State::Waiting | State::Sleeping) => is_service() || keeps_the_jvm_alive(thread),
        Some(State::Running) | None => {
            is_service() && thread.frames.first().is_none_or(|leaf| leaf.is_native())
        }
    }
}

/// A service's main thread starts it, then sleeps or waits until it ends.
fn keeps_the_jvm_alive(thread: &Thread) -> bool {
    const WAYS: [(&str, &str); 4] =
        [(".Thread", "join"), (".Thread", "sleep"), (".CountDownLatch", "await"), ("", "awaitTermination")];
    thread.name == "main"
        && thread.frames.iter().any(|frame| {
            WAYS.iter().any(|(class, method)| frame.method == *method && frame.class_name().ends_with(class))
        })
}
