//! From an address to the generated code that holds it.

use crate::memory::{Address, Memory};
use crate::walk::Vm;

/// A segment map's entry for unused memory.
const FREE_SEGMENT: u64 = 0xff;

/// Merged blocks leave short hops in the map. More than this many means that it is being rewritten.
const MAX_HOPS: usize = 4096;

/// A compiled method, or one or more stubs.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Blob {
    pub start: Address,
    pub size: u64,
    pub name: Address,
    pub is_method: bool,
    /// With the return address. 0 for code that has no frame of a fixed size.
    pub frame_words: i64,
}

impl Blob {
    pub fn contains(&self, address: Address) -> bool {
        address.after(self.start) < self.size
    }
}

impl<M: Memory> Vm<'_, M> {
    pub(crate) fn is_generated(&self, pc: Address) -> bool {
        self.layout.heaps.iter().any(|heap| heap.reserved.contains(&pc))
    }

    pub(crate) fn blob(&self, pc: Address) -> Option<Blob> {
        let (memory, layout) = (self.memory, &self.layout.blob);
        let heap = self.layout.heaps.iter().find(|heap| heap.reserved.contains(&pc))?;
        // Each segment's entry says how far back to look for the start of its block.
        let mut segment = pc.after(heap.reserved.start) >> heap.segment_shift;
        for _ in 0..MAX_HOPS {
            match memory.read::<1>(heap.segment_map + segment)? {
                0 => break,
                FREE_SEGMENT => return None,
                hop => segment = segment.checked_sub(hop)?,
            }
        }
        let block = heap.reserved.start + (segment << heap.segment_shift);
        let start = block + layout.block_header_bytes;
        let name = memory.pointer(start + layout.name)?;
        let blob = Blob {
            start,
            size: memory.read::<4>(start + layout.size)?,
            name,
            is_method: matches!(&memory.read::<8>(name)?.to_le_bytes(), b"nmethod\0" | b"native n"),
            frame_words: i64::from(memory.read::<4>(start + layout.frame_words)? as i32).max(0),
        };
        (memory.read::<1>(block + layout.block_used)? != 0 && blob.contains(pc)).then_some(blob)
    }

    pub(crate) fn code_start(&self, blob: Blob) -> Option<Address> {
        self.layout.blob.code.find(self.memory, blob.start, blob.start)
    }

    pub(crate) fn compile_id(&self, blob: Blob) -> Option<u32> {
        Some(self.memory.read::<4>(blob.start + self.layout.blob.compile_id)? as u32)
    }

    /// Where the name of the stubs at `pc` is, as a C string. Many stubs may share one.
    pub fn stubs_name(&self, pc: Address) -> Option<Address> {
        self.blob(pc).filter(|blob| !blob.is_method).map(|blob| blob.name)
    }
}
