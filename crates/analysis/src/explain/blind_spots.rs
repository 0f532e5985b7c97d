//! What could be wrong without any rule seeing it, though the rule ran.

use hashbrown::HashSet;
use jetlag_profile::{JvmId, Kind, Track};

use super::context::{Context, WALL};
use crate::base::evidence::RECORD_WITH_AGENT;
use crate::base::misses_virtual_waits;
use crate::format::{counted, duration};
use crate::views::{BlindSpot, BlindTopic, Grade, Topic};

/// Less may well fall between two bouts of a fault.
const SHORTEST_SECONDS: f64 = 10.0;

/// Those of this recording first, then those of every recording.
pub fn find(context: &Context) -> Vec<BlindSpot> {
    let has_virtual_threads = context.jvms().any(|jvm| misses_virtual_waits(context.profile, jvm));
    let spots = [
        (BlindTopic::Gaps, finding_of(context, &[Topic::Gaps])),
        (BlindTopic::UnrecordedJvms, unrecorded_jvms(context)),
        (
            BlindTopic::LostSamples,
            finding_of(
                context,
                &[Topic::MissingTime, Topic::LostSamples, Topic::FailedWalks, Topic::LostData],
            ),
        ),
        (BlindTopic::ShortRecording, short_recording(context)),
        (BlindTopic::ShortWaits, short_waits(context)),
        (
            BlindTopic::VirtualThreads,
            has_virtual_threads.then(|| {
                "Virtual threads' waits for locks, I/O and each other may be missing. \
                 `jcmd PID Thread.dump_to_file FILE` shows where they wait."
                    .to_owned()
            }),
        ),
        (
            BlindTopic::OffHeapMemory,
            Some(
                "Growth of memory outside the heap is not judged. Watch the process's resident size."
                    .to_owned(),
            ),
        ),
        (
            BlindTopic::RareSlowRequests,
            Some(
                "The rules go by averages, which hide a rare slow request. Narrow the range to one."
                    .to_owned(),
            ),
        ),
    ];
    spots.into_iter().filter_map(|(topic, reason)| Some(BlindSpot { topic, reason: reason? })).collect()
}

fn finding_of(context: &Context, topics: &[Topic]) -> Option<String> {
    let mut checks = context.fidelity.checks.iter();
    let worst = checks.find(|check| check.grade >= Grade::Warning && topics.contains(&check.topic))?;
    Some(format!("`jetlag fidelity` warns: {}. It also has a remedy.", worst.title))
}

/// A rule runs as soon as one JVM has what it needs.
fn unrecorded_jvms(context: &Context) -> Option<String> {
    let mut lacking = HashSet::new();
    for kind in [Kind::Cpu, Kind::Io, Kind::Alloc, Kind::Lock] {
        let having = HashSet::<JvmId>::from_iter(context.sources(Track::Kind(kind)).map(|source| source.jvm));
        lacking.extend(context.jvms().filter(|jvm| !having.is_empty() && !having.contains(jvm)));
    }
    let all = context.profile.jvms.len();
    let lacking = lacking.len() + all - context.profile.recorded_jvms().count();
    (lacking > 0).then(|| {
        let all = counted(all as u64, "JVM");
        format!("For {lacking} of {all}, some or all kinds were not recorded. Look at each by itself.")
    })
}

fn short_recording(context: &Context) -> Option<String> {
    let longest = context.profile.jvms.iter().map(|jvm| context.range.covered_by(&jvm.recorded).0).max()?;
    ((longest as f64) < SHORTEST_SECONDS * 1e9).then(|| {
        format!(
            "{} is too short to catch a fault that comes and goes. Look at a longer time.",
            duration(longest)
        )
    })
}

fn short_waits(context: &Context) -> Option<String> {
    let is_sampled = |jvm| context.sources(WALL).any(|source| source.jvm == jvm);
    let timed = [Track::Kind(Kind::Lock), Track::Kind(Kind::Io), Track::OtherWaits]
        .map(|track| context.sources(track));
    let unsampled = Vec::from_iter(context.jvms().filter(|jvm| !is_sampled(*jvm)));
    let sources = timed.into_iter().flatten().filter(|source| unsampled.contains(&source.jvm));
    let short = match sources.map(|source| source.threshold).max()? {
        Some(threshold) if threshold.0 == 0 => "Waits".to_owned(),
        Some(threshold) => format!("Waits under {} and those", duration(threshold.0)),
        None => "Short waits and those".to_owned(),
    };
    Some(format!("{short} that had not ended have no event. {RECORD_WITH_AGENT} samples them."))
}
