//! `cpu_starvation`: other processes keep the JVM from the processors that it is allowed.

use super::Verdict;
use super::context::Context;
use super::draft::{Draft, Reach};
use crate::base::evidence::RECORD_WITH_AGENT;
use crate::fidelity::starvation::{self, REMEDY};
use crate::views::FindingKind::{CpuHotspot, CpuStarvation};
use crate::views::{FindingLink, Trust};

pub fn find(context: &Context) -> Verdict {
    let drafts = starvation::worst(context.profile, context.range)?.map(|starvation| {
        let cost = starvation.lost_ns.unwrap_or(0.0) as u64;
        let draft = Draft::new(CpuStarvation, "CPU starvation", cost, FindingLink::Fidelity);
        let draft = match starvation.lost_ns {
            Some(_) if starvation.is_machine_saturated() => {
                draft.trust(Trust::High, "The kernel counted each thread's time in its run queue.")
            }
            Some(_) => draft.trust(
                Trust::Medium,
                "The kernel counted each thread's time in its run queue. The whole machine was not seen to be full, so \
                 the JVM is tied to its busy processors, or has a CPU limit that the recording does not state.",
            ),
            None => draft.trust(
                Trust::Low,
                &format!("Only the machine's load is known. {RECORD_WITH_AGENT} measures the waits for a CPU."),
            ),
        };
        // A method that waits for longer than it runs is slow because of the machine, more than of its code.
        let effects: &[_] = if starvation.share >= 0.5 { &[CpuHotspot] } else { &[] };
        draft.in_jvm(context, starvation.jvm).detail(starvation.describe()).advice(REMEDY).causes(effects, Reach::Anywhere)
    });
    Ok(Vec::from_iter(drafts))
}
