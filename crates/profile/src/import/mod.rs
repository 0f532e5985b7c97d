//! From JFR to a [`Profile`].
//!
//! Chunks are decoded on all cores, each into a small profile of its own, and merged in the order that
//! they were read, so the result never depends on timing.
//!
//! Environment variables, system properties, process lists and a program's arguments never enter a profile.

mod accounts;
mod allocation_start;
mod chunk;
mod constants;
mod cpu_use;
mod event_types;
mod facts;
mod feed;
mod gc_work;
mod hindsight;
mod joining;
mod lineage;
mod methods;
mod overlap;
mod processors;
mod rows;
mod rulings;
mod runtime;
mod scan;
mod settings;
mod sources;
mod stacks;
mod states;
mod survey;
mod trace;
mod turnstile;

use std::io::Read;
use std::sync::Mutex;
use std::sync::mpsc;
use std::thread;

use jetlag_jfr::Chunk;
use thiserror::Error;

pub use self::facts::DEBUG_FLAG;
use self::feed::Job;
pub use self::feed::{Feed, Keeper};
use self::hindsight::Placement;
pub use self::hindsight::{Division, Hindsight, Piece};
use self::lineage::Lineages;
pub use self::methods::FrameReader;
pub use self::scan::scan;
use self::survey::Survey;
use self::turnstile::{Ticket, Turnstile};
use crate::merge::Merger;
use crate::profile::Profile;
use crate::query::Query;
use crate::sample::Kind;

/// Merging is serial, and keeps about this many decoders busy.
const MAX_WORKERS: usize = 8;

/// A badly damaged file would otherwise give thousands.
const MAX_WARNINGS: usize = 20;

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
    let (mut profile, _) = decode_all(query, Lineages::default(), None, read)?;
    rulings::decide_and_apply(&mut profile);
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

/// Imports all of some chunks of one JVM. Once joined with its other batches, the profile is still to [`settle`].
pub fn import_batch(
    chunks: &[u8],
    hindsight: Option<&Hindsight>,
    most_bytes: u64,
    keeper: Keeper,
) -> Result<Profile, ImportError> {
    let given = hindsight.cloned().unwrap_or_default();
    let (known_bytes, mut is_overfull) = (given.known_bytes, false);
    let decoded = decode_all(&Query::everything(), Lineages::of_one_jvm(given), Some(keeper), |feed| {
        feed.given_bytes = known_bytes;
        is_overfull = feed.read_within("the batch", chunks, most_bytes);
    });
    if is_overfull {
        return Err(ImportError::TooLarge);
    }
    let (mut profile, _) = decoded?;
    runtime::attach_heap_readings(&mut profile.runtime);
    match hindsight {
        Some(Hindsight { sampled_threads: Some(threads), .. }) => {
            rulings::of_running_session(&mut profile, threads)
        }
        Some(hindsight) => hindsight.rulings.apply(&mut profile),
        None => drop(rulings::decide_and_apply(&mut profile)),
    }
    Ok(profile)
}

/// Reads a recording for what its chunks must know of each other, and shows each chunk to `keeper`.
pub fn divide(keeper: Keeper, read: impl FnOnce(&mut Feed)) -> Result<Division, NothingReadable> {
    let query = Query::kinds(&[Kind::Io, Kind::Alloc]);
    let mut losses = Vec::new();
    let (mut profile, placements) = decode_all(&query, Lineages::default(), Some(keeper), |feed| {
        read(feed);
        losses = std::mem::take(&mut feed.losses);
    })?;
    let rulings = rulings::decide_and_apply(&mut profile);
    Ok(Division { jvms: profile.jvms, warnings: profile.provenance.warnings, losses, placements, rulings })
}

/// Works out the figures that depend on the chunks before and after.
pub fn settle(profile: &mut Profile) {
    runtime::attach_heap_readings(&mut profile.runtime);
    cpu_use::settle(profile);
    trace::settle(profile);
}

/// There are placements only with a keeper.
fn decode_all(
    query: &Query,
    lineages: Lineages,
    keeper: Option<Keeper>,
    read: impl FnOnce(&mut Feed),
) -> Result<(Profile, Vec<Option<Placement>>), NothingReadable> {
    // Without samples there is little to decode, and each further worker would only hold another chunk.
    let most_workers = if query.tracks.is_empty() && !query.calls { 2 } else { MAX_WORKERS };
    let workers = thread::available_parallelism().map_or(1, usize::from).min(most_workers);
    let (lineages, keeps) = (Turnstile::new(lineages), keeper.is_some());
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
    let mut profile = merger.finish();
    warnings.append(&mut profile.provenance.warnings);
    if warnings.len() > MAX_WARNINGS {
        let more = warnings.split_off(MAX_WARNINGS).len();
        warnings.push(format!("There are {more} more warnings like these"));
    }
    if profile.provenance.chunks == 0 {
        return Err(NothingReadable(warnings));
    }
    (profile.provenance.inputs, profile.provenance.warnings) = (inputs, warnings);
    profile.jvms = lineages.into_inner().finish();
    Ok((profile, placements))
}

fn decode(job: &Job, query: &Query, lineage_ticket: Ticket<Lineages>) -> (Profile, Option<Placement>) {
    let decoded = Chunk::parse(&job.bytes).and_then(|chunk| {
        let survey = Survey::of(&chunk, job.known_bytes, query);
        let arrival = lineage::Arrival::of(&chunk, &survey, job.input);
        let context = lineage_ticket.pass(|lineages| lineages.place(arrival));
        let placement = context.placement(&survey, job.known_bytes);
        Ok((chunk::import(&chunk, survey, &context, query)?, Some(placement)))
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
    (part, placement)
}
