//! Why a view is empty, and what to check next.

use jetlag_profile::{Kind, Profile, TimeRange};

use super::{Selected, notes};
use crate::format;
use crate::views::{Evidence, EvidenceStatus, Scope};

/// The remedy for all that only the agent records. With the flag, a JVM that refuses the agent says why.
pub(crate) const RECORD_WITH_AGENT: &str = "`jetlag record --engine agent`";

const PROFILE_SETTINGS: &str = "`jcmd PID JFR.start settings=profile duration=60s filename=out.jfr`";

pub(crate) fn evidence(
    status: EvidenceStatus,
    explanation: impl Into<String>,
    next_check: impl Into<String>,
) -> Evidence {
    Evidence { status, explanation: explanation.into(), next_check: next_check.into() }
}

/// Set when no JVM was being recorded at any time in `range`.
pub(crate) fn outside_recording(profile: &Profile, range: TimeRange) -> Option<Evidence> {
    let is_recorded =
        profile.jvms.iter().flat_map(|jvm| &jvm.recorded).any(|recorded| recorded.overlaps(range));
    let TimeRange { start, end } = profile.range();
    (!is_recorded).then(|| {
        let next_check =
            format!("Choose a range within the recording, which runs from {start:.3} to {end:.3}.");
        evidence(EvidenceStatus::NoMatchingTarget, "No JVM was being recorded in this range.", next_check)
    })
}

/// For events that the JDK's own recorder can write.
pub(crate) fn not_recorded(what: &str) -> Evidence {
    let next_check = format!(
        "Record again with `jetlag record`, or with the JDK's `profile` settings: {PROFILE_SETTINGS}."
    );
    evidence(EvidenceStatus::NotRecorded, format!("The recording did not include {what}."), next_check)
}

pub(crate) fn kind_not_recorded(kind: Kind) -> Evidence {
    match kind {
        Kind::Wall => evidence(
            EvidenceStatus::NotRecorded,
            "The recording has no wall-clock samples. The JDK's own recorder cannot take them.",
            format!(
                "Record with {RECORD_WITH_AGENT}, which samples every thread, running or waiting. \
                     Meanwhile the lock, I/O and thread views show the waits that were recorded."
            ),
        ),
        _ => {
            let (what, remedy) = kind.info().when_missing;
            let usual = not_recorded(what);
            Evidence { next_check: remedy.map_or(usual.next_check, str::to_owned), ..usual }
        }
    }
}

/// For a selection in which no sample has a stack.
pub(crate) fn for_samples(selected: &Selected, scope: &Scope) -> Evidence {
    if scope.samples > 0 {
        return evidence(
            EvidenceStatus::MissingStackFrames,
            format!(
                "The recorder wrote {} here, all without a stack.",
                format::counted(scope.samples, "event")
            ),
            "Record again with `stackTrace=true` for these events, or on a newer JVM: some leave stacks out.",
        );
    }
    if let Some(evidence) = outside_recording(selected.profile, selected.range) {
        return evidence;
    }
    if scope.source.is_none() {
        return kind_not_recorded(scope.kind);
    }
    let threshold =
        selected.sources().filter_map(|source| source.threshold).max().filter(|threshold| threshold.0 > 0);
    let next_check = if scope.hidden_idle > 0 {
        "All of it is idle time. Show that with the idle switch, or `--idle`.".to_owned()
    } else if scope.hidden_jvm_threads > 0 {
        "All of it is in the JVM's own threads. Show those with the expert view, or `--view expert`."
            .to_owned()
    } else if scope.hidden_idle_jvm_threads > 0 {
        "All of it is idle time of the JVM's own threads. Show that with the expert view and the idle switch, \
         or `--view expert --idle`."
            .to_owned()
    } else if selected.contains.has_unknown_name() {
        "A name in the filter on stacks is in none of them. Write it in full, as in `com.acme.Cart.add`."
            .to_owned()
    } else if selected.is_narrowed() {
        "Widen the time range, or remove the filters on threads, stacks and subject.".to_owned()
    } else if let Some(threshold) = threshold {
        format!(
            "Waits under {} have no event, nor has one that never ended. Look for stuck threads in the thread dumps, \
             or record with a lower threshold.",
            format::duration(threshold.0)
        )
    } else {
        "Record again while the problem is happening, or for longer.".to_owned()
    };
    match notes::unseen_virtual_waits(selected, scope.kind) {
        Some(hole) => {
            evidence(EvidenceStatus::NoSamplesInRange, format!("Nothing was seen here. {hole}"), next_check)
        }
        None => nothing_happened(&next_check),
    }
}

pub(crate) fn nothing_happened(next_check: &str) -> Evidence {
    evidence(
        EvidenceStatus::NoSamplesInRange,
        "This was recorded, and nothing happened in this scope and range.",
        next_check,
    )
}
