//! The system calls that no safe wrapper at hand offers.
#![allow(unsafe_code)]

use std::io;
use std::os::fd::{AsRawFd, OwnedFd};

use libc::c_int;

use crate::Pid;

/// The process that listens at the other end, or 0 if it is outside our pid namespace.
pub(super) fn peer_pid(socket: &OwnedFd) -> io::Result<Pid> {
    let mut peer = libc::ucred { pid: 0, uid: 0, gid: 0 };
    let mut length = size_of::<libc::ucred>() as libc::socklen_t;
    let (level, name) = (libc::SOL_SOCKET, libc::SO_PEERCRED);
    // SAFETY: both pointers are to locals, and `length` is the size of `peer`.
    checked(unsafe {
        libc::getsockopt(socket.as_raw_fd(), level, name, (&raw mut peer).cast(), &mut length)
    })?;
    Ok(Pid(peer.pid.cast_unsigned()))
}

/// The first semaphore of a System V set.
pub(super) struct Semaphore(c_int);

impl Semaphore {
    /// Makes none, so it fails if no one has made the set.
    pub fn open(key: libc::key_t) -> io::Result<Self> {
        // SAFETY: the call takes only integers.
        checked(unsafe { libc::semget(key, 0, 0) }).map(Self)
    }

    /// Fails where it would have to wait.
    pub fn add(&self, amount: i16) -> io::Result<()> {
        let mut operation = libc::sembuf { sem_num: 0, sem_op: amount, sem_flg: libc::IPC_NOWAIT as i16 };
        // SAFETY: the pointer is to one local operation, and the count is one.
        checked(unsafe { libc::semop(self.0, &mut operation, 1) }).map(drop)
    }
}

fn checked(result: c_int) -> io::Result<c_int> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
}
