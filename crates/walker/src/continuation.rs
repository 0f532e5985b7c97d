//! The frames that a virtual thread keeps in chunks in the Java heap.
//!
//! While it waits, those are all. When it resumes, only its top frames are copied back to the carrier's stack, and the
//! rest stay until it returns to them.

use core::ops::Range;

use crate::frame::Failure;
use crate::heap::Object;
use crate::java::Stop;
use crate::memory::{Address, Memory};
use crate::walk::{Vm, Walk};
use crate::x86_64::Registers;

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
    /// `StackChunk.bottom`, or in older builds `StackChunk.argsize`, which counts from the end.
    pub chunk_bottom: Result<u64, u64>,
    /// The size of a `StackChunk`'s fields, which the frames follow.
    pub chunk_frames: u64,
}

impl ContinuationLayout {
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

impl<M: Memory> Vm<'_, M> {
    fn newest_chunk(&self, thread: Address) -> Option<Address> {
        let (heap, layout) = (self.layout.heap.as_ref()?, self.layout.continuations.as_ref()?);
        let continuation = heap.last_address_in(self.memory, thread + layout.continuation)?;
        heap.last_address_in(self.memory, continuation + layout.newest_chunk)
    }

    /// Where the newest chunk's top frame is. It is the same for as long as the thread stays in one wait.
    pub fn unmounted_at(&self, thread: Object) -> Option<(Address, Address)> {
        let (top, _) =
            self.layout.continuations.as_ref()?.frames(self.memory, self.newest_chunk(thread.0)?)?;
        Some((top, Registers::in_chunk(self.memory, top, top)?.pc))
    }

    /// The part of the newest chunk that lies below its frames.
    pub(crate) fn unused_chunk_words(&self, thread: Object) -> Option<Range<Address>> {
        let start = self.newest_chunk(thread.0)? + self.layout.continuations.as_ref()?.chunk_frames;
        Some(start..self.unmounted_at(thread)?.0)
    }
}

impl<M: Memory> Walk<'_, M> {
    /// Those of the virtual thread that runs on this one.
    pub(crate) fn frozen_frames(&mut self) -> Result<(), Stop> {
        let (memory, layout) = (self.vm.memory, self.vm.layout);
        let mounted = || {
            let handle = memory.pointer(self.thread?.0 + layout.continuations.as_ref()?.mounted_thread)?;
            Some(layout.heap.as_ref()?.last_address(memory.read::<8>(handle)?))
        };
        self.frames_in_heap(Object(mounted().ok_or(Failure::VirtualThread)?))
    }

    /// A concurrent collector may have moved a chunk. Its old copy is as good, and anything else fails the checks.
    pub(crate) fn frames_in_heap(&mut self, thread: Object) -> Result<(), Stop> {
        let (memory, failure, depth) = (self.vm.memory, Failure::VirtualThread, self.depth);
        let layouts = self.vm.layout.heap.as_ref().zip(self.vm.layout.continuations.as_ref());
        let (heap, layout) = layouts.ok_or(failure)?;
        let mut chunk = self.vm.newest_chunk(thread.0).ok_or(failure)?;
        for _ in 0..MAX_CHUNKS {
            if chunk.is_null() {
                break;
            }
            let (top, end) = layout.frames(memory, chunk).ok_or(failure)?;
            self.chunk_frames(top, end)?;
            chunk = heap.last_address_in(memory, chunk + layout.older_chunk).ok_or(failure)?;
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
