//! What the JVM notes about a Java thread.

use crate::frame::Frame;
use crate::memory::{Address, Memory};
use crate::walk::Vm;
use crate::x86_64::Registers;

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

    /// Whether the last Java frame is one of the stubs or bytecodes that make an object.
    pub(crate) fn calls_allocator(&self, anchor: Anchor) -> Option<bool> {
        /// `new`, `newarray`, `anewarray` and `multianewarray`.
        const BYTECODES: [u64; 4] = [0xbb, 0xbc, 0xbd, 0xc5];
        let registers = Registers::at_anchor(self.memory, anchor)?;
        if self.layout.interpreter.contains(&registers.pc) {
            let Frame::Interpreted { method, bci } = self.interpreted_frame(registers)? else { return None };
            return Some(
                BYTECODES.contains(&self.memory.read::<1>(self.bytecode(method)?.0 + u64::from(bci.0))?),
            );
        }
        // Such as `_new_array_Java`, `fast_new_instance Runtime1 stub` or `C2 Runtime multianewarray2`.
        let name = self.stubs_name(registers.pc)?;
        let mut places =
            (0..64).map(|offset| name + offset).take_while(|place| self.memory.read::<1>(*place) > Some(0));
        Some(places.any(|place| self.memory.holds(place, b"new")))
    }
}
