//! The part that a single method plays in a wait.

use crate::attributes::State;
use crate::names;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// Blocks, and does not say why.
    Block,
    /// Says why the frames above it block.
    Refines(State),
    /// The JVM's own code for a contended `synchronized`.
    EnterMonitor,
    Acquire,
    AcquireShared,
    /// Starts a thread, or carries a call to a lambda.
    Plumbing,
    OtherJdk,
    OtherJava,
    OtherNative,
}

/// A frame that is not Java's has an empty class.
pub fn role(class: &str, method: &str) -> Role {
    let name = class.rsplit('.').next().unwrap_or(class);
    let outer = name.split('$').next().unwrap_or(name);
    let is_netty = class.contains("netty.");
    match (outer, method) {
        ("", _) if enters_monitor(method) => Role::EnterMonitor,
        ("Unsafe", "park") | ("LockSupport", _) if method.starts_with("park") => Role::Block,
        ("Object", "wait" | "wait0") => Role::Block,
        ("VirtualThread", _) if method.starts_with("park") => Role::Block,
        ("Thread" | "VirtualThread", _) if method.starts_with("sleep") => Role::Refines(State::Sleeping),
        ("VirtualThread", "takeVirtualThreadListToUnblock") => Role::Block,
        _ if polls_for_events(class, method) => Role::Block,
        ("AbstractQueuedSynchronizer" | "AbstractQueuedLongSynchronizer", _) => match method {
            _ if method.contains("Shared") => Role::AcquireShared,
            _ if method.contains("cquire") => Role::Acquire,
            _ => Role::OtherJdk,
        },
        _ if is_lock_class(class) => Role::Refines(State::Lock),
        _ if is_io(class, outer, is_netty) => Role::Refines(State::Io),
        ("", _) => Role::OtherNative,
        _ if class == "java.lang.Thread" || names::is_plumbing(class, method) => Role::Plumbing,
        _ if names::is_jdk_class(class) => Role::OtherJdk,
        _ => Role::OtherJava,
    }
}

/// The stubs through which compiled code calls for that have names even in a JVM without symbols.
fn enters_monitor(function: &str) -> bool {
    (function.starts_with("ObjectMonitor::") && function.to_ascii_lowercase().contains("enter"))
        || ["monitorenter", "complete_monitor_locking"].iter().any(|name| function.contains(name))
}

/// Whether it blocks until the system has something to tell, such as a connection, a ready socket or a changed file.
pub fn polls_for_events(class: &str, method: &str) -> bool {
    let name = class.rsplit('.').next().unwrap_or(class);
    match (name.split('$').next().unwrap_or(name), method) {
        ("Reference", "waitForReferencePendingList")
        | ("LinuxWatchService", "poll")
        | ("ProcessHandleImpl", "waitForProcessExit0")
        | ("UNIXProcess", "waitForProcessExit")
        | ("SelectorImpl", "select" | "lockAndDoSelect")
        | ("EPoll" | "WEPoll" | "EPollArrayWrapper", "wait" | "epollWait")
        | ("KQueue", "poll" | "keventPoll")
        | ("Iocp", "getQueuedCompletionStatus") => true,
        ("Native", _) if class.contains("netty.") => {
            ["epollWait", "keventWait", "ioUringEnter"].iter().any(|call| method.starts_with(call))
        }
        (_, "accept0") => class.starts_with("sun.nio.ch.") || class.starts_with("java.net."),
        _ => false,
    }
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
