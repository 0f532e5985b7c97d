//! Whether a JVM's heap and metaspace have room for the JDK's recorder, which is a Java program that runs in them.
//!
//! The JVM is asked with commands that run no Java code. Its performance counters would not do: they may be
//! off, and those of the metaspace change only at a collection.

use std::fmt;
use std::time::Duration;

use crate::{Facts, Flavor, Hindrance, MIB};

/// A JVM takes several commands at once, a line each.
const LOOK: &str = "VM.flags\nGC.heap_info";
const LOOK_AT_HEAP: &str = "GC.heap_info";
/// From JDK 25 on, the heap's description leaves it out.
const LOOK_AT_METASPACE: &str = "VM.metaspace basic";
const COLLECT: &str = "GC.run\nGC.heap_info";

/// Collecting more than this is a pause that we may not cause, so such a heap is watched until it collects itself.
const MOST_COLLECTED: u64 = 512 * MIB;
const WATCHES: u32 = 6;
const WATCH_PERIOD: Duration = Duration::from_millis(500);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Area {
    Heap,
    Metaspace,
    ClassSpace,
}

impl Area {
    /// With a margin over the most that was measured, which docs/recording.md has.
    fn needed_by_recorder(self, is_loaded: bool) -> u64 {
        match (self, is_loaded) {
            (Self::Heap, _) => 8 * MIB,
            (Self::Metaspace, false) => 12 * MIB,
            (Self::Metaspace, true) => 4 * MIB,
            (Self::ClassSpace, false) => 2 * MIB,
            (Self::ClassSpace, true) => MIB,
        }
    }

    /// The agent is native code, and has only the JVM's objects for one thread there.
    fn needed_by_agent(self) -> u64 {
        if self == Self::Heap { MIB } else { MIB / 4 }
    }
}

impl fmt::Display for Area {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Heap => "heap",
            Self::Metaspace => "metaspace",
            Self::ClassSpace => "compressed class space",
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shortage {
    pub area: Area,
    pub free: u64,
    pub needed: u64,
    pub leaves_room_for_agent: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// Wait, run these as the words after `jcmd PID`, and pass on the reply.
    Ask {
        commands: &'static str,
        after: Duration,
    },
    Done(Option<Hindrance>),
}

/// The questions that come before the recorder's start, for any attach client.
#[derive(Debug, Default)]
pub struct Inquiry {
    is_hotspot: bool,
    has_lost_jdk: bool,
    is_recorder_loaded: bool,
    last_asked: Option<&'static str>,
    watches: u32,
    usage: Usage,
}

impl Inquiry {
    pub fn of(jvm: &Facts) -> Self {
        Self {
            is_hotspot: jvm.flavor == Flavor::HotSpot,
            has_lost_jdk: jvm.has_lost_jdk,
            is_recorder_loaded: jvm.has_thread("JFR Periodic Tasks"),
            ..Self::default()
        }
    }

    /// The first call takes an empty reply.
    pub fn next(&mut self, reply: &str) -> Step {
        self.usage.read(reply);
        let is_heap_short = self.shortage_of(Area::Heap).is_some();
        let (commands, after) = match self.last_asked {
            None if self.is_hotspot => (LOOK, Duration::ZERO),
            Some(LOOK) if self.usage.metaspace_committed.is_none() => (LOOK_AT_METASPACE, Duration::ZERO),
            // What fills the heap may be garbage. If so little is left, the recorder would set off a collection too.
            Some(LOOK | LOOK_AT_METASPACE) if is_heap_short && self.usage.is_quickly_collected() => {
                (COLLECT, Duration::ZERO)
            }
            Some(asked) if is_heap_short && asked != COLLECT && self.watches < WATCHES => {
                self.watches += 1;
                (LOOK_AT_HEAP, WATCH_PERIOD)
            }
            _ => return Step::Done(self.hindrance()),
        };
        self.last_asked = Some(commands);
        Step::Ask { commands, after }
    }

    fn hindrance(&self) -> Option<Hindrance> {
        let shortages = [Area::Heap, Area::Metaspace, Area::ClassSpace].map(|area| self.shortage_of(area));
        let worst = shortages.into_iter().flatten().min_by_key(|shortage| shortage.leaves_room_for_agent);
        worst.map(Hindrance::Short).or(self.has_lost_jdk.then_some(Hindrance::LostJdk))
    }

    /// None also for an area that has no limit, or that the JVM does not describe.
    fn shortage_of(&self, area: Area) -> Option<Shortage> {
        let Usage { max_heap, heap, max_metaspace, metaspace_committed, class_space_free } = self.usage;
        let (free, unusable) = match area {
            Area::Heap => (
                max_heap?.saturating_sub(heap?.used).saturating_sub(heap?.survivor_room),
                heap?.unusable(max_heap?),
            ),
            Area::Metaspace => (max_metaspace?.saturating_sub(metaspace_committed?), 0),
            Area::ClassSpace => (class_space_free?, 0),
        };
        let needed = area.needed_by_recorder(self.is_recorder_loaded) + unusable;
        (free < needed).then_some(Shortage {
            area,
            free,
            needed,
            leaves_room_for_agent: free >= area.needed_by_agent(),
        })
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct Usage {
    max_heap: Option<u64>,
    heap: Option<Heap>,
    max_metaspace: Option<u64>,
    /// This is what its limit holds.
    metaspace_committed: Option<u64>,
    class_space_free: Option<u64>,
}

impl Usage {
    /// Keeps what `reply` says nothing of.
    fn read(&mut self, reply: &str) {
        let line = |start: &str| reply.lines().find(|line| line.trim_start().starts_with(start));
        let flag =
            |name: &str| reply.split_whitespace().find_map(|word| word.strip_prefix(name)?.parse().ok());
        let class_space = |line: &str| figure(line, "reserved")?.checked_sub(figure(line, "committed")?);
        *self = Self {
            max_heap: flag("-XX:MaxHeapSize=").or(self.max_heap),
            heap: Heap::read(reply).or(self.heap),
            max_metaspace: flag("-XX:MaxMetaspaceSize=").or(self.max_metaspace),
            metaspace_committed: line("Metaspace ")
                .and_then(|line| figure(line, "committed"))
                .or(self.metaspace_committed),
            class_space_free: line("class space").and_then(class_space).or(self.class_space_free),
        };
    }

    fn is_quickly_collected(&self) -> bool {
        self.heap.is_some_and(|heap| heap.used <= MOST_COLLECTED || heap.is_concurrent)
    }
}

#[derive(Clone, Copy, Debug)]
struct Heap {
    used: u64,
    /// Nothing is allocated in a survivor space.
    survivor_room: u64,
    /// The serial, parallel and CMS collectors have an eden. The others have regions.
    has_eden: bool,
    region: u64,
    is_concurrent: bool,
}

impl Heap {
    fn read(reply: &str) -> Option<Self> {
        let lines = || reply.lines().map(str::trim_start);
        let is_total =
            |line: &&str| line.contains(" total ") || line.starts_with("ZHeap") || line.contains(" max, ");
        let survivor_room = |line: &str| {
            let percent: u64 =
                line.split_whitespace().find_map(|word| word.strip_suffix('%')?.parse().ok())?;
            Some(figure(line, "space")? / 100 * 100u64.saturating_sub(percent))
        };
        let survivors = lines().filter(|line| line.starts_with("from ") || line.starts_with("to "));
        Some(Self {
            used: lines()
                .filter(is_total)
                .filter_map(|line| figure(line, "used"))
                .reduce(u64::saturating_add)?,
            survivor_room: survivors.filter_map(survivor_room).fold(0, u64::saturating_add),
            has_eden: lines().any(|line| line.starts_with("eden ")),
            region: lines().find_map(|line| figure(line.strip_prefix("region ")?, "size")).unwrap_or(0),
            is_concurrent: lines().any(|line| line.starts_with("ZHeap") || line.starts_with("Shenandoah")),
        })
    }

    /// The parallel collector gives up with under 2% free. Regions have ends that nothing fits in, and
    /// Shenandoah keeps 5% for itself.
    fn unusable(self, max: u64) -> u64 {
        if self.has_eden { max / 50 } else { max / 16 + self.region }
    }
}

/// From a list such as `total 9792K, used 877K` or `256M max, 1536K used`.
fn figure(line: &str, label: &str) -> Option<u64> {
    let size = |word: &str| {
        let (shift, unit) = [(0, 'B'), (10, 'K'), (20, 'M'), (30, 'G')]
            .into_iter()
            .find(|(_, unit)| word.ends_with(*unit))?;
        Some(u64::from(word.strip_suffix(unit)?.parse::<u32>().ok()?) << shift)
    };
    let item = line.split(',').find(|item| item.split_whitespace().any(|word| word == label))?;
    item.split_whitespace().find_map(size)
}

#[cfg(test)]
mod tests;
