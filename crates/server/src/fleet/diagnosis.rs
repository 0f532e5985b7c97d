//! "Why is this empty?": the checks, in the order that they are best made.

use jetlag_analysis::request::{ListOptions, Selection};
use jetlag_analysis::views::{Evidence, EvidenceStatus};
use jetlag_analysis::{self as analysis, format};
use jetlag_batch::{Outcome, Scope};
use jetlag_profile::{Nanos, Query};
use jetlag_store::{Grain, ReadScope};

use super::scope_state::ScopeState;
use super::{Fleet, evidence, gaps, health, restarts, services};
use crate::api::Subject;
use crate::error::ApiError;
use crate::views::{Diagnosis, DiagnosisCheck, DiagnosisStep};

const ENABLE: &str = "Send a recording with `jetlag upload FILE --server URL --namespace N --service S`. Where a collector \
                      runs, annotate the Pod with `jetlag.dev/profile-mode=continuous`.";

/// A finding, and a remedy if the check failed.
type Verdict = (String, Option<String>);

pub fn diagnose(fleet: &Fleet, subject: &Subject, scope_state: &ScopeState) -> Result<Diagnosis, ApiError> {
    let (selection, range) = (scope_state.times.select(&subject.selection), scope_state.times.range);
    let selection = Selection { fold_inlined: false, ..selection };
    let analyzer = if !selection.needs_stacks() {
        let grain = Grain::Outline(range.duration().max(Nanos::SECOND.times(15)));
        services::outline(fleet, scope_state, &scope_state.members, Query::kinds(&[selection.kind]), grain)?
            .into()
    } else {
        fleet.load(subject, analysis::SUBJECTS.needs(&selection, &ListOptions::default()))?.analyzer
    };
    let profile = analyzer.profile();
    let own = analysis::subjects(&analyzer, &selection, &ListOptions { limit: Some(0) })?.scope.evidence;
    let found = own.map(|own| evidence::of_fleet(scope_state, profile).unwrap_or(own));
    let (has_data, gaps) = (evidence::has_data(profile, range), gaps::find(scope_state, profile));
    let gap_note = gaps::note(&gaps);
    let nearest = scope_state.nearest_data().filter(|_| !has_data);

    let verdicts = [
        (DiagnosisStep::TargetStatus, target_status(scope_state)),
        (DiagnosisStep::EvidenceStatus, evidence_status(found.as_ref())),
        (DiagnosisStep::Scope, scope(fleet, scope_state)?),
        (DiagnosisStep::TimeRange, time_range(scope_state, has_data)),
        (DiagnosisStep::Ingestion, ingestion(fleet, scope_state, gap_note.clone())?),
        (DiagnosisStep::Enabling, enabling(scope_state, found.as_ref(), has_data)),
    ];
    let checks = verdicts.map(|(step, (finding, remedy))| {
        let data = nearest.filter(|_| step == DiagnosisStep::TimeRange);
        let (data_from, data_to) = (data.map(|data| data.start), data.map(|data| data.end));
        DiagnosisCheck { step, passed: remedy.is_none(), finding, remedy, data_from, data_to }
    });
    let held = scope_state.times.held.clone();
    Ok(Diagnosis {
        from: range.start,
        to: range.end,
        held,
        evidence: found,
        checks: checks.into(),
        gaps,
        gap_note,
        restarts: restarts::find(&scope_state.members, range),
    })
}

fn jvms(count: usize) -> String {
    format::counted(count as u64, "JVM")
}

fn target_status(scope_state: &ScopeState) -> Verdict {
    match (scope_state.members.len(), evidence::most_telling(scope_state)) {
        (0, _) => (
            "No JVM has a status in this scope and range.".into(),
            Some("Check the scope and the time range.".into()),
        ),
        (count, None) => (format!("{} in scope, with nothing in the way of profiling.", jvms(count)), None),
        (count, Some((member, _))) => {
            let (status, target) = (member.status(), &member.known.target);
            (
                format!("{} in scope. {target} is `{}`: {}", jvms(count), status.reason.name(), status.cause),
                Some(status.remedy),
            )
        }
    }
}

fn evidence_status(found: Option<&Evidence>) -> Verdict {
    found.map_or(("There are samples of this kind.".into(), None), |found| {
        (found.explanation.clone(), Some(found.next_check.clone()))
    })
}

/// Finds the first part of the scope that no target has.
fn scope(fleet: &Fleet, scope_state: &ScopeState) -> Result<Verdict, ApiError> {
    let known = scope_state.members.len() + scope_state.others.len();
    if known > 0 {
        return Ok((format!("The scope matches {}.", jvms(known)), None));
    }
    let (wanted, all) = (
        &scope_state.readable.scope,
        fleet.store.targets(&ReadScope { scope: Scope::default(), ..scope_state.readable.clone() })?,
    );
    let namespace = Scope { namespace: wanted.namespace.clone(), ..Scope::default() };
    let service = Scope { service: wanted.service.clone(), ..namespace.clone() };
    let pod = Scope { pod: wanted.pod.clone(), ..service.clone() };
    let parts = [
        ("namespace", &wanted.namespace, namespace),
        ("service", &wanted.service, service),
        ("Pod", &wanted.pod, pod),
    ];
    let unknown = parts
        .iter()
        .find(|(_, name, scope)| name.is_some() && !all.iter().any(|each| scope.holds(&each.target)));
    Ok(match unknown {
        _ if all.is_empty() => (
            "The server knows no JVM that you may see.".into(),
            Some("Enable profiling, as the last check says.".into()),
        ),
        Some((part, name, _)) => (
            format!("No JVM is known in the {part} `{}`.", name.as_deref().unwrap_or("")),
            Some(format!("Check its spelling, or choose another {part}.")),
        ),
        None => (
            "No JVM has all of these labels, this container and this cluster.".into(),
            Some("Remove some of them.".into()),
        ),
    })
}

fn time_range(scope_state: &ScopeState, has_data: bool) -> Verdict {
    let held = scope_state.times.held.iter().map(|held| format!(" {held}")).collect::<String>();
    match scope_state.nearest_data() {
        _ if has_data => (format!("The scope was recorded in this range.{held}"), None),
        Some(data) => (
            format!(
                "Nothing was recorded in this range. The nearest data runs from {:.0} to {:.0}.{held}",
                data.start, data.end
            ),
            Some("Choose that range.".into()),
        ),
        None => (format!("The scope has no data at any time, so another range would not help.{held}"), None),
    }
}

fn ingestion(fleet: &Fleet, scope_state: &ScopeState, gap_note: Option<String>) -> Result<Verdict, ApiError> {
    let health = health::health(fleet, scope_state, 1)?;
    let fault = health
        .storage
        .and_then(|storage| storage.fault)
        .map(|fault| format!("No batch can be stored: {fault}."));
    let stale = health.collectors.iter().find(|collector| collector.is_stale).map(|collector| {
        format!(
            "The collector `{}` has been silent for {}.",
            collector.name,
            format::duration(collector.silent_ns)
        )
    });
    let rejection = health.problems.iter().find(|problem| problem.outcome == Outcome::Rejected);
    let rejection =
        rejection.map(|problem| format!("A batch that came in this range was rejected: {}.", problem.reason));
    Ok(match fault.or(gap_note).or(rejection).or(stale) {
        Some(finding) => (finding, Some("Look at ingestion health, and at the collector's log.".into())),
        None => ("No batch of this scope and range is known to be missing.".into(), None),
    })
}

fn enabling(scope_state: &ScopeState, found: Option<&Evidence>, has_data: bool) -> Verdict {
    let is_off = found.is_some_and(|found| {
        matches!(found.status, EvidenceStatus::ProfilingDisabled | EvidenceStatus::TemporaryExpired)
    });
    if !has_data && (is_off || scope_state.members.is_empty()) {
        ("Nothing asks for this scope to be profiled in this range.".into(), Some(ENABLE.into()))
    } else {
        ("Profiling has been asked for.".into(), None)
    }
}
