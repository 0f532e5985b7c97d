//! The few instructions that tell what state a frame is in.

use super::Registers;
use crate::code_cache::Blob;
use crate::memory::{Address, Memory};
use crate::walk::Vm;

const PUSH_RBP: &[u8] = &[0x55];
const MOV_RBP_RSP: [&[u8]; 2] = [&[0x48, 0x8b, 0xec], &[0x48, 0x89, 0xe5]];
const SUB_RSP: [&[u8]; 2] = [&[0x48, 0x83, 0xec], &[0x48, 0x81, 0xec]];
const SAVE_RBP: [&[u8]; 2] = [&[0x48, 0x89, 0x6c, 0x24], &[0x48, 0x89, 0xac, 0x24]];
const POP_RBP: &[u8] = &[0x5d];
const RET: &[u8] = &[0xc3];

/// What stands between an epilogue's `pop rbp` and its `ret`, as first bytes and a length: the forms of the
/// safepoint poll, and a native method's check for an exception.
const BEFORE_RETURN: [(&[u8], u64); 12] = [
    (&[0x85, 0x05], 6),
    (&[0x49, 0xba], 10),
    (&[0x4d, 0x8b, 0x97], 7),
    (&[0x4d, 0x8b, 0x57], 4),
    (&[0x41, 0x85, 0x02], 3),
    (&[0x49, 0x3b, 0xa7], 7),
    (&[0x49, 0x3b, 0x67], 4),
    (&[0x0f, 0x87], 6),
    (&[0x49, 0x81, 0x7f], 8),
    (&[0x49, 0x83, 0x7f], 5),
    (&[0x0f, 0x85], 6),
    (&[0xc5, 0xf8, 0x77], 3),
];

/// No prologue is longer.
const MAX_PROLOGUE_BYTES: u64 = 192;

/// The call stub's code reaches this far before and after its return address.
const CALL_STUB_BYTES: (u64, u64) = (128, 64);

/// How much of a compiled method's frame exists.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum FrameState {
    ReturnAddressOnly,
    FramePointerPushed,
    /// It has its size, and the caller's frame pointer is still only in its register.
    Allocated,
    /// It is built, and the method's own code has yet to start.
    Entering,
    Whole,
}

pub(crate) fn is_in_call_stub(call_stub_return: Address, pc: Address) -> bool {
    pc.after(call_stub_return - CALL_STUB_BYTES.0) < CALL_STUB_BYTES.0 + CALL_STUB_BYTES.1
}

/// The stub that thaws a virtual thread's next frames starts by loading the stack pointer from the thread.
pub(crate) fn is_return_barrier(memory: &impl Memory, pc: Address) -> bool {
    memory.holds(pc, &[0x49, 0x8b, 0xa7])
}

/// Where the call that returns to `pc` went, if its code says.
pub(super) fn call_target(memory: &impl Memory, pc: Address) -> Option<Address> {
    let relative = |end: Address| Some(end + memory.read::<4>(end - 4)? as i32 as u64);
    if memory.holds(pc - 3, &[0x41, 0xff, 0xd2]) {
        // `call r10`, after `mov r10, address` or `lea r10, [rip + distance]`.
        if memory.holds(pc - 13, &[0x49, 0xba]) {
            return memory.pointer(pc - 11);
        } else if memory.holds(pc - 10, &[0x4c, 0x8d, 0x15]) {
            return relative(pc - 3);
        }
    }
    relative(pc).filter(|_| memory.holds(pc - 5, &[0xe8]))
}

/// Whether a call, direct or through a register or memory, may end at `pc`.
pub(super) fn follows_call(memory: &impl Memory, pc: Address) -> bool {
    let is_indirect_call =
        |length: u64| memory.read::<2>(pc - length).is_some_and(|bytes| bytes & 0x38ff == 0x10ff);
    memory.holds(pc - 5, &[0xe8]) || [2, 3, 6].into_iter().any(is_indirect_call)
}

fn leads_to_return(memory: &impl Memory, mut pc: Address) -> bool {
    for _ in 0..4 {
        match BEFORE_RETURN.iter().find(|(start, _)| memory.holds(pc, start)) {
            Some((_, length)) => pc = pc + *length,
            None => break,
        }
    }
    memory.holds(pc, RET)
}

impl<M: Memory> Vm<'_, M> {
    pub(crate) fn frame_state(&self, method: Blob, registers: Registers) -> FrameState {
        let (memory, pc) = (self.memory, registers.pc);
        if !registers.is_interrupted {
            FrameState::Whole
        } else if method.frame_words == 0 || leads_to_return(memory, pc) {
            FrameState::ReturnAddressOnly
        } else if memory.holds(pc, POP_RBP) && leads_to_return(memory, pc + 1) {
            FrameState::FramePointerPushed
        } else {
            self.prologue_state(method, pc).unwrap_or(FrameState::Whole)
        }
    }

    /// None past the prologue.
    fn prologue_state(&self, method: Blob, pc: Address) -> Option<FrameState> {
        let (memory, layout, code) = (self.memory, &self.layout.blob, self.code_start(method)?);
        layout
            .frame_complete
            .find(memory, method.start, code)
            .filter(|end| pc < *end && method.contains(*end))?;
        let entry = layout.verified_entry.find(memory, method.start, code)?;
        let is_at = |address: Address, forms: &[&[u8]]| forms.iter().any(|form| memory.holds(address, form));
        let done = if pc < entry { 0 } else { pc.after(entry).min(MAX_PROLOGUE_BYTES) };
        let has_allocated = (0..done.saturating_sub(3)).any(|offset| is_at(entry + offset, &SUB_RSP));
        let before_move = if is_at(pc - 3, &MOV_RBP_RSP) { pc - 3 } else { pc };
        Some(match has_allocated {
            true if is_at(pc, &SAVE_RBP) => FrameState::Allocated,
            true => FrameState::Entering,
            false if done > 0 && memory.holds(before_move - 1, PUSH_RBP) => FrameState::FramePointerPushed,
            false => FrameState::ReturnAddressOnly,
        })
    }
}
