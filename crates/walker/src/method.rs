//! A Java method's names and lines.
//!
//! They are read from the method itself. Method ids would have to be made for every loaded method, which
//! pauses the JVM and leaks, and they go stale when a class is unloaded.

use crate::heap::Class;
use crate::memory::{Address, Memory};
use crate::varint::Stream;
use crate::walk::Vm;

const ACC_NATIVE: u64 = 0x100;
const HAS_LINE_NUMBERS: u64 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Method(pub Address);

/// A position in a method's bytecode.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Bci(pub u16);

/// One of the JVM's interned names, in modified UTF-8.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Symbol {
    pub text: Address,
    pub length: u16,
}

impl Symbol {
    pub fn is(self, memory: &impl Memory, text: &[u8]) -> bool {
        usize::from(self.length) == text.len() && memory.holds(self.text, text)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MethodSymbols {
    pub class: Symbol,
    pub name: Symbol,
    pub descriptor: Symbol,
    pub modifiers: u16,
}

impl<M: Memory> Vm<'_, M> {
    fn const_method(&self, method: Method) -> Option<Address> {
        self.memory.pointer(method.0 + self.layout.method.const_method)
    }

    /// Where the bytecode starts, and its length.
    pub(crate) fn bytecode(&self, method: Method) -> Option<(Address, u64)> {
        let (const_method, layout) = (self.const_method(method)?, &self.layout.method);
        Some((
            const_method + layout.const_method_bytes,
            self.memory.read::<2>(const_method + layout.code_size)?,
        ))
    }

    /// None unless `method` is a method and `position` is in it, which garbage is most unlikely to satisfy.
    pub(crate) fn bci(&self, method: Method, position: Address) -> Option<Bci> {
        let (start, length) = self.bytecode(method)?;
        if position.after(start) < length {
            return Some(Bci(position.after(start) as u16));
        }
        // During a collection, JDK 8 turns the pointer into an index. A native method has no bytecode.
        let symbols = self.method_symbols(method)?;
        let is_native = u64::from(symbols.modifiers) & ACC_NATIVE != 0 && length == 0;
        let is_index = self.layout.java_version == 8 && position.0 < length;
        (is_native || is_index).then_some(Bci(if is_index { position.0 as u16 } else { 0 }))
    }

    pub(crate) fn symbol_in(&self, slot: Address) -> Option<Symbol> {
        // JDK 8 may tag a symbol in a constant pool.
        let (symbol, layout) = (Address(self.memory.read::<8>(slot)? & !1), &self.layout.method);
        let length = self.memory.read::<2>(symbol + layout.symbol_length)? as u16;
        (length > 0).then_some(Symbol { text: symbol + layout.symbol_body, length })
    }

    pub fn method_symbols(&self, method: Method) -> Option<MethodSymbols> {
        let (memory, layout) = (self.memory, &self.layout.method);
        let const_method = self.const_method(method)?;
        let pool = memory.pointer(const_method + layout.constants)?;
        let pooled = |field: u64| {
            self.symbol_in((pool + layout.pool_bytes).words(memory.read::<2>(const_method + field)? as i64))
        };
        Some(MethodSymbols {
            class: self.class_name(Class(memory.pointer(pool + layout.pool_holder)?))?,
            name: pooled(layout.name_index)?,
            descriptor: pooled(layout.signature_index)
                .filter(|descriptor| memory.holds(descriptor.text, b"("))?,
            modifiers: memory.read::<2>(method.0 + layout.access_flags)? as u16,
        })
    }

    /// None for a class that was compiled without lines.
    pub fn line(&self, method: Method, bci: Bci) -> Option<u16> {
        let flags = self.memory.read::<2>(self.const_method(method)? + self.layout.method.const_flags)?;
        let (start, length) = self.bytecode(method).filter(|_| flags & HAS_LINE_NUMBERS != 0)?;
        let mut table = Stream::new(self, start + length);
        let (mut entry, mut best) = ((0i32, 0i32), None::<(i32, i32)>);
        // Entries are differences from the one before, in no order.
        for _ in 0..=u16::MAX {
            let (bytes, lines) = match table.byte()? {
                0 => break,
                0xff => (table.signed()?, table.signed()?),
                packed => (packed as i32 >> 3, packed as i32 & 7),
            };
            entry = (entry.0.wrapping_add(bytes), entry.1.wrapping_add(lines));
            if entry.0 <= i32::from(bci.0) && best.is_none_or(|best| entry.0 > best.0) {
                best = Some(entry);
            }
        }
        // The table leaves out a first entry of (0, 0).
        best?.1.try_into().ok()
    }
}
