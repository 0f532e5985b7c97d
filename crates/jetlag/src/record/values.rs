//! Reads the lengths of time and the sizes that the commands take.

use std::time::Duration;

use jetlag_profile::Nanos;

const TIME_UNITS: [(&str, f64); 6] =
    [("us", 1e-6), ("ms", 1e-3), ("s", 1.0), ("m", 60.0), ("h", 3_600.0), ("d", 86_400.0)];
const MIB: f64 = (1 << 20) as f64;

/// A bare number counts seconds.
pub fn duration(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().ok().or_else(|| quantity(text, &TIME_UNITS));
    let seconds = seconds.filter(|seconds| (0.1..=7.0 * 86_400.0).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("give a time from 100ms to 7d, such as 30s or 5m".into())
}

pub fn period(text: &str) -> Result<Nanos, String> {
    let seconds = quantity(text, &TIME_UNITS).filter(|seconds| *seconds >= 1.0);
    seconds
        .map(|seconds| Nanos((seconds * 1e9) as u64))
        .ok_or("give a time from 1s up, such as 30m, 12h or 7d".into())
}

pub fn interval(text: &str) -> Result<Duration, String> {
    let micros = quantity(text, &TIME_UNITS).map(|seconds| (seconds * 1e6).round() as u64);
    let micros = micros.filter(|micros| (100..=1_000_000).contains(micros));
    micros.map(Duration::from_micros).ok_or("give a time from 100us to 1s, such as 10ms".into())
}

/// Zero for `off`.
pub fn interval_or_off(text: &str) -> Result<Duration, String> {
    if text == "off" { Ok(Duration::ZERO) } else { interval(text) }
}

pub fn size(text: &str) -> Result<u64, String> {
    let bytes = disk_size(text).ok().filter(|bytes| *bytes <= 1 << 40);
    bytes.ok_or("give a size from 1MiB to 1TiB, such as 200MiB".into())
}

/// All units count in 1,024s, as the JVM's do.
pub fn disk_size(text: &str) -> Result<u64, String> {
    let text = text.to_lowercase();
    let units = [("", 1.0), ("k", 1024.0), ("m", MIB), ("g", MIB * 1024.0), ("t", MIB * MIB)];
    let bytes = quantity(text.trim_end_matches('b').trim_end_matches('i'), &units);
    bytes
        .filter(|bytes| *bytes >= MIB)
        .map(|bytes| bytes as u64)
        .ok_or("give a size from 1MiB up, such as 50GiB".into())
}

fn quantity(text: &str, units: &[(&str, f64)]) -> Option<f64> {
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let (_, scale) = units.iter().find(|(name, _)| *name == unit)?;
    Some(number.trim().parse::<f64>().ok()? * scale)
}
