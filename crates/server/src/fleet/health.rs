//! Target status, and what became of the batches.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use jetlag_batch::{EndKind, Outcome, Reason, Status};
use jetlag_profile::{Nanos, TimeRange};
use jetlag_store::{Entry, Gap, Tally};

use super::scope_state::{LONGEST_SILENCE, Member, ScopeState};
use super::{Fleet, evidence};
use crate::error::ApiError;
use crate::views::{CollectorFreshness, Health, Problem, Storage, TargetStatus};

const MOST_PROBLEMS: usize = 100;

pub fn health(fleet: &Fleet, scope_state: &ScopeState, parts: usize) -> Result<Health, ApiError> {
    let (range, now) = (scope_state.times.range, scope_state.times.now);
    let parts = (range.duration().0 / Nanos::MINUTE.0).clamp(1, parts as u64) as u32;
    let mut tallies = fleet.store.tallies(&scope_state.readable, range, parts)?;
    tallies.extend(scope_state.unlogged.iter().filter_map(|entry| tally(entry, range, parts)));
    let mut over_time = BTreeMap::from(Outcome::ALL.map(|outcome| (outcome, vec![0; parts as usize])));
    for tally in &tallies {
        over_time.entry(tally.outcome).and_modify(|counts| counts[tally.part as usize] += tally.batches);
    }

    let mut targets: Vec<TargetStatus> = scope_state.members.iter().map(target).collect();
    targets.sort_by_key(|target| target.reason == Reason::Accepted && target.crash.is_empty());
    let usage = fleet.store.usage(now)?;
    Ok(Health {
        from: range.start,
        to: range.end,
        evidence: targets.is_empty().then(|| evidence::without_data(scope_state)),
        targets,
        ingestion: over_time.iter().map(|(outcome, counts)| (*outcome, counts.iter().sum())).collect(),
        ingestion_over_time: over_time,
        problems: problems(tallies, &scope_state.gaps),
        collectors: collectors(fleet, scope_state)?,
        storage: scope_state.readable.namespaces.is_none().then(|| Storage {
            used_bytes: usage.used_bytes,
            budget_bytes: usage.budget_bytes,
            kept_from: usage.kept_from,
            fault: fleet.store.check().err().map(|fault| fault.to_string()),
        }),
    })
}

pub fn collectors(fleet: &Fleet, scope_state: &ScopeState) -> Result<Vec<CollectorFreshness>, ApiError> {
    let collectors = fleet.store.collectors(&scope_state.readable)?.into_iter().map(|(name, last_seen)| {
        let silence = scope_state.times.now.since(last_seen);
        CollectorFreshness { name, last_seen, silent_ns: silence.0, is_stale: silence > LONGEST_SILENCE }
    });
    Ok(collectors.collect())
}

fn tally(entry: &Entry, range: TimeRange, parts: u32) -> Option<Tally> {
    let Entry { origin, time, outcome, reason, batches, .. } = entry.clone();
    range.contains(time).then(|| Tally {
        part: (u128::from(time.since(range.start).0) * u128::from(parts) / u128::from(range.duration().0))
            as u32,
        namespace: origin.namespace,
        service: origin.service,
        outcome,
        reason,
        batches: batches.into(),
        last: time,
    })
}

pub fn target(member: &Member) -> TargetStatus {
    let Status { reason, since, seen, cause, remedy, crash, end } = member.status();
    let (cause, remedy) = match end {
        Some(end) if crash.is_empty() && end.kind == EndKind::Exit => {
            (end.sentence(), "Nothing needs doing.".into())
        }
        Some(end) => (end.sentence(), "Look at its memory, and at `kubectl logs --previous`.".into()),
        None => (cause, remedy),
    };
    let recorded = member.known.recorded;
    TargetStatus {
        target: member.known.target.clone(),
        reason,
        cause,
        remedy,
        crash,
        end,
        since,
        seen,
        data_from: recorded.map(|range| range.start),
        data_to: recorded.map(|range| range.end),
        history: member.statuses.clone(),
    }
}

/// A loss is reported after its time, so a range may have the gap and not the report.
fn problems(tallies: Vec<Tally>, gaps: &[Gap]) -> Vec<Problem> {
    let reported = tallies.into_iter().filter(|tally| tally.outcome.is_gap());
    let mut problems =
        merged(reported.map(|Tally { namespace, service, outcome, reason, batches, last, .. }| Problem {
            outcome,
            reason,
            namespace,
            service,
            batches,
            last,
        }));
    let covered = merged(gaps.iter().cloned().map(
        |Gap { namespace, service, outcome, reason, batches, range, .. }| Problem {
            outcome,
            reason,
            namespace,
            service,
            batches,
            last: range.end,
        },
    ));
    covered.into_iter().for_each(|(key, problem)| _ = problems.entry(key).or_insert(problem));
    let mut problems: Vec<Problem> = problems.into_values().collect();
    problems.sort_by_key(|problem| Reverse(problem.last));
    problems.truncate(MOST_PROBLEMS);
    problems
}

/// One for each outcome, reason, namespace and service.
fn merged(problems: impl Iterator<Item = Problem>) -> BTreeMap<(Outcome, [String; 3]), Problem> {
    let mut merged: BTreeMap<_, Problem> = BTreeMap::new();
    for problem in problems {
        let key =
            (problem.outcome, [&problem.reason, &problem.namespace, &problem.service].map(String::clone));
        let (batches, last) = (problem.batches, problem.last);
        let sum = merged.entry(key).or_insert(Problem { batches: 0, ..problem });
        (sum.batches, sum.last) = (sum.batches + batches, sum.last.max(last));
    }
    merged
}
