//! Puts findings in order of cost, with each cause before its effects.

use std::cmp::Reverse;

use super::draft::{Draft, Reach, Wait};
use crate::base::stack_facts::flag;
use crate::views::{Category, Finding, FindingKind};

pub fn rank(drafts: Vec<Draft>) -> Vec<Finding> {
    let mut causes: Vec<Option<usize>> = vec![None; drafts.len()];
    let lineage = |causes: &[Option<usize>], of: usize| -> Vec<usize> {
        std::iter::successors(Some(of), |each| causes[*each]).collect()
    };
    // Starvation slows all work alike, so it has no part in how the program's own faults rank among themselves.
    let starvation = drafts.iter().position(|draft| draft.finding.kind == FindingKind::CpuStarvation);
    for is_cause in [is_awaited, brings_about] {
        // From the last, so that of two that claim each other, the earlier rule's is the cause.
        for effect in (0..drafts.len()).rev() {
            let fits = |cause: &usize| {
                Some(*cause) != starvation
                    && is_cause(&drafts[*cause], &drafts[effect])
                    && !lineage(&causes, *cause).contains(&effect)
            };
            causes[effect] = causes[effect].or((0..drafts.len()).find(fits));
        }
    }

    // A finding weighs as much as the costliest of itself and all that follows from it.
    let mut weights: Vec<u64> = vec![0; drafts.len()];
    for (index, Draft { finding, is_a_sum, .. }) in drafts.iter().enumerate() {
        let is_a_part = |other: &Draft| !other.is_a_sum && lies_within(&other.finding, finding);
        let weight = match finding.kind {
            FindingKind::Deadlock | FindingKind::OutOfMemory => u64::MAX,
            // It is no fault of the program's, so only what it casts doubt on lifts it.
            FindingKind::LowFidelity => 0,
            // A sum always exceeds its part, which is the one that says what to change.
            _ if *is_a_sum && drafts.iter().any(is_a_part) => 0,
            _ => finding.cost_ns,
        };
        lineage(&causes, index).into_iter().for_each(|each| weights[each] = weights[each].max(weight));
    }
    let shown_causes = Vec::from_iter(drafts.iter().zip(&causes).map(|(effect, cause)| {
        let cause = cause.filter(|cause| drafts[*cause].finding.kind != FindingKind::LowFidelity);
        cause.or(starvation.filter(|starvation| brings_about(&drafts[*starvation], effect)))
    }));
    if let Some(starvation) = starvation {
        let effects = (0..drafts.len()).filter(|effect| shown_causes[*effect] == Some(starvation));
        let heaviest = effects.flat_map(|effect| lineage(&causes, effect)).map(|each| weights[each]).max();
        weights[starvation] = weights[starvation].max(heaviest.unwrap_or(0));
    }
    let mut order: Vec<usize> = (0..drafts.len()).collect();
    order.sort_by_cached_key(|index| {
        Vec::from_iter(lineage(&causes, *index).into_iter().rev().map(|each| (Reverse(weights[each]), each)))
    });
    let findings = order.iter().map(|index| {
        let caused_by =
            order.iter().position(|each| Some(*each) == shown_causes[*index]).map(|position| position as u32);
        Finding { caused_by, ..drafts[*index].finding.clone() }
    });
    findings.collect()
}

/// Whether `waiter`'s threads wait for those of `work`, in the same JVM.
fn is_awaited(work: &Draft, waiter: &Draft) -> bool {
    let share = work.finding.cost_ns as f64 / waiter.finding.cost_ns as f64;
    // A pause stops the server too, whether or not its cause is known.
    let stops_all = work.finding.kind == FindingKind::GcPauses && share >= 0.5;
    let is_elsewhere = work.threads.heaviest().map_or(stops_all, |thread| waiter.threads.get(thread) == 0);
    let fits = match waiter.wait {
        // A client that runs beside its server, as in a load test. A server that only sleeps stands in for another.
        Some(Wait::Loopback) => {
            let serves = |draft: &Draft| draft.facts.has(flag::SERVES);
            (serves(work) || stops_all) && !serves(waiter) && work.wait != Some(Wait::Time) && share >= 0.1
        }
        Some(Wait::Thread) => {
            // On a busy machine a task also waits for a CPU, which the JDK's samplers do not show.
            let least = if work.finding.kind == FindingKind::CpuHotspot { 0.25 } else { 0.5 };
            matches!(
                work.finding.kind,
                FindingKind::CpuHotspot | FindingKind::LockContention | FindingKind::IoWait
            ) && work.facts.has(flag::IN_TASK)
                && work.wait != Some(Wait::Loopback)
                && (least..1.25).contains(&share)
        }
        Some(Wait::Time) | None => false,
    };
    fits && is_elsewhere && work.finding.target == waiter.finding.target
}

fn lies_within(inner: &Finding, outer: &Finding) -> bool {
    inner.stack.iter().any(|frame| Some(&frame.method.name) == outer.method.as_ref())
}

fn brings_about(
    Draft { finding: cause, effects, .. }: &Draft,
    Draft { finding: effect, .. }: &Draft,
) -> bool {
    // In a scope of several Pods, only the same code ties one's findings to another's.
    let is_same_jvm = cause.target.is_none() || cause.target == effect.target;
    let is_within = || lies_within(effect, cause);
    let own_frames = cause.stack.iter().filter(|frame| frame.method.category == Category::Application);
    let is_caller = || own_frames.clone().nth(1).map(|frame| &frame.method.name) == effect.method.as_ref();
    effects.iter().filter(|(kind, _)| *kind == effect.kind).any(|(_, reach)| match *reach {
        Reach::Anywhere => is_same_jvm,
        Reach::Within => is_within(),
        Reach::Around { most_ns } => effect.cost_ns <= most_ns && (is_within() || is_caller()),
        Reach::Alike => is_same_jvm && effect.cost_ns.abs_diff(cause.cost_ns) <= cause.cost_ns / 4,
    })
}
