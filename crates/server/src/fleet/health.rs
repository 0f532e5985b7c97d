//! Target status, and what became of the batches.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use jetlag_batch::{Outcome, Reason, Status};
use jetlag_profile::{Nanos, TimeRange};
use jetlag_store::{Entry, Tally};

use super::standing::{LONGEST_SILENCE, Member, Standing};
use super::{Fleet, evidence};
use crate::error::ApiError;
use crate::views::{CollectorFreshness, Health, Problem, Storage, TargetStatus};

const MOST_PROBLEMS: usize = 100;

pub fn health(fleet: &Fleet, standing: &Standing, parts: usize) -> Result<Health, ApiError> {
    let (range, now) = (standing.times.range, standing.times.now);
    let parts = (range.duration().0 / Nanos::MINUTE.0).clamp(1, parts as u64) as u32;
    let mut tallies = fleet.store.tallies(&standing.audience, range, parts)?;
    tallies.extend(standing.unlogged.iter().filter_map(|entry| tally(entry, range, parts)));
    let mut over_time = BTreeMap::from(Outcome::ALL.map(|outcome| (outcome, vec![0; parts as usize])));
    for tally in &tallies {
        over_time.entry(tally.outcome).and_modify(|counts| counts[tally.part as usize] += tally.batches);
    }

    let mut targets: Vec<TargetStatus> = standing.members.iter().map(target).collect();
    targets.sort_by_key(|target| target.reason == Reason::Accepted);
    let collectors = fleet.store.collectors(&standing.audience)?.into_iter().map(|(name, last_seen)| {
        let silence = now.since(last_seen);
        CollectorFreshness { name, last_seen, silent_ns: silence.0, is_stale: silence > LONGEST_SILENCE }
    });
    let usage = fleet.store.usage(now)?;
    Ok(Health {
        from: range.start,
        to: range.end,
        evidence: targets.is_empty().then(|| evidence::without_data(standing)),
        targets,
        ingestion: over_time.iter().map(|(outcome, counts)| (*outcome, counts.iter().sum())).collect(),
        ingestion_over_time: over_time,
        problems: problems(tallies),
        collectors: collectors.collect(),
        storage: standing.audience.namespaces.is_none().then(|| Storage {
            used_bytes: usage.used_bytes,
            budget_bytes: usage.budget_bytes,
            kept_from: usage.kept_from,
            fault: fleet.store.check().err().map(|fault| fault.to_string()),
        }),
    })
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

fn target(member: &Member) -> TargetStatus {
    let Status { reason, since, seen, cause, remedy, crash } = member.status();
    let recorded = member.known.recorded;
    TargetStatus {
        target: member.known.target.clone(),
        reason,
        cause,
        remedy,
        crash,
        since,
        seen,
        data_from: recorded.map(|range| range.start),
        data_to: recorded.map(|range| range.end),
        history: member.statuses.clone(),
    }
}

fn problems(tallies: Vec<Tally>) -> Vec<Problem> {
    let mut problems: BTreeMap<(Outcome, String, String, String), Problem> = BTreeMap::new();
    for Tally { namespace, service, outcome, reason, batches, last, .. } in tallies {
        if outcome.is_gap() {
            let key = (outcome, reason.clone(), namespace.clone(), service.clone());
            let problem = problems.entry(key).or_insert(Problem {
                outcome,
                reason,
                namespace,
                service,
                batches: 0,
                last,
            });
            (problem.batches, problem.last) = (problem.batches + batches, problem.last.max(last));
        }
    }
    let mut problems: Vec<Problem> = problems.into_values().collect();
    problems.sort_by_key(|problem| Reverse(problem.last));
    problems.truncate(MOST_PROBLEMS);
    problems
}
