//! A run of native frames.

use crate::call_frames::Rule;
use crate::frame::Frame;
use crate::memory::{Address, Memory};
use crate::walk::Walk;
use crate::x86_64::Registers;

pub(crate) enum NativeEnd {
    Root,
    /// At the generated code that made the call.
    Generated(Registers),
    Lost,
}

impl<M: Memory> Walk<'_, M> {
    pub(crate) fn native_frames(&mut self, mut registers: Registers) -> NativeEnd {
        let memory = self.vm.memory;
        while !self.vm.is_generated(registers.pc) {
            // A call may be the last instruction of its function.
            let pc = registers.pc - u64::from(!registers.is_interrupted);
            let rule = self.rules.find(memory, self.libraries, pc);
            let is_known = rule != Rule::Unknown || registers.is_interrupted || self.is_code(pc);
            if !is_known || self.push(Frame::Native(pc)).is_err() {
                return NativeEnd::Lost;
            }
            let caller = match rule {
                Rule::Root => return NativeEnd::Root,
                Rule::Step { is_from_fp, offset, saved_fp } => {
                    registers.by_rule(memory, is_from_fp, offset, saved_fp)
                }
                Rule::Unknown => registers.native_guesses(memory).find(|caller| self.is_code(caller.pc)),
            };
            match caller.filter(|caller| caller.sp > registers.sp) {
                Some(caller) if caller.pc.is_null() => return NativeEnd::Root,
                Some(caller) => registers = caller,
                None => return NativeEnd::Lost,
            }
        }
        NativeEnd::Generated(registers)
    }

    pub(crate) fn is_code(&self, pc: Address) -> bool {
        self.vm.is_generated(pc) || self.libraries.unwind_table(pc).is_some()
    }
}
