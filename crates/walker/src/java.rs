//! A run of frames of generated code: the interpreter's, compiled methods' and stubs'.
//!
//! Only the first frame of a run is in doubt, since it may be half built or half gone. Its possible callers are
//! tried in turn, the likeliest first, and the one from which the whole run can be walked is taken.

use core::ops::ControlFlow;

use crate::code_cache::Blob;
use crate::frame::{Failure, Frame};
use crate::memory::{Address, Memory};
use crate::thread::Anchor;
use crate::walk::{Vm, Walk};
use crate::x86_64::{self, Registers};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Stop {
    Full,
    Failed(Failure),
}

impl From<Failure> for Stop {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

pub(crate) enum JavaEnd {
    /// `anchor` is the Java frame that called that native code, if the JVM noted one.
    CalledFromNative { caller: Registers, anchor: Option<Anchor> },
    /// At a virtual thread's first frame.
    Root,
}

impl<M: Memory> Walk<'_, M> {
    pub(crate) fn java_frames(&mut self, top: Registers) -> Result<JavaEnd, Stop> {
        let vm = Vm { ..self.vm };
        if x86_64::is_in_call_stub(vm.layout.call_stub_return, top.pc) {
            return self.call_into_java(top);
        }
        if vm.layout.interpreter.contains(&top.pc) {
            return self.first_that_works(Failure::InterpretedFrame, |attempt| {
                vm.guess_in_interpreter(top, attempt)
            });
        }
        let blob = vm.blob(top.pc).ok_or(Failure::UnknownCode)?;
        if blob.is_method {
            let state = vm.frame_state(blob, top);
            self.push(vm.compiled_frame(blob, top, state == x86_64::FrameState::Whole)?)?;
            self.first_that_works(Failure::CompiledFrame, |attempt| {
                vm.guess_for_method(blob, top, state, attempt)
            })
        } else {
            self.push(Frame::Stub(top.pc))?;
            let depth = self.depth;
            self.first_that_works(Failure::Stub, |attempt| vm.guess_for_stub(blob, top, attempt)).or_else(
                |stop| {
                    // The JVM calls some of its stubs itself, such as the one that flushes the instruction cache.
                    let is_native =
                        |caller: &Registers| !vm.is_generated(caller.pc) && self.is_code(caller.pc);
                    let caller = top.native_guesses(vm.memory).find(is_native);
                    let is_alone =
                        self.depth == depth && self.thread.and_then(|thread| vm.anchor(thread)).is_none();
                    caller
                        .filter(|_| is_alone)
                        .map(|caller| JavaEnd::CalledFromNative { caller, anchor: None })
                        .ok_or(stop)
                },
            )
        }
    }

    /// Where no guess works, the frames are those that the first one gave, if it gave several.
    fn first_that_works(
        &mut self,
        failure: Failure,
        guess: impl FnOnce(&mut dyn FnMut(Registers) -> ControlFlow<()>) -> ControlFlow<()>,
    ) -> Result<JavaEnd, Stop> {
        let (depth, mut outcome, mut fallback) = (self.depth, None, None);
        let _ = guess(&mut |registers| {
            self.depth = depth;
            match self.settled_frames(registers) {
                // A guess that reached a virtual thread's older frames was right, and another would skip those.
                Err(Stop::Failed(failure)) if failure != Failure::VirtualThread => {
                    fallback = fallback.or((self.depth > depth + 1).then_some(registers));
                    ControlFlow::Continue(())
                }
                result => {
                    outcome = Some(result);
                    ControlFlow::Break(())
                }
            }
        });
        outcome.unwrap_or_else(|| {
            self.depth = depth;
            fallback.map_or(Err(failure.into()), |registers| self.settled_frames(registers))
        })
    }

    /// Walks from a frame that is whole.
    fn settled_frames(&mut self, mut registers: Registers) -> Result<JavaEnd, Stop> {
        let (vm, memory) = (Vm { ..self.vm }, self.vm.memory);
        loop {
            let caller = if registers.pc == vm.layout.call_stub_return {
                return self.call_into_java(registers);
            } else if vm.layout.interpreter.contains(&registers.pc) {
                self.push(vm.interpreted_frame(registers).ok_or(Failure::InterpretedFrame)?)?;
                registers.interpreted_caller(memory).ok_or(Failure::InterpretedFrame)?
            } else {
                let blob = vm.blob(registers.pc).ok_or(Failure::UnknownCode)?;
                if blob.is_method {
                    self.push(vm.compiled_frame(blob, registers, true)?)?;
                } else if x86_64::is_return_barrier(memory, registers.pc) {
                    return self.frozen_frames().map(|()| JavaEnd::Root);
                } else {
                    self.push(Frame::Stub(registers.pc))?;
                }
                let caller = match blob.frame_words {
                    0 if !blob.is_method => registers.by_frame_pointer(memory),
                    words => registers.by_frame_size(memory, words),
                };
                let caller = caller.ok_or(Failure::UnknownCode)?;
                if !vm.is_generated(caller.pc)
                    && memory.holds(blob.name, b"upcall")
                    && self.is_code(caller.pc)
                {
                    return Ok(JavaEnd::CalledFromNative { caller, anchor: None });
                }
                caller
            };
            if caller.sp <= registers.sp {
                return Err(Failure::UnknownCode.into());
            }
            registers = caller;
        }
    }

    fn call_into_java(&mut self, call_stub: Registers) -> Result<JavaEnd, Stop> {
        let memory = self.vm.memory;
        let end = || {
            let wrapper = call_stub.call_wrapper(memory)?;
            let anchor = self.vm.anchor_at(wrapper + self.vm.layout.thread.wrapper_anchor)?;
            let caller =
                call_stub.by_frame_pointer(memory).filter(|caller| !self.vm.is_generated(caller.pc))?;
            let anchor = Some(anchor).filter(|anchor| !anchor.sp.is_null());
            anchor
                .is_none_or(|anchor| anchor.sp > wrapper)
                .then_some(JavaEnd::CalledFromNative { caller, anchor })
        };
        end().ok_or(Failure::CallIntoJava.into())
    }
}

impl<M: Memory> Vm<'_, M> {
    pub(crate) fn compiled_frame(
        &self,
        blob: Blob,
        registers: Registers,
        is_in_body: bool,
    ) -> Result<Frame, Failure> {
        let compile_id = self.compile_id(blob).ok_or(Failure::UnknownCode)?;
        Ok(Frame::Compiled {
            pc: self.original_pc(blob, registers).unwrap_or(registers.pc),
            compile_id,
            is_in_body,
        })
    }

    /// A frame that is to be deoptimised returns into its method's stubs, and keeps the real address in itself.
    fn original_pc(&self, blob: Blob, registers: Registers) -> Option<Address> {
        let layout = &self.layout.blob;
        layout.stubs.find(self.memory, blob.start, blob.start).filter(|stubs| registers.pc >= *stubs)?;
        let offset = self.memory.read::<4>(blob.start + layout.original_pc)?;
        self.memory.pointer(registers.sp + offset).filter(|pc| blob.contains(*pc))
    }
}
