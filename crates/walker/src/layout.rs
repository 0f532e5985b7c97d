//! Where HotSpot keeps what a walk needs.

use core::ops::Range;

use crate::continuation::ContinuationLayout;
use crate::heap::HeapLayout;
use crate::locks::LockLayout;
use crate::memory::{Address, Memory};

#[derive(Clone, Debug)]
pub struct Layout {
    pub java_version: u32,
    pub(crate) heaps: [CodeHeap; 4],
    pub(crate) interpreter: Range<Address>,
    /// Where Java code returns to when the JVM itself called it.
    pub(crate) call_stub_return: Address,
    pub(crate) blob: BlobLayout,
    pub(crate) method: MethodLayout,
    pub(crate) thread: ThreadLayout,
    pub(crate) scopes: Option<ScopesLayout>,
    pub heap: Option<HeapLayout>,
    pub continuations: Option<ContinuationLayout>,
    pub locks: Option<LockLayout>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct CodeHeap {
    pub reserved: Range<Address>,
    pub segment_map: Address,
    pub segment_shift: u32,
}

/// How a structure says where one of its parts is.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Locator {
    Pointer(u64),
    Offset16(u64),
    Offset32(u64),
}

impl Locator {
    /// An offset counts from `base`.
    pub fn find(self, memory: &impl Memory, structure: Address, base: Address) -> Option<Address> {
        match self {
            Self::Pointer(field) => memory.pointer(structure + field),
            Self::Offset16(field) => Some(base + memory.read::<2>(structure + field)?),
            Self::Offset32(field) => Some(base + memory.read::<4>(structure + field)?),
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct BlobLayout {
    pub block_header_bytes: u64,
    pub block_used: u64,
    pub name: u64,
    pub size: u64,
    pub frame_words: u64,
    pub frame_complete: Locator,
    pub code: Locator,
    pub method: u64,
    pub compile_id: u64,
    pub verified_entry: Locator,
    pub stubs: Locator,
    pub original_pc: u64,
}

#[derive(Clone, Debug)]
pub(crate) struct MethodLayout {
    pub const_method: u64,
    pub access_flags: u64,
    pub const_method_bytes: u64,
    pub const_flags: u64,
    pub constants: u64,
    pub code_size: u64,
    pub name_index: u64,
    pub signature_index: u64,
    pub pool_bytes: u64,
    pub pool_holder: u64,
    pub class_name: u64,
    pub symbol_length: u64,
    pub symbol_body: u64,
}

#[derive(Clone, Debug)]
pub(crate) struct ThreadLayout {
    pub anchor: u64,
    pub anchor_sp: u64,
    pub anchor_pc: u64,
    pub anchor_fp: u64,
    pub wrapper_anchor: u64,
    pub os_thread: u64,
    pub os_thread_id: u64,
    pub pending_monitor: Option<u64>,
}

/// A compiled method's debug information. Without it, inlined methods and lines are unknown.
#[derive(Clone, Debug)]
pub(crate) struct ScopesLayout {
    /// Since JDK 23, the tables lie outside the code cache.
    pub immutable_data: Option<u64>,
    pub data: Locator,
    pub descriptors: Locator,
    pub descriptors_end: Locator,
    pub descriptor_bytes: u64,
    pub descriptor_pc: u64,
    pub descriptor_scope: u64,
    /// Each counts from the one before, and the first from the compiled method.
    pub metadata: [Option<Locator>; 2],
}
