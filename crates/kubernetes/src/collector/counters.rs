//! A container's memory and CPU throttling.

use std::fs::File;
use std::os::unix::fs::FileExt;

use jetlag_attach::Jvm;
use jetlag_attach::memory::Memory;
use jetlag_batch::CounterReading;
use jetlag_profile::{Counter, Nanos, Timestamp};

const MEMORY_FILES: [&str; 7] = [
    "memory.current",
    "memory.max",
    "memory.events",
    "memory.usage_in_bytes",
    "memory.limit_in_bytes",
    "memory.oom_control",
    "memory.stat",
];
/// Memory is read each second, and kept this often unless it moves.
const KEPT_EVERY: Nanos = Nanos::SECOND.times(15);

/// Its files are held open, so a reading needs no lookup in the container.
pub struct Counters {
    files: Vec<(&'static str, File)>,
    readings: Vec<CounterReading>,
    latest: Option<CounterReading>,
    kept_memory: u64,
    kept_all_at: Timestamp,
    /// All periods, and the throttled ones.
    periods: Option<(u64, u64)>,
    earlier_oom_kills: u64,
}

impl Counters {
    pub fn of(jvm: &Jvm) -> Self {
        let mut files = jvm.cgroup_files("memory", &MEMORY_FILES);
        files.extend(jvm.cgroup_files("cpu", &["cpu.stat"]));
        Self::new(files)
    }

    fn new(files: Vec<(&'static str, File)>) -> Self {
        let (readings, latest, kept_memory, kept_all_at, periods, earlier_oom_kills) = Default::default();
        let counters = Self { files, readings, latest, kept_memory, kept_all_at, periods, earlier_oom_kills };
        Self { earlier_oom_kills: counters.oom_kills(), ..counters }
    }

    pub fn read(&mut self, time: Timestamp) {
        let reading = |name: Counter, value: f64| CounterReading { name: name.0.into(), time, value };
        let is_due = time.since(self.kept_all_at) >= KEPT_EVERY;
        if let Some(memory) = Memory::even_if_unlimited(|name| self.text(name)) {
            self.latest = Some(reading(Counter::CONTAINER_MEMORY, memory.used as f64));
            if is_due || memory.used.abs_diff(self.kept_memory) > self.kept_memory / 100 {
                self.kept_memory = memory.used;
                self.readings.extend(self.latest.take());
            }
            if is_due && memory.is_limited() {
                self.readings.push(reading(Counter::CONTAINER_MEMORY_LIMIT, memory.limit as f64));
            }
        }
        if is_due {
            self.kept_all_at = time;
            self.earlier_oom_kills = self.oom_kills();
            let periods = self.figure("cpu.stat", "nr_periods").zip(self.figure("cpu.stat", "nr_throttled"));
            if let (Some(before), Some(now)) = (std::mem::replace(&mut self.periods, periods), periods)
                && now.0 > before.0
            {
                let share = now.1.saturating_sub(before.1) as f64 / (now.0 - before.0) as f64;
                self.readings.push(reading(Counter::CONTAINER_THROTTLING, share.min(1.0)));
            }
        }
    }

    /// With the latest reading of memory, which may be the last before a kill.
    pub fn take(&mut self) -> Vec<CounterReading> {
        self.readings.drain(..).chain(self.latest.take()).collect()
    }

    /// Whether the kernel has just killed a process there. Kubernetes does not say so if the container lives on.
    pub fn saw_oom_kill(&self) -> bool {
        self.oom_kills() > self.earlier_oom_kills
    }

    fn oom_kills(&self) -> u64 {
        ["memory.events", "memory.oom_control"]
            .iter()
            .find_map(|file| self.figure(file, "oom_kill"))
            .unwrap_or(0)
    }

    fn figure(&self, file: &str, name: &str) -> Option<u64> {
        self.text(file)?.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(' ')?.parse().ok())
    }

    fn text(&self, name: &str) -> Option<String> {
        let mut bytes = [0; 8192];
        let count = self.files.iter().find(|file| file.0 == name)?.1.read_at(&mut bytes, 0).ok()?;
        String::from_utf8(bytes[..count].to_vec()).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn version_2_gives_memory_when_it_moves_and_throttling_as_a_share() {
        let names = ["memory.current", "memory.max", "memory.events", "cpu.stat"];
        let mut counters = Counters::new(names.map(|name| (name, tempfile::tempfile().unwrap())).into());
        let mut step = |second: u64, used: u32, periods: u32, throttled: u32| {
            let cpu = format!("nr_periods {periods}\nnr_throttled {throttled}\n");
            let texts = [format!("{used}\n"), "9000\n".into(), "oom 0\noom_kill 0\n".into(), cpu];
            for ((_, file), text) in counters.files.iter().zip(texts) {
                file.write_all_at(text.as_bytes(), 0).unwrap();
            }
            counters.read(Timestamp(0).plus(Nanos::SECOND.times(second)));
        };
        step(100, 1000, 100, 10);
        step(101, 1001, 110, 10);
        step(102, 2000, 120, 10);
        step(115, 2000, 200, 35);
        step(116, 2001, 210, 35);
        let taken = counters.take();
        let values = |name: Counter| -> Vec<f64> {
            taken.iter().filter(|reading| reading.name == name.0).map(|reading| reading.value).collect()
        };
        assert_eq!(values(Counter::CONTAINER_MEMORY), [1000.0, 2000.0, 2000.0, 2001.0]);
        assert_eq!(
            (values(Counter::CONTAINER_MEMORY_LIMIT), values(Counter::CONTAINER_THROTTLING)),
            (vec![9000.0; 2], vec![0.25])
        );
        assert!(!counters.saw_oom_kill());
        counters.files[2].1.write_all_at(b"oom 1\noom_kill 1\n", 0).unwrap();
        assert!(counters.saw_oom_kill());
    }
}
