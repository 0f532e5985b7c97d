//! Looks at a thread that does not run, from outside. It is never signalled: that would cut short its system call.

use jetlag_walker::{Awaited, Frame, JavaThread, Lock, NativeRules, Object, Registers, Walk};

use super::lanes::STACK_DEPTH;
use super::registry::Thread;
use crate::control::Agent;
use crate::output::State;
use crate::system::clocks::{self, Nanos};
use crate::system::procfs::{Activity, Wait};
use crate::system::sockets::{Behind, Places};

/// The subject of a wait for the collector to make room.
pub const ALLOCATION_STALL: &str = "[allocation stall]";

/// What walks from outside work in.
pub struct Observer {
    pub agent: &'static Agent,
    pub places: Places,
    rules: Box<NativeRules>,
    frames: Vec<Frame>,
}

pub struct Blocked<'a> {
    pub frames: &'a [Frame],
    pub state: State,
    pub awaited: Awaited,
    /// False if what it waits for is to be read again, as after a collection.
    pub is_settled: bool,
    /// The file or the remote address.
    pub place: Option<String>,
}

impl Agent {
    /// A signal handler may call it.
    pub fn awaited(&self, thread: JavaThread) -> Awaited {
        self.awaited_unless_moved(thread).unwrap_or_else(|monitor| monitor)
    }

    /// If objects may have moved meanwhile, only a monitor is known.
    fn awaited_unless_moved(&self, thread: JavaThread) -> Result<Awaited, Awaited> {
        let vm = self.vm();
        let monitor = || Awaited { class: None, lock: vm.pending_monitor(thread).map(Lock::Monitor) };
        vm.while_unmoved(|| Some(vm.awaited(thread).unwrap_or_default())).ok_or_else(monitor)
    }
}

impl Observer {
    pub fn new(agent: &'static Agent) -> Self {
        Self {
            agent,
            places: Places::default(),
            rules: Box::default(),
            frames: vec![Frame::NativeGap; STACK_DEPTH],
        }
    }

    /// Without its registers, the stack ends at its last Java frame.
    pub fn walk(&mut self, thread: Option<JavaThread>, registers: Option<Registers>) -> &[Frame] {
        let depth =
            Walk::new(self.agent.vm(), &self.agent.libraries, &mut self.rules, thread, &mut self.frames)
                .run(registers);
        &self.frames[..depth]
    }

    /// For a virtual thread that has no carrier. None if it does not stay where it is.
    pub fn walk_unmounted(&mut self, thread: Object) -> Option<&[Frame]> {
        let (vm, libraries) = (self.agent.vm(), &self.agent.libraries);
        let position = vm.unmounted_at(thread)?;
        let depth = Walk::new(self.agent.vm(), libraries, &mut self.rules, None, &mut self.frames)
            .run_unmounted(thread);
        (vm.unmounted_at(thread) == Some(position)).then_some(&self.frames[..depth])
    }

    /// None if the thread is not blocked, or does not stay so for the length of a walk.
    pub fn blocked(
        &mut self,
        thread: &Thread,
        cpu_time: Nanos,
        activity: Option<Activity>,
    ) -> Option<Blocked<'_>> {
        let (agent, java_thread) = (self.agent, thread.slot.java_thread());
        let (registers, wait) = match activity {
            Some(Activity::Runnable) => return None,
            Some(Activity::Blocked(registers, wait)) => (Some(registers), wait),
            // Without the kernel's word, only a thread in Java code is sure to be runnable.
            None if java_thread.is_some_and(|thread| agent.vm().anchor(thread).is_none()) => return None,
            None => (None, Wait::Other),
        };
        let awaited = java_thread.map_or(Ok(Awaited::default()), |thread| agent.awaited_unless_moved(thread));
        let mut is_settled = awaited.is_ok() || agent.layout.heap.is_none();
        let awaited = awaited.unwrap_or_else(|monitor| monitor);
        let is_stalled = |thread: JavaThread| {
            agent.gauges.collector.is_concurrent()
                && !agent.vm().is_paused()
                && agent.vm().is_allocating(thread)
        };
        let (state, place) = match wait {
            _ if State::of_entering(awaited) => (State::Lock, None),
            Wait::Transfer(descriptor) => {
                (State::Io, descriptor.and_then(|descriptor| self.places.of(descriptor)))
            }
            Wait::Readiness(descriptor) => (State::Waiting, self.places.of(descriptor)),
            Wait::Selection(epoll) => {
                let Behind { server, is_outdated } = self.places.behind(epoll);
                is_settled &= !is_outdated;
                (if server.is_some() { State::Io } else { State::Waiting }, server)
            }
            Wait::Other => {
                (State::Waiting, java_thread.is_some_and(is_stalled).then(|| ALLOCATION_STALL.to_owned()))
            }
        };
        let frames = self.walk(java_thread, registers);
        (clocks::cpu_time(thread.tid) == Some(cpu_time)).then_some(Blocked {
            frames,
            state,
            awaited,
            is_settled,
            place,
        })
    }
}
