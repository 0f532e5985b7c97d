//! Wall-clock samples of the virtual threads that have no carrier.

use std::os::fd::RawFd;

use jetlag_walker::{Awaited, Frame, Lock, Method, Owner};

use super::Inspector;
use super::maps::Part;
use super::virtual_threads::{Phase, VirtualThreads};
use crate::control::Agent;
use crate::jvm::fields::Parking;
use crate::jvm::jni::{Jni, Object};
use crate::jvm::threads::JavaIdentity;
use crate::output::{Period, State};
use crate::sampling::holders::Contention;
use crate::sampling::notes::{Note, Parked};
use crate::sampling::observer::Observer;
use crate::system::clocks::{self, Nanos};

/// Of each executor, and of those that wait for sockets. Up to this many, all are taken.
const THREADS_A_ROUND: usize = 32;
/// How far from the top of a stack the JDK's poller is, at most.
const POLLER_DEPTH: usize = 10;

/// All that it takes to look at a virtual thread.
#[derive(Clone, Copy)]
pub(super) struct Reader<'a> {
    pub agent: &'static Agent,
    pub threads: &'a VirtualThreads<'a>,
    pub parking: &'a Parking<'a>,
}

impl Reader<'_> {
    pub fn awaited(self, jni: Jni, thread: Object, phase: Phase) -> Awaited {
        let vm = self.agent.vm();
        self.parking.refresh(jni, thread);
        let awaited = thread.inspect(jni, &vm, |thread| match phase {
            Phase::Blocked => vm.unmounted_on(thread),
            Phase::Notifiable => vm.unmounted_on(thread).map(|awaited| Awaited { lock: None, ..awaited }),
            _ => vm.parked_on(thread),
        });
        awaited.unwrap_or_default()
    }

    /// Empty if it has yet to run. None if it has not stayed in this phase.
    pub fn frames(
        self,
        jni: Jni,
        thread: Object,
        phase: Phase,
        observer: &mut Observer,
    ) -> Option<Vec<Frame>> {
        let frames = match self.threads.refresh_frames(jni, thread) {
            true => thread.inspect(jni, &self.agent.vm(), |thread| {
                observer.walk_unmounted(thread).map(<[Frame]>::to_vec)
            })?,
            false => Vec::new(),
        };
        (self.threads.phase(jni, thread) == phase).then_some(frames)
    }

    /// None unless exactly one thread without a carrier holds the lock. This goes through all threads.
    pub fn find_holder(
        self,
        jni: Jni,
        lock: Lock,
        observer: &mut Observer,
    ) -> Option<(JavaIdentity, Vec<Frame>)> {
        let (vm, mut found) = (self.agent.vm(), Vec::new());
        let owner = vm.while_unmoved(|| lasting(self.agent, vm.owner(lock)?))?;
        self.threads.sample(jni, Part::All, &mut |jni, thread, _| {
            if matches!(owner, Owner::Locker(_)) {
                self.threads.refresh_frames(jni, thread);
            }
            if thread.inspect(jni, &vm, |thread| Some(vm.is_unmounted_owner(thread, owner))) == Some(true)
                && let phase = self.threads.phase(jni, thread)
                && phase != Phase::Other
            {
                found.push(
                    self.agent.thread_reader.read(jni, thread).zip(self.frames(jni, thread, phase, observer)),
                );
            }
        });
        found.pop().filter(|_| found.is_empty()).flatten()
    }
}

/// An object may move, and a thread's id stays.
pub(super) fn lasting(agent: &Agent, owner: Owner) -> Option<Owner> {
    match owner {
        Owner::Thread(thread) => agent.vm().thread_id(thread).map(Owner::Id),
        other => Some(other),
    }
}

impl Inspector<'_> {
    /// Takes a round that stands for the time from `start`, and returns where that ends.
    pub(super) fn sample_parked(&mut self, start: Nanos) -> Nanos {
        let Self { session, jni, observer, parking, virtual_threads: Some(threads), next_search } = self
        else {
            return start;
        };
        let (reader, end) = (Reader { agent: session.agent, threads, parking }, clocks::now());
        let (mut parked, mut contention) = (Vec::new(), Contention::default());
        let mut take =
            |jni: Jni, thread: Object, weight: u64, descriptor: Option<RawFd>, leaves_sockets: bool| {
                let phase = Some(threads.phase(jni, thread)).filter(|phase| *phase != Phase::Other)?;
                let (awaited, frames) =
                    (reader.awaited(jni, thread, phase), reader.frames(jni, thread, phase, observer)?);
                let state = match (phase, descriptor) {
                    (Phase::Parked, Some(_)) => State::Io,
                    (_, Some(_)) => return None,
                    (Phase::Parked, None)
                        if leaves_sockets && awaited.class.is_none() && is_polled(session.agent, &frames) =>
                    {
                        return None;
                    }
                    (Phase::Blocked, _) => State::Lock,
                    (Phase::Queued, _) => State::WaitingForCpu,
                    _ => State::Waiting,
                };
                let class = awaited.class.filter(|_| phase != Phase::Queued || awaited.lock.is_some());
                let (thread, place) = (
                    session.agent.thread_reader.read(jni, thread)?,
                    descriptor.and_then(|each| observer.places.of(each)),
                );
                contention.add(awaited, weight);
                parked.push(Parked { thread, weight, frames, state, class, place });
                Some(())
            };
        // Only the JDK's pollers know which socket a thread waits for, so those threads are drawn from there.
        let has_polled =
            threads.sample_polled(*jni, THREADS_A_ROUND, &mut |jni, thread, weight, descriptor| {
                take(jni, thread, weight, Some(descriptor), false);
            });
        threads.sample(*jni, Part::About(THREADS_A_ROUND), &mut |jni, thread, weight| {
            _ = take(jni, thread, weight, None, has_polled)
        });
        session.send(Note::Parked(Period { start, end, samples: 1 }, parked));
        contention.sample_holders(session, observer, (start, end), &mut |observer, lock| {
            let mut holder = None;
            next_search.when_due(|| holder = reader.find_holder(*jni, lock, observer));
            holder
        });
        end
    }
}

fn is_polled(agent: &Agent, frames: &[Frame]) -> bool {
    let (vm, mut methods) = (agent.vm(), Vec::<Method>::new());
    for frame in frames.iter().take(POLLER_DEPTH) {
        match *frame {
            Frame::Interpreted { method, .. } => methods.push(method),
            Frame::Compiled { pc, compile_id, is_in_body } if methods.len() < POLLER_DEPTH => {
                vm.inlined_methods(pc, compile_id, is_in_body, |method, _| methods.push(method));
            }
            _ => {}
        }
    }
    let mut classes = methods.into_iter().take(POLLER_DEPTH).filter_map(|method| vm.method_symbols(method));
    classes.any(|method| method.class.is(&agent.memory, b"sun/nio/ch/Poller"))
}
