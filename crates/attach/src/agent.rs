//! Whether our agent may be loaded into a JVM, and with which options.

use std::fmt;
use std::time::Duration;

use jetlag_agent_protocol::{Options, Pattern, Refusal, SAMPLER_THREAD};

use crate::memory::Memory;
use crate::{Facts, Flavor, Plan};

/// How long the agent outlives a client that was killed.
const LEASE: Duration = Duration::from_secs(10);
/// Long enough for a collector to restart and adopt its session.
const CONTINUOUS_LEASE: Duration = Duration::from_secs(180);
/// Each chunk repeats the names in it, and is held open until the end.
const ROTATE: Duration = Duration::from_secs(60);
/// Allocations and exceptions a second, in a session that runs all day.
const CONTINUOUS_EVENTS: u32 = 50;

/// The agent's library, and how it is to sample.
#[derive(Clone, Copy)]
pub struct Agent {
    /// Empty in a build that has none.
    pub library: &'static [u8],
    /// False falls back to the JDK's sampler where the agent cannot run.
    pub is_required: bool,
    pub interval: Duration,
    /// None switches wall-clock samples off.
    pub wall: Option<Duration>,
    /// False uses CPU timers even where `perf_event` is allowed.
    pub uses_perf: bool,
    pub trace: Trace,
}

/// Which calls to trace.
#[derive(Clone, Copy, Default)]
pub struct Trace {
    /// Empty traces nothing.
    pub patterns: &'static [Pattern],
    /// Past this many calls, the others are only added up.
    pub budget: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Glibc(u32);

/// Why the agent cannot or should not run in a JVM.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Obstacle {
    #[error("the agent runs only on x86-64 Linux. Record there to get it")]
    Platform,
    #[error("the JVM is OpenJ9, and the agent knows only HotSpot. Run the program on a HotSpot JVM")]
    OpenJ9,
    #[error("the JVM uses musl, and the agent needs glibc. Use an image that has glibc")]
    Musl,
    #[error("the JVM has {has}, and this build's agent needs {needed}. Build Jetlag with scripts/release")]
    OldGlibc { has: Glibc, needed: Glibc },
    #[error("{0} is mounted noexec, so no library can be loaded from there. Mount it without that option")]
    NoExecution(String),
    #[error("the JVM forbids loading an agent. Restart it without -XX:-EnableDynamicAgentLoading")]
    Forbidden,
    #[error("the container has too little memory left for the agent. Raise its limit by 32 MiB")]
    LowMemory,
    #[error("{0}")]
    Refused(Refusal),
    #[error(
        "the JVM could not load the agent ({0}). It must be an x86-64 HotSpot, with a glibc as new as the \
         one that Jetlag was built with"
    )]
    NotLoaded(String),
    #[error(
        "the agent needs Jetlag's own attach client, and this capture uses jcmd. That client runs on nodes of \
         Jetlag's own architecture, from a /tmp that is not mounted noexec"
    )]
    Jcmd,
}

impl Agent {
    /// Rules out what can be known without touching the JVM.
    pub fn check(&self, jvm: &Facts, memory: Option<Memory>) -> Result<(), Obstacle> {
        let old_glibc = jvm.glibc.zip(Glibc::needed_by(self.library)).filter(|(has, needed)| has < needed);
        // An agent that is there already knows better whose the signal is.
        let is_signal_taken = jvm.has_other_profiler() && !jvm.has_agent;
        let obstacles = [
            (jvm.flavor == Flavor::OpenJ9).then_some(Obstacle::OpenJ9),
            self.library.is_empty().then_some(Obstacle::Platform),
            jvm.uses_musl.then_some(Obstacle::Musl),
            old_glibc.map(|(has, needed)| Obstacle::OldGlibc { has, needed }),
            (jvm.command_line.flag("EnableDynamicAgentLoading") == Some(false))
                .then_some(Obstacle::Forbidden),
            jvm.has_thread(SAMPLER_THREAD).then_some(Obstacle::Refused(Refusal::Busy)),
            is_signal_taken.then_some(Obstacle::Refused(Refusal::SignalTaken)),
            memory.is_some_and(|memory| memory.check_for_agent().is_err()).then_some(Obstacle::LowMemory),
        ];
        obstacles.into_iter().flatten().next().map_or(Ok(()), Err)
    }

    /// The agent's own options, which also carry its settings to the courier.
    pub fn options(&self, folder: String, plan: &Plan) -> Options {
        let Self { interval, wall, uses_perf, .. } = *self;
        let (trace, trace_budget) = (self.trace.patterns.to_vec(), self.trace.budget);
        Options {
            interval,
            wall,
            events: if plan.is_continuous() { CONTINUOUS_EVENTS } else { Options::DEFAULT_EVENTS },
            // It costs seconds of CPU time, which only a long session is worth.
            recompiles: plan.is_continuous(),
            uses_perf,
            lease: Some(if plan.is_continuous() { CONTINUOUS_LEASE } else { LEASE }),
            duration: plan.duration,
            rotate: plan.rotation.unwrap_or(ROTATE),
            max_bytes: plan.max_bytes,
            trace,
            trace_budget,
            folder,
        }
    }

    /// From the text of [`Self::options`].
    pub fn parse(library: &'static [u8], is_required: bool, options: &str) -> Option<Self> {
        let Options { interval, wall, uses_perf, trace, trace_budget, .. } = options.parse().ok()?;
        let trace = Trace { patterns: trace.leak(), budget: trace_budget };
        Some(Self { library, is_required, interval, wall, uses_perf, trace })
    }
}

impl fmt::Debug for Agent {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Agent").field("interval", &self.interval).finish_non_exhaustive()
    }
}

impl Glibc {
    /// Until 2.33, the library's file is named like `libc-2.17.so`.
    pub(crate) fn of_file(name: &str) -> Option<Self> {
        name.strip_prefix("libc-2.")?.strip_suffix(".so")?.parse().ok().map(Self)
    }

    /// The newest of the symbol versions that a library names.
    fn needed_by(library: &[u8]) -> Option<Self> {
        let names = library.split(|byte| *byte == 0).filter_map(|name| name.strip_prefix(b"GLIBC_2."));
        names.filter_map(|name| str::from_utf8(name).ok()?.split('.').next()?.parse().ok()).max().map(Self)
    }
}

impl fmt::Display for Glibc {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "glibc 2.{}", self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{MIB, ProcessText};

    fn obstacle(mapped: &str, memory: Option<Memory>) -> Option<Obstacle> {
        let text = ProcessText {
            status: "Name: java\nState: S\nTgid: 7\nUid: 0 0\nGid: 0 0".into(),
            maps: format!("0-1 r-xp 0 0:0 1 /jdk/lib/libjvm.so\n1-2 r-xp 0 0:0 2 {mapped}"),
            ..ProcessText::default()
        };
        let library = b"\0GLIBC_2.2.5\0GLIBC_2.28\0GLIBC_2.9\0";
        let agent = Agent {
            library,
            is_required: false,
            interval: LEASE,
            wall: None,
            uses_perf: true,
            trace: Trace::default(),
        };
        agent.check(&Facts::of(&text, &mut |_| None).unwrap(), memory).err()
    }

    #[test]
    fn the_c_library_is_known_by_its_mapped_file() {
        assert_eq!(obstacle("/lib/ld-musl-x86_64.so.1", None), Some(Obstacle::Musl));
        let too_old = Obstacle::OldGlibc { has: Glibc(17), needed: Glibc(28) };
        assert_eq!(obstacle("/usr/lib64/libc-2.17.so", None), Some(too_old));
        assert_eq!(obstacle("/usr/lib64/libc-2.28.so", None), None);
        assert_eq!(obstacle("/usr/lib64/libc.so.6", None), None);
    }

    #[test]
    fn it_needs_less_memory_than_the_recorder() {
        let with_room = |room: u64| obstacle("", Some(Memory { limit: 500 * MIB, used: (500 - room) * MIB }));
        assert_eq!([with_room(20), with_room(40)], [Some(Obstacle::LowMemory), None]);
    }
}
