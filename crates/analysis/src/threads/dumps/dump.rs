//! A thread dump, whichever JVM wrote it. It borrows from the dump's text.

use jetlag_profile::{Nanos, names};

use crate::views::LockKind;

#[derive(Debug, Default)]
pub struct Dump<'a> {
    pub threads: Vec<Thread<'a>>,
    /// False when the text stops before the dump's last line.
    pub is_complete: bool,
    /// Whether a deadlock among `java.util.concurrent` locks would show.
    pub covers_synchronizers: bool,
}

#[derive(Debug, Default)]
pub struct Thread<'a> {
    pub name: String,
    /// None for threads that run no Java.
    pub java_id: Option<u64>,
    pub state: Option<&'a str>,
    /// Since the thread began. JDK 8 and OpenJ9 do not say.
    pub cpu: Option<Nanos>,
    /// The id of the virtual thread that it runs.
    pub carries: Option<u64>,
    /// From the leaf to the root.
    pub frames: Vec<Frame<'a>>,
    pub awaits: Option<Lock<'a>>,
    pub holds: Vec<LockId<'a>>,
}

impl Thread<'_> {
    pub fn is_blocked(&self) -> bool {
        self.state.is_some_and(|state| state.starts_with("BLOCKED"))
    }

    pub fn is_runnable(&self) -> bool {
        self.state == Some("RUNNABLE")
    }

    pub fn has_timeout(&self) -> bool {
        self.state.is_some_and(|state| state.starts_with("TIMED_WAITING"))
    }
}

#[derive(Debug, PartialEq)]
pub struct Frame<'a> {
    /// As the dump spells it.
    pub class: &'a str,
    pub method: &'a str,
    pub location: &'a str,
    pub remarks: Vec<&'a str>,
}

impl<'a> Frame<'a> {
    /// Takes `package.Class.method(module@version/File.java:42)`.
    pub fn parse(text: &'a str) -> Option<Self> {
        let text = text.strip_suffix(')')?;
        // OpenJ9 says this of some frames, and may say it later of the same ones.
        let text = text.strip_suffix("(Compiled Code)").unwrap_or(text);
        let (name, location) = text.rsplit_once('(')?;
        let (class, method) = name.rsplit_once('.')?;
        let location = location.rsplit_once('/').map_or(location, |(_module, file)| file);
        Some(Self { class, method, location, remarks: Vec::new() })
    }

    pub fn class_name(&self) -> String {
        names::class_name(self.class)
    }

    pub fn is_native(&self) -> bool {
        self.location == "Native Method"
    }

    pub fn place(&self) -> (&'a str, &'a str, &'a str) {
        (self.class, self.method, self.location)
    }
}

/// Good for one dump only, because the collector moves objects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LockId<'a> {
    /// An object's address. Its monitor and its use as a synchronizer are two locks.
    Monitor(&'a str),
    Synchronizer(&'a str),
    /// A class's name. The thread that runs its static initializer keeps all others out.
    Initialization(&'a str),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lock<'a> {
    pub id: LockId<'a>,
    /// As the dump spells it.
    pub class: &'a str,
}

impl Lock<'_> {
    pub fn kind(&self) -> LockKind {
        match self.id {
            LockId::Monitor(_) | LockId::Initialization(_) => LockKind::Monitor,
            LockId::Synchronizer(_) => LockKind::Synchronizer,
        }
    }
}
