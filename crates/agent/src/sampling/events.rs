//! Samples of allocations and exceptions, which the thread that makes them takes of itself.

use std::sync::Mutex;

use jetlag_walker::Walk;

use super::lanes::{Occasion, Sample};
use super::thinning::Thinner;
use crate::control::{self, Agent};
use crate::jvm::jni::{Jni, Object};
use crate::jvm::{allocations, exceptions};
use crate::lock;
use crate::system::Tid;
use crate::system::clocks::{self, Nanos};

static ALLOCATIONS: Thinner = Thinner::new();
static EXCEPTIONS: Thinner = Thinner::new();
/// How many sessions use the JVM's allocation sampling. One that has ended may be slow to give it back.
static USERS: Mutex<u32> = Mutex::new(0);

#[derive(Clone, Copy, PartialEq)]
pub enum Availability {
    On,
    Off,
    /// Another agent has it.
    Taken,
}

#[derive(Clone, Copy)]
pub struct Events {
    pub allocations: Availability,
    pub exceptions: Availability,
}

impl Events {
    /// Call it on a Java thread.
    pub fn start(agent: &Agent, rate: u32) -> Self {
        let outcome = |is_started: bool| if is_started { Availability::On } else { Availability::Taken };
        if rate == 0 {
            return Self { allocations: Availability::Off, exceptions: Availability::Off };
        }
        let mut users = lock(&USERS);
        let allocations = match agent.layout.java_version {
            allocations::FIRST_JDK.. => outcome(*users > 0 || allocations::start(agent.jvmti)),
            _ => Availability::Off,
        };
        *users += u32::from(allocations == Availability::On);
        Self { allocations, exceptions: outcome(exceptions::watch(agent.memory, true)) }
    }

    pub fn step(elapsed: Nanos, rate: u32) {
        [&ALLOCATIONS, &EXCEPTIONS].iter().for_each(|thinner| thinner.step(elapsed, rate));
    }

    pub fn stop_exceptions(self, agent: &Agent) {
        if self.exceptions == Availability::On {
            exceptions::watch(agent.memory, false);
        }
    }

    /// Call it on a Java thread.
    pub fn stop_allocations(self, agent: &Agent) {
        let mut users = lock(&USERS);
        if self.allocations == Availability::On {
            *users -= 1;
            if *users == 0 {
                allocations::stop(agent.jvmti);
            }
        }
    }
}

pub fn on_allocation(jni: Jni, object: Object, bytes: i64) {
    let java_version = control::agent().map_or(0, |agent| agent.layout.java_version);
    if let Some(bytes) = ALLOCATIONS.offer(allocations::weight(bytes, java_version)) {
        sample(jni, object, |class| Occasion::Allocation { class, bytes });
    }
}

pub fn on_exception(jni: Jni, exception: Object) {
    if let Some(count) = EXCEPTIONS.offer(1) {
        sample(jni, exception, |class| Occasion::Exception { class, count });
    }
}

fn sample(
    jni: Jni,
    object: Object,
    occasion: impl FnOnce(Option<jetlag_walker::Class>) -> Occasion,
) -> Option<()> {
    let (session, tid) = (control::current_session()?, Tid::current());
    let (agent, thread) = (session.agent, session.registry.get(tid).filter(|_| !session.is_inspector(tid))?);
    let class = object.inspect(jni, &agent.vm(), |object| agent.vm().class_of(object));
    let sample = Sample { thread: thread.serial, time: clocks::now(), occasion: occasion(class) };
    let java_thread = thread.slot.java_thread().filter(|thread| agent.vm().anchor(*thread).is_some());
    let is_kept = agent.lanes.add(sample, |rules, frames| {
        java_thread
            .map_or(0, |_| Walk::new(agent.vm(), &agent.libraries, rules, java_thread, frames).run(None))
    });
    if !is_kept {
        session.send(super::notes::Note::Unbuffered(sample));
    }
    Some(())
}
