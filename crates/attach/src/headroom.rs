//! Whether a JVM's heap and metaspace have room for the JDK's recorder, which is a Java program that runs in them.
//!
//! The JVM is asked with commands that run no Java code. Its performance counters would not do: they may be
//! off, and those of the metaspace change only at a collection.

use std::fmt;
use std::time::Duration;

use crate::{Facts, Flavor, MIB, RecorderRisk};

/// A JVM takes several commands at once, a line each.
const LOOK: &str = "VM.flags\nGC.heap_info";
const LOOK_AT_HEAP: &str = "GC.heap_info";
/// From JDK 25 on, the heap's description leaves it out.
const LOOK_AT_METASPACE: &str = "VM.metaspace basic";
const COLLECT: &str = "GC.run\nGC.heap_info";

/// The agent is native code, and has only the JVM's objects for a thread in each area.
const NEEDED_BY_AGENT: u64 = MIB / 4;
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
    Done(Option<RecorderRisk>),
}

/// Asks a JVM whether it has room for the recorder. The caller sends the commands, with any attach client.
#[derive(Debug, Default)]
pub struct Inquiry {
    is_hotspot: bool,
    has_lost_jdk: bool,
    is_recorder_loaded: bool,
    is_one_look: bool,
    is_for_agent: bool,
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

    /// Takes the heap as it is now, without collecting it or waiting for a collection.
    pub fn one_look(jvm: &Facts) -> Self {
        Self { is_one_look: true, ..Self::of(jvm) }
    }

    /// For a session without the recorder.
    pub fn for_agent(jvm: &Facts) -> Self {
        Self { is_for_agent: true, has_lost_jdk: false, ..Self::of(jvm) }
    }

    /// The first call takes an empty reply.
    pub fn next(&mut self, reply: &str) -> Step {
        self.usage.read(reply);
        let heap_shortage = self.shortage_of(Area::Heap).filter(|_| !self.is_one_look);
        let may_collect = heap_shortage.is_some_and(|shortage| self.usage.may_collect(shortage));
        let (commands, after) = match self.last_asked {
            None if self.is_hotspot => (LOOK, Duration::ZERO),
            Some(LOOK) if self.usage.metaspace_committed.is_none() => (LOOK_AT_METASPACE, Duration::ZERO),
            // What fills the heap may be garbage. If so little is left, the recorder would set off a collection too.
            Some(LOOK | LOOK_AT_METASPACE) if may_collect => (COLLECT, Duration::ZERO),
            Some(asked) if heap_shortage.is_some() && asked != COLLECT && self.watches < WATCHES => {
                self.watches += 1;
                (LOOK_AT_HEAP, WATCH_PERIOD)
            }
            _ => return Step::Done(self.risk()),
        };
        self.last_asked = Some(commands);
        Step::Ask { commands, after }
    }

    fn risk(&self) -> Option<RecorderRisk> {
        let shortages = [Area::Heap, Area::Metaspace, Area::ClassSpace].map(|area| self.shortage_of(area));
        let worst = shortages.into_iter().flatten().min_by_key(|shortage| shortage.leaves_room_for_agent);
        worst.map(RecorderRisk::Short).or(self.has_lost_jdk.then_some(RecorderRisk::LostJdk))
    }

    /// None also for an area that has no limit, or that the JVM does not describe.
    fn shortage_of(&self, area: Area) -> Option<Shortage> {
        let Usage { max_heap, heap, max_metaspace, metaspace_committed, class_space_free } = self.usage;
        let (free, least, margin) = match area {
            Area::Heap => {
                let (max, Heap { used, survivor_room, collector }) = (max_heap?, heap?);
                (
                    max.saturating_sub(used).saturating_sub(survivor_room),
                    collector.least_usable(max),
                    collector.margin(max),
                )
            }
            Area::Metaspace => (max_metaspace?.saturating_sub(metaspace_committed?), 0, 0),
            Area::ClassSpace => (class_space_free?, 0, 0),
        };
        let needed = area.needed_by_recorder(self.is_recorder_loaded) + margin.max(least);
        let leaves_room_for_agent = free >= NEEDED_BY_AGENT.max(least);
        (free < needed && !(self.is_for_agent && leaves_room_for_agent)).then_some(Shortage {
            area,
            free,
            needed,
            leaves_room_for_agent,
        })
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct Usage {
    max_heap: Option<u64>,
    heap: Option<Heap>,
    max_metaspace: Option<u64>,
    /// The limit applies to this figure, not to the used bytes.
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

    /// A collection closes the region that the program allocates in. With no other free region, it runs out of memory.
    fn may_collect(&self, shortage: Shortage) -> bool {
        self.heap.is_some_and(|heap| match heap.collector {
            Collector::WithEden => heap.used <= MOST_COLLECTED,
            Collector::G1 { .. } => heap.used <= MOST_COLLECTED && shortage.leaves_room_for_agent,
            Collector::Z | Collector::Shenandoah => shortage.leaves_room_for_agent,
        })
    }
}

#[derive(Clone, Copy, Debug)]
enum Collector {
    /// The serial, parallel and CMS collectors.
    WithEden,
    G1 {
        region: u64,
    },
    Z,
    Shenandoah,
}

impl Collector {
    /// With less free than this, even the smallest new object may not fit.
    fn least_usable(self, max: u64) -> u64 {
        /// The last of the old regions and two of archived objects may each be nearly empty, and still closed.
        const CLOSED_REGIONS: u64 = 3;
        const Z_PAGE: u64 = 2 * MIB;
        match self {
            Self::WithEden => 0,
            Self::G1 { region } => CLOSED_REGIONS * region,
            Self::Z => CLOSED_REGIONS * Z_PAGE,
            // It keeps 5% for itself.
            Self::Shenandoah => self.margin(max),
        }
    }

    /// The parallel collector gives up with under 2% free, and regions have ends that nothing fits in.
    fn margin(self, max: u64) -> u64 {
        if matches!(self, Self::WithEden) { max / 50 } else { max / 16 }
    }
}

#[derive(Clone, Copy, Debug)]
struct Heap {
    used: u64,
    /// Nothing is allocated in a survivor space.
    survivor_room: u64,
    collector: Collector,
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
        let collector = lines().find_map(|line| match line.split(' ').next()? {
            "region" => figure(line, "size").map(|region| Collector::G1 { region }),
            "ZHeap" => Some(Collector::Z),
            "Shenandoah" => Some(Collector::Shenandoah),
            _ => None,
        });
        let collector = collector.unwrap_or(Collector::WithEden);
        Some(Self {
            used: lines()
                .filter(is_total)
                .filter_map(|line| figure(line, "used"))
                .reduce(u64::saturating_add)?,
            survivor_room: survivors.filter_map(survivor_room).fold(0, u64::saturating_add),
            collector,
        })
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
