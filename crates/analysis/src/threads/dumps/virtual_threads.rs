//! Whether a JVM has virtual threads. A dump shows only those that run, so it says nothing of their deadlocks.

use jetlag_profile::import::CARRIER_KEEP_ALIVE;
use jetlag_profile::{Counter, Id, Profile, Reading};

use super::checks::Check;
use super::dump::Thread;
use crate::base::has_had_virtual_threads;

const FIRST_WITH_VIRTUAL_THREADS: u32 = 19;
/// From here on, the first virtual thread starts a platform thread that never ends.
const FIRST_WITH_UNBLOCKER: u32 = 24;

/// At the time of a complete dump. None when nothing tells.
pub fn are_in_use(profile: &Profile, check: &Check) -> Option<bool> {
    let serves_them =
        |thread: &Thread| thread.carries.is_some() || thread.name.starts_with("VirtualThread-un");
    if has_had_virtual_threads(profile, check.jvm) || check.dump.threads.iter().any(serves_them) {
        return Some(true);
    }
    let version = profile.jvms.get(check.jvm.index()).and_then(|jvm| feature(jvm.facts.version.as_deref()?));
    let would_show =
        version.is_some_and(|version| !(FIRST_WITH_VIRTUAL_THREADS..FIRST_WITH_UNBLOCKER).contains(&version));
    // One that came after the reading would still have its carrier, which the JDK's recorder names.
    let is_fresh =
        |reading: &Reading| reading.jvm == check.jvm && check.time.since(reading.time) < CARRIER_KEEP_ALIVE;
    (would_show || profile.runtime.readings(&Counter::VIRTUAL_THREADS).iter().any(is_fresh)).then_some(false)
}

/// The 21 of `21.0.3+9`, or the 8 of `1.8.0_472`.
fn feature(version: &str) -> Option<u32> {
    version
        .strip_prefix("1.")
        .unwrap_or(version)
        .split(|each: char| !each.is_ascii_digit())
        .next()?
        .parse()
        .ok()
}
