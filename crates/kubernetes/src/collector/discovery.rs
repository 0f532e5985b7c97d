//! Finds the processes in Pods that look like JVMs. It reads only files that no stuck process can block.

use std::collections::HashMap;
use std::fmt;
use std::fs;
use std::time::{Duration, Instant};

use jetlag_attach::Pid;
use jetlag_profile::{Nanos, Timestamp};

use super::cgroup::container_of;
use super::pod_facts::{ContainerId, PodId};

/// Tools and probes that are written in Java come and go sooner, and would each be a target.
const YOUNGEST: Nanos = Nanos::SECOND.times(4);
/// A process may become a JVM at any time, though less likely as it ages.
const LONGEST_BETWEEN_LOOKS: Duration = Duration::from_secs(60);
/// A JVM starts its own threads early.
const THREADS_LOOKED_AT: usize = 128;

/// A pid with its start time, which together are unique until the node restarts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ProcessId {
    pub pid: u32,
    start_ticks: u64,
}

#[derive(Clone, Debug)]
pub struct Found {
    pub process: ProcessId,
    pub inner_pid: Option<u64>,
    pub started: Timestamp,
    pub pod: PodId,
    pub container: ContainerId,
}

pub struct Stat {
    pub process: ProcessId,
    pub cpu_time: Nanos,
    name: String,
}

pub struct Discovery {
    booted: Timestamp,
    next_looks: HashMap<u32, Instant>,
}

impl Discovery {
    pub fn new() -> Self {
        let stat = fs::read_to_string("/proc/stat").unwrap_or_default();
        let seconds = stat.lines().find_map(|line| line.strip_prefix("btime ")?.parse().ok());
        Self {
            booted: Timestamp(0).plus(Nanos::SECOND.times(seconds.unwrap_or(0))),
            next_looks: HashMap::new(),
        }
    }

    /// Gives the living JVMs for whose pids `is_taken` is false.
    pub fn scan(&mut self, is_taken: impl Fn(u32) -> bool) -> Vec<Found> {
        let (now, earlier, mut found) = (Instant::now(), std::mem::take(&mut self.next_looks), Vec::new());
        let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
        for pid in entries.filter_map(|entry| entry.file_name().to_str()?.parse::<u32>().ok()) {
            if let Some(next) = earlier.get(&pid).filter(|next| **next > now) {
                self.next_looks.insert(pid, *next);
            } else if !is_taken(pid)
                && let Some(stat) = Stat::of(pid)
            {
                let started = self.booted.plus(from_ticks(stat.process.start_ticks));
                let age = uptime().0.saturating_sub(from_ticks(stat.process.start_ticks).0);
                match (age >= YOUNGEST.0).then(|| examine(&stat, started)).flatten() {
                    Some(jvm) => found.push(jvm),
                    None => {
                        let pause = Duration::from_nanos(age / 4).min(LONGEST_BETWEEN_LOOKS);
                        self.next_looks.insert(pid, now + pause);
                    }
                }
            }
        }
        found
    }
}

fn examine(stat: &Stat, started: Timestamp) -> Option<Found> {
    let pid = stat.process.pid;
    let (pod, container) = container_of(&read(&format!("/proc/{pid}/cgroup"))?)?;
    let tasks = fs::read_dir(format!("/proc/{pid}/task")).ok()?.flatten().take(THREADS_LOOKED_AT);
    let mut names = tasks.filter_map(|task| fs::read_to_string(task.path().join("comm")).ok());
    if stat.name != "java" && !names.any(|name| name == "VM Thread\n" || name.starts_with("JIT Compilation"))
    {
        return None;
    }
    let status = read(&format!("/proc/{pid}/status"))?;
    let inner = status.lines().find_map(|line| line.strip_prefix("NSpid:")?.split_whitespace().last());
    Some(Found {
        process: stat.process,
        inner_pid: inner.and_then(|pid| pid.parse().ok()),
        started,
        pod,
        container,
    })
}

impl Stat {
    /// None for a process that has ended.
    fn of(pid: u32) -> Option<Self> {
        let text = read(&format!("/proc/{pid}/stat"))?;
        let jetlag_attach::Stat { name, cpu_ticks, start_ticks } = jetlag_attach::Stat::parse(&text)?;
        let process = ProcessId { pid, start_ticks };
        Some(Self { process, cpu_time: from_ticks(cpu_ticks), name: name.to_owned() })
    }
}

impl ProcessId {
    pub fn parse(text: &str) -> Option<Self> {
        let (pid, start_ticks) = text.split_once('-')?;
        Some(Self { pid: pid.parse().ok()?, start_ticks: start_ticks.parse().ok()? })
    }

    /// None once it has ended.
    pub fn stat(self) -> Option<Stat> {
        Stat::of(self.pid).filter(|stat| stat.process == self)
    }

    pub fn for_attach(self) -> Pid {
        Pid(self.pid)
    }
}

impl fmt::Display for ProcessId {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}-{}", self.pid, self.start_ticks)
    }
}

/// A process's name may be any bytes.
fn read(path: &str) -> Option<String> {
    Some(String::from_utf8_lossy(&fs::read(path).ok()?).into_owned())
}

fn from_ticks(ticks: u64) -> Nanos {
    Nanos(Nanos::SECOND.0 / rustix::param::clock_ticks_per_second()).times(ticks)
}

fn uptime() -> Nanos {
    Nanos::SECOND.times(rustix::time::clock_gettime(rustix::time::ClockId::Boottime).tv_sec.cast_unsigned())
}
