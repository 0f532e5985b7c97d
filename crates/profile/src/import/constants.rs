//! A chunk's threads, classes and states, each resolved once however many events refer to it.

use hashbrown::HashMap;
use jetlag_jfr::limits::THREAD_NAME_BYTES;
use jetlag_jfr::{Key, Record, TypeIndex, Value};

use crate::ids::{JvmId, MethodId, StringId, ThreadId};
use crate::names;
use crate::profile::Profile;
use crate::symbols::{Marker, Method, Origin};
use crate::threads::Thread;

/// A thread's state as its sampler wrote it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum RawState {
    /// Absent, or async-profiler's `STATE_DEFAULT`, which marks a CPU sample.
    Unstated,
    Runnable,
    WaitingForCpu,
    InIo,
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
pub(super) struct Constants<'a> {
    /// By the encoded fields, since most events spell the same few out.
    io_targets: HashMap<[&'a [u8]; 3], StringId>,
    threads: Memo<Option<ThreadId>>,
    classes: Memo<StringId>,
    methods: Memo<MethodId>,
    states: Memo<RawState>,
    modes: Memo<bool>,
}

impl<'a> Constants<'a> {
    /// A file's path, or a remote `host:port`, from the path or host, the address and the port.
    #[inline]
    pub fn io_target(&mut self, fields: [Value<'a>; 3], profile: &mut Profile) -> StringId {
        *self.io_targets.entry(fields.map(|field| field.encoded())).or_insert_with(|| {
            let [name, address] =
                [fields[0], fields[1]].map(|field| field.text().filter(|text| !text.is_empty()));
            profile.symbols.string(&match fields[2].unsigned() {
                // A Unix domain socket has a caption for its host, and its path for its address.
                None | Some(0) => address.or(name).unwrap_or_default().into_owned(),
                Some(port) => match name.or(address).unwrap_or_default() {
                    host if host.contains(':') => format!("[{host}]:{port}"),
                    host => format!("{host}:{port}"),
                },
            })
        })
    }

    #[inline]
    pub fn thread(&mut self, value: Value, jvm: JvmId, profile: &mut Profile) -> Option<ThreadId> {
        self.threads.get(value, || {
            let thread = thread(value.record()?, jvm, profile);
            Some(profile.threads.intern(thread))
        })
    }

    #[inline]
    pub fn class(&mut self, value: Value, profile: &mut Profile) -> StringId {
        self.classes.get(value, || {
            profile.symbols.string(&names::class_name(&value.get("name").text().unwrap_or_default()))
        })
    }

    /// A Java method that an event names, outside any stack.
    #[inline]
    pub fn method(&mut self, value: Value, profile: &mut Profile) -> MethodId {
        self.methods.get(value, || {
            let Some((class, name)) = value.get("type").get("name").text().zip(value.get("name").text())
            else {
                return Marker::UnknownMethod.method();
            };
            let (class, name) =
                (profile.symbols.string(&names::class_name(&class)), profile.symbols.string(&name));
            profile.symbols.methods.intern(Method { class, name, origin: Origin::Java })
        })
    }

    #[inline]
    pub fn state(&mut self, value: Value) -> RawState {
        self.states.get(value, || match value.text().unwrap_or_default().trim_start_matches("STATE_") {
            "" | "DEFAULT" | "UNKNOWN" => RawState::Unstated,
            "RUNNABLE" | "RUNNING" => RawState::Runnable,
            "WAITING_FOR_CPU" => RawState::WaitingForCpu,
            "IN_IO" => RawState::InIo,
            "CONTENDED" | "BLOCKED" | "BLOCKED_ON_MONITOR_ENTER" => RawState::Contended,
            _ => RawState::Blocked,
        })
    }

    /// Whether Datadog's execution mode says that a runnable thread really ran, rather than sat in a call.
    pub fn is_executing(&mut self, mode: Value) -> bool {
        self.modes.get(mode, || matches!(mode.text().as_deref(), Some("JAVA" | "JVM")))
    }
}

pub(super) fn thread(record: Record, jvm: JvmId, profile: &mut Profile) -> Thread {
    let name = record.get("javaName").text().filter(|name| !name.is_empty()).or(record.get("osName").text());
    let name = name.unwrap_or_default();
    let id = |field: &str| record.get(field).unsigned().unwrap_or(0);
    Thread {
        jvm,
        name: profile.symbols.string(&name[..name.floor_char_boundary(THREAD_NAME_BYTES)]),
        java_id: id("javaThreadId"),
        os_id: id("osThreadId"),
        is_virtual: record.get("virtual").is_true(),
    }
}
