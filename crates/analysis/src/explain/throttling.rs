//! `cpu_throttling`: the container runs into its CPU limit.

use super::Verdict;
use super::context::{CPU, Context};
use super::draft::{Draft, Reach, link_to};
use crate::fidelity::cpu_supply::{CpuSupply, LEAST_THROTTLED};
use crate::format::percent;
use crate::views::FindingKind::{CpuHotspot, CpuThrottling, GcPauses};

pub fn find(context: &Context) -> Verdict {
    let supply = |jvm| CpuSupply { profile: context.profile, jvm, range: context.range };
    let all = context.jvms().filter_map(|jvm| Some((jvm, supply(jvm).throttled()?)));
    let Some((jvm, (share, trust, reason))) = all.max_by(|one, other| one.1.0.total_cmp(&other.1.0)) else {
        return Err(
            "No CPU limit was recorded. JDK 17 and later record one in a container, as does the collector.",
        );
    };
    if share < LEAST_THROTTLED {
        return Ok(Vec::new());
    }
    let draft = Draft::new(CpuThrottling, "CPU throttling", (share * context.seconds(jvm) * 1e9) as u64, link_to(CPU))
        .detail(format!("The container ran out of CPU in {} of the scheduler's periods, and all its threads then stood still.", percent(share.min(1.0))))
        .with(supply(jvm).limit(), |draft, limit| draft.detail(format!("Its limit is {limit:.2} cores.")))
        .trust(trust, reason)
        .with(context.cpu.iter().find(|user| user.is_in(jvm)), |draft, user| {
            draft.blaming(context, user).detail("This method uses most of it.")
        })
        .advice("Raise or remove the container's CPU limit, or make this method cheaper.")
        .causes(&[CpuHotspot, GcPauses], Reach::Anywhere);
    Ok(vec![draft.in_jvm(context, jvm)])
}
