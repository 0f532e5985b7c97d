//! `cpu_hotspot`: a method that keeps a good part of a core busy.

use hashbrown::HashSet;
use jetlag_profile::{Id, JvmId, StackId, State};

use super::Verdict;
use super::blame::{MethodCost, either};
use super::context::{CPU, Context, WALL};
use super::draft::{Draft, MOST_FINDINGS, link_to, short};
use crate::base::Tally;
use crate::format::{counted, duration, percent, share};
use crate::views::FindingKind::CpuHotspot;
use crate::views::{Grade, Topic, Trust};

pub const LEAST_CORES: f64 = 0.15;
/// For all of the application's methods together.
const LEAST_SPREAD_CORES: f64 = 0.5;
const LEAST_STARVED_NS: u64 = 250_000_000;
/// More than a program's start takes.
const LEAST_STARVED_SPREAD_NS: u64 = 5_000_000_000;
/// Fewer samples than this say too little about where a thread spent its unsampled time.
const LEAST_SAMPLES: u64 = 10;

/// The time that each method ran or wanted to.
pub fn users(context: &Context) -> Vec<MethodCost> {
    let (used, running) = (used(context), running(context));
    if context.has(CPU) { either(used.clone(), starved(context, &used, running)) } else { running }
}

fn used(context: &Context) -> Vec<MethodCost> {
    with_methods(context.blame(CPU, |row| row.weight))
}

/// The CPU time without a sample, of the threads of `jvm` most of whose samples are in `users`.
fn unsampled(context: &Context, users: &[MethodCost], jvm: JvmId) -> u64 {
    let users = users.iter().filter(|user| user.track == CPU);
    if users.clone().map(|user| user.count).sum::<u64>() < LEAST_SAMPLES {
        return 0;
    }
    let mut sampled: Tally<&str> = Tally::default();
    for (thread, weight) in users.flat_map(|user| user.threads.ranked()) {
        let thread = &context.profile.threads[thread];
        if thread.jvm == jvm {
            sampled.add(&*context.profile.symbols.strings[thread.name], weight);
        }
    }
    let threads = context.fidelity.cpu_time.iter().flat_map(|time| &time.threads);
    let own = threads.filter(|thread| {
        thread.jvm as usize == jvm.index()
            && sampled.get(thread.name.as_str()) > thread.balance.sampled_ns / 2
    });
    own.map(|thread| thread.balance.missing_ns).fold(0, u64::saturating_add)
}

/// Names the unsampled time, unless it is as small as the sampler's usual error.
fn with_unsampled(draft: Draft, sampled: u64, unsampled: u64) -> Draft {
    draft.with((unsampled > sampled / 20).then(|| duration(unsampled)), |draft, unsampled| {
        draft.detail(format!(
            "Its threads used another {unsampled} of CPU time, which has no sample and is not counted here."
        ))
    })
}

fn running(context: &Context) -> Vec<MethodCost> {
    let runs = |state: State| matches!(state, State::Running | State::Runnable);
    with_methods(
        context
            .blame(WALL, |row| if runs(context.profile.attributes_of(row).state) { row.weight } else { 0 }),
    )
}

fn with_methods(mut users: Vec<MethodCost>) -> Vec<MethodCost> {
    users.retain(|user| user.method.is_some());
    users
}

/// Only our agent says that a thread waits for a CPU. Other samplers' running threads may be blocked in native code.
fn shows_starving(context: &Context) -> bool {
    !context
        .blame(WALL, |row| u64::from(context.profile.attributes_of(row).state == State::Runnable))
        .is_empty()
}

fn total(users: &[MethodCost]) -> u64 {
    users.iter().map(|user| user.weight).fold(0, u64::saturating_add)
}

/// On a busy machine, a hot method gets less than it asks for. So does every other, which that does not make hot.
fn starved(context: &Context, used: &[MethodCost], mut running: Vec<MethodCost>) -> Vec<MethodCost> {
    let is_known = shows_starving(context);
    let is_busy = |user: &&MethodCost| {
        user.busy_threads(context) >= LEAST_CORES / 4.0 && user.weight >= LEAST_STARVED_NS
    };
    let busy: HashSet<_> = used.iter().filter(is_busy).map(|user| user.method).collect();
    running.retain(|user| is_known && busy.contains(&user.method));
    running
}

pub fn find(context: &Context) -> Verdict {
    if !context.has(CPU) && !context.has(WALL) {
        return Err("There are no CPU samples with a known period. `jetlag record` takes them.");
    }
    let used = if context.has(CPU) { used(context) } else { running(context) };
    let rest = |user: &MethodCost| unsampled(context, std::slice::from_ref(user), user.worst(context).0);
    // A sampler that misses most of a busy thread must not hide the method that it does see there.
    let hot = context.cpu.iter().filter(|user| user.occupies_with(context, LEAST_CORES, rest(user)));
    let drafts = hot.take(MOST_FINDINGS).map(|user| {
        let ran = used.iter().find(|each| each.method == user.method).unwrap_or(user);
        let draft = Draft::of(context, CpuHotspot, "CPU hotspot", user)
            .detail(format!(
                "It {} for {}, with what it asked of the JDK and libraries: {:.2} cores, and {} of the \
                 application's CPU time.",
                verb(ran),
                duration(ran.weight),
                ran.busy_threads(context),
                percent(share(ran.weight, total(&used)))
            ))
            .with((ran.track != user.track).then_some(user.weight), |draft, wanted| {
                draft.detail(format!("With its waits for a free CPU, that took {}.", duration(wanted)))
            });
        with_unsampled(draft, ran.weight, rest(ran))
            .advice("Call it less often, cache its results, or find a cheaper algorithm for this line.")
    });
    let mut drafts = Vec::from_iter(drafts);
    if drafts.is_empty() {
        drafts.extend(spread(context, &used));
    }
    Ok(drafts.into_iter().map(|draft| with_doubts(context, draft)).collect())
}

fn verb(user: &MethodCost) -> &'static str {
    if user.track == CPU { "ran" } else { "ran or waited for a CPU" }
}

/// A large program is busy in many small methods. This finds the deepest one whose calls take half of that time.
fn spread(context: &Context, used: &[MethodCost]) -> Option<Draft> {
    let cores_of = |users: &[MethodCost], jvm: JvmId| {
        users.iter().map(|user| user.weight_in(jvm) as f64).sum::<f64>() / 1e9 / context.seconds(jvm)
    };
    let unsampled_cores = |jvm: JvmId| unsampled(context, used, jvm) as f64 / 1e9 / context.seconds(jvm);
    let by_jvm = context.jvms().map(|jvm| (jvm, cores_of(used, jvm) + unsampled_cores(jvm)));
    let (jvm, cores) = by_jvm.max_by(|one, other| one.1.total_cmp(&other.1))?;
    let wants_more = || {
        cores >= LEAST_SPREAD_CORES / 2.0
            && total(used) >= LEAST_STARVED_SPREAD_NS
            && shows_starving(context)
            && cores_of(&running(context), jvm) >= LEAST_SPREAD_CORES
    };
    if cores < LEAST_SPREAD_CORES && !wants_more() {
        return None;
    }
    let (stacks, frames) = (&context.profile.stacks, &context.profile.symbols.frames);
    let method_of = |node: StackId| frames[stacks.item(node)].method;
    let (mut under, mut sites, mut seen) = (Tally::default(), Tally::default(), HashSet::new());
    for (stack, weight) in used.iter().flat_map(MethodCost::stacks) {
        seen.clear();
        let own = stacks.ancestors(stack).filter(|node| context.stacks.of(*node).is_own(stacks.item(*node)));
        for node in own.filter(|node| seen.insert(method_of(*node))) {
            under.add(method_of(node), weight);
            sites.add(node, weight);
        }
    }
    let (total, ranked) = (total(used), under.ranked());
    let weight = ranked.iter().rfind(|(_, weight)| *weight >= total / 2).or(ranked.first())?.1;
    // Of a chain of callers that weigh the same, the innermost.
    let places = sites.ranked().into_iter().filter(|(node, _)| under.get(method_of(*node)) == weight);
    let (site, _) = places.max_by_key(|(node, weight)| (*weight, *node))?;
    let (heaviest, samples) = (used.first()?, used.iter().map(|user| user.count).sum());
    let draft = Draft::new(CpuHotspot, "CPU time spread out", weight, link_to(CPU))
        .at_stack(context, site)
        .in_jvm(context, jvm)
        .detail(format!(
            "The application keeps {cores:.2} cores busy, and {} of its samples are under this method. No method stands out \
             by itself: the heaviest is `{}`, with {}.",
            percent(share(weight, total)),
            short(context.analyzer.method_name(heaviest.method?)),
            percent(share(heaviest.weight, total))
        ))
        .trust(Trust::Medium, &format!("{} from {}.", counted(samples, "sample"), heaviest.source))
        .advice("Do this work less often, or follow its widest branches in the flame graph.");
    Some(with_unsampled(Draft { is_a_sum: true, ..draft }, total, unsampled(context, used, jvm)))
}

fn with_doubts(context: &Context, mut draft: Draft) -> Draft {
    draft.finding.link = link_to(if context.has(CPU) { CPU } else { WALL });
    let doubts = context.fidelity.checks.iter().filter(|check| check.grade >= Grade::Warning);
    doubts.fold(draft, |draft, check| match check.topic {
        Topic::MissingTime => {
            let trust = if check.grade == Grade::Poor { Trust::Low } else { Trust::Medium };
            draft
                .trust(trust, &format!("{}, so the method may cost more than its samples show.", check.title))
        }
        Topic::DebugInformation => draft.trust(
            Trust::Medium,
            "Without `DebugNonSafepoints`, the work may be that of a callee that was inlined.",
        ),
        _ => draft,
    })
}
