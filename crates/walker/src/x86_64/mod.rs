//! All that is particular to x86-64: its frames, its instructions, and how HotSpot uses its registers.

mod frames;
mod guesses;
mod instructions;

pub use self::frames::Registers;
pub(crate) use self::instructions::{FrameState, is_in_call_stub, is_return_barrier};
use crate::memory::Address;

pub(crate) mod dwarf {
    use gimli::{Register, X86_64};

    pub const SP: Register = X86_64::RSP;
    pub const FP: Register = X86_64::RBP;
    pub const RETURN_ADDRESS: Register = X86_64::RA;
    /// From the caller's stack pointer.
    pub const RETURN_ADDRESS_OFFSET: i64 = -8;
}

/// The address in a reference of generational ZGC. It starts above the one remapping bit that is set.
pub(crate) fn uncoloured(reference: u64) -> Address {
    Address(reference >> (13 + (reference >> 12 & 0xf).trailing_zeros().min(3)))
}
