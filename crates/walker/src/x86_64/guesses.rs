//! Where the caller of a frame in an unknown state may be, the likeliest place first.
//!
//! A stack is full of return addresses from earlier calls, and one may well lead to the root by a path that
//! the thread has left. So a search of the stack comes last, or takes only calls to the code in question.

use core::ops::ControlFlow;

use super::instructions::{call_target, follows_call};
use super::{FrameState, Registers};
use crate::code_cache::Blob;
use crate::memory::{Address, Memory};
use crate::walk::Vm;

/// Enough for all registers, the vector ones too, saved on the stack.
const SEARCH_WORDS: i64 = 512;

/// Walks from the given registers, and breaks if that works.
type Attempt<'a> = &'a mut dyn FnMut(Registers) -> ControlFlow<()>;

fn each(guesses: impl IntoIterator<Item = Option<Registers>>, attempt: Attempt) -> ControlFlow<()> {
    guesses.into_iter().flatten().try_for_each(attempt)
}

impl<M: Memory> Vm<'_, M> {
    /// The first guess is the frame itself, and the others are for one that does not exist yet, or any more.
    pub(crate) fn guess_in_interpreter(&self, top: Registers, attempt: Attempt) -> ControlFlow<()> {
        let memory = self.memory;
        // The frame pointer may still be that of a distant caller, with compiled frames in between.
        if !top.is_interrupted || !top.is_calling(memory) {
            attempt(top)?;
        }
        // While a method is entered, r13 is its caller's stack pointer. While it is left, rbx is.
        let on_stack = top.by_return_slot(memory, top.sp);
        let (pushed, linked) = (top.by_frame_size(memory, 2), top.by_frame_pointer(memory));
        let is_being_built = self.interpreted_frame(top).is_none();
        let guesses = [
            on_stack.map(|caller| Registers { sp: top.r13, ..caller }),
            Some(Registers::caller(top.rax, top.r13, top.fp)),
            pushed.map(|caller| Registers { sp: top.r13, ..caller }),
            on_stack.map(|caller| Registers { sp: top.rbx, ..caller }),
            Some(Registers::caller(top.r13, top.rbx, top.fp)),
        ];
        each(guesses.map(|guess| guess.filter(|caller| self.is_compiled_caller(top, *caller))), attempt)?;
        if is_being_built {
            let linked = linked.map(|caller| Registers { sp: top.r13, ..caller });
            each([linked.filter(|caller| caller.sp > top.fp), top.interpreted_caller(memory)], attempt)?;
        }
        attempt(Registers { pc: self.layout.call_stub_return, ..top })?;
        attempt(top)?;
        each([on_stack], attempt)
    }

    pub(crate) fn guess_for_method(
        &self,
        method: Blob,
        top: Registers,
        state: FrameState,
        attempt: Attempt,
    ) -> ControlFlow<()> {
        let memory = self.memory;
        let whole = top.by_frame_size(memory, method.frame_words);
        let (bare, pushed) = (top.by_return_slot(memory, top.sp), top.by_frame_size(memory, 2));
        let expected = match state {
            FrameState::ReturnAddressOnly => bare,
            FrameState::FramePointerPushed => pushed,
            FrameState::Allocated => whole.map(|caller| Registers { fp: top.fp, ..caller }),
            FrameState::Entering | FrameState::Whole => whole,
        };
        each([expected, whole, bare, pushed], attempt)?;
        // A method handle's code holds the return address in a register while it drops an argument.
        each(
            [Some(Registers::caller(top.rax, top.sp, top.fp)).filter(|_| method.frame_words == 0)],
            attempt,
        )?;
        // The method may have saved registers below its frame.
        self.search(top, method.frame_words, |pc| self.is_return_address(pc), attempt)
    }

    pub(crate) fn guess_for_stub(&self, stubs: Blob, top: Registers, attempt: Attempt) -> ControlFlow<()> {
        let memory = self.memory;
        let whole = top.by_frame_size(memory, stubs.frame_words).filter(|_| stubs.frame_words > 0);
        let (bare, linked) = (top.by_return_slot(memory, top.sp), top.by_frame_pointer(memory));
        let calls_stubs = |pc: Address| {
            self.is_generated(pc) && call_target(memory, pc).is_some_and(|target| stubs.contains(target))
        };
        each([whole.filter(|_| !top.is_interrupted)], attempt)?;
        each([whole, linked, bare].map(|guess| guess.filter(|caller| calls_stubs(caller.pc))), attempt)?;
        // The adapter from compiled code to the interpreter keeps the caller's stack pointer in r13.
        let adapted = [bare.map(|caller| caller.pc), Some(top.rax)].map(|pc| {
            Some(Registers::caller(pc?, top.r13, top.fp))
                .filter(|caller| self.is_compiled_caller(top, *caller))
        });
        if stubs.frame_words == 0 && memory.holds(stubs.name, b"I2C/C2I") {
            each(
                adapted.into_iter().chain([bare, Some(Registers::caller(top.rax, top.sp, top.fp))]),
                attempt,
            )?;
        }
        self.search(top, 0, calls_stubs, attempt)?;
        each([bare, whole, linked], attempt)?;
        self.search(top, 0, |pc| self.is_return_address(pc), attempt)
    }

    /// Tries each word from `first` on that passes `test` as the return address.
    fn search(
        &self,
        top: Registers,
        first: i64,
        test: impl Fn(Address) -> bool,
        attempt: Attempt,
    ) -> ControlFlow<()> {
        for word in first..first + SEARCH_WORDS {
            let Some(caller) = top.by_return_slot(self.memory, top.sp.words(word)) else { break };
            if test(caller.pc) {
                each([top.by_frame_size(self.memory, word + 1).filter(|_| word > 0), Some(caller)], attempt)?;
            }
        }
        ControlFlow::Continue(())
    }

    /// The interpreter's return addresses follow no call, since it pushes them itself.
    fn is_return_address(&self, pc: Address) -> bool {
        self.layout.interpreter.contains(&pc) || (self.is_generated(pc) && follows_call(self.memory, pc))
    }

    fn is_compiled_caller(&self, top: Registers, caller: Registers) -> bool {
        caller.sp.after(top.sp) < 1 << 20 && self.blob(caller.pc).is_some_and(|blob| blob.is_method)
    }
}
