//! Tells from a stack what a thread that is not running waits in: a lock, I/O, a sleep, or something else.
//!
//! Whether anyone misses that time is not decided here. Views judge that, from the wait's [`site`].

mod roles;

pub use self::roles::{Role, is_lock_class, polls_for_events, role};
use crate::attributes::State;
use crate::ids::{FrameId, Id, MethodId, StackId};
use crate::profile::Profile;
use crate::symbols::{Marker, Origin};

/// A site has at most so many frames, and so many that are not the JDK's.
pub const SITE_FRAMES: usize = 20;
pub const SITE_FOREIGN_FRAMES: usize = 6;

/// The innermost frames of a wait, which show how it waits and who asked for that. `frames` go from leaf to root.
pub fn site<T>(frames: impl Iterator<Item = (T, Role)>) -> impl Iterator<Item = (T, Role)> {
    let mut foreign = 0;
    let telling = frames.filter(|(_, role)| !matches!(role, Role::Plumbing | Role::OtherNative));
    telling.take(SITE_FRAMES).take_while(move |(_, role)| {
        foreign += usize::from(*role == Role::OtherJava);
        foreign <= SITE_FOREIGN_FRAMES
    })
}

/// How an `AbstractQueuedSynchronizer` was entered. Locks are exclusive, and latches are shared.
#[derive(Clone, Copy, PartialEq)]
enum Synchronizer {
    Untouched,
    Exclusive,
    Shared,
}

/// None when the frames of this site show no wait.
pub fn classify(site: impl Iterator<Item = Role>) -> Option<State> {
    let (mut state, mut synchronizer) = (None, Synchronizer::Untouched);
    // The wait's own machinery ends where the program's code begins.
    for role in site.take_while(|role| *role != Role::OtherJava) {
        match role {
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
    }
    state.map(|state| match (state, synchronizer) {
        (State::Waiting, Synchronizer::Exclusive) => State::Lock,
        _ => state,
    })
}

/// Finds the sites of one profile's stacks, and looks at each method's name once.
pub struct Sites<'a> {
    profile: &'a Profile,
    roles: Vec<std::cell::OnceCell<Role>>,
}

impl<'a> Sites<'a> {
    pub fn new(profile: &'a Profile) -> Self {
        Self { profile, roles: vec![Default::default(); profile.symbols.methods.len()] }
    }

    pub fn of(&self, stack: StackId) -> impl Iterator<Item = (MethodId, Role)> {
        let symbols = &self.profile.symbols;
        site(self.profile.stacks.walk(stack).map(move |frame: FrameId| {
            let method = symbols.frames[frame].method;
            let role = self.roles[method.index()].get_or_init(|| {
                let (class, name) = symbols.java_parts(method);
                role(class, name)
            });
            (method, *role)
        }))
    }

    /// Whether no Java code was under way, as in a GC worker. A stack that is missing does not say so.
    pub fn is_native_only(&self, stack: StackId) -> bool {
        // The agent gives up in native code only where the JVM has noted no last Java frame.
        const NO_JAVA: [&str; 3] =
            ["[no_Java_frame]", "[broken: native code without unwind tables]", Marker::NoJavaFrames.name()];
        let symbols = &self.profile.symbols;
        let mut methods = self.profile.stacks.walk(stack).map(|frame| symbols.frames[frame].method);
        methods.all(|method| match symbols.methods[method].origin {
            Origin::Java => false,
            Origin::Marker => NO_JAVA.contains(&symbols.java_parts(method).1),
            Origin::Jvm | Origin::Native | Origin::Kernel => true,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PARK: &str = "jdk.internal.misc.Unsafe.park java.util.concurrent.locks.LockSupport.park";
    const AQS: &str = "java.util.concurrent.locks.AbstractQueuedSynchronizer";

    /// Frames from leaf to root, with spaces between them.
    fn check(stack: &str, expected: Option<State>) {
        let frames = stack.split(' ').map(|frame| frame.rsplit_once('.').unwrap_or(("", frame)));
        let roles = site(frames.map(|(class, method)| ((), role(class, method)))).map(|(_, role)| role);
        assert_eq!(classify(roles), expected, "{stack}");
    }

    #[test]
    fn a_native_call_that_only_blocks_is_a_wait() {
        check(
            "epoll_wait sun.nio.ch.EPoll.wait sun.nio.ch.EPollSelectorImpl.doSelect a.Loop.run",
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
