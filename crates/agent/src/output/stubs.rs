//! The names of the JVM's stubs, of which one blob in its code cache may hold a hundred.

use std::collections::BTreeMap;
use std::sync::Mutex;

use jetlag_walker::Address;

use crate::lock;

const MAX_STUBS: usize = 8192;

/// By its start: each stub's end and name.
static STUBS: Mutex<BTreeMap<Address, (Address, String)>> = Mutex::new(BTreeMap::new());

pub fn add(name: String, start: Address, length: u64) {
    let mut stubs = lock(&STUBS);
    // An adapter is made for each new signature, and has a blob of its own. A whole blob is also told of,
    // at the same address as its first stub.
    let is_wider = stubs.get(&start).is_some_and(|(end, _)| *end < start + length);
    if stubs.len() < MAX_STUBS && !name.starts_with("I2C/C2I") && !is_wider {
        stubs.insert(start, (start + length, name));
    }
}

pub fn name(pc: Address) -> Option<String> {
    lock(&STUBS).range(..=pc).next_back().filter(|(_, (end, _))| pc < *end).map(|(_, (_, name))| name.clone())
}
