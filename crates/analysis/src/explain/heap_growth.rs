//! `heap_growth`: what survives collections keeps rising.

mod survivors;

use jetlag_profile::{Counter, Nanos};

use super::Verdict;
use super::context::Context;
use super::draft::{Draft, Reach};
use crate::format::duration;
use crate::memory::{JvmMemory, LEAST_READINGS, Proof, Rise};
use crate::views::FindingKind::{AllocationPressure, CpuHotspot, GcPauses, HeapGrowth, OutOfMemory};
use crate::views::{FindingLink, Trust};

/// A heap that is full sooner costs as much as a whole thread.
const URGENT_SECONDS: f64 = 600.0;
const WARM_UP: Nanos = Nanos::MINUTE.times(2);

pub const TOO_FEW_COLLECTIONS: &str =
    "It takes three collections to see what survives them. Record for longer.";

pub fn find(context: &Context) -> Verdict {
    let jvms = JvmMemory::all(context.profile, context.range);
    if jvms.clone().all(|jvm| jvm.readings(&Counter::HEAP_AFTER_GC).len() < LEAST_READINGS) {
        return Err(TOO_FEW_COLLECTIONS);
    }
    let rises = jvms.clone().filter_map(|jvm| Some((jvm, Rise::of(&jvm)?)));
    let (bursts, rises): (Vec<_>, Vec<_>) = rises.partition(|(_, rise)| rise.proof == Proof::None);
    match rises.iter().map(|(jvm, rise)| draft(context, jvm, rise)).max_by_key(|draft| draft.finding.cost_ns)
    {
        None if !bursts.is_empty() => Err(
            "The old generation grew in bursts and was not collected, so it may hold only garbage. Record for longer.",
        ),
        None if jvms.clone().any(|jvm| jvm.late_rise_bytes().is_some()) => Err(
            "What survives collections rose steeply, but only towards the end. Record for longer, or choose that time.",
        ),
        worst => Ok(Vec::from_iter(worst)),
    }
}

fn draft(context: &Context, jvm: &JvmMemory, rise: &Rise) -> Draft {
    let left = jvm.facts().max_heap_bytes.map(|limit| rise.seconds_to(limit));
    let urgency = left.map_or(1.0, |left| (URGENT_SECONDS / left).min(1.0));
    let is_warming_up = jvm.facts().started.is_some_and(|started| rise.since.since(started) < WARM_UP);
    let doubts = [
        (rise.proof != Proof::Survived)
            .then_some("Most of the rise has not met a collection of the whole heap, which may free it."),
        is_warming_up.then_some("The JVM had just started, so caches may still be filling."),
    ];
    let cost = (context.seconds(jvm.jvm) * urgency * 1e9) as u64;
    let draft = Draft::new(HeapGrowth, "Heap growth", cost, FindingLink::Gc).detail(rise.sentence());
    let draft = draft.with(left.filter(|_| doubts == [None, None]), |draft, left| {
        draft.detail(format!("At that rate the heap is full in {}.", duration((left * 1e9) as u64)))
    });
    let survivors = survivors::survivors(context, jvm, rise);
    let class = survivors.as_ref().and_then(|survivors| survivors.subject(context));
    let draft =
        draft.with(class, |draft, class| draft.detail(format!("Most of its survivors are `{class}`.")));
    let unnamed = |draft: Draft, why: &str| {
        draft
            .detail(format!("No method is named, since {why}."))
            .trust(Trust::High, "It was measured after each collection.")
            .advice("Look for a collection or cache that nothing empties.")
    };
    let draft = match survivors {
        Some(survivors) if survivors.method.is_some() => draft
            .blaming(context, &survivors)
            .trust(Trust::High, "They show where the survivors were created, and not what holds them.")
            .advice("Look for a collection or cache that this adds to and nothing empties."),
        Some(_) => unnamed(draft, "they were recorded without stacks")
            .advice("`jetlag record` records the survivors' stacks."),
        None => unnamed(draft, "too few sampled objects are known to have survived"),
    };
    let draft = doubts.into_iter().flatten().fold(draft, |draft, doubt| draft.trust(Trust::Medium, doubt));
    draft
        .advice("A heap dump shows what holds the objects.")
        .causes(&[GcPauses, OutOfMemory], Reach::Anywhere)
        .causes(&[AllocationPressure, CpuHotspot], Reach::Within)
        .in_jvm(context, jvm.jvm)
}
