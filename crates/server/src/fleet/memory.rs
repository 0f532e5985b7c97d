//! The evidence on an OOM kill: what the collector saw of a JVM's end, beside what the JVM recorded.

use std::cmp::Reverse;

use jetlag_analysis::request::ChartOptions;
use jetlag_analysis::{JvmMemory, USUAL_LOSS, format};
use jetlag_profile::{Nanos, TimeRange};
use serde::Deserialize;
use utoipa::IntoParams;

use super::scope_state::{LONGEST_SILENCE, Member};
use super::{Fleet, Loaded, evidence, gaps, health};
use crate::api::Subject;
use crate::error::ApiError;
use crate::views::{Gap, Incident, Investigation, Suspect};

const MOST_SUSPECTS: usize = 100;

#[derive(Default, Deserialize, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct JvmChoice {
    /// A suspect's id. By default the first.
    pub jvm: Option<String>,
}

pub fn incident(
    fleet: &Fleet,
    subject: &Subject,
    choice: &JvmChoice,
    chart: &ChartOptions,
) -> Result<Incident, ApiError> {
    let Loaded { analyzer, scope_state, .. } = fleet.load(subject, JvmMemory::needs(chart))?;
    let (profile, range) = (analyzer.profile(), scope_state.times.range);
    let (members, all_gaps) =
        (JvmMemory::all(profile, range).zip(&scope_state.members), gaps::find(&scope_state, profile));
    let scope = Vec::from_iter(scope_state.members.iter().map(|member| member.known.id));
    let mut cases: Vec<(Suspect, JvmMemory, &Member)> = members
        .filter(|(_, member)| member.end().is_none_or(|end| end.time >= range.start))
        .filter(|(_, member)| !member.known.is_another_name(&scope))
        .map(|(case, member)| {
            let has_gaps = !own_gaps(&all_gaps, member).is_empty() || stops_short(member, range);
            let case = JvmMemory { has_gaps, ..case };
            let (id, verdict) = (format!("{:x}", member.known.id.0), case.verdict(&case.memory(chart)));
            (Suspect { id, status: health::target(member), verdict }, case, member)
        })
        .collect();
    // The latest death that was profiled says most.
    cases.sort_by_key(|(suspect, _, member)| {
        (suspect.verdict.trouble, suspect.status.data_to.is_none(), Reverse(member.known.target.jvm_started))
    });

    let chosen = cases.iter().position(|(suspect, ..)| Some(&suspect.id) == choice.jvm.as_ref()).unwrap_or(0);
    let investigation = cases.get(chosen).map(|(suspect, case, member)| {
        let kin =
            || cases.iter().filter(|(.., other)| other.known.target.shares_container(&member.known.target));
        let lives = kin().map(|(.., other)| other.known.known).fold(member.known.known, TimeRange::hull);
        let charted = TimeRange { end: lives.end.plus(Nanos::SECOND), ..lives }.held_to(range);
        let memory = |case: &JvmMemory| JvmMemory { range: charted, ..*case }.memory(chart);
        let life = TimeRange { end: member.known.known.end.plus(Nanos::SECOND), ..member.known.known };
        let (own, gaps) = (life.held_to(range), own_gaps(&all_gaps, member));
        let collectors = health::collectors(fleet, &scope_state)?;
        Ok::<_, ApiError>(Investigation {
            suspect: suspect.clone(),
            from: own.start,
            to: own.end,
            charted_from: charted.start,
            charted_to: charted.end,
            memory: memory(case),
            neighbours: kin()
                .filter(|(_, other, _)| other.jvm != case.jvm)
                .map(|(_, other, _)| memory(other))
                .collect(),
            missing_end: missing_end(member, &gaps),
            gaps,
            collector: collectors.into_iter().find(|each| each.name == member.known.target.collector_name()),
        })
    });
    Ok(Incident {
        from: range.start,
        to: range.end,
        investigation: investigation.transpose()?,
        evidence: cases.is_empty().then(|| evidence::without_data(&scope_state)),
        suspect_count: cases.len() as u64,
        suspects: cases.into_iter().take(MOST_SUSPECTS).map(|(suspect, ..)| suspect).collect(),
    })
}

/// Whether it is known to have lived on in the range after its data ends. A living JVM's last batch may be on its way.
fn stops_short(member: &Member, range: TimeRange) -> bool {
    let (alive_until, allowed) =
        member.end().map_or((member.known.known.end, LONGEST_SILENCE), |end| (end.time, USUAL_LOSS));
    member.known.recorded.is_none_or(|recorded| alive_until.min(range.end).since(recorded.end) > allowed)
}

fn own_gaps(gaps: &[Gap], member: &Member) -> Vec<Gap> {
    let (name, life) = (member.known.target.to_string(), member.known.known);
    let is_own = |gap: &&Gap| gap.target == name && life.overlaps(TimeRange { start: gap.from, end: gap.to });
    gaps.iter().filter(is_own).cloned().collect()
}

fn missing_end(member: &Member, gaps: &[Gap]) -> Option<String> {
    let end = member.end()?.time;
    let Some(recorded) = member.known.recorded else {
        return Some(format!("None of this JVM was recorded. {}", member.status().cause));
    };
    let (from, reason) = match gaps.iter().find(|gap| gap.to.plus(USUAL_LOSS) >= end) {
        Some(gap) => (gap.from, gap.reason.clone()),
        None if end.since(recorded.end) > USUAL_LOSS => {
            (recorded.end, gaps::reason(member, TimeRange { start: recorded.end, end }))
        }
        None => return None,
    };
    Some(format!(
        "Data is missing for its last {}: {}.",
        format::duration(end.since(from).0),
        reason.trim_end_matches('.')
    ))
}
