//! Takes a body off the network, within the limits on its size and on all bodies together.

use axum::body::Body;
use axum::http::{HeaderMap, StatusCode};
use futures_util::StreamExt;
use jetlag_analysis::format;
use jetlag_batch::{Envelope, limits};
use tokio::sync::OwnedSemaphorePermit;

use super::Refusal;
use crate::body;
use crate::fleet::Fleet;

/// A client reads no answer until it has sent all. Past this many times the limit, it gets none.
const DRAINED_FACTOR: u64 = 4;

pub struct Received {
    bytes: Vec<u8>,
    chunks_start: usize,
    _room: Vec<OwnedSemaphorePermit>,
}

impl Received {
    pub fn chunks(&self) -> &[u8] {
        &self.bytes[self.chunks_start..]
    }
}

/// A batch that is turned away may still have an envelope, which says whose gap it is.
pub async fn receive(
    fleet: &Fleet,
    headers: &HeaderMap,
    body: Body,
) -> (Result<Envelope, Refusal>, Result<Received, Refusal>) {
    let limit = fleet.settings.batch_bytes;
    let too_large = || {
        let reason = format!(
            "it is larger than the limit of {}. Send less at a time, or raise --max-batch-size",
            format::bytes(limit)
        );
        Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, reason)
    };
    let stated = body::stated_length(headers).unwrap_or(0);
    if stated > limit.saturating_mul(DRAINED_FACTOR) {
        return (Err(too_large()), Err(too_large()));
    }
    let (mut frames, mut bytes, mut room, mut length) = (body::frames(body), Vec::new(), Vec::new(), 0);
    let mut refusal = None;
    while refusal.is_none()
        && let Some(frame) = frames.next().await
    {
        let Ok(frame) = frame else {
            refusal = Some(Refusal::retryable("it did not arrive whole. Check the network"));
            break;
        };
        length += frame.len() as u64;
        bytes.extend_from_slice(&frame);
        match fleet.intake.room.clone().try_acquire_many_owned(frame.len() as u32) {
            _ if length > limit => refusal = Some(too_large()),
            _ if stated > limit && frame.contains(&b'\n') => refusal = Some(too_large()),
            Ok(permit) => room.push(permit),
            Err(_) => refusal = Some(Refusal::overload()),
        }
    }
    let line = bytes.split(|byte| *byte == b'\n').next().unwrap_or_default();
    let envelope = if line.len() > limits::ENVELOPE_BYTES {
        let limit = format::bytes(limits::ENVELOPE_BYTES as u64);
        Err(Refusal::rejected(format!(
            "its first line is longer than an envelope's limit of {limit}. Send recordings with `jetlag upload`"
        )))
    } else {
        Envelope::parse(line).map_err(Refusal::rejected)
    };
    let chunks_start = bytes.len().min(line.len() + 1);
    let Some(refusal) = refusal else { return (envelope, Ok(Received { bytes, chunks_start, _room: room })) };
    drop((bytes, room));
    while length <= limit.saturating_mul(DRAINED_FACTOR)
        && let Some(Ok(frame)) = frames.next().await
    {
        length += frame.len() as u64;
    }
    (envelope, Err(refusal))
}
