//! The names of native functions. Only an index of each library's symbols is kept, and names are read as needed.

use std::fs::File;
use std::os::unix::fs::FileExt;

use cpp_demangle::DemangleOptions;
use hashbrown::HashMap;
use jetlag_walker::Address;
use object::read::elf::{ElfFile64, SectionHeader, Sym};
use object::{LittleEndian, Object, ReadCache, elf};

use crate::system::guarded::Guarded;
use crate::system::libraries::{self, Library};

/// For all libraries together. The JVM has about 60,000.
const MAX_SYMBOLS: usize = 400_000;
const MAX_TABLE_BYTES: u64 = 6 << 20;
const MAX_NAME_BYTES: usize = 1024;

struct Index {
    path: String,
    names_offset: u64,
    /// Each function's address in the file, size, and name's offset, in order.
    functions: Vec<[u32; 3]>,
}

pub struct Symbols {
    memory: Guarded,
    libraries: Vec<Library>,
    indexes: HashMap<Library, Option<Index>>,
}

impl Symbols {
    pub fn new(memory: Guarded) -> Self {
        Self { memory, libraries: Vec::new(), indexes: HashMap::new() }
    }

    pub fn set_libraries(&mut self, libraries: Vec<Library>) {
        self.indexes.retain(|library, _| libraries.contains(library));
        self.libraries = libraries;
    }

    /// The library's file name, and the function's name. A function without one goes by its library.
    pub fn name(&mut self, pc: Address) -> Option<(String, String)> {
        let library = self.libraries.iter().find(|library| library.code.contains(&pc))?;
        if !self.indexes.contains_key(library) {
            let room = MAX_SYMBOLS
                - self.indexes.values().flatten().map(|index| index.functions.len()).sum::<usize>();
            let index =
                library.is_mapped_from_file(self.memory).then(|| Index::read(library.file(), true)).flatten();
            self.indexes.insert(library.clone(), index.filter(|index| index.functions.len() <= room));
        }
        let indexed =
            self.indexes[library].as_ref().and_then(|index| index.name(pc.0.wrapping_sub(library.bias)));
        let file = library.path.rsplit('/').next().filter(|file| !file.is_empty()).unwrap_or("java");
        let name = indexed.or_else(|| libraries::exported_name(self.memory, pc));
        Some((file.to_owned(), name.map_or(file.to_owned(), |name| demangled(&name))))
    }
}

impl Index {
    /// Distributions move a library's full table to a file that is named after its build id.
    fn read(path: &str, follows_build_id: bool) -> Option<Self> {
        let cache = ReadCache::new(File::open(path).ok()?);
        let header =
            <elf::FileHeader64<LittleEndian> as object::read::elf::FileHeader>::parse(&cache).ok()?;
        let sections = object::read::elf::FileHeader::sections(header, LittleEndian, &cache).ok()?;
        let fits = |wanted| {
            sections.iter().any(|section| {
                section.sh_type(LittleEndian) == wanted && section.sh_size(LittleEndian) <= MAX_TABLE_BYTES
            })
        };
        if follows_build_id
            && !sections.iter().any(|section| section.sh_type(LittleEndian) == elf::SHT_SYMTAB)
        {
            let id =
                ElfFile64::<LittleEndian, _>::parse(&cache).ok().and_then(|file| file.build_id().ok()?);
            let id: String = id.unwrap_or_default().iter().map(|byte| format!("{byte:02x}")).collect();
            let separate = id.split_at_checked(2).and_then(|(first, rest)| {
                Self::read(&format!("/usr/lib/debug/.build-id/{first}/{rest}.debug"), false)
            });
            if separate.is_some() {
                return separate;
            }
        }
        let table = sections
            .symbols(
                LittleEndian,
                &cache,
                [elf::SHT_SYMTAB, elf::SHT_DYNSYM].into_iter().find(|wanted| fits(*wanted))?,
            )
            .ok()?;
        let functions = table
            .iter()
            .filter(|symbol| symbol.st_type() == elf::STT_FUNC && symbol.st_size(LittleEndian) > 0);
        let functions = functions.filter_map(|symbol| {
            let [address, size] =
                [symbol.st_value(LittleEndian), symbol.st_size(LittleEndian)].map(u32::try_from);
            Some([address.ok()?, size.ok()?, symbol.st_name(LittleEndian)])
        });
        let mut functions: Vec<[u32; 3]> = functions.collect();
        // Of a function's names, the last in the table is the public one.
        functions.sort_by_key(|[address, ..]| *address);
        functions.shrink_to_fit();
        let names_offset = sections.section(table.string_section()).ok()?.sh_offset(LittleEndian);
        Some(Self { path: path.to_owned(), names_offset, functions })
    }

    fn name(&self, address: u64) -> Option<String> {
        let before = self.functions.partition_point(|[start, ..]| u64::from(*start) <= address);
        let [start, size, name] = self.functions[..before].last()?.map(u64::from);
        let mut bytes = [0; MAX_NAME_BYTES];
        let file = File::open(&self.path).ok().filter(|_| address < start + size)?;
        file.read_at(&mut bytes, self.names_offset + name).ok()?;
        Some(String::from_utf8_lossy(bytes.split(|byte| *byte == 0).next()?).into_owned())
    }
}

/// Without parameters, so that overloads merge as Java's do, and without the marks of a compiler's clones.
fn demangled(symbol: &str) -> String {
    let symbol = symbol.split(['.', '@']).next().unwrap_or(symbol);
    let options = DemangleOptions::new().no_params().no_return_type();
    let demangle = || cpp_demangle::Symbol::new(symbol).ok()?.demangle_with_options(&options).ok();
    symbol.starts_with("_Z").then(demangle).flatten().unwrap_or_else(|| symbol.to_owned())
}
