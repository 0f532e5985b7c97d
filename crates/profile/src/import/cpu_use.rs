//! From `jdk.ThreadCPULoad` to the time that each reading is about, which the event does not state.
//!
//! At each tick of its period the JVM looks at all Java threads, and it looks at one when that ends. It
//! writes a thread's average load since it last looked, or since the thread began, unless that is under 1 ms.

use hashbrown::HashMap;

use super::processors;
use crate::accounts::{ChunkLoads, CpuUse, Load};
use crate::ids::Id;
use crate::profile::Profile;
use crate::runtime::Counter;
use crate::threads::ThreadIdentity;
use crate::time::{Nanos, TimeRange, Timestamp};

pub(super) fn settle(profile: &mut Profile) {
    let mut chunks = std::mem::take(&mut profile.accounts.loads);
    chunks.sort_by_key(|chunk| (chunk.jvm, chunk.range));
    for chunks in chunks.chunk_by(|one, next| one.jvm == next.jvm) {
        let jvm = chunks[0].jvm;
        // One recording's chunks follow each other at once. After a gap, it is another recording.
        let recordings = chunks.chunk_by(|one, next| next.range.start <= one.range.end.plus(Nanos::SECOND));
        let mut readings: Vec<CpuUse> =
            recordings.flat_map(|chunks| Recording::of(chunks, profile).readings(profile)).collect();
        let whole_loads = profile.runtime.readings(&Counter::JVM_CPU).iter().filter(|load| load.jvm == jvm);
        let facts = &profile.jvms[jvm.index()].facts;
        let Some(processors) = processors::count(facts, &readings, whole_loads) else { continue };
        for reading in &mut readings {
            reading.busy = (reading.busy * processors.count as f64).min(1.0);
            // The thread is at most as old as the JVM, and can have been no more than busy all that time.
            reading.at_least = reading.at_least.map(|history| {
                let cpu = reading.busy * (history.0 as f64 + reading.span.duration().0 as f64);
                Nanos((cpu as u64).saturating_sub(history.0))
            });
        }
        profile.accounts.processors.insert(jvm, processors);
        profile.accounts.cpu_use.append(&mut readings);
    }
}

struct Recording {
    start: Timestamp,
    /// How long the JVM had run by then.
    history: Nanos,
    period: Option<Nanos>,
    /// In time order.
    loads: Vec<Load>,
    /// The ticks at which some thread had an event.
    ticks: Vec<Timestamp>,
    starts: Option<HashMap<ThreadIdentity, Timestamp>>,
}

/// Long enough to prove nothing, and short enough to add up.
const UNKNOWN_HISTORY: Nanos = Nanos(1 << 60);

impl Recording {
    fn of(chunks: &[ChunkLoads], profile: &Profile) -> Self {
        let identity = |load: &Load| profile.threads[load.thread].identity();
        let mut loads: Vec<Load> = chunks.iter().flat_map(|chunk| chunk.loads.iter().copied()).collect();
        loads.sort_by_key(|load| load.time);
        let last: HashMap<ThreadIdentity, Timestamp> =
            loads.iter().map(|load| (identity(load), load.time)).collect();
        // A tick's events have one time. An event that is alone, and its thread's last, is that thread's end.
        // A compiler thread ends and starts again under one id, so any of its events may be an end.
        let lives_on = |load: &Load| {
            last[&identity(load)] > load.time && !profile.threads[load.thread].is_of_the_jvm(&profile.symbols)
        };
        let ticks = loads
            .chunk_by(|one, next| one.time == next.time)
            .filter(|events| events.len() > 1 || lives_on(&events[0]));
        let ticks: Vec<Timestamp> = ticks.map(|events| events[0].time).collect();

        let starts = chunks.iter().flat_map(|chunk| chunk.starts.iter().flatten());
        let starts = starts.map(|(thread, time)| (profile.threads[*thread], *time));
        // The JVM announces `main` once the recorder is up, which is long after it began.
        let starts = starts.filter(|(thread, _)| &*profile.symbols.strings[thread.name] != "main");
        let starts = starts.map(|(thread, time)| (thread.identity(), time));
        let (start, started) = (chunks[0].range.start, profile.jvms[chunks[0].jvm.index()].facts.started);
        Self {
            start,
            history: started.map_or(UNKNOWN_HISTORY, |started| start.since(started)),
            period: chunks.iter().filter_map(|chunk| chunk.period).max().filter(|period| period.0 > 0),
            starts: chunks.iter().all(|chunk| chunk.starts.is_some()).then(|| starts.collect()),
            loads,
            ticks,
        }
    }

    /// `busy` is still a share of all processors, and `at_least` the most history that a reading can cover.
    fn readings(&self, profile: &Profile) -> Vec<CpuUse> {
        // The first tick averages over threads' whole lives. With later ones to go by, all before it is
        // left out, since keeping only its young threads would tilt the total towards them.
        let from = match self.ticks[..] {
            [first, _, ..] if self.history > first.since(self.start) => first,
            _ => self.start,
        };
        let mut previous: HashMap<ThreadIdentity, Timestamp> = HashMap::new();
        let readings = self.loads.iter().filter_map(|load| {
            let identity = profile.threads[load.thread].identity();
            let earlier = previous.insert(identity, load.time);
            let born = self.starts.as_ref().and_then(|starts| starts.get(&identity).copied());
            let tick = self.tick_before(load.time);
            let at_least = match (earlier.or(born), tick) {
                (Some(_), _) => None,
                (None, _) if self.starts.is_none() => Some(UNKNOWN_HISTORY),
                (None, Some(_)) => None,
                (None, None) => Some(self.history),
            };
            let since = earlier.or(born).map_or(from, |time| time.max(from));
            let span = TimeRange { start: tick.map_or(since, |tick| tick.max(since)), end: load.time };
            let Load { thread, is_carrier, share: busy, .. } = *load;
            (span.start < span.end).then_some(CpuUse { thread, is_carrier, span, busy, since, at_least })
        });
        readings.collect()
    }

    /// A tick at which no thread had run leaves no event, so the period must tell of those.
    fn tick_before(&self, time: Timestamp) -> Option<Timestamp> {
        let position = self.ticks.partition_point(|tick| *tick < time);
        let seen = position.checked_sub(1).map(|position| self.ticks[position]);
        let (last, Some(Nanos(period))) = (seen.unwrap_or(self.start), self.period) else { return seen };
        let gap = time.since(last).0;
        // Ticks come late and never early, so a gap of less than two periods may have none in it.
        let unseen = match gap.saturating_add(period / 20) / period {
            0 | 1 => return seen,
            periods if self.ticks.get(position) == Some(&time) => periods - 1,
            _ => gap / period,
        };
        Some(last.plus(Nanos(period).times(unseen)))
    }
}
