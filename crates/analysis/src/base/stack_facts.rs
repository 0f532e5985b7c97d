//! What each stack says of who is responsible for it, worked out in one pass over the stack tree.

use hashbrown::HashSet;
use jetlag_profile::{FrameId, Id, Marker, MethodId, Origin, Profile, StackId, names, waits};

use super::{Analyzer, Categories, idle, is_recorders_class};
use crate::views::Category;

const SERVERS: [&str; 5] = [
    "sun.net.httpserver.ServerImpl$Exchange",
    "org.apache.catalina.core.",
    "org.eclipse.jetty.server.",
    "io.undertow.server.",
    "io.grpc.stub.ServerCalls",
];

/// With this many steps, a thread is in the middle of some work, whatever its methods are called.
pub(crate) const DEEP_STEPS: u8 = 4;

/// What a frame shows about its thread. A flag holds for all that it calls, up to the next application frame.
pub(crate) mod flag {
    pub const RECORDER: u16 = 1;
    pub const THROWS: u16 = 1 << 1;
    pub const PINNED: u16 = 1 << 2;
    pub const COLLECTS: u16 = 1 << 3;
    /// Waits for threads or processes to end.
    pub const JOINS: u16 = 1 << 4;
    /// Waits for the next item of a queue, or the next request of a connection.
    pub const TAKES: u16 = 1 << 5;
    /// Runs a pool's task, or a virtual thread. This one holds for the rest of the stack.
    pub const IN_TASK: u16 = 1 << 6;
    /// Parks, sleeps or waits on a monitor.
    pub const BLOCKS: u16 = 1 << 7;
    pub const IN_JVM: u16 = 1 << 8;
    /// Answers a request. This one holds for the rest of the stack.
    pub const SERVES: u16 = 1 << 9;
    /// Waits to be notified.
    pub const AWAITS_SIGNAL: u16 = 1 << 10;
    pub const IN_LIBRARY: u16 = 1 << 11;
    /// Waits for any of several connections.
    pub const SELECTS: u16 = 1 << 12;
}

#[derive(Clone, Copy, Default)]
pub(crate) struct StackFacts {
    /// The innermost frame of the application, or else of a library, or else of the JDK.
    pub frame: Option<FrameId>,
    pub is_application: bool,
    /// The application's frames that are steps of some work: no entry points or lambdas.
    pub steps: u8,
    flags: u16,
}

impl StackFacts {
    pub fn has(self, flags: u16) -> bool {
        self.flags & flags != 0
    }

    /// Whether the stack's last frame is the application's.
    pub fn is_own(self, last: FrameId) -> bool {
        self.is_application && self.frame == Some(last)
    }

    /// Whether a thread that does not run was stopped by the JVM, as for a collection, and did not ask to wait.
    pub fn is_stopped(self) -> bool {
        self.has(flag::IN_JVM) && !self.has(flag::BLOCKS)
    }

    pub fn is_recorders(self) -> bool {
        self.has(flag::RECORDER)
    }
}

pub(crate) struct Stacks(Vec<StackFacts>);

#[derive(Clone, Copy)]
enum Role {
    Unseen,
    /// Stands for the frames that a recorder cut off.
    Cut,
    Jdk,
    Library,
    Application {
        is_step: bool,
    },
}

impl Stacks {
    pub fn new(analyzer: &Analyzer, categories: &Categories) -> Self {
        let (profile, symbols) = (analyzer.profile(), &analyzer.profile().symbols);
        let exceptions = constructors_of_exceptions(profile);
        let methods = symbols.methods.iter().map(|(id, method)| {
            let (class, name) = symbols.java_parts(id);
            let flags = if exceptions.contains(&id) { flag::THROWS } else { flags_of(class, name) };
            match categories.of(id) {
                _ if id == Marker::Truncated.method() => (Role::Cut, flag::IN_TASK),
                Category::Jvm => (Role::Unseen, flag::IN_JVM),
                _ if method.origin != Origin::Java || names::is_plumbing(class, name) => {
                    (Role::Unseen, flags)
                }
                // The place that creates an exception is responsible, and not the exception's constructor.
                _ if flags & (flag::THROWS | flag::RECORDER) != 0 => (Role::Jdk, flags),
                Category::Application => {
                    (Role::Application { is_step: !is_entry(name) }, flags & flag::TAKES)
                }
                Category::Library => (Role::Library, flags | flag::IN_LIBRARY),
                _ => (Role::Jdk, flags),
            }
        });
        let methods: Vec<(Role, u16)> = methods.collect();
        let mut all = Vec::with_capacity(profile.stacks.node_count());
        all.push(StackFacts::default());
        for (parent, frame) in profile.stacks.nodes() {
            let (mut facts, (role, flags)): (StackFacts, _) =
                (all[parent.index()], methods[symbols.frames[frame].method.index()]);
            match role {
                Role::Library if !facts.is_application => facts.frame = Some(frame),
                Role::Jdk if !facts.is_application && !facts.has(flag::IN_LIBRARY) => {
                    facts.frame = Some(frame)
                }
                Role::Unseen | Role::Library | Role::Jdk => {}
                Role::Cut => facts.steps = DEEP_STEPS,
                Role::Application { is_step } => {
                    let steps = facts.steps.saturating_add(is_step.into());
                    let flags = facts.flags & (flag::IN_TASK | flag::SERVES);
                    facts = StackFacts { frame: Some(frame), is_application: true, steps, flags };
                }
            }
            facts.flags |= flags;
            all.push(facts);
        }
        Self(all)
    }

    #[inline]
    pub fn of(&self, stack: StackId) -> StackFacts {
        self.0[stack.index()]
    }
}

/// Those that call the constructor of a class that exceptions extend, since an exception may have any name.
fn constructors_of_exceptions(profile: &Profile) -> HashSet<MethodId> {
    const BASES: [&str; 4] =
        ["java.lang.Throwable", "java.lang.Exception", "java.lang.RuntimeException", "java.lang.Error"];
    let symbols = &profile.symbols;
    let methods = symbols.methods.iter().map(|(id, _)| symbols.java_parts(id));
    let is_base = Vec::from_iter(methods.map(|(class, name)| name == "<init>" && BASES.contains(&class)));
    let calls = profile
        .stacks
        .nodes()
        .filter(|(parent, frame)| *parent != StackId::ROOT && is_base[symbols.frames[*frame].method.index()]);
    let callers = calls.map(|(parent, _)| symbols.frames[profile.stacks.item(parent)].method);
    callers.filter(|method| symbols.java_parts(*method).1 == "<init>").collect()
}

/// Where a thread or a task begins: `main`, a `Runnable`, a `Callable`, or a method that a compiler made.
pub(crate) fn is_entry(method: &str) -> bool {
    ["main", "run", "call"].contains(&method) || method.contains('$')
}

pub(crate) fn is_throwable(class: &str) -> bool {
    ["Exception", "Error", "Throwable"].iter().any(|ending| class.ends_with(ending))
}

fn flags_of(class: &str, method: &str) -> u16 {
    match (class.rsplit('.').next().unwrap_or(class), method) {
        _ if is_recorders_class(class) => flag::RECORDER,
        _ if SERVERS.iter().any(|prefix| class.starts_with(prefix)) => flag::SERVES,
        (_, "<init>" | "fillInStackTrace") if is_throwable(class) => flag::THROWS,
        ("VirtualThread", "parkOnCarrierThread") => flag::PINNED,
        ("Unsafe", "park") | ("VirtualThread", "yieldContinuation") => flag::BLOCKS,
        ("Object", "wait" | "wait0") => flag::BLOCKS | flag::AWAITS_SIGNAL,
        (name, _) if name.ends_with("$ConditionObject") => flag::AWAITS_SIGNAL,
        ("Thread", _) if method.starts_with("sleep") => flag::BLOCKS,
        ("Runtime" | "System", "gc") => flag::COLLECTS,
        ("Thread", "join") | (_, "awaitTermination" | "waitFor") | ("ExecutorService", "close") => {
            flag::JOINS
        }
        (_, "runWorker" | "runJob") | ("VirtualThread", "run") => flag::IN_TASK,
        (name, "take" | "takeFirst" | "takeLast" | "poll" | "pollFirst" | "pollLast")
            if name.ends_with("Queue") || name.ends_with("Deque") =>
        {
            flag::TAKES
        }
        (_, "parseRequestLine") if class.starts_with("org.apache.coyote.") => flag::TAKES,
        _ if waits::polls_for_events(class, method) => flag::SELECTS,
        _ if idle::receives_datagrams(class, method) => flag::TAKES,
        _ => 0,
    }
}
