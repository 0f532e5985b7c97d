//! How much of the heap is in use, by the collector's own structures. Its counters lag behind those.

use jetlag_walker::{Address, Exports, Memory};

use super::Collector;
use crate::system::guarded::Guarded;

enum Part {
    /// A variable that holds a number of bytes.
    Bytes(Address),
    /// Holds the address of a space. Two survivor spaces swap places.
    Space { pointer: Address, bottom: u64, top: u64 },
}

pub(super) struct HeapUse {
    memory: Guarded,
    /// Empty where the JVM does not describe them.
    parts: Vec<Part>,
}

impl HeapUse {
    pub fn find(exports: &impl Exports, memory: Guarded, collector: Collector) -> Self {
        Self { memory, parts: parts(exports, memory, collector).unwrap_or_default() }
    }

    pub fn bytes(&self) -> Option<u64> {
        let used = |part: &Part| match *part {
            Part::Bytes(variable) => self.memory.read::<8>(variable),
            Part::Space { pointer, bottom, top } => {
                let space = self.memory.pointer(pointer)?;
                self.memory.read::<8>(space + top)?.checked_sub(self.memory.read::<8>(space + bottom)?)
            }
        };
        self.parts.iter().map(used).sum::<Option<u64>>().filter(|_| !self.parts.is_empty())
    }
}

fn parts(exports: &impl Exports, memory: Guarded, collector: Collector) -> Option<Vec<Part>> {
    let field = |names: &str| exports.any_field(names);
    let follow = |structure: Address, names: &str| memory.pointer(structure + field(names)?);
    let spaces = |class: &str, all: [(Address, &str); 3]| {
        let bottom = field(&format!("{class}::_bottom ImmutableSpace::_bottom Space::_bottom"))?;
        let top = field(&format!("{class}::_top"))?;
        all.into_iter()
            .map(|(generation, names)| Some(Part::Space { pointer: generation + field(names)?, bottom, top }))
            .collect()
    };
    let heap = follow(Address::NULL, "Universe::_collectedHeap")?;
    let variable = match collector {
        Collector::Parallel => {
            let young = follow(Address::NULL, "ParallelScavengeHeap::_young_gen")?;
            let old = (follow(Address::NULL, "ParallelScavengeHeap::_old_gen")?, "PSOldGen::_object_space");
            return spaces(
                "MutableSpace",
                [(young, "PSYoungGen::_eden_space"), (young, "PSYoungGen::_from_space"), old],
            );
        }
        Collector::Serial => {
            let listed = |index: u64| memory.pointer(heap + field("GenCollectedHeap::_gens")? + 8 * index);
            let young =
                follow(heap, "SerialHeap::_young_gen GenCollectedHeap::_young_gen").or_else(|| listed(0))?;
            let old =
                follow(heap, "SerialHeap::_old_gen GenCollectedHeap::_old_gen").or_else(|| listed(1))?;
            let old = (old, "TenuredGeneration::_the_space OneContigSpaceCardGeneration::_the_space");
            return spaces(
                "ContiguousSpace",
                [(young, "DefNewGeneration::_eden_space"), (young, "DefNewGeneration::_from_space"), old],
            );
        }
        Collector::G1 => match field("G1CollectedHeap::_summary_bytes_used") {
            Some(used) => heap + used,
            None => follow(heap, "G1CollectedHeap::_allocator")? + field("G1Allocator::_summary_bytes_used")?,
        },
        Collector::Z if field("XPageAllocator::_used").is_some() => {
            heap + field("XCollectedHeap::_heap")?
                + field("XHeap::_page_allocator")?
                + field("XPageAllocator::_used")?
        }
        Collector::Z | Collector::GenerationalZ => {
            let allocator = heap + field("ZCollectedHeap::_heap")? + field("ZHeap::_page_allocator")?;
            match field("ZPageAllocator::_used") {
                Some(used) => allocator + used,
                // There is a partition for each memory node.
                None if exports.is_on("UseNUMA") == Some(true)
                    && super::machine::has_several_memory_nodes() =>
                {
                    return None;
                }
                None => {
                    follow(allocator + field("ZPageAllocator::_partitions")?, "ZPerNUMAZPartition::_addr")?
                        + field("ZPartition::_used")?
                }
            }
        }
        Collector::Shenandoah => match field("ShenandoahHeap::_used") {
            Some(used) => heap + used,
            None => {
                follow(heap, "ShenandoahHeap::_global_generation")? + field("ShenandoahGeneration::_used")?
            }
        },
        Collector::Cms | Collector::Other => return None,
    };
    Some(vec![Part::Bytes(variable)])
}
