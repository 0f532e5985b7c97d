//! One chunk's methods, classes and symbols.

use hashbrown::HashMap;
use jetlag_jfr::{ChunkWriter, Datum, Key};
use jetlag_walker::{Memory, MethodSymbols, Symbol};

use super::schema::{self, NONE};
use crate::system::guarded::Guarded;

pub const ACC_NATIVE: u16 = 0x100;

/// No Java method has this descriptor. async-profiler marks native code with it too.
const NATIVE_DESCRIPTOR: &str = "()L;";

/// No name holds this byte.
const SEPARATOR: u8 = 0xff;

#[derive(Default)]
pub struct Methods {
    /// By their class, name and descriptor. Addresses would not do: unloading a class frees them for others.
    methods: HashMap<Box<[u8]>, Key>,
    classes: HashMap<Key, Key>,
    symbols: HashMap<Vec<u8>, Key>,
    names: Vec<u8>,
    name_bytes: usize,
}

impl Methods {
    /// Roughly.
    pub fn memory_bytes(&self) -> usize {
        self.name_bytes + 64 * (self.methods.len() + self.symbols.len())
    }

    pub fn java(&mut self, writer: &mut ChunkWriter, memory: Guarded, method: MethodSymbols) -> Option<Key> {
        self.names.clear();
        for symbol in [method.class, method.name, method.descriptor] {
            let start = self.names.len();
            self.names.resize(start + usize::from(symbol.length), 0);
            memory.bytes(symbol.text, &mut self.names[start..])?;
            self.names.push(SEPARATOR);
        }
        // A name that has been freed is unlikely to be text.
        let is_text = |names: &[u8]| {
            !names.contains(&0) && names.iter().filter(|byte| **byte == SEPARATOR).count() == 3
        };
        self.methods
            .get(&self.names[..])
            .copied()
            .or_else(|| is_text(&self.names).then(|| self.add(writer, method.modifiers)))
    }

    /// `library` is empty for a stub or a marker.
    pub fn native(&mut self, writer: &mut ChunkWriter, library: &str, name: &str) -> Key {
        self.names.clear();
        for part in [library, name, NATIVE_DESCRIPTOR] {
            self.names.extend(part.bytes().chain([SEPARATOR]));
        }
        self.methods.get(&self.names[..]).copied().unwrap_or_else(|| self.add(writer, ACC_NATIVE))
    }

    /// It stands for all its overloads, so its descriptor is the plainest that readers accept.
    pub fn traced(&mut self, writer: &mut ChunkWriter, class: &[u8], name: &[u8]) -> Key {
        self.names = [class, name, b"()V"].join(&SEPARATOR);
        self.add(writer, 0)
    }

    fn add(&mut self, writer: &mut ChunkWriter, modifiers: u16) -> Key {
        let names: Box<[u8]> = self.names[..].into();
        let mut parts = names.split(|byte| *byte == SEPARATOR);
        let class = self.class_named(writer, parts.next().unwrap_or_default());
        let [name, descriptor] =
            std::array::from_fn(|_| self.symbol(writer, parts.next().unwrap_or_default()));
        let (key, [class, name, descriptor]) =
            (Key(self.methods.len() as u64 + 1), [class, name, descriptor].map(Datum::Reference));
        writer.constant(
            schema::METHOD,
            key,
            &[class, name, descriptor, Datum::Integer(modifiers.into()), Datum::Boolean(false)],
        );
        self.name_bytes += names.len();
        self.methods.insert(names, key);
        key
    }

    pub fn class(&mut self, writer: &mut ChunkWriter, memory: Guarded, name: Symbol) -> Option<Key> {
        let mut bytes = vec![0; name.length.into()];
        memory.bytes(name.text, &mut bytes)?;
        // A name that has been freed is unlikely to be text.
        (!bytes.contains(&0) && !bytes.contains(&SEPARATOR)).then(|| self.class_named(writer, &bytes))
    }

    fn class_named(&mut self, writer: &mut ChunkWriter, name: &[u8]) -> Key {
        let (name, next) = (self.symbol(writer, name), Key(self.classes.len() as u64 + 1));
        *self.classes.entry(name).or_insert_with(|| {
            writer.constant(schema::CLASS, next, &[NONE, Datum::Reference(name), NONE, Datum::Integer(0)]);
            next
        })
    }

    fn symbol(&mut self, writer: &mut ChunkWriter, bytes: &[u8]) -> Key {
        let next = Key(self.symbols.len() as u64 + 1);
        *self.symbols.entry_ref(bytes).or_insert_with(|| {
            writer.constant(schema::SYMBOL, next, &[schema::text(&simd_cesu8::mutf8::decode_lossy(bytes))]);
            self.name_bytes += bytes.len();
            next
        })
    }
}
