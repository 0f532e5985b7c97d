//! Native functions, and the DWARF tables that say how to step out of them.

use jetlag_walker::{Address, Libraries};

use crate::jvm::{Jvm, LIBRARIES};

pub const FUNCTION_BYTES: u64 = 64;

/// The words of a native frame below its return address and the saved `rbp`.
pub const LOCALS: u64 = 6;

#[derive(Clone, Copy)]
pub struct Function {
    pub name: &'static str,
    /// One that does not uses `rbp` for its own values.
    pub keeps_frame_pointer: bool,
    /// Its call frame instructions. None in a library without tables.
    rules: Option<&'static [u8]>,
}

/// The return address is undefined.
const FIRST: &[u8] = &[0x07, 16];
/// After one byte, the frame has 16 bytes and holds `rbp`. After three more, it is found from `rbp`.
const BY_FRAME_POINTER: &[u8] = &[0x41, 0x0e, 16, 0x86, 2, 0x43, 0x0d, 6];
/// The same, but that after four more bytes the frame has 64.
const BY_SIZE: &[u8] = &[0x41, 0x0e, 16, 0x86, 2, 0x44, 0x0e, 64];

const FUNCTIONS: [Function; 5] = [
    Function { name: "start_thread", keeps_frame_pointer: true, rules: Some(FIRST) },
    Function { name: "call_helper", keeps_frame_pointer: true, rules: Some(BY_FRAME_POINTER) },
    Function { name: "deflate", keeps_frame_pointer: false, rules: Some(BY_SIZE) },
    Function { name: "stripped_with_rbp", keeps_frame_pointer: true, rules: None },
    Function { name: "stripped", keeps_frame_pointer: false, rules: None },
];

const TABLE_HEADER: Address = Address(LIBRARIES.0 + 0x1000);
const TABLE: Address = Address(LIBRARIES.0 + 0x1100);

/// With its start.
pub fn function_named(name: &str) -> (Function, Address) {
    let index = FUNCTIONS.iter().position(|function| function.name == name).unwrap();
    (FUNCTIONS[index], LIBRARIES + index as u64 * FUNCTION_BYTES)
}

pub fn function_at(pc: Address) -> Option<Function> {
    FUNCTIONS.get((pc.after(LIBRARIES) / FUNCTION_BYTES) as usize).copied()
}

/// Writes `.eh_frame` and `.eh_frame_hdr`, with absolute addresses.
pub fn load(jvm: &mut Jvm) {
    let sized = |entry: &[u8]| [&(entry.len() as u32).to_le_bytes()[..], entry].concat();
    // At a function's start, the frame is one word at `rsp`, which is the return address.
    let mut table = sized(&[0, 0, 0, 0, 1, 0, 1, 0x78, 16, 0x0c, 7, 8, 0x90, 1]);
    let mut index = Vec::new();
    for (name, rules) in FUNCTIONS.iter().filter_map(|function| Some((function.name, function.rules?))) {
        let (start, to_common_entry) = (function_named(name).1.0, table.len() as u32 + 4);
        index.extend([start, TABLE.0 + table.len() as u64]);
        let range = [start, FUNCTION_BYTES].map(u64::to_le_bytes).concat();
        table.extend(sized(&[&to_common_entry.to_le_bytes()[..], &range, rules].concat()));
    }
    jvm.write(TABLE, &table);
    // The version, and three encodings: all are of eight bytes.
    jvm.write(TABLE_HEADER, &[1, 4, 4, 4]);
    jvm.write_words(TABLE_HEADER + 4, &[&[TABLE.0, index.len() as u64 / 2][..], &index].concat());
}

impl Libraries for Jvm {
    fn unwind_table(&self, pc: Address) -> Option<Address> {
        Some(function_at(pc)?.rules.map_or(Address::NULL, |_| TABLE_HEADER))
    }

    fn generation(&self) -> u32 {
        1
    }
}
