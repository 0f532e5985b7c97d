//! When each thread woke.
//!
//! Wall-clock samples and thread dumps look the same for a thread that waits over and over in one place as for one
//! that never wakes. The ends of its timed waits and its use of the CPU tell them apart.

use hashbrown::HashMap;
use jetlag_profile::{Id, JvmId, Kind, Nanos, Profile, Sample, ThreadId, ThreadIdentity, Timestamp, Track};

use super::Resolution;

/// About the most CPU time that a thread takes between two short waits.
const NANOS_A_WAKEUP: u64 = 200_000;

#[derive(Default)]
struct ThreadWakeups {
    /// In order.
    times: Vec<Timestamp>,
    /// About how often it woke, for sums, which have no times.
    count: u64,
}

pub(crate) struct Wakeups<'a, Key = ThreadIdentity> {
    profile: &'a Profile,
    by_thread: HashMap<Key, ThreadWakeups>,
}

/// Each timed wait's thread and end, and how many waits it stands for.
fn wait_ends(profile: &Profile) -> impl Iterator<Item = (ThreadId, Timestamp, u64)> {
    let timed = profile.series.iter().filter(|series| series.source.source_type.is_timed());
    let waits = timed.flat_map(|series| series.samples.iter());
    let displaced = profile.displaced_wait_ends.iter().map(|(thread, end)| (*thread, *end, 1));
    waits.map(|wait| (wait.thread, wait.span().end, wait.count.into())).chain(displaced)
}

impl<'a, Key: Eq + std::hash::Hash> Wakeups<'a, Key> {
    fn new(profile: &'a Profile, wakeups: impl Iterator<Item = (Key, Timestamp, u64)>) -> Self {
        let mut by_thread: HashMap<Key, ThreadWakeups> = HashMap::new();
        for (key, time, count) in wakeups {
            let thread = by_thread.entry(key).or_default();
            thread.times.push(time);
            thread.count = thread.count.saturating_add(count);
        }
        by_thread.values_mut().for_each(|thread| thread.times.sort_unstable());
        Self { profile, by_thread }
    }
}

impl<'a> Wakeups<'a, (JvmId, u64)> {
    /// By JVM and Java id. CPU time does not count here, since a thread that is stuck in a loop uses it too.
    pub fn from_waits(profile: &'a Profile) -> Self {
        let key = |thread: ThreadId| (profile.threads[thread].jvm, profile.threads[thread].java_id);
        Self::new(profile, wait_ends(profile).map(|(thread, end, count)| (key(thread), end, count)))
    }

    /// None when the profile cannot tell.
    pub fn any_between(&self, thread: (JvmId, u64), after: Timestamp, before: Timestamp) -> Option<bool> {
        let ends = self.by_thread.get(&thread).map_or(&[][..], |thread| &thread.times);
        let has_any = ends.get(ends.partition_point(|end| *end <= after)).is_some_and(|end| *end < before);
        (has_any || Resolution::of(self.profile).has_times()).then_some(has_any)
    }
}

impl<'a> Wakeups<'a> {
    pub fn of(profile: &'a Profile) -> Self {
        let cpu = profile.track(Track::Kind(Kind::Cpu)).flat_map(|series| series.samples.iter()).map(|row| {
            // The main thread works at the start, and may then wait for good.
            let is_main = &*profile.symbols.strings[profile.threads[row.thread].name] == "main";
            (row.thread, row.time, if is_main { 0 } else { row.weight / NANOS_A_WAKEUP })
        });
        let readings = profile.accounts.cpu_use.iter().map(|reading| (reading.thread, reading.span.start, 1));
        let all = wait_ends(profile).chain(cpu).chain(readings);
        Self::new(profile, all.map(|(thread, time, count)| (profile.threads[thread].identity(), time, count)))
    }

    /// How long the wait that a sample is of may have lasted.
    pub fn wait_around(&self, row: &Sample) -> Nanos {
        // Nothing shows when a virtual thread wakes.
        if self.profile.threads[row.thread].is_virtual {
            return Nanos(0);
        }
        let (thread, none) = (self.profile.threads[row.thread].identity(), ThreadWakeups::default());
        let ThreadWakeups { times, count } = self.by_thread.get(&thread).unwrap_or(&none);
        let life = self.profile.jvms[thread.jvm.index()].range();
        if !Resolution::of(self.profile).has_times() {
            return Nanos(life.duration().0 / count.saturating_add(1));
        }
        let middle = row.time.plus(Nanos(row.duration.0 / 2));
        let (earlier, later) = times.split_at(times.partition_point(|time| *time <= middle));
        later.first().unwrap_or(&life.end).since(*earlier.last().unwrap_or(&life.start))
    }
}
