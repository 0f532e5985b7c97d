//! A chunk's threads, classes and states, each resolved once however many events refer to it.

use hashbrown::HashMap;
use jetlag_jfr::{Key, TypeIndex, Value};

use crate::ids::{JvmId, StringId, ThreadId};
use crate::names;
use crate::profile::Profile;
use crate::threads::Thread;

/// A thread's state as its sampler wrote it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum RawState {
    /// Absent, or async-profiler's `STATE_DEFAULT`, which marks a CPU sample.
    Unstated,
    Runnable,
    Contended,
    Blocked,
}

/// Results by constant. A value that is no reference is worked out each time.
struct Memo<T>(HashMap<(TypeIndex, Key), T>);

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Self(HashMap::new())
    }
}

impl<T: Copy> Memo<T> {
    #[inline]
    fn get(&mut self, value: Value, resolve: impl FnOnce() -> T) -> T {
        match value.reference() {
            Some(reference) => *self.0.entry(reference).or_insert_with(resolve),
            None => resolve(),
        }
    }
}

#[derive(Default)]
pub(super) struct Constants {
    threads: Memo<Option<ThreadId>>,
    classes: Memo<StringId>,
    states: Memo<RawState>,
    modes: Memo<bool>,
}

impl Constants {
    #[inline]
    pub fn thread(&mut self, value: Value, jvm: JvmId, profile: &mut Profile) -> Option<ThreadId> {
        self.threads.get(value, || {
            let thread = value.record()?;
            let name =
                thread.get("javaName").text().filter(|name| !name.is_empty()).or(thread.get("osName").text());
            let name = profile.symbols.string(&name.unwrap_or_default());
            let id = |field: &str| thread.get(field).unsigned().unwrap_or(0);
            let is_virtual = thread.get("virtual").is_true();
            Some(profile.threads.intern(Thread {
                jvm,
                name,
                java_id: id("javaThreadId"),
                os_id: id("osThreadId"),
                is_virtual,
            }))
        })
    }

    #[inline]
    pub fn class(&mut self, value: Value, profile: &mut Profile) -> StringId {
        self.classes.get(value, || {
            profile.symbols.string(&names::class_name(&value.get("name").text().unwrap_or_default()))
        })
    }

    #[inline]
    pub fn state(&mut self, value: Value) -> RawState {
        self.states.get(value, || match value.text().unwrap_or_default().trim_start_matches("STATE_") {
            "" | "DEFAULT" | "UNKNOWN" => RawState::Unstated,
            "RUNNABLE" | "RUNNING" => RawState::Runnable,
            "CONTENDED" | "BLOCKED" | "BLOCKED_ON_MONITOR_ENTER" => RawState::Contended,
            _ => RawState::Blocked,
        })
    }

    /// Whether Datadog's execution mode says that a runnable thread really ran, rather than sat in a call.
    pub fn is_executing(&mut self, mode: Value) -> bool {
        self.modes.get(mode, || matches!(mode.text().as_deref(), Some("JAVA" | "JVM")))
    }
}
