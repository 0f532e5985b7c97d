//! The tables in which HotSpot describes itself for debuggers.

use std::ffi::{CStr, CString, c_char};

use hashbrown::HashMap;
use jetlag_walker::{Address, Exports, Memory};

use crate::system::libraries::jvm_symbol;

/// They are read directly: they are constants of the JVM's library, and at launch the JVM's fault handler may
/// not be in place yet.
pub struct VmStructs {
    /// `Class::_field` to its offset or address, and its type.
    fields: HashMap<String, (u64, &'static str)>,
    sizes: HashMap<&'static str, u64>,
}

/// # Safety
/// `address` holds a `T` that the JVM does not free.
unsafe fn value<T: Copy>(address: u64) -> T {
    // SAFETY: the caller's promise.
    unsafe { (address as *const T).read_volatile() }
}

/// # Safety
/// `address` holds a pointer that is null, or to a C string that the JVM does not free.
unsafe fn text(address: u64) -> Option<&'static str> {
    // SAFETY: the caller's promise.
    unsafe {
        let text = value::<*const c_char>(address);
        if text.is_null() { None } else { CStr::from_ptr(text).to_str().ok() }
    }
}

/// One of the 64-bit variables that describe the tables.
fn variable(name: &str) -> Option<u64> {
    let address = jvm_symbol(&CString::new(format!("gHotSpotVM{name}")).ok()?)?;
    // SAFETY: HotSpot exports these as 64-bit variables.
    Some(unsafe { value(address.0) })
}

/// Each entry's type name, and the addresses of the given members. An entry with no name ends a table.
fn entries<const N: usize>(table: &str, members: [&str; N]) -> Option<Vec<(&'static str, [u64; N])>> {
    let offset = |member: &str| variable(&format!("{table}Entry{member}Offset"));
    let (first, stride) = (variable(&format!("{table}s"))?, variable(&format!("{table}EntryArrayStride"))?);
    let (name, offsets) =
        (offset("TypeName")?, members.iter().map(|member| offset(member)).collect::<Option<Vec<u64>>>()?);
    let entries = (0..).map(|index| first + index * stride).map_while(|entry| {
        // SAFETY: the JVM itself gave the table's place and shape, and we stop at its end.
        Some((unsafe { text(entry + name) }?, std::array::from_fn(|member| entry + offsets[member])))
    });
    (first != 0).then(|| entries.collect())
}

impl VmStructs {
    /// None in any other JVM.
    pub fn find() -> Option<Self> {
        let fields = entries("Struct", ["FieldName", "TypeString", "IsStatic", "Offset", "Address"])?;
        let fields =
            fields.into_iter().filter_map(|(class, [name, field_type, is_static, offset, address])| {
                // SAFETY: these members are two strings, a 32-bit flag and two 64-bit numbers.
                unsafe {
                    let place = value::<u64>(if value::<i32>(is_static) != 0 { address } else { offset });
                    Some((format!("{class}::{}", text(name)?), (place, text(field_type).unwrap_or_default())))
                }
            });
        // SAFETY: the size is a 64-bit number.
        let sizes = entries("Type", ["Size"])?
            .into_iter()
            .map(|(class, [size])| (class, unsafe { value::<u64>(size) }));
        Some(Self { fields: fields.collect(), sizes: sizes.collect() })
    }

    /// The address of the variable behind a `-XX` option.
    fn flag(&self, wanted: &str) -> Option<Address> {
        let class = if self.sizes.contains_key("JVMFlag") { "JVMFlag" } else { "Flag" };
        let field = |name: &str| self.field(&format!("{class}::{name}"));
        let (size, name, address) = (self.size(class)?, field("_name")?, field("_addr")?);
        // SAFETY: the JVM described this static array, its length, and the members of its elements.
        unsafe {
            let (first, count) = (value::<u64>(field("flags")?), value::<u64>(field("numFlags")?));
            let flag = (0..count)
                .map(|index| first + index * size)
                .find(|flag| text(flag + name) == Some(wanted))?;
            Some(Address(value(flag + address))).filter(|address| !address.is_null())
        }
    }

    /// The value of an option that is a size, or a number of 32 bits.
    pub fn number<const BYTES: usize>(&self, option: &str, memory: &impl Memory) -> Option<u64> {
        memory.read::<BYTES>(self.flag(option)?)
    }

    /// From now on the compilers note which method each instruction came from, and not only the safepoints.
    /// Asking for `CompiledMethodLoad` events does the same, and has crashed JVMs (JDK-8173361).
    pub fn switch_on_debug_information(&self) -> bool {
        // SAFETY: the option is a `bool` in the JVM's writable data, which a compiler reads as it starts a method.
        self.flag("DebugNonSafepoints")
            .map(|address| unsafe { (address.0 as *mut u8).write_volatile(1) })
            .is_some()
    }
}

impl Exports for VmStructs {
    fn field(&self, name: &str) -> Option<u64> {
        self.fields.get(name).map(|(place, _)| *place)
    }

    fn field_type(&self, name: &str) -> Option<&str> {
        self.fields.get(name).map(|(_, field_type)| *field_type)
    }

    fn size(&self, class: &str) -> Option<u64> {
        self.sizes.get(class).copied()
    }

    fn is_on(&self, option: &str) -> Option<bool> {
        // SAFETY: any option's variable has at least a byte.
        self.flag(option).map(|address| unsafe { value::<u8>(address.0) } != 0)
    }

    /// JDK 8's HotSpot had a numbering of its own, and no security version.
    fn java_version(&self) -> u32 {
        let major = self
            .field("Abstract_VM_Version::_vm_security_version")
            .and(self.field("Abstract_VM_Version::_vm_major_version"));
        // SAFETY: the field is a static `int`.
        major.map_or(8, |address| unsafe { value(address) })
    }
}
