//! Tells from a stack what a thread that is not running waits for.

use crate::names;
use crate::samples::State;

/// Says what a waiting thread waits for, given its frames from leaf to root as normalised class and
/// method. A frame that is not Java's has an empty class. None means that the stack shows no wait.
pub fn classify<'a>(frames: impl IntoIterator<Item = (&'a str, &'a str)>) -> Option<State> {
    let mut state = None;
    let mut only_primitives = true;
    let mut synchronizer = Synchronizer::Untouched;
    let mut frames = frames.into_iter().filter(|(class, method)| !names::is_plumbing(class, method));
    while let Some((class, method)) = frames.next() {
        let role = role(class, method);
        match role {
            Role::Idle => return Some(State::Idle),
            Role::WorkLoop if only_primitives && state.is_some() => return Some(State::Idle),
            Role::Block => state = state.or(Some(State::Waiting)),
            Role::Acquire if synchronizer == Synchronizer::Untouched => {
                synchronizer = Synchronizer::Exclusive
            }
            Role::AcquireShared => synchronizer = Synchronizer::Shared,
            Role::Refines(found) if state.is_none_or(|state| state == State::Waiting) => {
                // Only a thread that is blocked inside a lock's code waits for that lock.
                let is_running = found == State::Lock && state.is_none() && !class.is_empty();
                if !is_running && synchronizer != Synchronizer::Exclusive {
                    state = Some(found);
                }
            }
            Role::Take if state.is_some() => {
                return Some(if is_worker_loop(frames) {
                    State::Idle
                } else {
                    settled(state, synchronizer)?
                });
            }
            // The wait's own machinery ends where the program's code begins.
            Role::Other if !class.is_empty() && !names::is_jdk_class(class) => {
                let is_idle =
                    frames.take(QUEUE_FRAMES).any(|(class, method)| self::role(class, method) == Role::Idle);
                return if is_idle && state.is_some() {
                    Some(State::Idle)
                } else {
                    settled(state, synchronizer)
                };
            }
            _ => {}
        }
        only_primitives &= class.is_empty() || matches!(role, Role::Block | Role::Refines(State::Sleeping));
    }
    settled(state, synchronizer)
}

/// Whether parking on an object of this class is waiting for a lock.
pub fn is_lock_class(class: &str) -> bool {
    const LOCKS: [&str; 4] =
        ["locks.ReentrantLock", "locks.ReentrantReadWriteLock", "locks.StampedLock", "Semaphore"];
    class
        .strip_prefix("java.util.concurrent.")
        .is_some_and(|name| LOCKS.iter().any(|lock| name.starts_with(lock)))
}

/// How many frames of a library's own queue may stand between a wait and the pool that it serves.
const QUEUE_FRAMES: usize = 4;

/// How an `AbstractQueuedSynchronizer` was entered. Locks are exclusive, and latches are shared.
#[derive(Clone, Copy, PartialEq)]
enum Synchronizer {
    Untouched,
    Exclusive,
    Shared,
}

fn settled(state: Option<State>, synchronizer: Synchronizer) -> Option<State> {
    if state == Some(State::Waiting) && synchronizer == Synchronizer::Exclusive {
        Some(State::Lock)
    } else {
        state
    }
}

/// Whether the callers of a queue's `take` are a pool, or the loop of a thread that does nothing else.
fn is_worker_loop<'a>(callers: impl Iterator<Item = (&'a str, &'a str)>) -> bool {
    let mut own_frames = 0;
    for (class, method) in callers.filter(|(class, _)| !class.is_empty()) {
        match role(class, method) {
            Role::Idle => return true,
            Role::Take => {}
            _ if class == "java.lang.Thread" => {}
            // A pool's task, or a main method, waits for an answer and not for work.
            _ if matches!(method, "runWorker" | "main") || own_frames > QUEUE_FRAMES => return false,
            _ => own_frames += 1,
        }
    }
    own_frames <= 2
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// Blocks, and does not say why.
    Block,
    /// Says why the frames above it block.
    Refines(State),
    Acquire,
    AcquireShared,
    /// Takes from a blocking queue.
    Take,
    /// Does nothing but wait for work.
    Idle,
    /// Both waits for work and runs it, so it is idle only when it blocks directly.
    WorkLoop,
    Other,
}

fn role(class: &str, method: &str) -> Role {
    let name = class.rsplit('.').next().unwrap_or(class);
    let outer = name.split('$').next().unwrap_or(name);
    let is_network = class.starts_with("sun.nio.ch.") || class.starts_with("java.net.");
    let is_netty = class.contains("netty.");
    match (outer, method) {
        ("", _) if method.starts_with("ObjectMonitor::") && method.to_ascii_lowercase().contains("enter") => {
            Role::Refines(State::Lock)
        }
        ("Unsafe", "park") | ("LockSupport", _) if method.starts_with("park") => Role::Block,
        ("Object", "wait" | "wait0") => Role::Block,
        ("VirtualThread", _) if method.starts_with("park") => Role::Block,
        ("Thread" | "VirtualThread", _) if method.starts_with("sleep") => Role::Refines(State::Sleeping),

        // Pools are known by their simple names, because they are copied and shaded.
        ("ThreadPoolExecutor", "getTask")
        | ("ForkJoinPool", "awaitWork")
        | ("QueuedThreadPool", "idleJobPoll")
        | ("ReservedThreadExecutor", "reservedWait" | "waitForTask")
        | ("SingleThreadEventExecutor" | "GlobalEventExecutor", "takeTask")
        | ("HashedWheelTimer", "waitForNextTick")
        | ("ExecuteThread", "waitForRequest")
        | ("CoroutineScheduler", "park" | "tryPark")
        | ("EnhancedQueueExecutor", "park" | "getOrAddNode")
        | ("ReferenceQueue" | "NativeReferenceQueue", "remove" | "remove0")
        | ("Reference", "waitForReferencePendingList")
        | ("AbstractWatchService", "take" | "poll")
        | ("LinuxWatchService", "poll")
        | ("ProcessHandleImpl", "waitForProcessExit0")
        | ("UNIXProcess", "waitForProcessExit")
        | ("PlatformRecorder" | "JVMSupport", "takeNap")
        | ("EventQueue", "getNextEvent")
        | ("StandardServer", "await")
        | ("SelectorImpl", "select" | "lockAndDoSelect")
        | ("EPoll" | "WEPoll" | "EPollArrayWrapper", "wait" | "epollWait")
        | ("KQueue", "poll" | "keventPoll")
        | ("Iocp", "getQueuedCompletionStatus") => Role::Idle,
        ("Native", _)
            if is_netty
                && ["epollWait", "keventWait", "ioUringEnter"]
                    .iter()
                    .any(|call| method.starts_with(call)) =>
        {
            Role::Idle
        }
        (_, "accept" | "accept0" | "socketAccept" | "implAccept" | "timedAccept") if is_network => Role::Idle,
        (_, "waitFor") if name.ends_with("WaitStrategy") => Role::Idle,
        ("ForkJoinPool", "runWorker" | "scan")
        | ("TimerThread", "mainLoop")
        | ("Reference", "run" | "tryHandlePending")
        | ("DelayScheduler", "loop")
        | ("EnhancedQueueExecutor", "run")
        | ("VirtualThread", "unblockVirtualThreads") => Role::WorkLoop,
        ("VirtualThread", "takeVirtualThreadListToUnblock") => Role::Block,

        (_, "take" | "poll" | "takeFirst" | "pollFirst") if is_blocking_queue(name) => Role::Take,
        ("AbstractQueuedSynchronizer" | "AbstractQueuedLongSynchronizer", _) => match method {
            _ if method.contains("Shared") => Role::AcquireShared,
            _ if method.contains("cquire") => Role::Acquire,
            _ => Role::Other,
        },
        _ if is_lock_class(class) => Role::Refines(State::Lock),
        _ if is_io(class, outer, is_netty) => Role::Refines(State::Io),
        _ => Role::Other,
    }
}

fn is_blocking_queue(name: &str) -> bool {
    name.contains("Blocking")
        || name.ends_with("DelayedWorkQueue")
        || matches!(name, "SynchronousQueue" | "LinkedTransferQueue" | "DelayQueue")
}

fn is_io(class: &str, outer: &str, is_netty: bool) -> bool {
    match outer {
        "Socket" | "LinuxSocket" | "FileDescriptor" if is_netty => true,
        "SocketInputStream"
        | "SocketOutputStream"
        | "PlainSocketImpl"
        | "DualStackPlainSocketImpl"
        | "PlainDatagramSocketImpl"
        | "NioSocketImpl"
        | "SocketDispatcher"
        | "SocketChannelImpl"
        | "DatagramChannelImpl"
        | "DatagramDispatcher"
        | "Net"
        | "UnixDomainSockets"
        | "Inet4AddressImpl"
        | "Inet6AddressImpl"
        | "FileInputStream"
        | "FileOutputStream"
        | "RandomAccessFile"
        | "FileDescriptor"
        | "FileDispatcherImpl"
        | "UnixFileDispatcherImpl"
        | "FileChannelImpl"
        | "UnixFileSystem"
        | "WinNTFileSystem"
        | "UnixNativeDispatcher"
        | "WindowsNativeDispatcher"
        | "LinuxNativeDispatcher"
        | "UnixCopyFile"
        | "MappedMemoryUtils" => names::is_jdk_class(class),
        _ => false,
    }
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
