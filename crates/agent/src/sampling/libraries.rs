//! The loaded libraries, in a form that a signal handler may read while it changes.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicU64};

use jetlag_walker::{Address, Libraries};

use crate::system::libraries::Library;

const MAX_LIBRARIES: usize = 1024;

/// A torn entry can only fail a walk, since all reads are guarded. The next generation voids what it left.
pub struct LibraryTable {
    /// The code's start and end, and the unwind table. An end of 0 ends the list.
    entries: Box<[[AtomicU64; 3]]>,
    generation: AtomicU32,
}

impl Default for LibraryTable {
    fn default() -> Self {
        Self {
            entries: (0..MAX_LIBRARIES).map(|_| Default::default()).collect(),
            generation: AtomicU32::new(0),
        }
    }
}

impl LibraryTable {
    pub fn publish(&self, libraries: &[Library]) {
        let values =
            libraries.iter().map(|library| [library.code.start, library.code.end, library.unwind_table]);
        for (entry, values) in self.entries.iter().zip(values.chain([Default::default()])) {
            entry.iter().zip(values).for_each(|(field, value)| field.store(value.0, Relaxed));
        }
        self.generation.fetch_add(1, Release);
    }
}

impl Libraries for LibraryTable {
    fn unwind_table(&self, pc: Address) -> Option<Address> {
        let entries =
            self.entries.iter().map(|entry| entry.each_ref().map(|field| Address(field.load(Relaxed))));
        let mut listed = entries.take_while(|[_, end, _]| !end.is_null());
        listed.find(|[start, end, _]| (*start..*end).contains(&pc)).map(|[_, _, table]| table)
    }

    fn generation(&self) -> u32 {
        self.generation.load(Acquire)
    }
}
