//! The part that a single method plays in a wait.

use crate::names;
use crate::sample::State;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Role {
    /// Blocks, and does not say why.
    Block,
    /// Says why the frames above it block.
    Refines(State),
    /// The JVM's own code for a contended `synchronized`.
    EnterMonitor,
    Acquire,
    AcquireShared,
    /// Takes from a blocking queue.
    Take,
    /// Does nothing but wait for work.
    Idle,
    /// Both waits for work and runs it, so it is idle only when it blocks directly.
    WorkLoop,
    /// Runs a pool's task or a program, whose waits are for answers and not for work.
    TaskRunner,
    /// Starts a thread, or carries a call to a lambda.
    Plumbing,
    OtherJdk,
    OtherJava,
    OtherNative,
}

pub(super) fn role(class: &str, method: &str) -> Role {
    let name = class.rsplit('.').next().unwrap_or(class);
    let outer = name.split('$').next().unwrap_or(name);
    let is_network = class.starts_with("sun.nio.ch.") || class.starts_with("java.net.");
    let is_netty = class.contains("netty.");
    match (outer, method) {
        ("", _) if method.starts_with("ObjectMonitor::") && method.to_ascii_lowercase().contains("enter") => {
            Role::EnterMonitor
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
            _ => Role::OtherJdk,
        },
        _ if is_lock_class(class) => Role::Refines(State::Lock),
        _ if is_io(class, outer, is_netty) => Role::Refines(State::Io),
        ("", _) => Role::OtherNative,
        (_, "runWorker" | "main") => Role::TaskRunner,
        _ if class == "java.lang.Thread" || names::is_plumbing(class, method) => Role::Plumbing,
        _ if names::is_jdk_class(class) => Role::OtherJdk,
        _ => Role::OtherJava,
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

/// Whether parking on an object of this class is waiting for a lock.
pub fn is_lock_class(class: &str) -> bool {
    const LOCKS: [&str; 4] =
        ["locks.ReentrantLock", "locks.ReentrantReadWriteLock", "locks.StampedLock", "Semaphore"];
    class
        .strip_prefix("java.util.concurrent.")
        .is_some_and(|name| LOCKS.iter().any(|lock| name.starts_with(lock)))
}
