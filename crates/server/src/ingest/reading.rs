//! Imports a batch's chunks, checks it, and stores it.

use axum::http::StatusCode;
use jetlag_analysis::format;
use jetlag_batch::{BatchId, Digest, Envelope};
use jetlag_profile::import::{Chunks, ImportError, Imported, Share};
use jetlag_profile::{Nanos, Profile, TimeRange, Timestamp};
use jetlag_store::{Batch, Put};

use super::Refusal;
use crate::fleet::Fleet;

/// Clocks differ by less.
const FURTHEST_AHEAD: Nanos = Nanos::MINUTE.times(10);

/// What tells a JVM from its replicas and from the one before its restart.
pub enum Identity {
    AsSent,
    /// The sender names neither its process nor its start. An earlier try that was not read had the id that is given here.
    FromChunks(Option<BatchId>),
}

/// With what was lost while reading it.
pub fn store(
    fleet: &Fleet,
    mut envelope: Envelope,
    bytes: &[u8],
    identity: Identity,
) -> Result<(Put, Option<String>), Refusal> {
    envelope.check(!bytes.is_empty()).map_err(Refusal::rejected)?;
    let (limit, mut digests) = (fleet.settings.decompressed_bytes, Vec::new());
    let context = envelope.context.take();
    let chunks = Chunks { bytes, context: context.as_ref(), most_bytes: limit };
    let imported = match bytes {
        [] => Ok(Imported::default()),
        _ => chunks.import(Share::default(), &mut |chunk| digests.push(Digest::of([chunk]))),
    };
    let imported = imported.map_err(|error| match error {
        // The first damage is the cause of the rest.
        ImportError::NothingReadable(causes) => Refusal::rejected(causes.to_string().lines().next().unwrap_or_default()),
        ImportError::TooLarge => Refusal::new(
            StatusCode::PAYLOAD_TOO_LARGE,
            format!(
                "decompressed, it is larger than the limit of {}. Record in smaller chunks, or raise --max-decompressed-size",
                format::bytes(limit)
            ),
        ),
    })?;
    let mut former_id = None;
    if let Identity::FromChunks(id) = identity
        && let (Some(target), Some(jvm)) = (&mut envelope.target, imported.profile.jvms.first())
    {
        (target.pid, target.jvm_started, former_id) = (jvm.facts.pid, jvm.facts.started, id);
    }
    let (digest, now) = (envelope.digest(&digests), Timestamp::now());
    let batch = Batch { former_id, ..Batch::new(envelope, digest, now, Profile::default()) };
    check_time(batch.range_with(&imported.profile), fleet.store.usage(now)?.kept_from, now)?;
    let truncation = jetlag_store::truncation(&imported.profile);
    Ok((fleet.store.put_chunks(batch, chunks, imported)?, truncation))
}

/// The reasons name no time, so that the log can count them as one.
fn check_time(range: TimeRange, kept_from: Timestamp, now: Timestamp) -> Result<(), Refusal> {
    if range.end < kept_from {
        Err(Refusal::rejected(
            "it is older than the server's retention or disk budget keeps. Drop the file on the server's page, use \
             `jetlag open`, or raise --retention or --disk-budget",
        ))
    } else if range.end > now.plus(FURTHEST_AHEAD) {
        Err(Refusal::rejected(
            "it ends more than 10 minutes in the future. Check the clocks of its machine and of the server",
        ))
    } else {
        Ok(())
    }
}
