//! What the JVM notes about a Java thread.

use crate::memory::{Address, Memory};
use crate::walk::Vm;

/// The JVM's record of a thread that may run Java code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct JavaThread(pub Address);

/// The last Java frame of a thread that has called out of Java code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Anchor {
    pub(crate) sp: Address,
    /// Null when it is the return address below `sp`.
    pub(crate) pc: Address,
    pub(crate) fp: Address,
}

impl<M: Memory> Vm<'_, M> {
    /// None while the thread runs Java code, or has no Java frames.
    pub fn anchor(&self, thread: JavaThread) -> Option<Anchor> {
        self.anchor_at(thread.0 + self.layout.thread.anchor).filter(|anchor| !anchor.sp.is_null())
    }

    pub(crate) fn anchor_at(&self, anchor: Address) -> Option<Anchor> {
        let (layout, field) = (&self.layout.thread, |offset: u64| self.memory.pointer(anchor + offset));
        Some(Anchor {
            sp: field(layout.anchor_sp)?,
            pc: field(layout.anchor_pc)?,
            fp: field(layout.anchor_fp)?,
        })
    }

    /// The kernel's id for the thread.
    pub fn os_thread_id(&self, thread: JavaThread) -> Option<i32> {
        let os_thread = self.memory.pointer(thread.0 + self.layout.thread.os_thread)?;
        Some(self.memory.read::<4>(os_thread + self.layout.thread.os_thread_id)? as i32)
    }

    pub fn waits_for_monitor(&self, thread: JavaThread) -> bool {
        let monitor =
            self.layout.thread.pending_monitor.and_then(|field| self.memory.pointer(thread.0 + field));
        monitor.is_some_and(|monitor| !monitor.is_null())
    }
}
