//! What the dynamic loader knows.

use std::ffi::{CStr, c_void};
use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::{mem, ptr, slice};

use jetlag_walker::{Address, Memory};
use libc::{c_int, dl_phdr_info};

use super::guarded::Guarded;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Library {
    /// Empty for the program itself.
    pub path: String,
    /// What was added to the addresses in its file.
    pub bias: u64,
    /// Where its file's first bytes are mapped.
    pub image: Address,
    pub code: Range<Address>,
    /// Null if it has none.
    pub unwind_table: Address,
}

impl Library {
    pub fn file(&self) -> &str {
        if self.path.is_empty() { "/proc/self/exe" } else { &self.path }
    }

    /// An upgrade may have put another file at a running library's path.
    pub fn is_mapped_from_file(&self, memory: Guarded) -> bool {
        /// The headers, and with them the build id.
        const COMPARED_BYTES: usize = 1024;
        let (mut mapped, mut stored) = ([0; COMPARED_BYTES], [0; COMPARED_BYTES]);
        memory.bytes(self.image, &mut mapped).is_some()
            && File::open(self.file()).and_then(|file| file.read_exact_at(&mut stored, 0)).is_ok()
            && mapped == stored
    }
}

/// Calls `visit` with each library, until it returns false.
fn each_library(mut visit: &mut dyn FnMut(&dl_phdr_info) -> bool) {
    unsafe extern "C" fn call(information: *mut dl_phdr_info, _: usize, visit: *mut c_void) -> c_int {
        // SAFETY: `visit` is the argument below, and the loader's record is valid during this call.
        c_int::from(!unsafe { (*visit.cast::<&mut dyn FnMut(&dl_phdr_info) -> bool>())(&*information) })
    }
    // SAFETY: `call` uses the pointer only until this returns.
    unsafe { libc::dl_iterate_phdr(Some(call), ptr::from_mut(&mut visit).cast()) };
}

/// Changes with each library that is loaded or unloaded.
pub fn changes() -> u64 {
    let mut changes = 0;
    each_library(&mut |information| {
        changes = information.dlpi_adds + information.dlpi_subs;
        false
    });
    changes
}

pub fn loaded() -> Vec<Library> {
    let mut libraries = Vec::new();
    each_library(&mut |information| {
        // SAFETY: the loader gives a C string and so many program headers, and holds its lock meanwhile.
        let (path, headers) = unsafe {
            (
                CStr::from_ptr(information.dlpi_name),
                slice::from_raw_parts(information.dlpi_phdr, information.dlpi_phnum.into()),
            )
        };
        let of_type = |wanted: u32| headers.iter().filter(move |header| header.p_type == wanted);
        let start = |header: &libc::Elf64_Phdr| Address(information.dlpi_addr) + header.p_vaddr;
        let code = of_type(libc::PT_LOAD).filter(|header| header.p_flags & libc::PF_X != 0);
        libraries.extend(code.map(|header| Library {
            path: path.to_string_lossy().into_owned(),
            bias: information.dlpi_addr,
            image: of_type(libc::PT_LOAD).next().map(start).unwrap_or_default(),
            code: start(header)..start(header) + header.p_memsz,
            unwind_table: of_type(libc::PT_GNU_EH_FRAME).next().map(start).unwrap_or_default(),
        }));
        true
    });
    libraries
}

/// The exported symbol that holds `pc`. This needs no file, which the kernel's own library lacks.
pub fn exported_name(memory: Guarded, pc: Address) -> Option<String> {
    // SAFETY: all zeros is a valid `Dl_info`, and the address is only compared, never read.
    let name = unsafe {
        let mut information: libc::Dl_info = mem::zeroed();
        libc::dladdr(ptr::without_provenance(pc.0 as usize), &mut information);
        information.dli_sname
    };
    Some(memory.c_string(Address(name as u64), 4096)).filter(|name| !name.is_empty())
}

pub fn is_in_jvm(code: Address) -> bool {
    loaded().iter().any(|library| library.code.contains(&code) && library.path.ends_with("/libjvm.so"))
}

/// The address of one of the JVM's own symbols.
pub fn jvm_symbol(name: &CStr) -> Option<Address> {
    symbol(c"libjvm.so", name)
}

/// Of a library that is loaded for good.
pub(super) fn symbol(library: &CStr, name: &CStr) -> Option<Address> {
    // SAFETY: both names are C strings. With `RTLD_NOLOAD` no code runs.
    let address = unsafe {
        libc::dlsym(libc::dlopen(library.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD), name.as_ptr())
    };
    (!address.is_null()).then_some(Address(address as u64))
}
