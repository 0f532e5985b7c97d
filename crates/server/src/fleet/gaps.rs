//! The times in a range for which data is missing.

use jetlag_analysis::format;
use jetlag_batch::{Reason, Target};
use jetlag_profile::{Nanos, Profile, TimeRange};

use super::scope_state::{Member, ScopeState};
use crate::views::Gap;

/// A shorter break between two chunks is a recorder's restart.
const SHORTEST_HOLE: Nanos = Nanos::SECOND.times(2);

/// Those that the log knows, and the other holes between a JVM's first data and its last. In time order.
pub fn find(scope_state: &ScopeState, profile: &Profile) -> Vec<Gap> {
    let range = scope_state.times.range;
    let mut gaps: Vec<Gap> = Vec::new();
    for gap in &scope_state.gaps {
        let TimeRange { start: from, end: to } = gap.range.held_to(range);
        let (namespace, service, pod) = (gap.namespace.clone(), gap.service.clone(), gap.pod.clone());
        let target = Target { namespace, service, pod, ..Target::default() }.to_string();
        gaps.push(Gap { from, to, target, outcome: Some(gap.outcome), reason: gap.reason.clone() });
    }
    let scope = Vec::from_iter(scope_state.members.iter().map(|member| member.known.id));
    for (member, jvm) in scope_state.members.iter().zip(&profile.jvms) {
        let Some(expected) = member.known.recorded.map(|recorded| recorded.held_to(range)) else { continue };
        let logged =
            scope_state.gaps.iter().filter(|gap| gap.is_of(&member.known.target)).map(|gap| gap.range);
        let edges = [expected.start, expected.end].map(|edge| TimeRange { start: edge, end: edge });
        let known =
            (jvm.recorded.iter().copied().chain(member.known.recorded_elsewhere(&scope)).chain(logged))
                .map(|known| known.held_to(expected));
        for pair in TimeRange::union(known.chain(edges)).windows(2) {
            let hole = TimeRange { start: pair[0].end, end: pair[1].start };
            if hole.duration() >= SHORTEST_HOLE {
                let (target, reason) = (member.known.target.to_string(), reason(member, hole));
                gaps.push(Gap { from: hole.start, to: hole.end, target, outcome: None, reason });
            }
        }
    }
    gaps.sort_by_key(|gap| gap.from);
    gaps
}

pub fn reason(member: &Member, hole: TimeRange) -> String {
    let middle = hole.start.plus(Nanos(hole.duration().0 / 2));
    match member.statuses.iter().find(|status| status.since <= middle) {
        Some(status) if status.reason != Reason::Accepted => status.cause.clone(),
        _ => "no batch came for this time".to_owned(),
    }
}

pub fn note(gaps: &[Gap]) -> Option<String> {
    let longest = gaps.iter().max_by_key(|gap| gap.to.since(gap.from))?;
    let outcome = longest.outcome.map_or(String::new(), |outcome| format!(" ({})", outcome.name()));
    let length = match longest.to.since(longest.from) {
        length if length <= Nanos::MILLISECOND => "at".to_owned(),
        length => format!("for {} from", format::duration(length.0)),
    };
    Some(format!(
        "The data has {}, so totals are too low. {} of {} {length} {:.0}{outcome}: {}.",
        format::counted(gaps.len() as u64, "gap"),
        if gaps.len() == 1 { "It is" } else { "The longest is" },
        longest.target,
        longest.from,
        longest.reason.trim_end_matches('.'),
    ))
}
