//! Whatever memory holds, a walk ends, stays within its buffer, and does not panic.

use std::cell::Cell;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use jetlag_walker::{
    Address, Class, ContinuationLayout, Exports, Frame, JavaThread, Layout, Libraries, LockFields,
    LockLayout, Memory, NativeRules, Object, Registers, Vm, Walk,
};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

/// Most words point into so few addresses that walks get far, and meet cycles.
const ARENA: u64 = 1 << 14;
const MOST_READS: u64 = 50_000_000;

struct Garbage {
    seed: u64,
    java_version: u32,
    /// False while the layout is read, which must succeed.
    is_hostile: bool,
    reads: Cell<u64>,
}

impl Garbage {
    fn noise(&self, key: impl Hash) -> u64 {
        BuildHasherDefault::<DefaultHasher>::default().hash_one((self.seed, key))
    }
}

impl Memory for Garbage {
    fn read<const BYTES: usize>(&self, address: Address) -> Option<u64> {
        self.reads.set(self.reads.get() + 1);
        assert!(self.reads.get() < MOST_READS, "the walk does not end");
        let noise = self.noise(address);
        let value = match noise % 32 {
            0 if self.is_hostile => return None,
            1 if self.is_hostile => noise,
            2 if self.is_hostile => u64::MAX - (noise >> 60),
            3..8 if self.is_hostile => noise >> 61,
            8..12 => address.0.wrapping_add(8 + (noise >> 58) * 8),
            _ => 8 + (noise >> 8) % ARENA / 8 * 8,
        };
        Some(value & (u64::MAX >> (64 - 8 * BYTES)))
    }
}

impl Exports for Garbage {
    fn field(&self, name: &str) -> Option<u64> {
        Some(self.noise(name) % 32 * 8)
    }

    fn field_type(&self, name: &str) -> Option<&str> {
        let types = if name.ends_with("_threadObj") {
            ["oop", "OopHandle", "OopHandle"]
        } else {
            ["address", "u2", "int"]
        };
        Some(types[(self.noise(name) % 3) as usize])
    }

    fn size(&self, class: &str) -> Option<u64> {
        Some(self.noise(class) % 8 * 8)
    }

    fn is_on(&self, option: &str) -> Option<bool> {
        Some(self.noise(option).is_multiple_of(2))
    }

    fn java_version(&self) -> u32 {
        self.java_version
    }
}

impl Libraries for Garbage {
    fn generation(&self) -> u32 {
        1
    }

    fn unwind_table(&self, pc: Address) -> Option<Address> {
        pc.0.is_multiple_of(3).then_some(Address(self.noise(pc) % ARENA))
    }
}

proptest! {
    #![proptest_config(Config {
        cases: if std::env::var_os("JETLAG_FULL").is_some() { 100_000 } else { 3_000 },
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn a_walk_over_garbage_ends_within_its_buffer(
        seed: u64,
        java_version in 8..=25u32,
        context in prop::array::uniform23(0..ARENA as i64),
        room in 0..64usize,
    ) {
        let mut memory = Garbage { seed, java_version, is_hostile: false, reads: Cell::new(0) };
        let mut layout = Layout::new(&memory, &memory).unwrap();
        layout.continuations = Some(ContinuationLayout {
            mounted_thread: 8,
            continuation: 16,
            newest_chunk: 24,
            older_chunk: 32,
            chunk_top: 40,
            chunk_size: 44,
            chunk_bottom: if seed % 2 == 0 { Ok(48) } else { Err(48) },
            chunk_frames: 56,
        });
        let fields = LockFields { blocker: 8, thread_id: 16, ownable: Class(Address(seed % ARENA / 8 * 8)), owner: 24 };
        layout.locks = Some(LockLayout::new(&memory, fields).unwrap());
        memory.is_hostile = true;
        let vm = || Vm { memory: &memory, layout: &layout };
        let (mut frames, mut rules) = (vec![Frame::NativeGap; room], Box::<NativeRules>::default());
        let thread = Some(JavaThread(Address(seed % ARENA))).filter(|_| seed % 7 > 0);
        let walk = Walk::new(vm(), &memory, &mut rules, thread, &mut frames);
        let depth = walk.run(Some(Registers::interrupted(&context)));
        prop_assert!(depth <= room);
        let marker = frames[..depth].iter().position(|frame| matches!(frame, Frame::Truncated | Frame::Broken(_)));
        prop_assert!(marker.is_none_or(|position| position == depth - 1), "a marker must end its stack");

        let (vm, object, thread) = (vm(), Object(Address(context[0] as u64)), JavaThread(Address(context[1] as u64)));
        for awaited in [vm.awaited(thread), vm.unmounted_on(object), vm.parked_on(object)].into_iter().flatten() {
            awaited.class.map(|class| vm.class_name(class));
            if let Some(owner) = awaited.lock.and_then(|lock| vm.owner(lock)) {
                _ = (vm.is_owner(thread, owner), vm.is_unmounted_owner(object, owner));
            }
        }
        vm.is_allocating(thread);
        prop_assert!(Walk::new(vm, &memory, &mut rules, None, &mut frames).run_unmounted(object) <= room);
    }
}
