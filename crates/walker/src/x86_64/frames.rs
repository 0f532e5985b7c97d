//! From one frame's registers to its caller's.

use crate::frame::Frame;
use crate::memory::{Address, Memory};
use crate::method::Method;
use crate::thread::Anchor;
use crate::walk::Vm;

// An interpreted frame's slots, in words from its frame pointer.
const CALLER_SP: i64 = -1;
const LAST_SP: i64 = -2;
const METHOD: i64 = -3;
const LOCALS: i64 = -7;
const BYTECODE_POINTER: i64 = -8;
/// JDK 8 has one slot fewer.
const BYTECODE_POINTER_IN_8: i64 = -7;

/// The call stub's slot for the `JavaCallWrapper`.
const CALL_WRAPPER: i64 = -6;

/// No frame that is found through a frame pointer is larger.
const MAX_FRAME_BYTES: u64 = 1 << 20;

#[derive(Clone, Copy, Debug, Default)]
pub struct Registers {
    pub(crate) pc: Address,
    pub(crate) sp: Address,
    /// Null when unknown.
    pub(crate) fp: Address,
    /// `pc` is the next instruction rather than a return address, and the registers below are known.
    pub(crate) is_interrupted: bool,
    pub(super) rax: Address,
    pub(super) rbx: Address,
    pub(super) r13: Address,
}

impl Registers {
    /// From the general registers of a signal's context.
    pub fn interrupted(context: &[i64; 23]) -> Self {
        let [_, _, _, _, _, r13, _, _, _, _, fp, rbx, _, rax, _, sp, pc, ..] =
            context.map(|value| Address(value as u64));
        Self { pc, sp, fp, is_interrupted: true, rax, rbx, r13 }
    }

    /// What the kernel tells of a thread that is blocked.
    pub fn blocked(pc: Address, sp: Address) -> Self {
        Self { is_interrupted: true, ..Self::caller(pc, sp, Address::NULL) }
    }

    pub(super) fn caller(pc: Address, sp: Address, fp: Address) -> Self {
        Self { pc, sp, fp, ..Self::default() }
    }

    pub(crate) fn at_anchor(memory: &impl Memory, anchor: Anchor) -> Option<Self> {
        let pc = if anchor.pc.is_null() { memory.pointer(anchor.sp.words(-1))? } else { anchor.pc };
        Some(Self::caller(pc, anchor.sp, anchor.fp))
    }

    /// For a return address at `slot`, with the caller's frame pointer still in its register.
    pub(super) fn by_return_slot(self, memory: &impl Memory, slot: Address) -> Option<Self> {
        Some(Self::caller(memory.pointer(slot)?, slot.words(1), self.fp))
    }

    /// For a frame of `words`, which starts with the return address and the caller's frame pointer.
    pub(crate) fn by_frame_size(self, memory: &impl Memory, words: i64) -> Option<Self> {
        let sp = self.sp.words(words);
        Some(Self::caller(memory.pointer(sp.words(-1))?, sp, memory.pointer(sp.words(-2))?))
    }

    pub(crate) fn by_frame_pointer(self, memory: &impl Memory) -> Option<Self> {
        let is_plausible = self.fp.after(self.sp) < MAX_FRAME_BYTES;
        Self { sp: self.fp, ..self }.by_frame_size(memory, 2).filter(|_| is_plausible)
    }

    pub(crate) fn by_rule(
        self,
        memory: &impl Memory,
        is_from_fp: bool,
        offset: i32,
        saved_fp: i16,
    ) -> Option<Self> {
        let sp = if is_from_fp { self.fp } else { self.sp } + offset as u64;
        let fp = if saved_fp == 0 { self.fp } else { memory.pointer(sp + saved_fp as u64)? };
        Some(Self::caller(memory.pointer(sp.words(-1))?, sp, fp))
    }

    /// For native code without unwind tables: a leaf with no frame, or a function with a frame pointer.
    pub(crate) fn native_guesses(self, memory: &impl Memory) -> impl Iterator<Item = Self> {
        let leaf = self.by_return_slot(memory, self.sp).filter(|_| self.is_interrupted);
        leaf.into_iter().chain(self.by_frame_pointer(memory))
    }

    /// A compiled caller's stack was extended for the arguments, so its own stack pointer is kept apart.
    pub(crate) fn interpreted_caller(self, memory: &impl Memory) -> Option<Self> {
        Some(Self { sp: memory.pointer(self.fp.words(CALLER_SP))?, ..self.by_frame_pointer(memory)? })
    }

    /// Whether the interpreted frame at the frame pointer has called a Java method.
    pub(super) fn is_calling(self, memory: &impl Memory) -> bool {
        memory.read::<8>(self.fp.words(LAST_SP)) != Some(0)
    }

    /// The wrapper is a local variable of the call stub's caller.
    pub(crate) fn call_wrapper(self, memory: &impl Memory) -> Option<Address> {
        memory.pointer(self.fp.words(CALL_WRAPPER)).filter(|wrapper| wrapper.after(self.fp) < MAX_FRAME_BYTES)
    }

    /// The frame in a stack chunk whose return address lies below `link`. Chunks move, so a frame pointer is
    /// stored as a distance in words.
    pub(crate) fn in_chunk(memory: &impl Memory, link: Address, sp: Address) -> Option<Self> {
        let saved_fp = link.words(-2);
        Some(Self::caller(
            memory.pointer(link.words(-1))?,
            sp,
            saved_fp.words(memory.read::<8>(saved_fp)? as i64),
        ))
    }

    /// `Some(None)` at the chunk's last frame.
    pub(crate) fn interpreted_caller_in_chunk(
        self,
        memory: &impl Memory,
        end: Address,
    ) -> Option<Option<Self>> {
        let slot = |slot: i64| Some(self.fp.words(memory.read::<8>(self.fp.words(slot))? as i64));
        if slot(LOCALS)?.words(1) >= end {
            return Some(None);
        }
        Self::in_chunk(memory, self.fp.words(2), slot(CALLER_SP)?).map(Some)
    }

    /// `Some(None)` at the chunk's last frame.
    pub(crate) fn compiled_caller_in_chunk(
        self,
        memory: &impl Memory,
        words: i64,
        end: Address,
    ) -> Option<Option<Self>> {
        let sp = self.sp.words(words);
        if sp >= end.words(-2) { Some(None) } else { Self::in_chunk(memory, sp, sp).map(Some) }
    }
}

impl<M: Memory> Vm<'_, M> {
    /// None unless the frame pointer is at an interpreted frame that is whole.
    pub(crate) fn interpreted_frame(&self, registers: Registers) -> Option<Frame> {
        let slot = if self.layout.java_version == 8 { BYTECODE_POINTER_IN_8 } else { BYTECODE_POINTER };
        let saved =
            Some(registers.fp.words(slot)).filter(|saved| saved.after(registers.sp) < MAX_FRAME_BYTES)?;
        let method = Method(self.memory.pointer(registers.fp.words(METHOD))?);
        let saved = self.bci(method, self.memory.pointer(saved)?)?;
        // The interpreter runs with the position in a register, and saves it only for a call.
        let live = Some(registers.r13).filter(|pointer| pointer.0 > u16::MAX.into());
        Some(Frame::Interpreted {
            method,
            bci: live.and_then(|pointer| self.bci(method, pointer)).unwrap_or(saved),
        })
    }
}
