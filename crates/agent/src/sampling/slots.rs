//! What the signal handler knows of each thread. A signal carries its slot's number, so the handler needs no
//! thread-local storage, whose first use allocates (JDK-8132510).

use std::os::fd::RawFd;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicI64, AtomicU64};
use std::sync::{Mutex, OnceLock};

use jetlag_walker::{Address, JavaThread};

use super::holders::Contended;
use crate::lock;
use crate::system::Tid;
use crate::system::claim::Claimable;
use crate::system::clocks::Nanos;
use crate::system::triggers::MOST_DESCRIPTORS;

const BLOCK: usize = 256;
const MAX_THREADS: usize = 32_768;

/// Never reused, unlike a slot or the kernel's id.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Serial(pub u64);

#[derive(Default)]
pub struct Slot {
    /// 0 while it is free.
    tid: AtomicI32,
    serial: AtomicU64,
    java_thread: AtomicU64,
    /// The reading of the thread's CPU clock up to which samples stand for its time.
    accounted: AtomicI64,
    /// Before this reading the thread takes no sample, so that walks never take most of its time.
    pub rests_until: AtomicI64,
    /// The time of samples for which no buffer had room.
    pub unbuffered: AtomicI64,
    /// The period that its perf event is to have after its first, shorter one. 0 once that is set.
    pub next_period: AtomicI64,
    pub wants_wall_sample: AtomicBool,
    /// A lock that it seemed to hold, and is to check.
    pub held_lock: Claimable<Option<Contended>>,
}

impl Slot {
    pub fn is_of(&self, tid: Tid) -> bool {
        self.tid.load(Acquire) == tid.0
    }

    pub fn serial(&self) -> Serial {
        Serial(self.serial.load(Relaxed))
    }

    pub fn java_thread(&self) -> Option<JavaThread> {
        Some(JavaThread(Address(self.java_thread.load(Relaxed)))).filter(|thread| !thread.0.is_null())
    }

    pub fn set_java_thread(&self, thread: JavaThread) {
        self.java_thread.store(thread.0.0, Relaxed);
    }

    pub fn unaccounted(&self, cpu_time: Nanos) -> Nanos {
        cpu_time - Nanos(self.accounted.load(Relaxed))
    }

    /// The time up to `cpu_time` that nothing stands for yet. Whoever takes it must record it.
    pub fn take(&self, cpu_time: Nanos) -> Nanos {
        (cpu_time - Nanos(self.accounted.fetch_max(cpu_time.0, Relaxed))).max(Nanos::ZERO)
    }
}

pub struct Slots {
    /// Each is made when it is first needed.
    blocks: [OnceLock<Box<[Slot; BLOCK]>>; MAX_THREADS / BLOCK],
    /// The numbers that were given back, how many were ever used, and the last serial.
    free: Mutex<(Vec<usize>, usize, Serial)>,
    /// A perf event's signal carries only its descriptor. Each entry has that above a slot's number plus one.
    descriptors: [AtomicU64; MOST_DESCRIPTORS],
}

impl Default for Slots {
    fn default() -> Self {
        Self {
            blocks: [const { OnceLock::new() }; _],
            free: Mutex::default(),
            descriptors: [const { AtomicU64::new(0) }; _],
        }
    }
}

impl Slots {
    pub fn get(&self, number: usize) -> Option<&Slot> {
        self.blocks.get(number / BLOCK)?.get()?.get(number % BLOCK)
    }

    /// None when there are too many threads.
    pub fn occupy(&self, tid: Tid, accounted: Nanos) -> Option<(usize, &Slot)> {
        let (freed, used, serial) = &mut *lock(&self.free);
        let number = freed.pop().unwrap_or(*used);
        let block = self
            .blocks
            .get(number / BLOCK)?
            .get_or_init(|| Box::new(std::array::from_fn(|_| Slot::default())));
        (*used, serial.0) = ((*used).max(number + 1), serial.0 + 1);
        let slot = &block[number % BLOCK];
        slot.serial.store(serial.0, Relaxed);
        slot.java_thread.store(0, Relaxed);
        slot.accounted.store(accounted.0, Relaxed);
        slot.rests_until.store(0, Relaxed);
        slot.unbuffered.store(0, Relaxed);
        slot.wants_wall_sample.store(false, Relaxed);
        slot.held_lock.try_with(Option::take);
        slot.tid.store(tid.0, Release);
        Some((number, slot))
    }

    /// Its thread takes no more samples.
    pub fn close(&self, number: usize) {
        self.get(number).inspect(|slot| slot.tid.store(0, Release));
    }

    pub fn give_back(&self, number: usize) {
        self.close(number);
        lock(&self.free).0.push(number);
    }

    pub fn by_descriptor(&self, descriptor: RawFd) -> Option<&Slot> {
        let mut entries = self.descriptors.iter().map(|entry| entry.load(Relaxed));
        let entry = entries.find(|entry| *entry != 0 && (entry >> 32) as RawFd == descriptor)?;
        self.get(entry as u32 as usize - 1)
    }

    /// The entry is in use until it is set to 0.
    pub fn add_descriptor(&self, descriptor: RawFd, number: usize) -> Option<&AtomicU64> {
        let value = (descriptor as u64) << 32 | (number as u64 + 1);
        self.descriptors.iter().find(|entry| entry.compare_exchange(0, value, Relaxed, Relaxed).is_ok())
    }

    pub fn descriptor_count(&self) -> usize {
        self.descriptors.iter().filter(|entry| entry.load(Relaxed) != 0).count()
    }
}
