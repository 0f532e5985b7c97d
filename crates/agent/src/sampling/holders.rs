//! Samples whoever holds a lock that others wait for.
//!
//! A lock may change hands every few microseconds. So a stack counts only if its thread held the lock as it was taken,
//! which a running thread checks in its own signal handler.

use hashbrown::HashMap;
use jetlag_walker::{Awaited, Class, Frame, Lock, Owner};

use super::notes::{Holder, Note};
use super::observer::Observer;
use super::session::Session;
use crate::jvm::threads::JavaIdentity;
use crate::system::clocks::{self, Nanos};
use crate::system::procfs::ActivityFile;
use crate::system::signals;

/// In one round. Past that, the locks are a random choice, which stands for all.
const MOST_LOCKS: usize = 16;

#[derive(Clone, Copy)]
pub struct Contended {
    pub lock: Lock,
    pub class: Option<Class>,
    /// The time that this stands for.
    pub start: Nanos,
    pub end: Nanos,
    /// By all its waiters together.
    pub waited: Nanos,
    pub has_owner: bool,
}

/// Finds a virtual thread that holds a lock while it has no carrier.
pub type Search<'a> = &'a mut dyn FnMut(&mut Observer, Lock) -> Option<(JavaIdentity, Vec<Frame>)>;

/// The locks that threads waited for in one round.
#[derive(Default)]
pub struct Contention(HashMap<Lock, (Option<Class>, u64)>);

impl Contention {
    pub fn add(&mut self, awaited: Awaited, threads: u64) {
        if let Some(lock) = awaited.lock {
            self.0.entry(lock).or_insert((awaited.class, 0)).1 += threads;
        }
    }

    pub fn sample_holders(
        self,
        session: &Session,
        observer: &mut Observer,
        (start, end): (Nanos, Nanos),
        search: Search,
    ) {
        let (vm, share) = (session.agent.vm(), (self.0.len() as f64 / MOST_LOCKS as f64).max(1.0));
        for (lock, (class, threads)) in fastrand::choose_multiple(self.0, MOST_LOCKS) {
            // A collection may have moved a synchronizer since its waiter was seen.
            let is_there = |object| vm.class_of(object) == class;
            let owner = vm.while_unmoved(|| match lock {
                Lock::Synchronizer(object) if !is_there(object) => None,
                _ => vm.owner(lock),
            });
            let waited = (end - start).times(threads as f64 * share);
            let contended = Contended { lock, class, start, end, waited, has_owner: owner.is_some() };
            match owner.map(|owner| sample(session, observer, contended, owner, search)) {
                Some(Outcome::Asked) => {}
                Some(Outcome::Seen(holder, frames)) => {
                    session.send(Note::Holding(contended, Some((holder, frames))))
                }
                Some(Outcome::Missed) | None => session.send(Note::Holding(contended, None)),
            }
        }
    }
}

enum Outcome {
    Seen(Holder, Vec<Frame>),
    /// Its signal handler answers.
    Asked,
    Missed,
}

fn sample(
    session: &Session,
    observer: &mut Observer,
    contended: Contended,
    owner: Owner,
    search: Search,
) -> Outcome {
    let (agent, vm) = (session.agent, session.agent.vm());
    let Some((thread, java_thread)) = session.registry.find(|thread| vm.is_owner(thread, owner)) else {
        let found = search(observer, contended.lock);
        return found
            .map_or(Outcome::Missed, |(thread, frames)| Outcome::Seen(Holder::Virtual(thread), frames));
    };
    let Some(cpu_time) = clocks::cpu_time(thread.tid) else { return Outcome::Missed };
    let holds = vm.while_unmoved(|| Some(vm.holds(java_thread, contended.lock))) == Some(true);
    let activity = ActivityFile::default().read(thread.tid, &agent.memory);
    if let Some(blocked) = observer.blocked(&thread, cpu_time, activity) {
        return if holds {
            Outcome::Seen(Holder::Platform(thread.serial), blocked.frames.to_vec())
        } else {
            Outcome::Missed
        };
    }
    // A thread that waits for a CPU has not answered the last request.
    let is_asked = thread.slot.held_lock.try_with(|asked| match asked {
        Some(earlier) if earlier.lock != contended.lock => false,
        Some(earlier) => {
            (earlier.end, earlier.waited) = (contended.end, earlier.waited + contended.waited);
            true
        }
        None => asked.replace(contended).is_none(),
    });
    if is_asked != Some(true) {
        return Outcome::Missed;
    }
    signals::request(thread.tid, thread.number);
    Outcome::Asked
}
