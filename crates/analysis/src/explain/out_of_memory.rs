//! `out_of_memory`: an `OutOfMemoryError`, or a kill by the kernel. The Memory page judges it in the same way.

use jetlag_profile::Counter;

use super::Verdict;
use super::context::Context;
use super::draft::{Draft, MOST_FINDINGS, Reach};
use crate::memory::{Failure, JvmMemory};
use crate::request::ChartOptions;
use crate::views::FindingKind::{GcPauses, OutOfMemory};
use crate::views::{FindingLink, Trust};

pub fn find(context: &Context) -> Verdict {
    // A JVM that dies young may have no recorded time.
    let jvms = JvmMemory::all(context.profile, context.range);
    let drafts = jvms.clone().filter_map(|jvm| {
        let Failure { verdict, is_certain } = jvm.failure(&jvm.memory(&ChartOptions::default()))?;
        let draft =
            Draft::new(OutOfMemory, &verdict.title, (context.seconds(jvm.jvm) * 1e9) as u64, FindingLink::Gc);
        let draft = match is_certain {
            true => draft.trust(Trust::High, "The agent, the JVM's exit status or the kernel tells of it."),
            false => draft.trust(Trust::Medium, "It is inferred from the JVM's collections and its end."),
        };
        let draft = draft.detail(verdict.explanation).advice(&verdict.next_check);
        Some(draft.causes(&[GcPauses], Reach::Anywhere).in_jvm(context, jvm.jvm))
    });
    let drafts = Vec::from_iter(drafts.take(MOST_FINDINGS));
    let recorded = Vec::from_iter(context.jvms());
    match jvms.filter(|jvm| recorded.contains(&jvm.jvm)).find_map(|jvm| doubt(&jvm)) {
        _ if !drafts.is_empty() => Ok(drafts),
        None if !recorded.is_empty() => Ok(drafts),
        doubt => Err(doubt.unwrap_or("No JVM was recorded in this range.")),
    }
}

fn doubt(jvm: &JvmMemory) -> Option<&'static str> {
    if jvm.unexplained_end().is_some() {
        Some(
            "The JVM ended with an error or for an unknown reason, which may be a lack of memory. Read its log.",
        )
    } else if jvm.has_agent() {
        None
    } else if !jvm.records_collections() {
        Some("Neither collections nor errors were recorded. `jetlag record` records both.")
    } else {
        let ran_out = jvm.has(&Counter::HEAP_LAST_RESORT)
            || jvm.has(&Counter::METASPACE_LAST_RESORT)
            || jvm.is_heap_nearly_full(&jvm.memory(&ChartOptions::default()));
        ran_out.then_some(
            "The JVM was short of room, and may have thrown an `OutOfMemoryError`. Only Jetlag's agent sees that.",
        )
    }
}
