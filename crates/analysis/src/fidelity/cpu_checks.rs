//! The checks on what a sampler of running code sees.

use std::collections::BTreeSet;

use jetlag_profile::{Kind, SourceType};

use super::starvation;
use crate::base::evidence::RECORD_WITH_AGENT;
use crate::base::{Recorder, Selected, remedies};
use crate::format::{self, duration, percent};
use crate::views::{Check, CpuTime, DebugInformation, Fidelity, Grade, Topic, Unit};

const READINGS: &str = "`jetlag record` has them every second, and the JDK's own settings every 10 s";

pub(super) fn all(view: &Fidelity, selected: &Selected, recorders: &BTreeSet<Recorder>) -> Vec<Check> {
    let mut checks: Vec<Check> = Vec::new();
    let has_samples = view.scope.samples > 0;
    let is_of_running_code = has_samples && matches!(view.scope.kind, Kind::Cpu | Kind::Wall);
    if is_of_running_code {
        checks.extend(starved(selected));
    }
    if view.scope.kind == Kind::Cpu {
        match view.cpu_time.as_ref().zip(view.missing_share) {
            Some((time, share)) => {
                checks.push(missing_time(view, time, share, selected, recorders));
                checks.extend(surplus(time));
            }
            None => checks.extend(has_samples.then(|| unknown_missing_time(view, recorders))),
        }
    }
    if is_of_running_code {
        checks.extend(debug_information(view));
        checks.extend(inlining(view));
    }
    checks
}

fn starved(selected: &Selected) -> Option<Check> {
    let starvation = starvation::worst(selected.profile, selected.range).ok()??;
    let finding = format!("{} So CPU time understates how long the work took.", starvation.describe());
    let title = if starvation.lost_ns.is_some() { "Starved of CPU" } else { "Machine saturated" };
    Some(Check::new(Topic::CpuStarvation, Grade::Warning, title, finding).remedy(starvation::REMEDY))
}

fn missing_time(
    view: &Fidelity,
    time: &CpuTime,
    share: f64,
    selected: &Selected,
    recorders: &BTreeSet<Recorder>,
) -> Check {
    let grade = Grade::of(time.interval.map_or(share, |interval| interval.low), 0.05);
    let margin = time.interval.map(|interval| format!(" {}", format::margin(interval.margin(share))));
    let mut finding = format!(
        "{}{} of these threads' CPU time has no sample: {} of {}.",
        percent(share),
        margin.unwrap_or_default(),
        duration(time.balance.missing_ns),
        duration(time.balance.cpu_ns)
    );
    let mut remedy = remedies(recorders, Recorder::sampling_remedy);
    if selected.sources().any(|source| source.source_type == SourceType::ExecutionSample) {
        finding += if grade == Grade::Good {
            " This is a lower bound, since a thread that waits for a CPU is sampled all the same."
        } else {
            " The JDK's sampler skips native code, many intrinsics and stacks that it cannot walk, and takes five \
             threads at most each time. What it misses is not spread evenly, so the methods' shares are skewed."
        };
        remedy += " On JDK 25 for Linux, `jdk.CPUTimeSample#enabled=true` also misses less.";
    }
    if time.interval.is_none() {
        finding += " This is the agent's own count, from each thread's CPU clock.";
    }
    if time.checked_share < 0.9 {
        let unchecked = percent(1.0 - time.checked_share);
        finding += &format!(
            " {unchecked} of the samples lie outside the JVM's readings of CPU use, and are left out."
        );
    }
    if time.is_rough {
        finding +=
            &format!(" It is rough, as the readings reach beyond this range or recording: {READINGS}.");
    }
    if let Some(jvm) = view.jvms.iter().find(|jvm| jvm.processors_guessed && time.interval.is_some()) {
        let processors = format::counted(jvm.processors.unwrap_or(0), "processor");
        finding +=
            &format!(" It takes the JVM to have had {processors}, which the recording does not state.");
    }
    let title = format!("{} of CPU time unsampled", percent(share));
    Check::new(Topic::MissingTime, grade, title, finding).remedy(remedy)
}

fn unknown_missing_time(view: &Fidelity, recorders: &BTreeSet<Recorder>) -> Check {
    let (cause, remedy) = if view.scope.unit == Unit::Samples {
        ("the samples have no period in time", "Sample by CPU time, with `jdk.ActiveSetting` on.".to_owned())
    } else if recorders.contains(&Recorder::AsyncProfiler) {
        (
            "async-profiler does not record it",
            format!(
                "Add the JDK's events with `asprof --jfrsync default`, or record with {RECORD_WITH_AGENT}."
            ),
        )
    } else {
        (
            "too little of it has `jdk.ThreadCPULoad` readings",
            format!("Record for longer, or with {RECORD_WITH_AGENT}, which counts what it misses."),
        )
    };
    // The others keep the samples whose walk fails.
    let grade = if recorders.contains(&Recorder::Jdk) { Grade::Warning } else { Grade::Note };
    let finding = format!("The samples cannot be checked against these threads' CPU time, because {cause}.");
    Check::new(Topic::MissingTime, grade, "Missing time unknown", finding).remedy(remedy)
}

fn surplus(time: &CpuTime) -> Option<Check> {
    let share = format::share(time.surplus_ns, time.balance.sampled_ns);
    let finding = format!(
        "The samples weigh {} more than the CPU time that their threads used. Threads were sampled while they \
         waited for a CPU, which hides any time that is missing.",
        duration(time.surplus_ns)
    );
    let check = Check::new(Topic::SurplusSamples, Grade::Warning, "Threads waited for a CPU", finding);
    let remedy = format!("Look for a busy machine or a CPU limit. {}", Recorder::Jdk.sampling_remedy());
    (share >= 0.05).then(|| check.remedy(remedy))
}

fn debug_information(view: &Fidelity) -> Option<Check> {
    let worst = view.jvms.iter().map(|jvm| jvm.debug_information).max()?;
    let (grade, title, finding) = match worst {
        DebugInformation::FromStart => (Grade::Good, "Full debug information", "was on from the start"),
        DebugInformation::Unknown => {
            (Grade::Note, "Debug information unknown", "is not known to have been on")
        }
        DebugInformation::SinceAttach => {
            (Grade::Warning, "Partial debug information", "came on only when the profiler loaded")
        }
        DebugInformation::Off => (Grade::Warning, "No debug information", "was off"),
    };
    let affected = view.jvms.iter().filter(|jvm| jvm.debug_information == worst).count();
    let place = if affected < view.jvms.len() {
        format!(" in {affected} of {} JVMs", view.jvms.len())
    } else {
        String::new()
    };
    let effect = match grade {
        Grade::Good => "",
        _ => {
            " In code compiled without it, time goes to the method and line of the nearest safepoint, often a caller."
        }
    };
    let finding = format!("`DebugNonSafepoints` {finding}{place}.{effect}");
    Some(Check::new(Topic::DebugInformation, grade, title, finding).remedy(
        "Start the JVM with `-XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints` or under `jetlag record -- java …`, \
         or fold inlined frames.",
    ))
}

fn inlining(view: &Fidelity) -> Option<Check> {
    let share = percent(format::share(view.inlined_self, view.scope.total));
    let finding = format!(
        "{share} of the self time is in inlined frames. It is approximate, and marked ≈: a sample can skid to a \
         neighbour in the same compiled method."
    );
    let check = Check::new(Topic::Inlining, Grade::Note, format!("{share} in inlined frames"), finding);
    let remedy = "Fold inlined frames into the compiled method that really ran, with the UI's switch or `--fold-inlined`.";
    (view.inlined_self > 0).then(|| check.remedy(remedy))
}
