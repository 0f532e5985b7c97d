//! `low_fidelity`: the CPU profile misses so much that it may mislead.

use jetlag_profile::{Id, JvmId, ThreadId};

use super::Verdict;
use super::blame::MethodCost;
use super::context::{CPU, Context};
use super::cpu::LEAST_CORES;
use super::draft::{Draft, Reach};
use crate::base::{Expected, Gaps};
use crate::views::{FindingKind, FindingLink, Flaw, Grade, Topic, Trust};

pub fn find(context: &Context) -> Verdict {
    let view = &context.fidelity;
    if !context.has(CPU) {
        return Err("There are no CPU samples to check.");
    }
    let flawed =
        |flaw: Flaw| view.flaws.iter().filter(|row| row.flaw == flaw).map(|row| row.weight).sum::<u64>();
    let poor = view.checks.iter().filter(|check| check.grade == Grade::Poor).filter_map(|check| {
        let cost = match check.topic {
            // The time that could not be checked is taken to be like the rest.
            Topic::MissingTime => view
                .cpu_time
                .as_ref()
                .map(|time| (time.balance.missing_ns as f64 / time.checked_share.max(0.2)) as u64)?,
            // So is the time in a gap.
            Topic::Gaps => {
                let share = Gaps::find(context.profile, CPU, context.range, Expected::WhileRecorded)?.share();
                (view.scope.total as f64 * share / (1.0 - share)) as u64
            }
            Topic::FailedWalks => flawed(Flaw::Failed),
            Topic::LostSamples => flawed(Flaw::Lost),
            Topic::SafepointBias => flawed(Flaw::Biased),
            _ => return None,
        };
        Some((check, cost))
    });
    let seconds: f64 = context.jvms().map(|jvm| context.seconds(jvm)).sum();
    let worst = poor
        .max_by_key(|(_, cost)| *cost)
        .filter(|(_, cost)| *cost as f64 >= LEAST_CORES * seconds.max(3.0) * 1e9);
    let Some((check, cost)) = worst else { return Ok(Vec::new()) };
    let time = view.cpu_time.as_ref().filter(|_| check.topic == Topic::MissingTime);
    let threads = time.map_or(&[][..], |time| &time.threads);
    let thread = threads.first();
    // The worst may have no sample at all, and then one that lacks nearly as much stands in.
    let seen = threads
        .iter()
        .take_while(|each| each.balance.missing_ns >= threads[0].balance.missing_ns / 2)
        .find_map(|thread| seen_most(context, &thread.name));
    let misses_most = view.missing_share >= Some(0.5);
    let draft = Draft::new(FindingKind::LowFidelity, "Unreliable CPU samples", cost, FindingLink::Fidelity)
        .detail(&check.finding)
        .with(thread, |draft, thread| {
            draft
                .detail(format!("`{}` lacks most.", thread.name))
                .in_jvm(context, JvmId::from_index(thread.jvm as usize))
        })
        .with(seen, |draft, user| {
            draft.at_stack(context, user.stack()).trust(
                Trust::Medium,
                "The method is where such a thread was seen most, which may not be where the time went.",
            )
        })
        .with(
            (check.topic == Topic::Gaps || time.is_some_and(|time| time.checked_share < 0.9))
                .then_some(Trust::High),
            |draft, trust| {
                draft.trust(trust, "Its cost takes the time that could not be checked to be like the rest.")
            },
        )
        .trust(Trust::High, "This is a fault of the recording, and not of the program.")
        .advice(check.remedy.as_deref().unwrap_or_default())
        .causes(if misses_most { &[FindingKind::CpuHotspot] } else { &[] }, Reach::Anywhere);
    Ok(vec![draft])
}

fn seen_most<'a>(context: &'a Context, thread_name: &str) -> Option<&'a MethodCost> {
    let weight = |user: &MethodCost| -> u64 {
        let is_named =
            |id: ThreadId| context.profile.threads[id].display_name(&context.profile.symbols) == thread_name;
        user.threads.ranked().into_iter().filter(|(id, _)| is_named(*id)).map(|(_, weight)| weight).sum()
    };
    context
        .cpu
        .iter()
        .filter(|user| user.method.is_some() && weight(user) > 0)
        .max_by_key(|user| weight(user))
}
