//! Tells from a stack what a thread that is not running waits for.

mod roles;

use self::roles::Role;
pub use self::roles::is_lock_class;
use crate::ids::{Id, StackId};
use crate::profile::Profile;
use crate::sample::State;

/// How many frames of a library's own queue may stand between a wait and the pool that it serves.
const QUEUE_FRAMES: usize = 4;

/// How many of the JDK's frames a wait's machinery can take. Those further out are callers like any other.
const MACHINERY_FRAMES: usize = 20;

/// Says what a waiting thread waits for, given its frames from leaf to root as normalised class and
/// method. A frame that is not Java's has an empty class. None means that the stack shows no wait.
pub fn classify<'a>(frames: impl IntoIterator<Item = (&'a str, &'a str)>) -> Option<State> {
    classify_roles(frames.into_iter().map(|(class, method)| roles::role(class, method)))
}

/// [`classify`] for many stacks of one profile.
pub(crate) struct Classifier<'a> {
    profile: &'a Profile,
    roles: Vec<Option<Role>>,
}

impl<'a> Classifier<'a> {
    pub fn new(profile: &'a Profile) -> Self {
        Self { profile, roles: vec![None; profile.symbols.methods.len()] }
    }

    pub fn classify(&mut self, stack: StackId) -> Option<State> {
        let symbols = &self.profile.symbols;
        classify_roles(self.profile.stacks.walk(stack).map(|frame| {
            let method = symbols.frames[frame].method;
            *self.roles[method.index()].get_or_insert_with(|| {
                let (class, name) = symbols.java_parts(method);
                roles::role(class, name)
            })
        }))
    }
}

/// How an `AbstractQueuedSynchronizer` was entered. Locks are exclusive, and latches are shared.
#[derive(Clone, Copy, PartialEq)]
enum Synchronizer {
    Untouched,
    Exclusive,
    Shared,
}

fn classify_roles(roles: impl Iterator<Item = Role>) -> Option<State> {
    let mut roles =
        roles.filter(|role| !matches!(role, Role::Plumbing | Role::OtherNative)).take(MACHINERY_FRAMES);
    let (mut state, mut synchronizer, mut blocks_directly) = (None, Synchronizer::Untouched, true);
    let waits_for_work = loop {
        let Some(role) = roles.next() else { break false };
        match role {
            Role::Idle => return Some(State::Idle),
            Role::WorkLoop if blocks_directly => break true,
            Role::Take => break is_worker_loop(roles),
            // The wait's own machinery ends where the program's code begins.
            Role::OtherJava => break roles.take(QUEUE_FRAMES).any(|role| role == Role::Idle),
            Role::TaskRunner => break false,
            Role::Block => state = state.or(Some(State::Waiting)),
            Role::EnterMonitor => state = Some(State::Lock),
            Role::Acquire if synchronizer == Synchronizer::Untouched => {
                synchronizer = Synchronizer::Exclusive
            }
            Role::AcquireShared => synchronizer = Synchronizer::Shared,
            // A thread that runs in a lock's code does not wait for it.
            Role::Refines(State::Lock) if state.is_none() => {}
            Role::Refines(found) if synchronizer != Synchronizer::Exclusive => {
                state = state.filter(|state| *state != State::Waiting).or(Some(found));
            }
            _ => {}
        }
        blocks_directly &= matches!(role, Role::Block | Role::Refines(State::Sleeping));
    };
    match state? {
        _ if waits_for_work => Some(State::Idle),
        State::Waiting if synchronizer == Synchronizer::Exclusive => Some(State::Lock),
        state => Some(state),
    }
}

/// Whether the callers of a queue's `take` are a pool, or the loop of a thread that does nothing else.
fn is_worker_loop(callers: impl Iterator<Item = Role>) -> bool {
    let callers: Vec<Role> = callers.filter(|role| *role != Role::Take).take(QUEUE_FRAMES).collect();
    callers.contains(&Role::Idle) || (callers.len() <= 2 && !callers.contains(&Role::TaskRunner))
}

#[cfg(test)]
mod tests {
    use super::*;

    const PARK: &str = "jdk.internal.misc.Unsafe.park java.util.concurrent.locks.LockSupport.park";
    const AQS: &str = "java.util.concurrent.locks.AbstractQueuedSynchronizer";
    const POOL: &str = "java.util.concurrent.ThreadPoolExecutor.runWorker java.lang.Thread.run";

    /// Frames from leaf to root, with spaces between them.
    fn check(stack: &str, expected: Option<State>) {
        let frames = stack.split(' ').map(|frame| frame.rsplit_once('.').unwrap_or(("", frame)));
        assert_eq!(classify(frames), expected, "{stack}");
    }

    #[test]
    fn waiting_for_work_is_idle() {
        let take =
            format!("{PARK} {AQS}$ConditionObject.await java.util.concurrent.LinkedBlockingQueue.take");
        for stack in [
            format!("{take} java.util.concurrent.ThreadPoolExecutor.getTask {POOL}"),
            format!("{take} org.apache.tomcat.util.threads.TaskQueue.take org.apache.tomcat.util.threads.ThreadPoolExecutor.getTask"),
            format!("{take} com.acme.Mailer.run java.lang.Thread.run"),
            format!("{PARK} java.util.concurrent.ForkJoinPool.runWorker"),
            "java.lang.Object.wait java.util.TimerThread.mainLoop".to_owned(),
            "epoll_wait sun.nio.ch.EPoll.wait sun.nio.ch.EPollSelectorImpl.doSelect a.Loop.run".to_owned(),
            "sun.nio.ch.Net.poll sun.nio.ch.NioSocketImpl.park sun.nio.ch.NioSocketImpl.timedAccept a.Server.run".to_owned(),
        ] {
            check(&stack, Some(State::Idle));
        }
        check(
            &format!("{take} com.acme.Connections.borrow com.acme.Checkout.run {POOL}"),
            Some(State::Waiting),
        );
        check(
            "java.lang.Thread.sleep com.acme.Job.run java.util.TimerThread.mainLoop",
            Some(State::Sleeping),
        );
    }

    #[test]
    fn locks_differ_from_latches_and_conditions() {
        let lock = "java.util.concurrent.locks.ReentrantLock.lock";
        check(&format!("{PARK} {AQS}.acquire {AQS}.acquire {lock} a.Cart.add"), Some(State::Lock));
        check(&format!("{PARK} {AQS}.acquireQueued {AQS}.acquire a.Mutex.enter"), Some(State::Lock));
        check(
            &format!("{PARK} {AQS}.acquire {lock} sun.nio.ch.NioSocketImpl.read a.Client.call"),
            Some(State::Lock),
        );
        check("futex ObjectMonitor::EnterI a.Cart.add", Some(State::Lock));
        let shared = format!("{PARK} {AQS}.acquire {AQS}.acquireSharedInterruptibly");
        check(&format!("{shared} java.util.concurrent.Semaphore.acquire a.Pool.borrow"), Some(State::Lock));
        check(
            &format!("{shared} java.util.concurrent.CountDownLatch.await a.App.main"),
            Some(State::Waiting),
        );
        check(&format!("{PARK} {AQS}$ConditionObject.await a.Gate.pass"), Some(State::Waiting));
        check(&format!("{lock} a.Cart.add"), None);
    }

    #[test]
    fn io_is_a_socket_or_file_call_at_the_leaf() {
        check(
            "read sun.nio.ch.SocketDispatcher.read0 sun.nio.ch.NioSocketImpl.read a.Client.call",
            Some(State::Io),
        );
        check("java.io.FileOutputStream.writeBytes a.Log.write", Some(State::Io));
        check(
            &format!("{PARK} sun.nio.ch.Poller.poll sun.nio.ch.NioSocketImpl.park a.Client.call"),
            Some(State::Io),
        );
        check("a.Parser.parse a.Net.read java.lang.Thread.run", None);
    }
}
