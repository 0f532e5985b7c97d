//! From JFR to a [`Profile`].
//!
//! Chunks are decoded on all cores, each into a small profile of its own, and merged in the order that
//! they were read, so the result never depends on timing.
//!
//! Environment variables, system properties, process lists and a program's arguments are never read.

mod accounts;
mod allocation_start;
mod chunk;
mod command_line;
mod constants;
mod cpu_use;
mod event_types;
mod facts;
mod feed;
mod gc_work;
mod joining;
mod lineage;
mod methods;
mod overlap;
mod processors;
mod rows;
mod runtime;
mod settings;
mod sources;
mod stacks;
mod states;
mod survey;
mod trace;
mod turnstile;

use std::sync::Mutex;
use std::sync::mpsc;
use std::thread;

use jetlag_jfr::Chunk;
use thiserror::Error;

pub use self::feed::Feed;
use self::feed::Job;
use self::lineage::Lineages;
use self::survey::Survey;
use self::turnstile::{Ticket, Turnstile};
use crate::merge::Merger;
use crate::profile::Profile;
use crate::query::Query;

/// Merging is serial, and keeps about this many decoders busy.
const MAX_WORKERS: usize = 8;

/// A badly damaged file would otherwise give thousands.
const MAX_WARNINGS: usize = 20;

/// No input held a readable chunk. It says why, a line for each.
#[derive(Debug, Error)]
#[error("{}", .0.join("\n"))]
pub struct NothingReadable(Vec<String>);

/// Imports what `read` gives to its [`Feed`]. Whatever cannot be read becomes a warning, unless nothing can.
pub fn import(query: &Query, read: impl FnOnce(&mut Feed)) -> Result<Profile, NothingReadable> {
    // Without samples there is little to decode, and each further worker would only hold another chunk.
    let most_workers = if query.tracks.is_empty() && !query.calls { 2 } else { MAX_WORKERS };
    let workers = thread::available_parallelism().map_or(1, usize::from).min(most_workers);
    let (lineages, merger) = (Turnstile::<Lineages>::default(), Turnstile::<Merger>::default());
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
                    let part = decode(&job, query, lineages.ticket(job.sequence));
                    // The feed may have finished, and then needs no more buffers.
                    buffer_sender.send(job.bytes).ok();
                    merge_ticket.pass(|merger| merger.add(part));
                }
            });
        }
        drop(buffer_sender);
        let mut feed = Feed::new(job_sender, buffers, workers);
        read(&mut feed);
        feed.finish()
    });

    let mut profile = merger.into_inner().finish();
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
    joining::identify_threads(&mut profile);
    joining::name_io_subjects(&mut profile);
    overlap::keep_best_sources(&mut profile);
    allocation_start::exclude_earlier_allocation(&mut profile);
    runtime::attach_heap_readings(&mut profile.runtime);
    cpu_use::settle(&mut profile);
    trace::settle(&mut profile);
    Ok(profile)
}

fn decode(job: &Job, query: &Query, lineage_ticket: Ticket<Lineages>) -> Profile {
    let decoded = Chunk::parse(&job.bytes).and_then(|chunk| {
        let survey = Survey::of(&chunk, job.known_bytes, query);
        let arrival = lineage::Arrival::of(&chunk, &survey, job.input);
        let context = lineage_ticket.pass(|lineages| lineages.place(arrival));
        chunk::import(&chunk, survey, &context, query)
    });
    let mut part = decoded.unwrap_or_else(|error| {
        let mut nothing = Profile::default();
        nothing
            .provenance
            .warnings
            .push(format!("all its {} bytes were lost, because {error}", job.bytes.len()));
        nothing
    });
    for warning in &mut part.provenance.warnings {
        *warning = format!("{}: the chunk at offset {}: {warning}", job.name, job.offset);
    }
    part
}
