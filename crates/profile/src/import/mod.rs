//! From JFR to a [`Profile`].
//!
//! Chunks are decoded on all cores, each into a small profile of its own, and merged in the order that
//! they were read, so the result never depends on timing.
//!
//! Environment variables, system properties, process lists and a program's arguments never enter a profile.

mod accounts;
mod agent_deadlocks;
mod agent_runtime;
mod allocation_start;
mod batch;
mod chunk;
mod constants;
mod context;
mod cpu_use;
mod event_types;
pub mod exceptions;
mod facts;
mod feed;
mod gc_work;
mod imprint;
mod joining;
mod lineage;
mod methods;
mod overlap;
mod processors;
mod refills;
mod rows;
mod runtime;
mod scan;
mod seen_chunks;
mod settings;
mod sources;
mod stacks;
mod states;
mod survey;
mod trace;
mod turnstile;
mod virtual_threads;

use std::io::Read;
use std::sync::Mutex;
use std::sync::mpsc;
use std::thread;

use jetlag_jfr::Chunk;
use thiserror::Error;

pub use self::batch::{Chunks, Imported};
use self::context::Placement;
pub use self::context::{RecordingContext, Split, SplitChunk};
pub use self::facts::{DEBUG_FLAG, Recorder};
use self::feed::Job;
pub use self::feed::{Feed, Keeper};
pub use self::imprint::{ChunkId, Holder, Holders, Imprint};
use self::lineage::Lineages;
pub use self::methods::FrameReader;
pub use self::overlap::{Coverage, take_covered};
pub use self::scan::scan;
use self::seen_chunks::SeenChunks;
pub use self::seen_chunks::Share;
use self::survey::Survey;
use self::turnstile::{Ticket, Turnstile};
pub use self::virtual_threads::CARRIER_KEEP_ALIVE;
use crate::kinds::Kind;
use crate::merge::Merger;
use crate::profile::Profile;
use crate::query::Query;

/// Merging is serial, and keeps about this many decoders busy.
const MAX_WORKERS: usize = 8;

/// A badly damaged file would otherwise give thousands.
pub(crate) const MAX_WARNINGS: usize = 20;

/// No input held a readable chunk. It says why, a line for each.
#[derive(Debug, Error)]
#[error("{}", .0.join("\n"))]
pub struct NothingReadable(Vec<String>);

#[derive(Debug, Error)]
pub enum ImportError {
    #[error(transparent)]
    NothingReadable(#[from] NothingReadable),
    #[error("it is too large once decompressed")]
    TooLarge,
}

/// Imports what `read` gives to its [`Feed`]. Whatever cannot be read becomes a warning, unless nothing can.
pub fn import(query: &Query, read: impl FnOnce(&mut Feed)) -> Result<Profile, NothingReadable> {
    let mut profile = decode_all(query, Lineages::default(), SeenChunks::default(), None, read)?.profile;
    context::reconcile(&mut profile);
    settle(&mut profile);
    Ok(profile)
}

/// Like [`import`] for one stream, which may hold `most_bytes` once decompressed.
pub fn import_within(name: &str, stream: impl Read, most_bytes: u64) -> Result<Profile, ImportError> {
    let mut is_overfull = false;
    let profile =
        import(&Query::everything(), |feed| is_overfull = feed.read_within(name, stream, most_bytes));
    if is_overfull { Err(ImportError::TooLarge) } else { Ok(profile?) }
}

/// Reads a recording for what its chunks must know of each other, and shows each chunk to `keeper`.
pub fn split(keeper: Keeper, read: impl FnOnce(&mut Feed)) -> Result<Split, NothingReadable> {
    let query = Query::kinds(&[Kind::Io, Kind::Alloc]);
    let mut losses = Vec::new();
    let (lineages, seen_chunks) = Default::default();
    let Decoded { mut profile, placements, .. } =
        decode_all(&query, lineages, seen_chunks, Some(keeper), |feed| {
            read(feed);
            losses = std::mem::take(&mut feed.losses);
        })?;
    let contexts = context::reconcile(&mut profile);
    Ok(Split { jvms: profile.jvms, warnings: profile.provenance.warnings, losses, placements, contexts })
}

/// Works out the figures that depend on the chunks before and after.
pub fn settle(profile: &mut Profile) {
    runtime::attach_heap_readings(&mut profile.runtime);
    cpu_use::settle(profile);
    trace::settle(profile);
}

struct Decoded<'a> {
    profile: Profile,
    /// There are some only with a keeper.
    placements: Vec<Option<Placement>>,
    seen_chunks: SeenChunks<'a>,
}

fn decode_all<'a>(
    query: &Query,
    lineages: Lineages,
    seen_chunks: SeenChunks<'a>,
    keeper: Option<Keeper>,
    read: impl FnOnce(&mut Feed),
) -> Result<Decoded<'a>, NothingReadable> {
    // Without samples there is little to decode, and each further worker would only hold another chunk.
    let most_workers = if query.tracks.is_empty() && !query.calls { 2 } else { MAX_WORKERS };
    let workers = thread::available_parallelism().map_or(1, usize::from).min(most_workers);
    let (lineages, keeps) = (Turnstile::new((lineages, seen_chunks)), keeper.is_some());
    let merger = Turnstile::new((Merger::default(), Vec::new()));
    let (job_sender, jobs) = mpsc::channel::<Job>();
    let (buffer_sender, buffers) = mpsc::channel::<Vec<u8>>();
    let jobs = Mutex::new(jobs);
    let next_job = || jobs.lock().ok()?.recv().ok();

    let (inputs, mut warnings) = thread::scope(|scope| {
        for _ in 0..workers {
            let (buffer_sender, lineages, merger) = (buffer_sender.clone(), &lineages, &merger);
            scope.spawn(move || {
                while let Some(job) = next_job() {
                    let merge_ticket = merger.ticket(job.sequence);
                    let (part, placement) = decode(&job, query, lineages.ticket(job.sequence));
                    // The feed may have finished, and then needs no more buffers.
                    buffer_sender.send(job.bytes).ok();
                    merge_ticket.pass(|(merger, placements)| {
                        merger.add(part);
                        placements.extend(keeps.then_some(placement));
                    });
                }
            });
        }
        drop(buffer_sender);
        let mut feed = Feed::new(job_sender, buffers, workers);
        feed.keeper = keeper;
        read(&mut feed);
        feed.finish()
    });

    let (merger, placements) = merger.into_inner();
    let (mut profile, (lineages, seen_chunks)) = (merger.finish(), lineages.into_inner());
    warnings.extend(seen_chunks.warnings());
    warnings.append(&mut profile.provenance.warnings);
    // A share of a batch may count none of its chunks.
    let is_unreadable = profile.provenance.chunks == 0 && !seen_chunks.is_partial();
    if warnings.len() > MAX_WARNINGS {
        let more = warnings.split_off(MAX_WARNINGS).len();
        warnings.push(format!("There are {more} more warnings like these"));
    }
    if is_unreadable {
        return Err(NothingReadable(warnings));
    }
    (profile.provenance.inputs, profile.provenance.warnings) = (inputs, warnings);
    profile.jvms = lineages.finish();
    Ok(Decoded { profile, placements, seen_chunks })
}

fn decode(
    job: &Job,
    query: &Query,
    lineage_ticket: Ticket<(Lineages, SeenChunks)>,
) -> (Profile, Option<Placement>) {
    let mut limits = Vec::new();
    let decoded = Chunk::parse(&job.bytes).and_then(|chunk| {
        let survey = Survey::of(&chunk, query);
        let arrival = lineage::Arrival::of(&chunk, &survey, job.input);
        let imprint = Imprint::of(&chunk, &survey, &arrival.facts);
        let (seen_chunk, context) = lineage_ticket.pass(|(lineages, seen_chunks)| {
            let seen_chunk = seen_chunks.see(job, &chunk, &survey, imprint);
            let context = lineages.place(arrival, seen_chunk.jvm);
            seen_chunks.remember(&seen_chunk, context.jvm);
            (seen_chunk, context)
        });
        let placement = context.placement(&survey);
        limits = facts::agent_limits(&survey);
        Ok((chunk::import(&chunk, survey, &seen_chunk, &context, query)?, Some(placement)))
    });
    let (mut part, placement) = decoded.unwrap_or_else(|error| {
        let mut nothing = Profile::default();
        nothing
            .provenance
            .warnings
            .push(format!("all its {} bytes were lost, because {error}", job.bytes.len()));
        (nothing, None)
    });
    for warning in &mut part.provenance.warnings {
        *warning = format!("{}: the chunk at offset {}: {warning}", job.name, job.offset);
    }
    part.provenance.warnings.extend(limits);
    (part, placement)
}
