//! A batch that a collector of format 1 left in the spool. It is converted as it is sent, so the spool needs no room
//! for that, and a kill loses nothing.

use jetlag_batch::Envelope;
use jetlag_profile::import::RecordingContext;
use serde::Deserialize;

#[derive(Deserialize)]
struct OldEnvelope {
    hindsight: OldContext,
}

#[derive(Deserialize)]
struct OldContext {
    sampled_threads: Vec<u64>,
}

/// None for a batch that needs no change.
pub fn migrate(batch: &[u8]) -> Option<Vec<u8>> {
    let (line, chunks) = batch.split_at(batch.iter().position(|byte| *byte == b'\n')? + 1);
    let old: OldEnvelope = serde_json::from_slice(line).ok()?;
    let context = Some(RecordingContext::live(old.hindsight.sampled_threads));
    Some(Envelope { context, ..Envelope::parse(line).ok()? }.seal(chunks))
}
