//! Acting as a JVM's user.
//!
//! JDK 8 talks to no one else, not even to root. It also means that whatever a hostile container puts in our
//! way, we can touch only what the container could have touched itself.

use std::{io, panic, thread};

use rustix::process::{Gid, Uid, getegid, geteuid};
use rustix::thread::{set_thread_groups, set_thread_res_gid, set_thread_res_uid};

use crate::status::Status;

#[derive(Clone, Debug)]
pub(super) struct Owner {
    uid: Uid,
    gid: Gid,
    groups: Vec<Gid>,
}

impl Owner {
    pub fn of(status: &Status) -> Self {
        let groups = status.groups.iter().copied().map(Gid::from_raw).collect();
        Self { uid: Uid::from_raw(status.uid), gid: Gid::from_raw(status.gid), groups }
    }

    /// Linux keeps ids by thread, so a short-lived thread takes them and the rest of the program keeps its own.
    pub fn act<T: Send>(&self, work: impl FnOnce() -> io::Result<T> + Send) -> io::Result<T> {
        if (geteuid(), getegid()) == (self.uid, self.gid) {
            return work();
        }
        on_own_thread(|| {
            set_thread_groups(&self.groups)?;
            set_thread_res_gid(self.gid, self.gid, self.gid)?;
            set_thread_res_uid(self.uid, self.uid, self.uid)?;
            work()
        })
    }
}

/// For work that changes the thread that runs it.
pub(super) fn on_own_thread<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    thread::scope(|scope| scope.spawn(work).join().unwrap_or_else(|cause| panic::resume_unwind(cause)))
}
