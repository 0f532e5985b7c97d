//! Redirects a library's calls of a function that it imports, by changing its entry in the global offset table.
//!
//! That is one store, which the JVM does not notice. Rewriting a class or rebinding a native method would have it
//! throw compiled code away.

use std::fs::File;
use std::sync::atomic::{AtomicU64, Ordering};

use jetlag_walker::{Address, Memory};
use object::read::elf::{ElfFile64, ProgramHeader};
use object::{LittleEndian, Object, ObjectSymbol, ObjectSymbolTable, ReadCache, RelocationTarget, elf};

use super::guarded::Guarded;
use super::libraries::Library;

pub struct Import {
    entry: Address,
    function: Address,
    /// The loader made its page read-only.
    is_protected: bool,
}

impl Import {
    /// `function` is what `name` resolves to. None if the entry holds anything else, as when another tool has changed it.
    pub fn find(memory: Guarded, library: &Library, name: &str, function: Address) -> Option<Self> {
        let cache =
            ReadCache::new(File::open(&library.path).ok().filter(|_| library.is_mapped_from_file(memory))?);
        let file = ElfFile64::<LittleEndian, _>::parse(&cache).ok()?;
        let symbols = file.dynamic_symbol_table()?;
        let (place, _) = file.dynamic_relocations()?.find(|(_, relocation)| match relocation.target() {
            RelocationTarget::Symbol(index) => {
                symbols.symbol_by_index(index).and_then(|symbol| symbol.name()) == Ok(name)
            }
            _ => false,
        })?;
        let page = |address: u64| address & !(page_bytes() - 1);
        let is_protected = file.elf_program_headers().iter().any(|header| {
            let start = header.p_vaddr(LittleEndian);
            header.p_type(LittleEndian) == elf::PT_GNU_RELRO
                && (page(start)..page(start + header.p_memsz(LittleEndian))).contains(&place)
        });
        let entry = Address(library.bias) + place;
        // Until its first call, an entry may lead to the library's own stub, which asks the loader.
        let target = memory.pointer(entry)?;
        (target == function || library.code.contains(&target)).then_some(Self {
            entry,
            function,
            is_protected,
        })
    }

    /// # Safety
    /// `hook` has the function's type, and the library is never unloaded.
    pub unsafe fn redirect(&self, hook: Option<Address>) -> bool {
        let page = (self.entry.0 & !(page_bytes() - 1)) as *mut libc::c_void;
        // SAFETY: the page is the library's data, and stays readable. The entry is aligned, so a caller that races with
        // the store gets either function.
        unsafe {
            let protect = |access: i32| !self.is_protected || libc::mprotect(page, 1, access) == 0;
            if !protect(libc::PROT_READ | libc::PROT_WRITE) {
                return false;
            }
            AtomicU64::from_ptr(self.entry.0 as *mut u64)
                .store(hook.unwrap_or(self.function).0, Ordering::Release);
            protect(libc::PROT_READ);
        }
        true
    }
}

fn page_bytes() -> u64 {
    // SAFETY: the call has no other effect.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as u64 }
}
