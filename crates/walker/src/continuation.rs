//! A running virtual thread's older frames.
//!
//! When it resumes, only its top frames are copied back to the carrier's stack. The rest stay in chunks in the
//! Java heap until it returns to them.

use crate::frame::Failure;
use crate::java::Stop;
use crate::memory::{Address, Memory};
use crate::walk::Walk;
use crate::x86_64::{self, Registers};

const MAX_CHUNKS: usize = 1024;

/// The offsets of Java fields, which HotSpot does not export.
#[derive(Clone, Debug)]
pub struct ContinuationLayout {
    /// `JavaThread::_vthread`, a handle.
    pub mounted_thread: u64,
    /// `VirtualThread.cont`
    pub continuation: u64,
    /// `Continuation.tail`
    pub newest_chunk: u64,
    /// `StackChunk.parent`
    pub older_chunk: u64,
    /// `StackChunk.sp`
    pub chunk_top: u64,
    /// `StackChunk.size`
    pub chunk_size: u64,
    /// `StackChunk.bottom` since JDK 23. Before, `StackChunk.argsize` counts from the end.
    pub chunk_bottom: Result<u64, u64>,
    /// The size of a `StackChunk`'s fields, which the frames follow.
    pub chunk_frames: u64,
    /// The base and the shift of compressed references.
    pub compression: Option<(Address, u32)>,
    /// Generational ZGC keeps an address above some bits of its own.
    pub has_coloured_references: bool,
}

impl ContinuationLayout {
    fn uncoloured(&self, reference: u64) -> Address {
        if self.has_coloured_references { x86_64::uncoloured(reference) } else { Address(reference) }
    }

    fn reference(&self, memory: &impl Memory, field: Address) -> Option<Address> {
        let Some((base, shift)) = self.compression else {
            return Some(self.uncoloured(memory.read::<8>(field)?));
        };
        let narrow = memory.read::<4>(field)?;
        Some(if narrow == 0 { Address::NULL } else { base + narrow.wrapping_shl(shift) })
    }

    /// Where a chunk's frames start and end.
    fn frames(&self, memory: &impl Memory, chunk: Address) -> Option<(Address, Address)> {
        let words = |field: u64| Some(memory.read::<4>(chunk + field)? as i64);
        let (top, size) = (words(self.chunk_top)?, words(self.chunk_size)?);
        let bottom = match self.chunk_bottom {
            Ok(bottom) => words(bottom)?,
            Err(arguments) => size - words(arguments)?,
        };
        let frames = chunk + self.chunk_frames;
        (top <= size && bottom <= size).then_some((frames.words(top), frames.words(bottom)))
    }
}

impl<M: Memory> Walk<'_, M> {
    /// A concurrent collector may have moved a chunk. Its old copy is as good, and anything else fails the checks.
    pub(crate) fn frozen_frames(&mut self) -> Result<(), Stop> {
        let (memory, failure, depth) = (self.vm.memory, Failure::VirtualThread, self.depth);
        let layout = self.vm.layout.continuations.as_ref().ok_or(failure)?;
        let newest = || {
            let handle = memory.pointer(self.thread?.0 + layout.mounted_thread)?;
            let thread = layout.uncoloured(memory.read::<8>(handle)?);
            layout.reference(
                memory,
                layout.reference(memory, thread + layout.continuation)? + layout.newest_chunk,
            )
        };
        let mut chunk = newest().ok_or(failure)?;
        for _ in 0..MAX_CHUNKS {
            if chunk.is_null() {
                break;
            }
            let (top, end) = layout.frames(memory, chunk).ok_or(failure)?;
            self.chunk_frames(top, end)?;
            chunk = layout.reference(memory, chunk + layout.older_chunk).ok_or(failure)?;
        }
        if chunk.is_null() && self.depth > depth { Ok(()) } else { Err(failure.into()) }
    }

    fn chunk_frames(&mut self, top: Address, end: Address) -> Result<(), Stop> {
        let (memory, failure) = (self.vm.memory, Failure::VirtualThread);
        let mut next =
            if top < end { Some(Registers::in_chunk(memory, top, top).ok_or(failure)?) } else { None };
        while let Some(registers) = next {
            let caller = if self.vm.layout.interpreter.contains(&registers.pc) {
                self.push(self.vm.interpreted_frame(registers).ok_or(failure)?)?;
                registers.interpreted_caller_in_chunk(memory, end)
            } else {
                let blob = self.vm.blob(registers.pc).filter(|blob| blob.frame_words > 0).ok_or(failure)?;
                if blob.is_method {
                    self.push(self.vm.compiled_frame(blob, registers, true)?)?;
                }
                registers.compiled_caller_in_chunk(memory, blob.frame_words, end)
            };
            next = caller
                .filter(|caller| caller.is_none_or(|caller| caller.sp > registers.sp))
                .ok_or(failure)?;
        }
        Ok(())
    }
}
