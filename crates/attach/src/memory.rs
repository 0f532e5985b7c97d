//! How near a JVM's control groups are to their memory limits.

use crate::{Error, Facts, MIB, Result};

/// The recorder adds 15 to 45 MB to a JVM, which needs some room of its own as well.
pub const NEEDED: u64 = 64 * MIB;
/// The agent adds 6 to 16 MB to a JVM, which needs some room of its own as well.
pub const NEEDED_BY_AGENT: u64 = 32 * MIB;
/// What a recording may take of memory that is short, on a disk that is in memory.
const SMALLEST_BUDGET: u64 = 4 * MIB;
/// Version 1 writes "no limit" as a number just under 2^63.
const UNLIMITED_FROM: u64 = 1 << 62;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Memory {
    pub limit: u64,
    /// Without the page cache, which the kernel gives up before it kills.
    pub used: u64,
}

impl Memory {
    /// `read` gives a file of one control group, of either version. None if the group has no limit.
    pub fn of(read: impl Fn(&str) -> Option<String>) -> Option<Self> {
        Self::even_if_unlimited(read).filter(|memory| memory.is_limited())
    }

    pub fn even_if_unlimited(read: impl Fn(&str) -> Option<String>) -> Option<Self> {
        let number = |file: &str| read(file)?.trim().parse::<u64>().ok();
        let stat = read("memory.stat").unwrap_or_default();
        let figure = |name: &str| {
            stat.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(' ')?.parse::<u64>().ok())
        };
        let (limit, usage, prefix) = match number("memory.current") {
            Some(usage) => (number("memory.max").unwrap_or(u64::MAX), usage, ""),
            None => (number("memory.limit_in_bytes")?, number("memory.usage_in_bytes")?, "total_"),
        };
        // In a container, this is all that shows of the groups above.
        let limit = figure("hierarchical_memory_limit").map_or(limit, |inherited| inherited.min(limit));
        let cache = ["active_file", "inactive_file"].map(|name| figure(&format!("{prefix}{name}")));
        let used = cache.into_iter().flatten().fold(usage, u64::saturating_sub);
        Some(Self { limit, used })
    }

    pub fn is_limited(self) -> bool {
        self.limit < UNLIMITED_FROM
    }

    pub fn headroom(self) -> u64 {
        self.limit.saturating_sub(self.used)
    }

    /// What would be left once `bytes` more are in use.
    pub fn less(self, bytes: u64) -> Self {
        Self { used: self.used + bytes, ..self }
    }

    /// The size at which to stop a recording on a disk that is in this memory.
    pub fn disk_budget(self) -> u64 {
        SMALLEST_BUDGET.max(self.headroom().saturating_sub(NEEDED) / 3)
    }

    pub fn check_for_agent(self) -> Result<()> {
        self.require(NEEDED_BY_AGENT)
    }

    /// To compile all their code again, a JVM's compilers take as much as the JDK's recorder does.
    pub fn allows_recompiling(self) -> bool {
        self.less(NEEDED_BY_AGENT).require(NEEDED).is_ok()
    }

    /// For the JDK's recorder.
    pub fn check(self, jvm: &Facts) -> Result<()> {
        /// For a thread's buffers, and for its part of a thread dump.
        const NEEDED_A_THREAD: u64 = 100 << 10;
        self.require(NEEDED + NEEDED_A_THREAD * jvm.thread_names.len() as u64)
    }

    fn require(self, needed: u64) -> Result<()> {
        let Self { limit, used } = self;
        if self.headroom() < needed { Err(Error::LowMemory { used, limit, needed }) } else { Ok(()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn memory(files: &[(&str, &str)]) -> Option<Memory> {
        Memory::of(|name| files.iter().find(|file| file.0 == name).map(|file| format!("{}\n", file.1)))
    }

    #[test]
    fn room_for_the_agent_is_not_room_to_compile_again() {
        let with_free = |mebibytes: u64| Memory { limit: 300 * MIB, used: (300 - mebibytes) * MIB };
        assert!(with_free(40).check_for_agent().is_ok());
        assert_eq!([40, 95, 96].map(|free| with_free(free).allows_recompiling()), [false, false, true]);
    }

    #[test]
    fn the_page_cache_counts_as_room_in_both_versions() {
        let stat = "file 900\nshmem 400\ninactive_file 300\nactive_file 200";
        let v2 = |max: &str| memory(&[("memory.max", max), ("memory.current", "950"), ("memory.stat", stat)]);
        assert_eq!(v2("1000"), Some(Memory { limit: 1000, used: 450 }));
        assert_eq!(v2("max"), None);

        let unlimited = ("memory.limit_in_bytes", "9223372036854771712");
        let v1 = |stat: &str| memory(&[unlimited, ("memory.usage_in_bytes", "950"), ("memory.stat", stat)]);
        let stat = "active_file 1\nhierarchical_memory_limit 1000\ntotal_active_file 200";
        assert_eq!(v1(stat), Some(Memory { limit: 1000, used: 750 }));
        assert_eq!(v1(""), None);
    }
}
