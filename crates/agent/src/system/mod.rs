//! Safe forms of what the agent needs from Linux.

#![allow(unsafe_code)]

pub mod chore;
pub mod claim;
pub mod clocks;
pub mod fault;
pub mod guarded;
pub mod imports;
pub mod libraries;
pub mod procfs;
pub mod signals;
pub mod sockets;
pub mod triggers;
mod x86_64;

/// The kernel's id of a thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Tid(pub i32);

impl Tid {
    pub fn current() -> Self {
        // SAFETY: the call takes no arguments, and cannot fail.
        Self(unsafe { libc::syscall(libc::SYS_gettid) } as i32)
    }
}
