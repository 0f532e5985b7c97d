//! `allocation_pressure`: a method that makes garbage fast.

use jetlag_profile::{Collection, JvmId};

use super::Verdict;
use super::context::{ALLOC, CPU, Context};
use super::draft::{Draft, MOST_FINDINGS, Reach, link_to};
use super::gc_pauses::collections;
use crate::format::{bytes, percent, share};
use crate::memory::insights;
use crate::views::FindingKind::{AllocationPressure, CpuHotspot, GcPauses};
use crate::views::{FindingLink, Trust};

const LEAST_BYTES_A_SECOND: f64 = (50 << 20) as f64;
/// About what it takes to allocate, fill and collect.
const NANOS_A_BYTE: f64 = 0.5;
/// A method that takes longer than this for each byte is busy with something else.
const MOST_NANOS_A_BYTE: f64 = 2.0;
const TITLE: &str = "Allocation pressure";

fn draft(allocated: f64, link: FindingLink) -> Draft {
    Draft::new(AllocationPressure, TITLE, (allocated * NANOS_A_BYTE) as u64, link)
        .causes(&[CpuHotspot], Reach::Around { most_ns: (allocated * MOST_NANOS_A_BYTE) as u64 })
        .causes(&[GcPauses], Reach::Within)
}

/// What the heap gained between collections.
fn by_the_heap(context: &Context, jvm: JvmId) -> f64 {
    let gain = |pair: &[&Collection]| {
        Some(pair[1].heap_before_bytes?.saturating_sub(pair[0].heap_after_bytes?) as f64)
    };
    collections(context, jvm).windows(2).filter(|_| context.resolution.has_times()).filter_map(gain).sum()
}

pub fn find(context: &Context) -> Verdict {
    let costs = context.blame(ALLOC, |row| row.weight);
    if !context.has(ALLOC) {
        return without_samples(context);
    }
    let total = costs.iter().map(|cost| cost.weight).fold(0, u64::saturating_add);
    // JDK 8's events report too little, so the bar and the rank go by each method's share of what the heap gained.
    let gained: f64 =
        context.jvms().filter(|_| !context.is_filtered()).map(|jvm| by_the_heap(context, jvm)).sum();
    let is_short = costs.iter().any(|cost| cost.source.contains("TLAB") && cost.count >= 50);
    let blamed: f64 = costs.iter().filter(|cost| cost.method.is_some()).map(|cost| cost.weight as f64).sum();
    let scale = if is_short { (gained / blamed.max(1.0)).max(1.0) } else { 1.0 };
    let heavy = costs
        .iter()
        .filter(|each| each.method.is_some() && each.worst(context).1 * scale >= LEAST_BYTES_A_SECOND);
    let drafts = heavy.take(MOST_FINDINGS).map(|cost| {
        let (allocated, class) = (cost.weight as f64 * scale, cost.subject(context));
        let draft = draft(allocated, link_to(ALLOC)).blaming(context, cost);
        let frames = draft
            .finding
            .stack
            .iter()
            .take_while(|frame| Some(&frame.method.name) != draft.finding.method.as_ref());
        let reasons = frames
            .filter_map(|frame| frame.method.name.rsplit_once('.'))
            .filter_map(|(class, method)| insights::of_method(class, method));
        let reason = reasons.chain(class.and_then(insights::of_class)).min();
        draft
            .detail(format!(
                "It allocated {}: {} a second, and {} of all allocation.",
                bytes(cost.weight),
                bytes(cost.worst(context).1 as u64),
                percent(share(cost.weight, total))
            ))
            .with((scale > 1.0).then(|| bytes(gained as u64)), |draft, gained| {
                let reported = bytes(total);
                draft
                    .detail(format!("The heap gained {gained}, of which the events report only {reported}."))
                    .trust(Trust::High, "Its cost is estimated from its share of what the heap gained.")
            })
            .with(class, |draft, class| draft.detail(format!("The largest part is `{class}`.")))
            .advice(
                reason.map_or("Reuse these objects, or make fewer of them.", |reason| {
                    insights::describe(reason).1
                }),
            )
    });
    Ok(drafts.collect())
}

/// The default settings of JDK 8 and 11 have no allocation samples.
fn without_samples(context: &Context) -> Verdict {
    let rates = context
        .jvms()
        .filter(|_| !context.is_filtered())
        .map(|jvm| (jvm, by_the_heap(context, jvm) / context.seconds(jvm)));
    let worst = rates.max_by(|one, other| one.1.total_cmp(&other.1));
    let Some((jvm, rate)) = worst.filter(|(_, rate)| *rate >= LEAST_BYTES_A_SECOND) else {
        return Err("There are no allocation samples. `jetlag record` takes them, as does `asprof --alloc`.");
    };
    let draft = draft(rate * context.seconds(jvm), link_to(CPU))
        .with(context.cpu.iter().find(|user| user.is_in(jvm)), |draft, user| draft.blaming(context, user))
        .in_jvm(context, jvm)
        .detail(format!("The heap gained {} a second between collections.", bytes(rate as u64)))
        .trust(Trust::Low, "There are no allocation samples, so the method is only the busiest one.")
        .advice("Record with `jetlag record`, or the JDK's `profile` settings, to see what is allocated and where.");
    Ok(vec![draft])
}
