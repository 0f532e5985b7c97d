//! Each application thread's CPU time and samples, by the JVM's readings and by the sampler's own word.

use hashbrown::HashMap;
use jetlag_profile::{Id, JvmId, Kind, Profile, Sample, Thread, ThreadId, TimeRange, Track};

use super::flaws;
use super::window::{Sums, Window};
use crate::base::ThreadFilter;

/// The JVM's and its recorder's own Java threads. `DestroyJavaVM` is charged all of `main`'s time again.
const HOUSEKEEPERS: [&str; 8] = [
    "JFR ",
    "Attach Listener",
    "DestroyJavaVM",
    "Monitor Deflation Thread",
    "Notification Thread",
    "Service Thread",
    "Signal Dispatcher",
    "Sweeper thread",
];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum ThreadKey {
    /// Recorders agree on this id, where some do not know a thread's Java id.
    OsThread(u64),
    JavaThread(u64),
    /// CPU time is known for the carriers, and samples name the virtual threads.
    Carriers,
}

pub(super) struct ThreadCpu {
    pub jvm: JvmId,
    /// None for the virtual threads and their carriers.
    pub thread: Option<ThreadId>,
    is_selected: bool,
    is_application: bool,
    windows: Vec<Window>,
    /// By the JVM's readings, over the time that has them.
    pub measured: Sums,
    /// By the rows alone, over the whole range.
    pub stated: Sums,
}

/// The accounts of the application threads that `filter` takes.
pub(super) fn accounts(profile: &Profile, filter: &ThreadFilter, range: TimeRange) -> Vec<ThreadCpu> {
    let (mut accounts, by_thread) = open(profile, filter);
    for reading in &profile.accounts.cpu_use {
        accounts[by_thread[reading.thread.index()]].windows.push(Window::of(reading));
    }
    for ThreadCpu { windows, .. } in &mut accounts {
        windows.sort_by_key(|window| window.span);
        windows.dedup_by(|later, earlier| earlier.absorb(later));
    }

    let stands_for_no_sample = flaws::unsampled_frames(&profile.symbols);
    let mut on: Vec<Vec<TimeRange>> = vec![Vec::new(); profile.jvms.len()];
    for series in profile.track(Track::Kind(Kind::Cpu)).filter(|series| series.source.is_weighed) {
        on[series.source.jvm.index()].push(series.source.range);
        for row in series.samples.iter() {
            let is_sample = !stands_for_no_sample[profile.stacks.item(row.stack).index()];
            accounts[by_thread[row.thread.index()]].enter(&row, is_sample, range);
        }
    }
    let on: Vec<Vec<TimeRange>> = on.into_iter().map(TimeRange::union).collect();
    let blind = jvms_without_thread_names(profile, &accounts);
    accounts.retain(|account| account.is_selected && account.is_application);
    for account in accounts.iter_mut().filter(|account| !blind[account.jvm.index()]) {
        for window in std::mem::take(&mut account.windows) {
            account.measured += window.within(range, &on[account.jvm.index()]);
        }
    }
    accounts
}

/// By JVM: whether so many samples name no thread that they would seem to be missing from all the others.
fn jvms_without_thread_names(profile: &Profile, accounts: &[ThreadCpu]) -> Vec<bool> {
    let mut balance = vec![0.0; profile.jvms.len()];
    for account in accounts {
        let thread = account.thread.map(|thread| profile.threads[thread]);
        let is_unknown = thread.is_some_and(|thread| (thread.java_id, thread.os_id) == (0, 0));
        balance[account.jvm.index()] += account.stated.sampled * if is_unknown { 20.0 } else { -1.0 };
    }
    balance.iter().map(|balance| *balance > 0.0).collect()
}

/// Empty accounts, and each thread's position among them.
fn open(profile: &Profile, filter: &ThreadFilter) -> (Vec<ThreadCpu>, Vec<usize>) {
    let mut positions: HashMap<(JvmId, ThreadKey), usize> = HashMap::new();
    let mut accounts: Vec<ThreadCpu> = Vec::new();
    let key_of = |thread: &Thread| match thread {
        Thread { is_virtual: true, .. } => (thread.jvm, ThreadKey::Carriers),
        Thread { os_id: 0, .. } => (thread.jvm, ThreadKey::JavaThread(thread.java_id)),
        _ => (thread.jvm, ThreadKey::OsThread(thread.os_id)),
    };
    let carriers = profile.accounts.cpu_use.iter().filter(|reading| reading.is_carrier);
    let carriers: hashbrown::HashSet<(JvmId, ThreadKey)> =
        carriers.map(|reading| key_of(&profile.threads[reading.thread])).collect();
    let by_thread = profile.threads.iter().map(|(id, thread)| {
        let name = &profile.symbols.strings[thread.name];
        let is_housekeeper = HOUSEKEEPERS.iter().any(|prefix| name.starts_with(prefix));
        let key = match key_of(thread) {
            _ if is_housekeeper => (thread.jvm, ThreadKey::JavaThread(u64::MAX)),
            key if carriers.contains(&key) => (thread.jvm, ThreadKey::Carriers),
            key => key,
        };
        let position = *positions.entry(key).or_insert(accounts.len());
        if position == accounts.len() {
            let (is_selected, is_application, windows, measured, stated) = Default::default();
            let (jvm, thread) = (thread.jvm, (key.1 != ThreadKey::Carriers).then_some(id));
            accounts.push(ThreadCpu { jvm, thread, is_selected, is_application, windows, measured, stated });
        }
        accounts[position].is_selected |= filter.takes(thread, &profile.symbols);
        accounts[position].is_application |= !is_housekeeper && !thread.is_of_the_jvm(&profile.symbols);
        position
    });
    let by_thread: Vec<usize> = by_thread.collect();
    (accounts, by_thread)
}

impl ThreadCpu {
    fn enter(&mut self, row: &Sample, is_sample: bool, range: TimeRange) {
        if let Some(part) = row.clipped(range) {
            let (cpu, taken) = (part.weight as f64, f64::from(is_sample));
            self.stated +=
                Sums { cpu, sampled: cpu * taken, samples: f64::from(part.count) * taken, rough: 0.0 };
        }
        let position = self.windows.partition_point(|window| window.span.end < row.time);
        if let Some(window) =
            self.windows.get_mut(position).filter(|window| is_sample && window.since <= row.time)
        {
            window.add(row, range);
        }
    }
}
