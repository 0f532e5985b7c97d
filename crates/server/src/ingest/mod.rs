//! From a request to a receipt.

pub mod batches;
mod journal;
pub mod pyroscope;
mod reading;
mod receiving;

use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use jetlag_batch::{Envelope, Outcome, Receipt};
use jetlag_profile::{TimeRange, Timestamp};
use jetlag_store::{Entry, Origin, Put, StoreError};
use tokio::sync::Semaphore;

pub use self::journal::Journal;
use self::reading::Identity;
use self::receiving::Received;
use crate::access::Grant;
use crate::app::{App, blocking, cores};
use crate::error::ApiError;
use crate::fleet::{Fleet, Settings};

/// A batch that has waited this long for a core is better off waiting at its sender.
const LONGEST_WAIT: Duration = Duration::from_secs(10);

/// What batches pass on their way in. The permits bound their memory.
pub struct Intake {
    /// A permit a byte of the bodies that are held.
    room: Arc<Semaphore>,
    turns: Arc<Semaphore>,
}

impl Intake {
    pub fn new(settings: &Settings) -> Self {
        let room =
            Semaphore::new((settings.batch_bytes as usize).saturating_mul(3).min(Semaphore::MAX_PERMITS));
        Self { room: Arc::new(room), turns: Arc::new(Semaphore::new(cores())) }
    }
}

/// Why a batch was not stored.
struct Refusal {
    status: StatusCode,
    reason: String,
}

impl Refusal {
    fn new(status: StatusCode, reason: impl ToString) -> Self {
        Self { status, reason: reason.to_string() }
    }

    fn rejected(reason: impl ToString) -> Self {
        Self::new(StatusCode::UNPROCESSABLE_ENTITY, reason)
    }

    fn retryable(reason: impl ToString) -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, reason)
    }

    fn overload() -> Self {
        Self::retryable("the server has more batches than it can take. If that lasts, give it more cores")
    }
}

impl From<StoreError> for Refusal {
    fn from(error: StoreError) -> Self {
        Self::retryable(error)
    }
}

/// What a route made of its request.
enum Arrival {
    Whole(Envelope, Received, Identity),
    /// With what is known of whose gap it is.
    Refused(Option<Envelope>, Refusal),
}

async fn answer(app: &App, grant: &Grant, arrival: Arrival) -> Result<Response, ApiError> {
    let fleet = app.fleet()?;
    let envelope = match &arrival {
        Arrival::Whole(envelope, ..) => Some(envelope),
        Arrival::Refused(envelope, _) => envelope.as_ref(),
    };
    envelope
        .iter()
        .flat_map(|envelope| &envelope.target)
        .try_for_each(|target| grant.check(&target.namespace))?;
    let (origin, now) = (envelope.map(Origin::of).unwrap_or_default(), Timestamp::now());
    let covers = envelope.and_then(|envelope| envelope.covers);
    let losses = envelope.iter().flat_map(|envelope| envelope.losses.clone()).collect::<Vec<_>>();
    let stored = match arrival {
        Arrival::Whole(envelope, chunks, identity) => {
            app.metrics.batch_bytes.inc_by(chunks.bytes.len() as u64);
            store(fleet.clone(), envelope, chunks, identity).await
        }
        Arrival::Refused(_, refusal) => Err(refusal),
    };
    let (status, receipt) = match stored {
        Ok(receipt) => (StatusCode::OK, receipt),
        Err(Refusal { status, reason }) => {
            let outcome = if status.is_server_error() { Outcome::Retryable } else { Outcome::Rejected };
            (status, Receipt { outcome, reason: Some(reason) })
        }
    };

    let Receipt { outcome, reason } = receipt.clone();
    app.metrics.count(outcome, 1);
    if outcome.is_gap() {
        let Origin { batch, collector, namespace, service, pod } = &origin;
        tracing::warn!(
            outcome = outcome.name(),
            reason,
            batch = batch.0,
            collector,
            namespace,
            service,
            pod,
            "batch"
        );
    }
    if let Outcome::Accepted | Outcome::Truncated = outcome {
        losses.iter().for_each(|loss| app.metrics.count(loss.outcome, loss.batches.into()));
    } else {
        // A sender whose clock is ahead is missing from the present.
        let covers = covers.filter(|covers| covers.start <= now).unwrap_or(TimeRange::instant(now));
        fleet.journal.add(Entry {
            origin,
            time: now,
            outcome,
            reason: reason.unwrap_or_default(),
            batches: 1,
            covers,
        });
    }
    let wait = (outcome == Outcome::Retryable).then_some([(header::RETRY_AFTER, "5")]);
    Ok((status, wait, Json(receipt)).into_response())
}

async fn store(
    fleet: Arc<Fleet>,
    envelope: Envelope,
    chunks: Received,
    identity: Identity,
) -> Result<Receipt, Refusal> {
    let turn = tokio::time::timeout(LONGEST_WAIT, fleet.intake.turns.clone().acquire_owned()).await;
    let turn = turn.map_err(|_| Refusal::overload())?;
    let work = blocking(move || {
        // All of both, since the permits are in them.
        let (_turn, chunks) = (turn, chunks);
        let (put, truncation) = reading::store(&fleet, envelope, &chunks.bytes, identity)?;
        match put {
            Put::Stored if truncation.is_some() => {
                Ok(Receipt { outcome: Outcome::Truncated, reason: truncation })
            }
            Put::Stored => Ok(Receipt { outcome: Outcome::Accepted, reason: None }),
            Put::Duplicate => Ok(Receipt { outcome: Outcome::Duplicate, reason: None }),
            Put::Conflict => Err(Refusal::new(
                StatusCode::CONFLICT,
                "a batch with this id and other content is stored already. Give each batch an id of its own",
            )),
        }
    });
    // It would fail the same way again, and hold up all behind it.
    work.await.unwrap_or_else(|_| {
        Err(Refusal::rejected("reading it hit a fault in Jetlag. Please report that, with the server's log"))
    })
}
