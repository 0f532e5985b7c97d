//! HotSpot's performance counters, which `jstat` shows. A JVM with `-XX:-UsePerfData` has none.

use hashbrown::HashMap;
use jetlag_walker::{Address, Exports, Memory};

use crate::system::guarded::Guarded;

const NO_CAUSE: &str = "No GC";

/// Times are in nanoseconds.
pub(super) struct Counters {
    memory: Guarded,
    /// Where each value is.
    by_name: HashMap<String, Address>,
    spaces_used: Vec<Address>,
    generation_sizes: Vec<Address>,
}

impl Counters {
    pub fn find(exports: &impl Exports, memory: Guarded) -> Self {
        let by_name = list(exports, memory).unwrap_or_default();
        let of_heap = |ending: &str, parts: usize| {
            let fits = |name: &str| {
                name.starts_with("sun.gc.generation.")
                    && name.ends_with(ending)
                    && name.split('.').count() == parts
            };
            by_name.iter().filter(|(name, _)| fits(name)).map(|(_, place)| *place).collect()
        };
        Self { memory, spaces_used: of_heap(".used", 7), generation_sizes: of_heap(".capacity", 5), by_name }
    }

    pub fn number(&self, name: &str) -> Option<u64> {
        self.memory.read::<8>(*self.by_name.get(name)?)
    }

    fn text(&self, name: &str) -> Option<String> {
        Some(self.memory.c_string(*self.by_name.get(name)?, 80))
    }

    /// Most collectors bring it up to date only as they collect.
    pub fn heap_used(&self) -> Option<u64> {
        self.sum(&self.spaces_used)
    }

    pub fn heap_committed(&self) -> Option<u64> {
        self.sum(&self.generation_sizes)
    }

    fn sum(&self, places: &[Address]) -> Option<u64> {
        places
            .iter()
            .map(|place| self.memory.read::<8>(*place))
            .sum::<Option<u64>>()
            .filter(|_| !places.is_empty())
    }

    pub fn is_collecting(&self) -> Option<bool> {
        Some(self.text("sun.gc.cause")? != NO_CAUSE)
    }

    /// That of the collection that runs, or else of the last.
    pub fn cause(&self) -> Option<String> {
        ["sun.gc.cause", "sun.gc.lastCause"]
            .into_iter()
            .filter_map(|name| self.text(name))
            .find(|cause| cause != NO_CAUSE)
    }
}

fn list(exports: &impl Exports, memory: Guarded) -> Option<HashMap<String, Address>> {
    let integer = |structure: Address, field: &str| memory.read::<4>(structure + exports.field(field)?);
    let start = memory.pointer(Address(exports.field("PerfMemory::_prologue")?))?;
    let (mut entry, mut places) = (start + integer(start, "PerfDataPrologue::entry_offset")?, HashMap::new());
    for _ in 0..integer(start, "PerfDataPrologue::num_entries")? {
        let name = memory.c_string(entry + integer(entry, "PerfDataEntry::name_offset")?, 128);
        places.insert(name, entry + integer(entry, "PerfDataEntry::data_offset")?);
        entry = entry + integer(entry, "PerfDataEntry::entry_length")?;
    }
    Some(places)
}
