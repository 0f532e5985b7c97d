//! `repeated_calls`: a method that makes the same calls over and over, such as an N+1 query.

use jetlag_profile::{JvmId, Kind, StackId, Track};

use super::Verdict;
use super::context::{CPU, Context, WALL};
use super::draft::{Draft, MOST_FINDINGS, Reach, short};
use super::waits::LEAST_THREADS;
use crate::base::Tally;
use crate::format::{count, counted, duration};
use crate::views::FindingKind::{CpuHotspot, IoWait, OffCpuWait, RepeatedCalls};
use crate::views::{Category, FindingLink, Repetition, Trust};

const LEAST_ROUNDS: u64 = 10;

pub fn find(context: &Context) -> Verdict {
    context.resolution.why_no_calls().map_or(Ok(()), Err)?;
    let Some(flow) = context.flow.as_ref().filter(|flow| flow.exact) else {
        return Err("Samples cannot count calls. Record with `jetlag record --trace 'com.acme.*'`.");
    };
    let nanos = context.jvms().map(|jvm| context.seconds(jvm)).fold(1.0, f64::max) * 1e9;
    let extent = flow.extent.map_or(nanos, |extent| extent.duration_ns as f64);
    // A run that lasts for most of the trace is a thread's own loop, which takes one task after another.
    let costly = flow.repetitions.iter().filter(|each| {
        each.count >= LEAST_ROUNDS
            && each.cumulative_ns as f64 >= LEAST_THREADS / 2.0 * nanos
            && (each.example.stretch.duration_ns as f64) < extent / 2.0
    });
    Ok(costly.filter_map(|repetition| draft(context, repetition)).take(MOST_FINDINGS).collect())
}

fn draft(context: &Context, repetition: &Repetition) -> Option<Draft> {
    let caller = repetition.caller.as_ref().filter(|caller| caller.category == Category::Application)?;
    let calls =
        Vec::from_iter(repetition.pattern.iter().take(3).map(|method| format!("`{}`", short(method))));
    let draft = Draft::new(RepeatedCalls, "Repeated calls", repetition.cumulative_ns, FindingLink::Flow);
    let draft = match call_site(context, &caller.name, repetition.pattern.first()?) {
        Some((stack, jvm)) => draft.at_stack(context, stack).in_jvm(context, jvm),
        None => draft.at(&caller.name, None, Vec::new()),
    };
    let draft = draft
        .detail(format!(
            "It calls {} up to {} times in a row. That happened {}, and took {}.",
            calls.join(", "),
            count(repetition.count),
            counted(repetition.runs, "time"),
            duration(repetition.cumulative_ns)
        ))
        .trust(Trust::High, "Each call was traced. Tracing adds to the time of very short calls.")
        .advice("Fetch or send the items in one batch, or move the call out of the loop.")
        .causes(&[IoWait, OffCpuWait, CpuHotspot], Reach::Within);
    Some(draft)
}

/// A trace has no lines, so samples must say where `caller` is when `callee` runs.
fn call_site(context: &Context, caller: &str, callee: &str) -> Option<(StackId, JvmId)> {
    let (stacks, frames) = (&context.profile.stacks, &context.profile.symbols.frames);
    let is =
        |node: &StackId, name: &str| context.analyzer.method_name(frames[stacks.item(*node)].method) == name;
    [WALL, Track::Kind(Kind::Io), Track::OtherWaits, CPU].into_iter().find_map(|track| {
        let (mut sampled, mut sites) = (Tally::default(), Tally::default());
        context.for_each(track, |row| sampled.add((row.stack, context.jvm_of(row)), row.weight));
        for ((stack, jvm), weight) in sampled.ranked() {
            let site = stacks
                .ancestors(stack)
                .skip_while(|node| !is(node, callee))
                .skip(1)
                .find(|node| is(node, caller));
            site.into_iter().for_each(|site| sites.add((site, jvm), weight));
        }
        sites.heaviest()
    })
}
