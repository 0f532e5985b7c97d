//! HotSpot's compressed streams of integers.

use crate::memory::{Address, Memory};
use crate::walk::Vm;

pub(crate) struct Stream<'a, M> {
    memory: &'a M,
    position: Address,
    /// Since JDK 20, no byte of an integer is zero.
    bias: u64,
}

impl<'a, M: Memory> Stream<'a, M> {
    pub fn new(vm: &Vm<'a, M>, position: Address) -> Self {
        Self { memory: vm.memory, position, bias: u64::from(vm.layout.java_version >= 20) }
    }

    pub fn byte(&mut self) -> Option<u64> {
        self.position = self.position + 1;
        self.memory.read::<1>(self.position - 1)
    }

    /// The digits are in base 64, lowest first. One below 192 is the last, and so is the fifth.
    pub fn unsigned(&mut self) -> Option<u32> {
        let mut value = 0;
        for digit in 0..5 {
            let byte = self.byte()?;
            value += byte.checked_sub(self.bias)? << (6 * digit);
            if byte < 192 {
                break;
            }
        }
        Some(value as u32)
    }

    pub fn signed(&mut self) -> Option<i32> {
        self.unsigned().map(|value| (value >> 1) as i32 ^ -((value & 1) as i32))
    }
}
