//! Tells the threads that have nothing to do.

use jetlag_profile::{State, names};

use super::dump::Thread;
use crate::base::Categories;
use crate::base::idle;
use crate::views::Category;

/// The most frames of a library's own in a thread that only waits for its next job. Requests run deeper.
const HOUSEKEEPING_FRAMES: usize = 6;

pub fn is_idle(thread: &Thread, categories: &Categories) -> bool {
    if thread.is_blocked() || thread.carries.is_some() {
        return false;
    }
    let classes: Vec<String> = thread.frames.iter().map(|frame| frame.class_name()).collect();
    let frames = || classes.iter().zip(&thread.frames).map(|(class, frame)| (class.as_str(), frame.method));
    let own_frames = || frames().filter(|(class, _)| !names::is_jdk_class(class));
    let is_library =
        |(class, method)| categories.of_java(class, &format!("{class}.{method}")) == Category::Library;
    let is_housekeeper = || own_frames().count() <= HOUSEKEEPING_FRAMES && own_frames().all(is_library);
    let leaf = thread.frames.first();
    match idle::state_of(frames()) {
        Some(State::Idle) => true,
        Some(State::Lock) => false,
        // Listening for datagrams is like `accept`.
        Some(State::Io) => is_housekeeper() && leaf.is_some_and(|leaf| leaf.method.starts_with("receive")),
        Some(State::Waiting | State::Sleeping) => is_housekeeper() || keeps_the_jvm_alive(thread),
        // The JVM's service threads, and the one that takes the dump, run none of the program's code.
        Some(State::Running | State::Runnable) | None => {
            own_frames().next().is_none() && leaf.is_none_or(|leaf| leaf.is_native())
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
