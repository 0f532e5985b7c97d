//! What a flow's figures come from, and what they miss.

use jetlag_profile::{Kind, Profile, Trace, Tracer, Tracing, Track};

use super::chosen::Chosen;
use super::estimate;
use crate::base::{Analyzer, evidence, source_name};
use crate::format;
use crate::request::Selection;
use crate::views::{Evidence, EvidenceStatus};

const TRACE: &str = "`jetlag record --trace 'com.acme.*'`";

pub struct TraceSummary {
    pub calls: u64,
    pub notes: Vec<String>,
}

/// What to say of a trace that was just recorded. None if our agent did not trace.
pub fn trace_summary(analyzer: &Analyzer) -> Option<TraceSummary> {
    let (profile, trace, mut notes) = (analyzer.profile(), &analyzer.profile().trace, Vec::new());
    trace.tracings.iter().for_each(|tracing| note_losses(profile, tracing, &mut notes));
    note_coverage(trace, &mut notes);
    let calls =
        trace.totals.iter().map(|totals| totals.calls).fold(trace.calls.len() as u64, u64::saturating_add);
    (!trace.tracings.is_empty()).then_some(TraceSummary { calls, notes })
}

/// Whether the tracer gave calls one by one, and whether in sum.
fn uses(chosen: &Chosen, tracer: Tracer) -> (bool, bool) {
    let trace = &chosen.profile.trace;
    (
        trace.calls.iter().any(|call| call.tracer == tracer),
        trace.totals.iter().any(|totals| totals.tracer == tracer),
    )
}

pub(super) fn source(chosen: &Chosen) -> Option<String> {
    if !chosen.is_exact {
        return source_name(estimate::series(chosen.profile).map(|series| &series.source));
    }
    let (jdk_calls, jdk_totals) = uses(chosen, Tracer::Jdk);
    let has_agent = !chosen.profile.trace.tracings.is_empty();
    let names =
        [(has_agent, "Jetlag's agent"), (jdk_calls, "jdk.MethodTrace"), (jdk_totals, "jdk.MethodTiming")];
    Some(
        names.iter().filter(|(is_used, _)| *is_used).map(|(_, name)| *name).collect::<Vec<&str>>().join("; "),
    )
}

pub(super) fn notes(chosen: &Chosen, selection: &Selection) -> Vec<String> {
    let (trace, mut notes) = (&chosen.profile.trace, Vec::new());
    if chosen.is_exact {
        trace.tracings.iter().for_each(|tracing| note_losses(chosen.profile, tracing, &mut notes));
        notes.extend(trace.threshold.map(|least| {
            format!(
                "The JDK wrote no event for a call under {}, so such calls are missing.",
                format::duration(least.0)
            )
        }));
        notes.extend(uses(chosen, Tracer::Jdk).1.then(|| {
            "`jdk.MethodTiming` has only sums, for all threads since the timing began, which may be before this \
             file. It gives no base time, no percentiles and no calls to draw, and counts recursion each time."
                .to_owned()
        }));
    } else {
        let remedy = if trace.is_empty() { format!(" {TRACE} records exact calls.") } else { String::new() };
        notes.push(format!(
            "This is an estimate. Consecutive samples in one method are drawn as one call, though they may be many, \
             and calls between samples are missing.{remedy}"
        ));
        if estimate::series(chosen.profile).any(|series| !series.source.is_weighed) {
            let period = format::duration(estimate::ASSUMED_PERIOD.0);
            notes.push(format!("The sampling period is unknown, so each sample is drawn as {period}."));
        }
        if !chosen.profile.track(Track::Kind(Kind::Wall)).any(|series| series.source.saw_events) {
            notes.push("There are no wall-clock samples, so a short wait cuts a call in two.".to_owned());
        }
    }
    note_coverage(trace, &mut notes);
    if !selection.contains.is_empty() {
        notes.push("The filter on stacks does not apply to the flow.".to_owned());
    }
    notes
}

fn note_coverage(trace: &Trace, notes: &mut Vec<String>) {
    // Of several JVMs, such as a build tool's, it is enough that one had the code.
    let unmatched = trace.tracings.first().into_iter().flat_map(|first| &first.unmatched_patterns);
    for pattern in unmatched
        .filter(|pattern| trace.tracings.iter().all(|each| each.unmatched_patterns.contains(pattern)))
    {
        notes.push(format!(
            "`{pattern}` matched no method of a loaded class. Write names with their package, or after `*.`"
        ));
    }
    if let skipped @ 1.. = trace.tracings.iter().map(|tracing| tracing.skipped).fold(0, u64::saturating_add) {
        notes.push(format!(
            "{} matched and could not be traced safely. The time counts as the caller's own.",
            match skipped {
                1 => "One class or method".to_owned(),
                many => format!("{} classes or methods", format::count(many)),
            }
        ));
    }
}

fn note_losses(profile: &Profile, tracing: &Tracing, notes: &mut Vec<String>) {
    if let Some(cut) = tracing.cut {
        let time = format::duration(cut.since(profile.range().start).0);
        let (cause, remedy) = if tracing.is_overrun {
            ("Calls came faster than they could be written".to_owned(), "")
        } else {
            (
                format!("The budget of {} was spent", format::counted(tracing.budget, "call")),
                ", or raise `--trace-budget`",
            )
        };
        notes.push(format!(
            "{cause} {time} into the recording. Later calls are in the counts and times, to the nearest second of a \
             range, but in no percentile or repetition, and only those of 1 ms or more can be drawn. Trace fewer \
             methods{remedy}."
        ));
    }
    if tracing.lost_chunks > 0 {
        let chunks = format::counted(tracing.lost_chunks, "chunk");
        notes.push(format!(
            "The trace's oldest calls are missing: {chunks} gave way to the size limit. Raise `--max-size`."
        ));
    }
}

pub(super) fn why_empty(chosen: &Chosen) -> Evidence {
    evidence::outside_recording(chosen.profile, chosen.range).unwrap_or_else(|| {
        if chosen.is_exact || estimate::series(chosen.profile).next().is_some() {
            return evidence::nothing_happened("Widen the time range, or remove the filter on threads.");
        }
        let explanation = "The recording has neither traced calls nor samples.";
        evidence::evidence(EvidenceStatus::NotRecorded, explanation, format!("Record again with {TRACE}."))
    })
}
