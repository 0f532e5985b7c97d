//! How to step out of a native function, by its library's DWARF call frame information.
//!
//! The tables are read where they are mapped, through [`Memory`], so that nothing is copied or prepared, and a
//! library may be unloaded at any time.

// Only to name the types in gimli's `Reader`.
extern crate alloc;

use alloc::borrow::Cow;
use core::fmt;

use gimli::{
    BaseAddresses, CfaRule, EhFrame, EhFrameHdr, Error, LittleEndian, Reader, ReaderOffsetId, Register,
    RegisterRule, UnwindContext, UnwindContextStorage, UnwindSection, UnwindTableRow,
};

use crate::memory::{Address, Memory};
use crate::x86_64::dwarf;

/// The loaded libraries.
pub trait Libraries {
    /// Where the `.eh_frame_hdr` of the library with code at `pc` is mapped, or null if it has none.
    fn unwind_table(&self, pc: Address) -> Option<Address>;
    /// Changes whenever the libraries do.
    fn generation(&self) -> u32;
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Rule {
    #[default]
    Unknown,
    /// The thread's first function.
    Root,
    Step {
        is_from_fp: bool,
        /// From the stack or frame pointer to the caller's stack pointer.
        offset: i32,
        /// From there to the caller's frame pointer, or 0 when that is still in its register.
        saved_fp: i16,
    },
}

struct Storage;

impl UnwindContextStorage<usize> for Storage {
    type Rules = [(Register, RegisterRule<usize>); 20];
    type Stack = [UnwindTableRow<usize, Self>; 4];
}

const CACHED_RULES: usize = 1024;

/// Working space and a cache, for one walk at a time.
pub struct NativeRules {
    context: UnwindContext<usize, Storage>,
    cache: [(Address, u32, Rule); CACHED_RULES],
}

impl Default for NativeRules {
    fn default() -> Self {
        Self { context: UnwindContext::new_in(), cache: [Default::default(); CACHED_RULES] }
    }
}

impl NativeRules {
    pub(crate) fn find(&mut self, memory: &impl Memory, libraries: &dyn Libraries, pc: Address) -> Rule {
        let generation = libraries.generation();
        let place = (pc.0.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as usize % CACHED_RULES;
        let Some(entry) = self.cache.get_mut(place) else { return Rule::Unknown };
        if (entry.0, entry.1) != (pc, generation) {
            let table = libraries.unwind_table(pc);
            let rule = table.and_then(|table| evaluate(memory, table, pc, &mut self.context));
            *entry = (pc, generation, rule.unwrap_or_default());
        }
        entry.2
    }
}

fn evaluate(
    memory: &impl Memory,
    table: Address,
    pc: Address,
    context: &mut UnwindContext<usize, Storage>,
) -> Option<Rule> {
    // The sections do not state their lengths.
    let section = |start: Address| Section { memory, start, length: 1 << 30 };
    let bases = BaseAddresses::default().set_eh_frame_hdr(table.0);
    let header = EhFrameHdr::from(section(table)).parse(&bases, 8).ok()?;
    let start = header.eh_frame_ptr().direct().ok()?;
    let (frames, bases) = (EhFrame::from(section(Address(start))), bases.set_eh_frame(start));
    let row = header
        .table()?
        .unwind_info_for_address(&frames, &bases, context, pc.0, EhFrame::cie_from_offset)
        .ok()?;
    let CfaRule::RegisterAndOffset { register: base @ (dwarf::SP | dwarf::FP), offset } = *row.cfa() else {
        return None;
    };
    let saved_fp = match row.register(dwarf::FP) {
        Some(RegisterRule::Offset(offset)) => offset.try_into().ok()?,
        _ => 0,
    };
    match row.register(dwarf::RETURN_ADDRESS) {
        None | Some(RegisterRule::Undefined) => Some(Rule::Root),
        Some(RegisterRule::Offset(dwarf::RETURN_ADDRESS_OFFSET)) => {
            Some(Rule::Step { is_from_fp: base == dwarf::FP, offset: offset.try_into().ok()?, saved_fp })
        }
        Some(_) => None,
    }
}

struct Section<'a, M> {
    memory: &'a M,
    start: Address,
    length: usize,
}

impl<M> Clone for Section<'_, M> {
    fn clone(&self) -> Self {
        Self { ..*self }
    }
}

impl<M> fmt::Debug for Section<'_, M> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.start.fmt(formatter)
    }
}

impl<M: Memory> Section<'_, M> {
    fn unreadable(&self) -> Error {
        Error::UnexpectedEof(self.offset_id())
    }
}

impl<M: Memory> Reader for Section<'_, M> {
    type Endian = LittleEndian;
    type Offset = usize;

    fn endian(&self) -> LittleEndian {
        LittleEndian
    }

    fn len(&self) -> usize {
        self.length
    }

    fn empty(&mut self) {
        self.length = 0;
    }

    fn truncate(&mut self, length: usize) -> Result<(), Error> {
        self.split(length).map(|head| *self = head)
    }

    fn offset_from(&self, base: &Self) -> usize {
        self.start.after(base.start) as usize
    }

    fn offset_id(&self) -> ReaderOffsetId {
        ReaderOffsetId(self.start.0)
    }

    fn lookup_offset_id(&self, _: ReaderOffsetId) -> Option<usize> {
        None
    }

    /// Only ever asked for the end of a short string.
    fn find(&self, byte: u8) -> Result<usize, Error> {
        let found =
            (0..self.length.min(64)).find(|offset| self.memory.holds(self.start + *offset as u64, &[byte]));
        found.ok_or(self.unreadable())
    }

    fn skip(&mut self, length: usize) -> Result<(), Error> {
        self.split(length).map(drop)
    }

    fn split(&mut self, length: usize) -> Result<Self, Error> {
        let head = Self { length, ..*self };
        self.length = self.length.checked_sub(length).ok_or(self.unreadable())?;
        self.start = self.start + length as u64;
        Ok(head)
    }

    fn to_slice(&self) -> Result<Cow<'_, [u8]>, Error> {
        Err(self.unreadable())
    }

    fn to_string(&self) -> Result<Cow<'_, str>, Error> {
        Err(self.unreadable())
    }

    fn to_string_lossy(&self) -> Result<Cow<'_, str>, Error> {
        Err(self.unreadable())
    }

    fn read_slice(&mut self, bytes: &mut [u8]) -> Result<(), Error> {
        let head = self.split(bytes.len())?;
        self.memory.bytes(head.start, bytes).ok_or(self.unreadable())
    }
}
