//! The machine's processors, and the container's share of them.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};

/// `/proc/stat` counts hundredths of a second.
const NANOS_A_TICK: u64 = 10_000_000;

pub(super) struct Machine {
    /// The folder of the nearest control group that limits CPU time.
    group: Option<String>,
}

impl Machine {
    pub fn find() -> Self {
        let [groups, mounts] = ["cgroup", "mountinfo"]
            .map(|name| fs::read_to_string(format!("/proc/self/{name}")).unwrap_or_default());
        let folders = jetlag_cgroup::folders("cpu", &groups, &mounts, |_| Vec::new());
        Self { group: folders.into_iter().find(|folder| millicores(folder).is_some()) }
    }

    /// The scheduler's periods so far, those in which the container ran out, and its limit in thousandths of a core.
    pub fn cpu_limit(&self) -> [Option<u64>; 3] {
        let Some(folder) = &self.group else { return [None; 3] };
        let stat = fs::read_to_string(format!("{folder}/cpu.stat")).unwrap_or_default();
        let figure = |name: &str| stat.lines().find_map(|line| line.strip_prefix(name)?.parse().ok());
        [figure("nr_periods "), figure("nr_throttled "), millicores(folder)]
    }
}

/// None without a limit, which the two versions write as `max` and `-1`.
fn millicores(folder: &str) -> Option<u64> {
    let read = |name: &str| fs::read_to_string(format!("{folder}/{name}")).ok();
    let text = read("cpu.max").or_else(|| Some(read("cpu.cfs_quota_us")? + &read("cpu.cfs_period_us")?))?;
    let mut numbers = text.split_whitespace().map(|word| word.parse::<u64>().ok());
    numbers.next()??.saturating_mul(1000).checked_div(numbers.next()??)
}

/// The time that all processors together have worked since the machine started.
pub(super) fn busy_nanos() -> Option<u64> {
    let line = BufReader::new(File::open("/proc/stat").ok()?).lines().next()?.ok()?;
    let ticks: Vec<u64> = line.split_whitespace().filter_map(|word| word.parse().ok()).collect();
    let [user, nice, system, _idle, _io_wait, interrupts, soft_interrupts, ..] = ticks[..] else {
        return None;
    };
    Some((user + nice + system + interrupts + soft_interrupts) * NANOS_A_TICK)
}

pub(super) fn hardware_threads() -> u64 {
    let stat = fs::read_to_string("/proc/stat").unwrap_or_default();
    stat.lines().skip(1).take_while(|line| line.starts_with("cpu")).count() as u64
}

pub(super) fn has_several_memory_nodes() -> bool {
    fs::exists("/sys/devices/system/node/node1").unwrap_or(false)
}
