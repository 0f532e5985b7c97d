//! How many processors a JVM was allowed. Thread loads are shares of those, and no event before JDK 17 says.

use crate::accounts::{CpuUse, Processors};
use crate::jvm::JvmFacts;
use crate::runtime::Reading;

/// The `busy` of `readings` is a share of all processors. `whole_loads` are the JVM's shares of its machine.
pub(super) fn count<'a>(
    facts: &JvmFacts,
    readings: &[CpuUse],
    whole_loads: impl Iterator<Item = &'a Reading>,
) -> Option<Processors> {
    let stated = facts.option("-XX:ActiveProcessorCount=").and_then(|count| count.parse().ok());
    let known = stated.filter(|count| *count > 0).or(facts.container_processors).or(by_gc_threads(facts));
    // No thread runs on more than one.
    let most = (1.001 / readings.iter().map(|reading| reading.busy).fold(0.0, f64::max)) as u64;
    if let Some(count) = known.filter(|count| *count <= most) {
        return Some(Processors { count, is_guess: false });
    }
    let machine = facts.hardware_threads?;
    let by_load = by_whole_load(readings, whole_loads).map(|share| (share * machine as f64).round() as u64);
    let count = by_load.unwrap_or(machine).min(machine).min(most).max(1);
    Some(Processors { count, is_guess: count > 1 })
}

/// These collectors take a thread for each of eight processors, and five for each eight beyond.
fn by_gc_threads(facts: &JvmFacts) -> Option<u64> {
    let follows_processors = |name: &String| ["G1New", "ParallelScavenge", "ParNew"].contains(&name.as_str());
    let is_default = facts.options.is_some() && facts.option("-XX:ParallelGCThreads=").is_none();
    let threads = facts.parallel_gc_threads.filter(|threads| is_default && *threads < 10_000)?;
    let gives_threads = |count: &u64| count.min(&8) + count.saturating_sub(8) * 5 / 8 == threads;
    let count = facts.hardware_threads.into_iter().chain(threads..=2 * threads).find(gives_threads);
    count.filter(|_| facts.collectors.iter().flatten().any(follows_processors))
}

/// The JVM's share of the machine's processors: what it used of those, over what its threads used of its own.
fn by_whole_load<'a>(readings: &[CpuUse], whole_loads: impl Iterator<Item = &'a Reading>) -> Option<f64> {
    let measured = readings.iter().map(|reading| reading.span).reduce(|one, other| one.hull(other))?;
    let whole: Vec<f64> =
        whole_loads.filter(|load| measured.contains(load.time)).map(|load| load.value).collect();
    let threads: f64 = readings.iter().map(|reading| reading.busy * reading.span.duration().0 as f64).sum();
    let threads = threads / measured.duration().0 as f64;
    (!whole.is_empty() && threads > 0.0).then(|| whole.iter().sum::<f64>() / whole.len() as f64 / threads)
}
