//! Why a view is empty, where target status and ingestion know better than the profile.

use jetlag_analysis::format;
use jetlag_analysis::views::{Evidence, EvidenceStatus};
use jetlag_batch::Reason;
use jetlag_profile::{Nanos, Profile, TimeRange};

use super::scope_state::{Member, ScopeState};

const SEE_INGESTION: &str = "Look at ingestion health, or run `jetlag status`.";

/// The first batch of a JVM is there by then.
const FIRST_BATCH: Nanos = Nanos::MINUTE;

fn evidence(status: EvidenceStatus, explanation: String, next_check: impl Into<String>) -> Option<Evidence> {
    Some(Evidence { status, explanation, next_check: next_check.into() })
}

pub fn has_data(profile: &Profile, range: TimeRange) -> bool {
    profile.jvms.iter().any(|jvm| range.covered_by(&jvm.recorded) > Nanos(0))
}

/// None when the scope was recorded in the range and nothing of it is known to be lost.
pub fn of_fleet(scope_state: &ScopeState, profile: &Profile) -> Option<Evidence> {
    // A JVM that is not profiled does not explain why another, which is, has nothing to show.
    if has_data(profile, scope_state.times.range) {
        of_gaps(scope_state)
    } else {
        Some(without_data(scope_state))
    }
}

pub fn without_data(scope_state: &ScopeState) -> Evidence {
    let found = of_statuses(scope_state).or_else(|| of_gaps(scope_state)).or_else(|| of_silence(scope_state));
    found.unwrap_or_else(|| no_target(scope_state))
}

fn no_target(scope_state: &ScopeState) -> Evidence {
    let (explanation, next_check) = match (scope_state.nearest_data(), scope_state.others.is_empty()) {
        (Some(TimeRange { start, end }), _) => (
            "No JVM of this scope was being recorded in this range.",
            format!("Choose another range. The nearest data runs from {start:.0} to {end:.0}."),
        ),
        (None, false) => (
            "No JVM of this scope is known in this range.",
            "Choose another range, and look at the target status there.".into(),
        ),
        (None, true) => (
            "No known JVM matches this scope.",
            "Check the namespace, service, Pod and labels against the target status, or `jetlag status`."
                .into(),
        ),
    };
    Evidence { status: EvidenceStatus::NoMatchingTarget, explanation: explanation.into(), next_check }
}

/// What a reason means for a view, in the order that they win.
fn status_of(reason: Reason) -> Option<EvidenceStatus> {
    match reason {
        Reason::Accepted => None,
        Reason::DisabledByMetadata | Reason::InvalidMetadata | Reason::StartupDelay => {
            Some(EvidenceStatus::ProfilingDisabled)
        }
        Reason::TemporaryExpired => Some(EvidenceStatus::TemporaryExpired),
        Reason::UnsupportedJvm
        | Reason::LowMemoryHeadroom
        | Reason::ProfilerConflict
        | Reason::AttachFailed => Some(EvidenceStatus::UnsupportedRuntime),
    }
}

/// The member whose reason explains most.
pub fn most_telling(scope_state: &ScopeState) -> Option<(&Member, EvidenceStatus)> {
    let troubled =
        scope_state.members.iter().filter_map(|member| Some((member, status_of(member.status().reason)?)));
    troubled.min_by_key(|(member, status)| (*status as u8, std::cmp::Reverse(member.status().seen)))
}

fn of_statuses(scope_state: &ScopeState) -> Option<Evidence> {
    let (member, status) = most_telling(scope_state)?;
    let (own, target) = (member.status(), &member.known.target);
    evidence(
        status,
        format!("{target} is not being profiled (`{}`). {}", own.reason.name(), own.cause),
        own.remedy,
    )
}

fn of_gaps(scope_state: &ScopeState) -> Option<Evidence> {
    let last = scope_state.gaps.last()?;
    let explanation = format!(
        "Batches for this range are missing, in {}. The last was `{}`: {}.",
        format::counted(scope_state.gaps.len() as u64, "gap"),
        last.outcome.name(),
        last.reason.trim_end_matches('.')
    );
    evidence(EvidenceStatus::IngestionGap, explanation, SEE_INGESTION)
}

/// For a JVM that its collector says is being profiled.
fn of_silence(scope_state: &ScopeState) -> Option<Evidence> {
    let (range, now) = (scope_state.times.range, scope_state.times.now);
    let profiled = scope_state.members.iter().filter_map(|member| Some((member, member.statuses.first()?)));
    let (member, status) =
        profiled.filter(|(_, status)| status.seen >= range.start).min_by_key(|(_, status)| status.since)?;
    let target = &member.known.target;
    if now.since(status.since.max(range.start)) < FIRST_BATCH {
        let explanation =
            format!("{target} is being profiled, and its batch for this time is still on its way.");
        evidence(
            EvidenceStatus::NoSamplesInRange,
            explanation,
            "Wait half a minute, or choose an earlier range.",
        )
    } else {
        let explanation = format!("{target} is said to be profiled, and no batch came for this range.");
        evidence(EvidenceStatus::IngestionGap, explanation, SEE_INGESTION)
    }
}
