//! `gc_pauses`: the collector stops the application for too long, and whose work that coincides with.

use hashbrown::HashMap;
use jetlag_profile::{Collection, JvmId, Sample, Track};

use super::Verdict;
use super::blame::MethodCost;
use super::context::{ALLOC, CPU, Context, WALL};
use super::draft::{Draft, Reach};
use crate::base::stack_facts::flag;
use crate::format::{counted, duration, percent};
use crate::views::FindingKind::{AllocationPressure, CpuHotspot, GcPauses};
use crate::views::{FindingLink, Trust};

/// Of the recorded time.
const LEAST_SHARE: f64 = 0.05;
const LEAST_TOTAL_NS: u64 = 250_000_000;
/// One pause this long is a fault by itself.
const LONG_PAUSE_NS: u64 = 500_000_000;
const BRIEF_PAUSE_NS: u64 = 15_000_000;
/// For recordings that show the collector only by its threads.
const LEAST_CORES: f64 = 0.2;
const GC_THREADS: [&str; 8] =
    ["GC Thread", "GC task", "Gang worker", "G1 ", "VM Thread", "ZWorker", "XWorker", "Shenandoah"];

pub fn collections<'a>(context: &Context<'a>, jvm: JvmId) -> Vec<&'a Collection> {
    context
        .profile
        .runtime
        .collections
        .iter()
        .filter(|each| each.jvm == jvm && context.range.contains(each.time))
        .collect()
}

fn paused<'a>(collections: impl IntoIterator<Item = &'a &'a Collection>) -> u64 {
    collections.into_iter().map(|each| each.total_pause.0).fold(0, u64::saturating_add)
}

pub fn find(context: &Context) -> Verdict {
    if !context.profile.runtime.records_collections {
        return by_threads(context);
    }
    let figures = context.jvms().map(|jvm| {
        // Those for a heap dump or a class histogram are the work of a tool.
        let mut all = collections(context, jvm);
        all.retain(|each| !each.cause.starts_with("Heap "));
        let (total, longest) = (paused(&all), all.iter().map(|each| each.longest_pause.0).max().unwrap_or(0));
        (jvm, all, total, longest, total as f64 / 1e9 / context.seconds(jvm))
    });
    let bad = figures.filter(|(_, _, total, longest, share)| {
        (*share >= LEAST_SHARE && *total >= LEAST_TOTAL_NS) || *longest >= LONG_PAUSE_NS
    });
    let Some((jvm, all, total, longest, share)) = bad.max_by_key(|figures| figures.2) else {
        return Ok(Vec::new());
    };
    let is_explicit = paused(all.iter().filter(|each| each.cause == "System.gc()")) > total / 2;
    let is_brief = paused(all.iter().filter(|each| comes_from_garbage(each))) > total / 2;
    let is_the_cause = is_explicit || !is_brief || share >= 0.3;
    let caller = if is_explicit { caller_of_gc(context, jvm) } else { None };
    let draft = Draft::new(GcPauses, "GC pauses", total, FindingLink::Gc).detail(format!(
        "{} stopped all threads for {}, which is {} of the time. The longest pause was {}.",
        counted(all.iter().map(|each| each.count).sum(), "collection"),
        duration(total),
        percent(share.min(1.0)),
        duration(longest)
    ));
    let draft = match caller {
        Some(caller) => {
            draft.blaming(context, &caller).detail("This method asks for them with `System.gc()`.")
        }
        None if is_explicit => draft.trust(
            Trust::Low,
            "The pauses are exact, and come from `System.gc()`. JDK 17 and the agent record who calls it.",
        ),
        None => coinciding(context, draft, jvm, &all),
    };
    let advice = match () {
        () if is_explicit => {
            "Remove the calls of `System.gc()`, or start the JVM with `-XX:+ExplicitGCInvokesConcurrent`."
        }
        () if is_brief => "Allocate less here, or give the young generation more room.",
        () => {
            "Keep less of what this allocates alive, raise `-Xmx`, or use a concurrent collector such as ZGC."
        }
    };
    let effects: &[_] = if is_the_cause { &[AllocationPressure, CpuHotspot] } else { &[] };
    Ok(vec![draft.in_jvm(context, jvm).advice(advice).causes(effects, Reach::Around { most_ns: u64::MAX })])
}

/// Whether a pause is what the rate of allocation costs, where others are the cost of what stays alive.
fn comes_from_garbage(collection: &Collection) -> bool {
    let heaps = collection.heap_before_bytes.zip(collection.heap_after_bytes);
    let frees_nearly_all = heaps.is_some_and(|(before, after)| after < before / 4);
    collection.total_pause.0 / collection.count.max(1) < BRIEF_PAUSE_NS * if frees_nearly_all { 8 } else { 1 }
}

fn caller_of_gc(context: &Context, jvm: JvmId) -> Option<MethodCost> {
    [Track::ExplicitGc, WALL, CPU].into_iter().find_map(|track| {
        let calls =
            |row: &Sample| track == Track::ExplicitGc || context.stacks.of(row.stack).has(flag::COLLECTS);
        let callers =
            context.blame(track, |row| if context.jvm_of(row) == jvm && calls(row) { row.weight } else { 0 });
        callers.into_iter().find(|caller| caller.method.is_some())
    })
}

/// Shares each pause out over what was allocated, or else what ran, since the collection before.
fn coinciding(context: &Context, draft: Draft, jvm: JvmId, collections: &[&Collection]) -> Draft {
    let track = if context.has(ALLOC) { ALLOC } else { CPU };
    let next = |row: &Sample| collections.partition_point(|each| each.time < row.time);
    let mut weights = vec![0.0; collections.len() + 1];
    let overall = context.blame(track, |row| {
        let weight = if context.jvm_of(row) == jvm { row.weight } else { 0 };
        weights[next(row)] += weight as f64;
        weight
    });
    let overall: HashMap<_, u64> = overall.iter().map(|each| (each.method, each.weight)).collect();
    let charged = context.blame(track, |row| match collections.get(next(row)) {
        _ if context.jvm_of(row) != jvm => 0,
        _ if !context.resolution.has_times() => row.weight,
        Some(collection) => (collection.total_pause.0 as f64 * row.weight as f64 / weights[next(row)]) as u64,
        None => 0,
    });
    // A method that is always busy coincides with everything, so each counts by how much more it does so. The floor
    // keeps a slight method from winning by the one sample that it had alone between two collections.
    let floor = overall.values().map(|weight| *weight as f64).sum::<f64>() / 4.0;
    let score = |each: &&MethodCost| (each.weight as f64).powi(2) / (overall[&each.method] as f64 + floor);
    let best = charged
        .iter()
        .filter(|each| each.method.is_some())
        .max_by(|one, other| score(one).total_cmp(&score(other)));
    let Some(best) = best else {
        return draft.trust(Trust::High, "The JVM timed each pause. No sample says who caused them.");
    };
    let (trust, verb) = if track == ALLOC { (Trust::Medium, "allocation") } else { (Trust::Low, "CPU time") };
    let reason = match context.resolution.has_times() {
        true => format!(
            "The pauses are exact. The method is the one whose {verb} most often comes just before them."
        ),
        false => format!(
            "The pauses are exact. Over a range this wide, the method is only the one with most {verb}."
        ),
    };
    draft.blaming(context, best).trust(trust, &reason)
}

/// async-profiler records no collections, and samples the collector's threads.
fn by_threads(context: &Context) -> Verdict {
    let mut used = crate::base::Tally::default();
    for row in context
        .profile
        .track(CPU)
        .flat_map(|series| series.samples.iter())
        .filter_map(|row| row.clipped(context.range))
    {
        let name = &context.profile.symbols.strings[context.profile.threads[row.thread].name];
        if context.has(CPU) && GC_THREADS.iter().any(|prefix| name.starts_with(prefix)) {
            used.add(context.jvm_of(&row), row.weight);
        }
    }
    let cores = |jvm: JvmId| used.get(jvm) as f64 / 1e9 / context.seconds(jvm);
    let Some(jvm) =
        used.heaviest().filter(|jvm| cores(*jvm) >= LEAST_CORES && used.get(*jvm) >= LEAST_TOTAL_NS)
    else {
        return Err(
            "Collections were not recorded. `jetlag record` has them, as does `asprof --jfrsync default`.",
        );
    };
    let allocator = || {
        context
            .blame(ALLOC, |row| row.weight)
            .into_iter()
            .chain(context.cpu.clone())
            .find(|each| each.is_in(jvm))
    };
    let draft = Draft::new(GcPauses, "GC work", used.get(jvm), super::draft::link_to(ALLOC))
        .with(caller_of_gc(context, jvm).or_else(allocator), |draft, cost| draft.blaming(context, &cost))
        .detail(format!("The collector's threads ran for {}, which is {:.2} cores.", duration(used.get(jvm)), cores(jvm)))
        .trust(Trust::Low, "Collections were not recorded, so how much of this stopped the application is unknown.")
        .advice("Keep less of what this allocates alive, or raise `-Xmx`. Add `--jfrsync default` to record the pauses.")
        .causes(&[AllocationPressure, CpuHotspot], Reach::Around { most_ns: used.get(jvm).saturating_mul(3) });
    Ok(vec![draft])
}
