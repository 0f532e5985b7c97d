//! Java objects, read without the JVM's help.
//!
//! A collector may move an object at any time. So a reader works within [`Vm::while_unmoved`], which drops its result
//! if that may have happened.

use crate::exports::Exports;
use crate::memory::{Address, Memory};
use crate::method::Symbol;
use crate::walk::Vm;
use crate::x86_64;

/// The low bits of the header of an object that has been copied. The rest is the copy's address.
const FORWARDED: u64 = 3;
/// Where a compact header has its class.
const CLASS_SHIFT_IN_HEADER: u32 = 42;
const MOST_SUPERCLASSES: usize = 16;

/// Where an object is for now.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Object(pub Address);

/// The JVM's own record of a class, which never moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Class(pub Address);

/// How an address is packed into 32 bits or fewer.
#[derive(Clone, Copy, Debug)]
pub struct Compression {
    base: Address,
    shift: u32,
}

impl Compression {
    fn expand(self, narrow: u64) -> Address {
        if narrow == 0 { Address::NULL } else { self.base + narrow.wrapping_shl(self.shift) }
    }
}

#[derive(Clone, Debug)]
pub struct HeapLayout {
    references: Option<Compression>,
    classes: Option<Compression>,
    has_compact_headers: bool,
    /// Generational ZGC keeps an address above some bits of its own.
    has_shifted_references: bool,
    /// ZGC repairs a reference to a moved object only when it is used. Until then, it has a bit of this variable.
    stale_bits: Option<Address>,
    is_paused: Address,
    collections: Address,
    /// The hidden field of a `java.lang.Class`.
    mirrored_class: u64,
    superclass: u64,
}

impl HeapLayout {
    pub(crate) fn new(exports: &impl Exports, memory: &impl Memory) -> Option<Self> {
        let field = |names: &str| exports.any_field(names);
        let is_on = |option: &str| exports.is_on(option) == Some(true);
        let compression = |base: &str, shift: &str| {
            let shift = memory.read::<4>(Address(field(shift)?))? as u32;
            Some(Compression { base: memory.pointer(Address(field(base)?))?, shift })
        };
        let references = compression(
            "CompressedOops::_base CompressedOops::_narrow_oop._base Universe::_narrow_oop._base",
            "CompressedOops::_shift CompressedOops::_narrow_oop._shift Universe::_narrow_oop._shift",
        )?;
        let classes = compression(
            "CompressedKlassPointers::_base CompressedKlassPointers::_narrow_klass._base Universe::_narrow_klass._base",
            "CompressedKlassPointers::_shift CompressedKlassPointers::_narrow_klass._shift Universe::_narrow_klass._shift",
        )?;
        let shifted_mask = field("ZGlobalsForVMStructs::_ZPointerLoadBadMask");
        let has_shifted_references = exports.uses_generational_zgc();
        let stale_bits = || {
            let (globals, mask) = match shifted_mask.filter(|_| has_shifted_references) {
                Some(mask) => (field("ZGlobalsForVMStructs::_instance_p")?, mask),
                None => (
                    field("XGlobalsForVMStructs::_instance_p ZGlobalsForVMStructs::_instance_p")?,
                    field("XGlobalsForVMStructs::_XAddressBadMask ZGlobalsForVMStructs::_ZAddressBadMask")?,
                ),
            };
            memory.pointer(memory.pointer(Address(globals))? + mask)
        };
        let heap = memory.pointer(Address(field("Universe::_collectedHeap")?))?;
        Some(Self {
            references: is_on("UseCompressedOops").then_some(references),
            // Later JDKs have no option to switch that off.
            classes: (exports.is_on("UseCompressedClassPointers") != Some(false)).then_some(classes),
            has_compact_headers: is_on("UseCompactObjectHeaders"),
            has_shifted_references,
            stale_bits: if is_on("UseZGC") { Some(stale_bits()?) } else { None },
            is_paused: heap + field("CollectedHeap::_is_stw_gc_active CollectedHeap::_is_gc_active")?,
            collections: heap + field("CollectedHeap::_total_collections")?,
            mirrored_class: memory.read::<4>(Address(field("java_lang_Class::_klass_offset")?))?,
            superclass: field("Klass::_super")?,
        })
    }

    /// Of a reference outside the heap, which is never compressed. The object may have moved from there.
    pub(crate) fn last_address(&self, reference: u64) -> Address {
        if self.has_shifted_references { x86_64::uncoloured(reference) } else { Address(reference) }
    }

    /// The same for a field.
    pub(crate) fn last_address_in(&self, memory: &impl Memory, field: Address) -> Option<Address> {
        match self.references {
            Some(compression) => Some(compression.expand(memory.read::<4>(field)?)),
            None => Some(self.last_address(memory.read::<8>(field)?)),
        }
    }
}

impl<M: Memory> Vm<'_, M> {
    /// Whether a collection has stopped all Java threads.
    pub fn is_paused(&self) -> bool {
        self.layout.heap.as_ref().is_some_and(|heap| self.memory.read::<1>(heap.is_paused) != Some(0))
    }

    /// How many collections have begun.
    pub fn collections(&self) -> Option<u32> {
        Some(self.memory.read::<4>(self.layout.heap.as_ref()?.collections)? as u32)
    }

    /// It changes whenever objects may have moved, and is None while they do.
    fn epoch(&self) -> Option<(u32, Option<u64>)> {
        let stale_bits = self.layout.heap.as_ref()?.stale_bits.and_then(|bits| self.memory.read::<8>(bits));
        Some((self.collections()?, stale_bits)).filter(|_| !self.is_paused())
    }

    /// None if objects may have moved during `read`.
    pub fn while_unmoved<T>(&self, read: impl FnOnce() -> Option<T>) -> Option<T> {
        let before = self.epoch()?;
        read().filter(|_| self.epoch() == Some(before))
    }

    /// None for a null address. Shenandoah leaves an outdated copy behind while the program runs.
    pub fn object_at(&self, address: Address) -> Option<Object> {
        let header = self.memory.read::<8>(address)?;
        Some(Object(if header & FORWARDED == FORWARDED { Address(header & !FORWARDED) } else { address }))
    }

    /// None for a reference that is null or stale. The slot is outside the heap.
    pub(crate) fn object_in_slot(&self, slot: Address) -> Option<Object> {
        let (heap, reference) = (self.layout.heap.as_ref()?, self.memory.read::<8>(slot)?);
        let stale_bits = heap.stale_bits.map_or(Some(0), |bits| self.memory.read::<8>(bits))?;
        self.object_at(heap.last_address(reference)).filter(|_| reference & stale_bits == 0)
    }

    /// None for a reference that is null or stale.
    pub(crate) fn field(&self, object: Object, offset: u64) -> Option<Object> {
        let heap = self.layout.heap.as_ref()?;
        match heap.references {
            Some(_) => self.object_at(heap.last_address_in(self.memory, object.0 + offset)?),
            None => self.object_in_slot(object.0 + offset),
        }
    }

    pub fn class_of(&self, Object(object): Object) -> Option<Class> {
        let heap = self.layout.heap.as_ref()?;
        Some(Class(match heap.classes {
            Some(classes) if heap.has_compact_headers => {
                classes.expand(self.memory.read::<8>(object)? >> CLASS_SHIFT_IN_HEADER)
            }
            Some(classes) => classes.expand(self.memory.read::<4>(object.words(1))?),
            None => self.memory.pointer(object.words(1))?,
        }))
    }

    /// The class that a `java.lang.Class` stands for.
    pub fn mirrored_class(&self, mirror: Object) -> Option<Class> {
        self.memory.pointer(mirror.0 + self.layout.heap.as_ref()?.mirrored_class).map(Class)
    }

    pub(crate) fn extends(&self, class: Class, base: Class) -> bool {
        let above =
            |class: &Class| self.memory.pointer(class.0 + self.layout.heap.as_ref()?.superclass).map(Class);
        core::iter::successors(Some(class), above).take(MOST_SUPERCLASSES).any(|each| each == base)
    }

    /// With slashes, and an array's as its descriptor.
    pub fn class_name(&self, class: Class) -> Option<Symbol> {
        self.symbol_in(class.0 + self.layout.method.class_name)
    }
}
