//! The checks that apply to every kind of profile.

use std::collections::BTreeSet;

use jetlag_profile::Kind;

use crate::base::evidence::RECORD_WITH_AGENT;
use crate::base::{Recorder, Selected, depth_remedy, remedies};
use crate::format::{self, counted, percent};
use crate::views::{Check, Fidelity, Flaw, Grade, Topic};

/// From this share on, flawed samples can change which methods lead.
const MANY: f64 = 0.02;

/// A margin of error past this is too wide to rank methods by.
const WIDE_MARGIN: f64 = 0.05;

pub(super) fn all(
    view: &Fidelity,
    selected: &Selected,
    recorders: &BTreeSet<Recorder>,
    depth_limit: Option<usize>,
) -> Vec<Check> {
    let mut checks: Vec<Check> = lost_data(view, selected);
    checks.extend(virtual_threads(view, selected));
    if view.scope.samples == 0 {
        return checks;
    }
    let sampling_remedy = remedies(recorders, Recorder::sampling_remedy);
    if let Some((grade, share, reason)) = flawed(view, Flaw::Failed) {
        let finding =
            format!("{share} of this has a stack that is broken or absent. The commonest reason: {reason}.");
        let remedy = match reason {
            "no stack" => "Record with `stackTrace=true` for these events.",
            _ => &sampling_remedy,
        };
        checks.push(
            Check::new(Topic::FailedWalks, grade, format!("{share} broken stacks"), finding).remedy(remedy),
        );
    }
    if let Some((grade, share, reason)) = flawed(view, Flaw::Lost) {
        let finding = format!("{share} of the samples were lost. The commonest reason: {reason}.");
        let remedy = if recorders.contains(&Recorder::Agent) {
            "Record with a shorter `--interval`, which reaches threads that live briefly."
        } else {
            &sampling_remedy
        };
        checks.push(Check::new(Topic::LostSamples, grade, format!("{share} lost"), finding).remedy(remedy));
    }
    if let Some((grade, share, _)) = flawed(view, Flaw::Biased) {
        let finding =
            format!("{share} of this has the stack of a later safepoint, which may be in another method.");
        let check = Check::new(Topic::SafepointBias, grade, format!("{share} biased"), finding);
        checks.push(check.remedy(sampling_remedy));
    }
    checks.push(stack_depth(view, depth_limit).remedy(depth_remedy(selected)));
    checks.push(view.margin.map_or_else(|| thresholds(selected), |margin| sample_count(view, margin)));
    checks
}

/// The grade, the share and the commonest reason, when any sample has `flaw`.
fn flawed(view: &Fidelity, flaw: Flaw) -> Option<(Grade, String, &str)> {
    let mut rows = view.flaws.iter().filter(|row| row.flaw == flaw);
    let share: f64 = rows.clone().map(|row| row.share).sum();
    Some((Grade::of(share, MANY), percent(share), &rows.next()?.reason))
}

fn stack_depth(view: &Fidelity, limit: Option<usize>) -> Check {
    let Some(((grade, share, _), limit)) = flawed(view, Flaw::CutOff).zip(limit) else {
        return Check::new(Topic::StackDepth, Grade::Good, "Deep enough", "No stack is marked as cut short.");
    };
    let finding = format!(
        "{share} of this is in stacks that were cut at {}, so their callers' totals are too low.",
        counted(limit as u64, "frame")
    );
    // Self time is right all the same.
    Check::new(Topic::StackDepth, grade.min(Grade::Warning), format!("{share} cut short"), finding)
}

fn sample_count(view: &Fidelity, margin: f64) -> Check {
    let (samples, effective) = (view.scope.samples, view.scope.effective_samples.unwrap_or(0.0) as u64);
    let worth = match effective < samples - samples / 10 {
        true => format!(", whose unequal weights make them worth {}", format::count(effective)),
        false => String::new(),
    };
    let finding = format!(
        "With {}{worth}, a percentage is good to {} points, 19 times in 20.",
        counted(samples, "sample"),
        format::margin(margin)
    );
    let (grade, title) = match Grade::of(margin, WIDE_MARGIN) {
        Grade::Good => (Grade::Good, "Enough samples"),
        grade => (grade, "Few samples"),
    };
    Check::new(Topic::SampleCount, grade, title, finding).remedy(
        "Widen the selection, record for longer or sample more often. It takes 400 samples for ±5, and 10,000 for ±1.",
    )
}

fn thresholds(selected: &Selected) -> Check {
    if selected.sources().any(|source| source.is_throttled) {
        let finding = "The JVM drops these events above a set rate, so the sums may be far too low.";
        let check = Check::new(Topic::Thresholds, Grade::Warning, "Throttled events", finding);
        return check.remedy("Record with `throttle=off` for these events.");
    }
    let threshold = selected.sources().filter_map(|source| source.threshold).max();
    let short = match threshold.map(|threshold| threshold.0) {
        Some(0) => String::new(),
        Some(nanos) => format!("waits under {} and ", format::duration(nanos)),
        None => "perhaps short waits and ".to_owned(),
    };
    let finding = format!("Each wait is timed exactly, but {short}waits that had not ended have no event.");
    Check::new(Topic::Thresholds, Grade::Note, "A lower bound", finding)
        .remedy(format!("Lower the events' `threshold`, or read the wall-clock samples of {RECORD_WITH_AGENT}, which have none."))
}

fn virtual_threads(view: &Fidelity, selected: &Selected) -> Option<Check> {
    let is_of_waits = matches!(view.scope.kind, Kind::Wall | Kind::Io | Kind::Lock);
    let finding =
        "The JVM uses virtual threads. One that waits has no wall-clock sample, and often no event.";
    (is_of_waits && selected.misses_virtual_waits()).then(|| {
        Check::new(Topic::VirtualThreads, Grade::Warning, "Virtual threads' waits unseen", finding)
            .remedy("`jcmd PID Thread.dump_to_file FILE` shows where they wait.")
    })
}

fn lost_data(view: &Fidelity, selected: &Selected) -> Vec<Check> {
    let check = |finding: String| Check::new(Topic::LostData, Grade::Warning, "Data was lost", finding);
    let dropped = (view.dropped_bytes > 0).then(|| {
        let bytes = format::bytes(view.dropped_bytes);
        check(format!("The JVM dropped {bytes} of events, because its buffers were full (`jdk.DataLoss`)."))
            .remedy("Record fewer events, or raise `-XX:FlightRecorderOptions:memorysize`.")
    });
    let given_up = (view.lost_chunks > 0).then(|| {
        check(format!(
            "The agent gave up {} to stay within its disk limit.",
            counted(view.lost_chunks, "chunk")
        ))
        .remedy("Record for a shorter time, or with a longer `--interval`.")
    });
    let warnings = selected.profile.provenance.warnings.iter();
    let unread = warnings.filter(|warning| !warning.contains("the JVM dropped")).map(|warning| {
        Check::new(Topic::LostData, Grade::Warning, "Read with warnings", format!("{warning}."))
            .remedy("If a file is damaged, copy it again once the JVM has finished writing it.")
    });
    dropped.into_iter().chain(given_up).chain(unread).collect()
}
