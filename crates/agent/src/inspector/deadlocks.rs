//! Finds the threads, platform or virtual, that wait for each other's locks.
//!
//! No thread is stopped, so one look may join waits that never stood at the same time. A cycle counts only if several
//! looks in a row find it.

use std::time::Duration;

use hashbrown::{HashMap, HashSet};
use jetlag_walker::{Awaited, JavaThread, Lock, Owner};

use super::Inspector;
use super::maps::Part;
use super::parked::{Reader, lasting};
use super::virtual_threads::Phase;
use crate::control::Agent;
use crate::jvm::jni::{Jni, Object};
use crate::sampling::notes::{DeadlockCheck, Deadlocked};
use crate::system::clocks;

const LOOKS: usize = 3;
const BETWEEN_LOOKS: Duration = Duration::from_millis(10);
/// Those that others wait for come first, so only threads behind a cycle are left out.
const MOST_THREADS: usize = 500;
/// For monitors whose owner must be searched for among all virtual threads.
const MOST_SEARCHES: usize = 16;

struct Wait {
    awaited: Awaited,
    owner: Owner,
}

impl Inspector<'_> {
    /// None where the JVM does not describe its locks.
    pub(super) fn check_for_deadlocks(&mut self) -> Option<DeadlockCheck> {
        self.session.agent.layout.locks.as_ref()?;
        let mut check = self.look(&HashSet::new())?;
        for _ in 1..LOOKS {
            if check.threads.is_empty() {
                break;
            }
            std::thread::sleep(BETWEEN_LOOKS);
            let edges: HashSet<(i64, i64)> =
                check.threads.iter().map(|thread| (thread.id, thread.owner_id)).collect();
            check = self.look(&edges.iter().map(|(_, owner)| *owner).collect())?;
            check.threads.retain(|thread| edges.contains(&(thread.id, thread.owner_id)));
            keep_the_stuck(&mut check.threads);
        }
        let owners: HashSet<i64> = check.threads.iter().map(|thread| thread.owner_id).collect();
        check.threads.sort_by_key(|thread| (!owners.contains(&thread.id), thread.id));
        check.threads.truncate(MOST_THREADS);
        Some(check)
    }

    /// It walks the stacks of the threads with the ids in `walked`.
    fn look(&mut self, walked: &HashSet<i64>) -> Option<DeadlockCheck> {
        let Self { session, jni, observer, parking, virtual_threads, .. } = self;
        let (agent, vm, time) = (session.agent, session.agent.vm(), clocks::now());
        let (mut waits, mut platform) =
            (Vec::<(Deadlocked, Lock, Owner)>::new(), Vec::<(JavaThread, i64)>::new());
        let mut add = |id: i64, name: String, Wait { awaited, owner }: Wait, frames| {
            let Some(lock @ (Lock::Monitor(address) | Lock::Synchronizer(jetlag_walker::Object(address)))) =
                awaited.lock
            else {
                return;
            };
            let is_monitor = matches!(lock, Lock::Monitor(_));
            waits.push((
                Deadlocked {
                    id,
                    name,
                    is_monitor,
                    class: awaited.class,
                    lock_id: address.0,
                    owner_id: 0,
                    frames,
                },
                lock,
                owner,
            ));
        };
        jni.scoped(|jni| {
            for (object, identity) in agent.thread_reader.all(jni) {
                parking.refresh(jni, object);
                let thread = identity.thread;
                // A carrier goes by its virtual thread.
                let id = object
                    .inspect(jni, &vm, |_| vm.thread_id(vm.current_thread(thread)?))
                    .map_or(identity.id, |id| id as i64);
                platform.push((thread, id));
                if let Some(wait) = wait_of(agent, jni, object, |_| vm.awaited(thread)) {
                    let frames = if walked.contains(&id) {
                        observer.walk(Some(thread), None).to_vec()
                    } else {
                        Vec::new()
                    };
                    add(id, identity.name, wait, frames);
                }
            }
            Some(())
        })?;

        let reader = virtual_threads.as_ref().map(|threads| Reader { agent, threads, parking });
        let (mut mounted, mut lists_all_threads, mut knows_all_owners) = (HashMap::new(), true, true);
        if let Some(reader @ Reader { threads, .. }) = reader {
            lists_all_threads = threads.sample(*jni, Part::All, &mut |jni, thread, _| {
                let (phase, identity) =
                    (threads.phase(jni, thread), || agent.thread_reader.read(jni, thread));
                let wait = match phase {
                    Phase::Blocked => wait_of(agent, jni, thread, |thread| vm.unmounted_on(thread)),
                    Phase::Parked if parking.refresh(jni, thread) => {
                        wait_of(agent, jni, thread, |thread| vm.parked_on(thread))
                    }
                    _ => None,
                };
                if let Some((wait, identity)) = wait.and_then(|wait| Some((wait, identity()?))) {
                    let frames =
                        walked.contains(&identity.id).then(|| reader.frames(jni, thread, phase, observer));
                    add(identity.id, identity.name, wait, frames.flatten().unwrap_or_default());
                } else if phase == Phase::Other && threads.has_carrier(jni, thread) {
                    mounted.extend(identity().map(|identity| (identity.id, identity.name)));
                }
            });
        }

        let (mut owners, mut searches) = (HashMap::<Lock, Option<i64>>::new(), 0..MOST_SEARCHES);
        let threads = waits.into_iter().filter_map(|(thread, lock, owner)| {
            let owner_id = match owner {
                Owner::Id(id) => Some(id as i64),
                _ => *owners.entry(lock).or_insert_with(|| {
                    let on_platform =
                        platform.iter().find(|(thread, _)| vm.is_owner(*thread, owner)).map(|(_, id)| *id);
                    let mut search = |reader: Reader| {
                        searches.next().and_then(|_| reader.find_holder(*jni, lock, observer))
                    };
                    let found = on_platform.or_else(|| Some(search(reader?)?.0.id));
                    // Otherwise the lock has changed hands meanwhile.
                    knows_all_owners &= found.is_some()
                        || vm.while_unmoved(|| vm.owner(lock)) != Some(owner)
                        || reader.is_none();
                    found
                }),
            };
            let name = mounted.remove(&thread.id).unwrap_or(thread.name);
            Some(Deadlocked { name, owner_id: owner_id.filter(|owner| *owner != thread.id)?, ..thread })
        });
        let mut threads = threads.collect();
        keep_the_stuck(&mut threads);
        Some(DeadlockCheck { time, lists_all_threads, knows_all_owners, threads })
    }
}

/// None unless the thread waits for a lock that has an owner.
fn wait_of(
    agent: &Agent,
    jni: Jni,
    thread: Object,
    read: impl Fn(jetlag_walker::Object) -> Option<Awaited>,
) -> Option<Wait> {
    thread.inspect(jni, &agent.vm(), |thread| {
        let awaited = read(thread)?;
        Some(Wait { awaited, owner: lasting(agent, agent.vm().owner(awaited.lock?)?)? })
    })
}

/// A wait ends when its lock's owner can go on, so this leaves those that lead into a cycle.
fn keep_the_stuck(threads: &mut Vec<Deadlocked>) {
    loop {
        let (waiting, count) =
            (HashSet::<i64>::from_iter(threads.iter().map(|thread| thread.id)), threads.len());
        threads.retain(|thread| waiting.contains(&thread.owner_id));
        if threads.len() == count {
            return;
        }
    }
}
