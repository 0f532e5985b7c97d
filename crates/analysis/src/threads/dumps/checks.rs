//! The dumps of a range, parsed.

use jetlag_profile::{JvmId, Profile, TimeRange, Timestamp};

use super::dump::Dump;
use super::{hotspot, openj9, thread_info};
use crate::base::evidence::{evidence, outside_recording};
use crate::views::{Evidence, EvidenceStatus};

/// One look at all threads of one JVM.
pub struct Check<'a> {
    pub jvm: JvmId,
    pub time: Timestamp,
    pub dump: Dump<'a>,
}

pub struct Checks<'a> {
    /// In time order.
    pub readable: Vec<Check<'a>>,
    /// Dumps in which no thread could be made out. They check nothing.
    pub unreadable: Vec<Check<'a>>,
}

impl<'a> Checks<'a> {
    pub fn within(profile: &'a Profile, range: TimeRange) -> Self {
        let dumps = profile.dumps.iter().filter(|dump| is_within(dump.time, range));
        let checks = dumps.map(|dump| Check { jvm: dump.jvm, time: dump.time, dump: parse(&dump.text) });
        let (unreadable, readable): (Vec<_>, _) = checks.partition(|check| check.dump.threads.is_empty());
        Self { readable, unreadable }
    }

    /// Why nothing in `range` was readable.
    pub fn why_none(&self, profile: &Profile, range: TimeRange) -> Evidence {
        const TAKE_ONE: &str = "Run `jetlag deadlocks --pid PID` now, or record with `jetlag record`, which \
            takes a dump at the end.";
        outside_recording(profile, range).unwrap_or_else(|| {
            if self.unreadable.iter().any(|check| is_within(check.time, range)) {
                let explanation = "The thread dumps are empty, or in neither HotSpot's nor OpenJ9's format.";
                evidence(EvidenceStatus::MissingStackFrames, explanation, TAKE_ONE)
            } else if profile.dumps.is_empty() {
                evidence(EvidenceStatus::NotRecorded, "The recording did not include thread dumps.", TAKE_ONE)
            } else {
                let explanation = "No thread dump was taken in this range.";
                evidence(EvidenceStatus::NoSamplesInRange, explanation, "Widen the time range.")
            }
        })
    }
}

/// The end counts, because a recorder takes its last dump as it stops.
pub fn is_within(time: Timestamp, range: TimeRange) -> bool {
    range.start <= time && time <= range.end
}

pub fn parse(text: &str) -> Dump<'_> {
    if thread_info::is_format_of(text) {
        thread_info::parse(text)
    } else if openj9::wrote(text) {
        openj9::parse(text)
    } else {
        hotspot::parse(text)
    }
}
