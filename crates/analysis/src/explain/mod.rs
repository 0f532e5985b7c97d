//! Findings: one small rule for each kind of fault, and their order.
//!
//! Each rule has a bar in absolute terms, which one JVM must pass by itself.

mod allocation;
mod blame;
mod blind_spots;
mod context;
mod cpu;
mod deadlock;
mod draft;
mod exceptions;
mod gc_pauses;
mod heap_growth;
mod low_fidelity;
mod out_of_memory;
mod ranking;
mod repeated_calls;
mod starvation;
mod throttling;
mod waits;

use jetlag_profile::{Query, TimeRange, Track};

use self::context::Context;
use self::draft::Draft;
use crate::base::{Analyzer, Needs, View, evidence};
use crate::request::{NoOptions, RequestError, Selection};
use crate::views::{BlindSpot, BlindTopic, Conclusion, Explanation, Finding, FindingKind, Unchecked};

/// What a rule found, or why it could not look.
type Verdict = Result<Vec<Draft>, &'static str>;
type Rule = fn(&Context) -> Verdict;

const RULES: [(FindingKind, Rule); 15] = [
    (FindingKind::Deadlock, deadlock::find),
    (FindingKind::CpuStarvation, starvation::find),
    (FindingKind::CpuThrottling, throttling::find),
    (FindingKind::HeapGrowth, heap_growth::find),
    (FindingKind::OutOfMemory, out_of_memory::find),
    (FindingKind::PinnedVirtualThreads, waits::pinning),
    (FindingKind::RepeatedCalls, repeated_calls::find),
    (FindingKind::LockContention, waits::locks),
    (FindingKind::ExceptionStorm, exceptions::find),
    (FindingKind::GcPauses, gc_pauses::find),
    (FindingKind::AllocationPressure, allocation::find),
    (FindingKind::IoWait, waits::io),
    (FindingKind::OffCpuWait, waits::off_cpu),
    (FindingKind::CpuHotspot, cpu::find),
    (FindingKind::LowFidelity, low_fidelity::find),
];

/// These are faults of a whole JVM, so their rules see all its threads and stacks, whichever are selected.
const OF_A_WHOLE_JVM: [FindingKind; 6] = [
    FindingKind::Deadlock,
    FindingKind::CpuStarvation,
    FindingKind::CpuThrottling,
    FindingKind::HeapGrowth,
    FindingKind::OutOfMemory,
    FindingKind::GcPauses,
];

/// A sound recording of a healthy JVM lacks a trace, a CPU limit, or collections.
fn is_usual(unchecked: &Unchecked) -> bool {
    matches!(unchecked.kind, FindingKind::RepeatedCalls | FindingKind::CpuThrottling)
        || unchecked.reason == heap_growth::TOO_FEW_COLLECTIONS
}

/// What [`explain`] needs of a profile.
pub fn explain_query() -> Query {
    let mut query = Query::everything();
    query.tracks.retain(|track| *track != Track::GcWork);
    query
}

pub const EXPLAIN: View<NoOptions, Explanation> = View {
    name: "explain",
    compute: |analyzer, selection, _| explain(analyzer, selection),
    needs: |_, _| Needs::totals(explain_query()),
};

/// It uses the selection's range, threads, stacks and application, and looks at every kind.
pub fn explain(analyzer: &Analyzer, selection: &Selection) -> Result<Explanation, RequestError> {
    let context = Context::new(analyzer, selection)?;
    let (thread, thread_name, pool, contains) = Default::default();
    let all_threads = Selection { thread, thread_name, pool, contains, ..selection.clone() };
    let unfiltered = context.is_filtered().then(|| Context::new(analyzer, &all_threads)).transpose()?;
    let whole = unfiltered.as_ref().unwrap_or(&context);
    let (findings, mut unchecked) = apply_rules(&context, whole);
    let evidence = evidence::outside_recording(context.profile, context.range).or_else(|| {
        // That no thread is virtual says too little by itself.
        let kinds = unchecked.iter().filter(|each| each.kind != FindingKind::PinnedVirtualThreads);
        (findings.is_empty() && kinds.count() == RULES.len() - 1)
            .then(|| evidence::not_recorded("any event that a rule reads"))
    });
    if context.deadlocks.evidence.is_none() && !context.deadlocks.checked {
        let reasons = Vec::from_iter(context.deadlocks.unchecked.iter().map(|hole| hole.reason.as_str()));
        unchecked.insert(0, Unchecked { kind: FindingKind::Deadlock, reason: reasons.join(" ") });
    }

    let TimeRange { start: from, end: to } = context.range.held_to(context.profile.range());
    // A store's profile holds only the range that was asked for.
    let is_cut =
        context.profile.window.is_none() && (TimeRange { start: from, end: to }) != context.profile.range();
    let elsewhere = if findings.iter().any(is_a_fault) {
        Vec::new()
    } else if is_cut {
        let everything = Context::new(analyzer, &Selection { from: None, to: None, ..all_threads })?;
        apply_rules(&everything, &everything).0
    } else {
        unfiltered.as_ref().map(|whole| apply_rules(whole, whole).0).unwrap_or_default()
    };
    let mut view = Explanation {
        from,
        to,
        conclusion: Conclusion::Inconclusive,
        findings,
        hidden: elsewhere.into_iter().filter(is_a_fault).map(|finding| finding.title).collect(),
        unchecked,
        blind_spots: blind_spots::find(whole),
        notes: context
            .fidelity
            .scope
            .left_out()
            .cloned()
            .into_iter()
            .chain(waits::passed_over(&context))
            .collect(),
        evidence,
    };
    view.conclude();
    Ok(view)
}

/// `whole` is `context` without its filters on threads and stacks.
fn apply_rules<'a>(context: &Context<'a>, whole: &Context<'a>) -> (Vec<Finding>, Vec<Unchecked>) {
    let (mut drafts, mut unchecked) = (Vec::new(), Vec::new());
    for (kind, rule) in RULES {
        match rule(if OF_A_WHOLE_JVM.contains(&kind) { whole } else { context }) {
            Ok(found) => drafts.extend(found),
            Err(reason) => unchecked.push(Unchecked { kind, reason: reason.to_owned() }),
        }
    }
    if let [only] = Vec::from_iter(context.jvms())[..] {
        drafts = drafts.into_iter().map(|draft| draft.in_jvm(context, only)).collect();
    }
    (ranking::rank(drafts), unchecked)
}

/// Of the program or its machine, and not of the recording.
fn is_a_fault(finding: &Finding) -> bool {
    finding.kind != FindingKind::LowFidelity
}

impl Explanation {
    /// For a gap that only a server's log knows of.
    pub fn admit_gap(&mut self, reason: &str) {
        if !self.blind_spots.iter().any(|spot| spot.topic == BlindTopic::Gaps) {
            self.blind_spots.insert(0, BlindSpot { topic: BlindTopic::Gaps, reason: reason.to_owned() });
            self.conclude();
        }
    }

    fn conclude(&mut self) {
        let is_everywhere =
            |spot: &BlindSpot| matches!(spot.topic, BlindTopic::OffHeapMemory | BlindTopic::RareSlowRequests);
        let is_covered = self.evidence.is_none()
            && self.findings.is_empty()
            && self.unchecked.iter().all(is_usual)
            && self.blind_spots.iter().all(is_everywhere);
        self.conclusion = match () {
            () if self.findings.iter().any(is_a_fault) => Conclusion::Faults,
            () if !self.hidden.is_empty() => Conclusion::HiddenByFilters,
            () if is_covered => Conclusion::NoneFound,
            () => Conclusion::Inconclusive,
        };
    }
}
