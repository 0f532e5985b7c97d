//! What a walk yields. Names are looked up later, outside the signal handler.

use crate::memory::Address;
use crate::method::{Bci, Method};

/// One frame on the machine's stack. A compiled one may hold several inlined methods.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Frame {
    Interpreted {
        method: Method,
        bci: Bci,
    },
    Compiled {
        pc: Address,
        /// Tells this code from any that later takes its place.
        compile_id: u32,
        /// False while the frame is being built or taken down, when no inlined method runs.
        is_in_body: bool,
    },
    Stub(Address),
    /// An address within the instruction that runs or calls.
    Native(Address),
    /// Native frames that could not be unwound, in a stack that goes on.
    NativeGap,
    /// Ends a stack that is deeper than the room for it.
    Truncated,
    /// Ends a stack whose callers could not be found.
    Broken(Failure),
}

/// Where a walk lost its way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Failure {
    InterpretedFrame,
    CompiledFrame,
    Stub,
    NativeFrame,
    UnknownCode,
    CallIntoJava,
    VirtualThread,
}

impl Failure {
    pub fn reason(self) -> &'static str {
        match self {
            Self::InterpretedFrame => "interpreted frame in transition",
            Self::CompiledFrame => "compiled frame in transition",
            Self::Stub => "stub without a known caller",
            Self::NativeFrame => "native code without unwind tables",
            Self::UnknownCode => "return to unknown code",
            Self::CallIntoJava => "call into Java in transition",
            Self::VirtualThread => "virtual thread's frames in the heap",
        }
    }
}
