//! From one chunk to a profile of its own.

use jetlag_jfr::{Chunk, FormatError};

use super::event_types::EventType;
use super::lineage::Context;
use super::rows::RowReader;
use super::seen_chunks::SeenChunk;
use super::states::RowFinisher;
use super::survey::Survey;
use super::{
    accounts, agent_deadlocks, agent_runtime, exceptions, gc_work, refills, runtime, sources, trace,
};
use crate::kinds::{Kind, Track};
use crate::profile::Profile;
use crate::query::Query;
use crate::series::Series;
use crate::source::SourceType;
use crate::threads::ThreadIdentity;

pub(super) fn import(
    chunk: &Chunk,
    mut survey: Survey,
    seen_chunk: &SeenChunk,
    context: &Context,
    query: &Query,
) -> Result<Profile, FormatError> {
    let mut profile = Profile::default();
    // From the whole chunk, so that a part of it has the same sources, and displaces the same others.
    let mut plans = sources::plan(&survey, context);
    if let Some(portion) = &seen_chunk.portion {
        survey.narrow(portion);
        for source in plans.iter_mut().map(|plan| &mut plan.source) {
            source.lost_samples = sources::lost_samples(&survey, source.source_type);
        }
    }
    let (stacks, constants, last_wakeups) = Default::default();
    let mut reader = RowReader { profile: &mut profile, stacks, constants, damaged: 0, last_wakeups };
    let mut unfinished = vec![Vec::new(); plans.len()];
    for (plan, rows) in
        plans.iter().zip(&mut unfinished).filter(|(plan, _)| query.tracks.contains(&plan.track))
    {
        for event_type in plan.event_types {
            match survey.events(*event_type) {
                phases if plan.track == Track::GcWork => {
                    gc_work::read(&mut reader, context.jvm, phases, rows)
                }
                events => reader.read(plan, *event_type, events, rows),
            }
        }
        if plan.source.source_type == SourceType::TlabEvents {
            refills::add_unseen(&mut reader, context.jvm, &survey, rows);
        }
    }
    let RowReader { stacks, mut damaged, .. } = reader;
    // async-profiler cuts stacks at this depth without marking them.
    let depth_limit = context.settings.last(EventType::ActiveRecording, "jstackdepth");
    let depth_limit = depth_limit.and_then(|depth| depth.parse().ok()).filter(|depth| *depth > 0);
    let stacks = stacks.resolve(chunk, query.detail, depth_limit.unwrap_or(usize::MAX), &mut profile)?;
    let mut finisher = RowFinisher::new(&profile, stacks);
    let series = plans.iter().zip(unfinished).map(|(plan, rows)| Series {
        track: plan.track,
        source: plan.source,
        samples: finisher.finish(plan, rows),
    });
    let series = series.collect();
    (profile.attributes, profile.series) = (finisher.attributes, series);
    exceptions::move_to_creators(&mut profile);
    if query.tracks.contains(&Track::Kind(Kind::Alloc)) {
        let started = survey.events(EventType::ThreadStart).iter();
        let java_ids = started.filter_map(|event| event.get("thread").get("javaThreadId").unsigned());
        profile.new_threads.extend(java_ids.map(|java_id| ThreadIdentity {
            jvm: context.jvm,
            java_id,
            os_id: 0,
        }));
    }
    super::joining::note_jvm_threads(chunk, context, &mut profile);
    runtime::import(&survey, context, query, &mut profile);
    agent_runtime::import(&survey, context, query, &mut profile);
    if query.dumps {
        agent_deadlocks::import(&survey, context, &mut profile);
    }
    if query.runtime || query.dumps {
        super::virtual_threads::import(chunk, &survey, context, &mut profile);
    }
    if query.calls {
        damaged += trace::import(&survey, context, &mut profile);
    }
    if query.accounts {
        accounts::import(&survey, context, &mut profile);
    }

    let provenance = &mut profile.provenance;
    provenance.chunks = seen_chunk.is_counted.into();
    provenance.formats.insert(chunk.header().version.to_string());
    for ((_, described), count) in
        chunk.metadata().types().zip(&survey.counts).filter(|(_, count)| **count > 0)
    {
        *provenance.events.entry(described.name.clone()).or_default() += count;
    }
    provenance.warnings = survey.warnings;
    if damaged > 0 {
        provenance.warnings.push(format!("{damaged} events were lost, because their fields are damaged"));
    }
    Ok(profile)
}
