//! When each thread woke.
//!
//! Wall-clock samples show the same of a thread that waits over and over in one place as of one that never wakes.

use hashbrown::HashMap;
use jetlag_profile::{Id, Kind, Nanos, Profile, Sample, ThreadIdentity, Timestamp, Track};

use super::context::Context;

/// About the most CPU time that a thread takes between two short waits.
const NANOS_A_WAKEUP: u64 = 200_000;

#[derive(Default)]
struct ThreadWakeups {
    /// In order.
    times: Vec<Timestamp>,
    /// About how often it woke, for sums, which have no times.
    count: u64,
}

pub struct Wakeups(HashMap<ThreadIdentity, ThreadWakeups>);

impl Wakeups {
    pub fn of(profile: &Profile) -> Self {
        let mut all: HashMap<ThreadIdentity, ThreadWakeups> = HashMap::new();
        let mut add = |thread, time: Timestamp, count: u64| {
            let wakeups = all.entry(profile.threads[thread].identity()).or_default();
            wakeups.times.push(time);
            wakeups.count = wakeups.count.saturating_add(count);
        };
        for series in profile.series.iter().filter(|series| series.source.source_type.is_timed()) {
            series.samples.iter().for_each(|wait| add(wait.thread, wait.span().end, wait.count.into()));
        }
        for row in profile.track(Track::Kind(Kind::Cpu)).flat_map(|series| series.samples.iter()) {
            // The main thread works at the start, and may then wait for good.
            let is_main = &*profile.symbols.strings[profile.threads[row.thread].name] == "main";
            add(row.thread, row.time, if is_main { 0 } else { row.weight / NANOS_A_WAKEUP });
        }
        profile.displaced_wait_ends.iter().for_each(|(thread, end)| add(*thread, *end, 1));
        profile.accounts.cpu_use.iter().for_each(|reading| add(reading.thread, reading.span.start, 1));
        all.values_mut().for_each(|wakeups| wakeups.times.sort_unstable());
        Self(all)
    }

    /// How long the wait that a sample is of may have lasted. It is 0 where nothing would show its end.
    pub fn stillness(&self, context: &Context, row: &Sample) -> Nanos {
        if !context.times_waits {
            return Nanos(0);
        }
        let (thread, none) = (context.profile.threads[row.thread].identity(), ThreadWakeups::default());
        let ThreadWakeups { times, count } = self.0.get(&thread).unwrap_or(&none);
        let life = context.profile.jvms[thread.jvm.index()].range();
        if context.profile.is_summed {
            return Nanos(life.duration().0 / count.saturating_add(1));
        }
        let middle = row.time.plus(Nanos(row.duration.0 / 2));
        let (earlier, later) = times.split_at(times.partition_point(|time| *time <= middle));
        later.first().unwrap_or(&life.end).since(*earlier.last().unwrap_or(&life.start))
    }
}
