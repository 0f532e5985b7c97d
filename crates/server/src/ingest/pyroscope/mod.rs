//! The route to which Pyroscope's Java agent posts.

mod series;

use std::convert::Infallible;
use std::sync::Arc;

use axum::body::{Body, Bytes};
use axum::extract::State;
use axum::http::{HeaderMap, header};
use axum::response::Response;
use futures_util::stream;
use jetlag_batch::{BatchId, Digest, Envelope, Receipt};
use jetlag_profile::{Nanos, TimeRange, Timestamp};
use serde::Deserialize;
use utoipa::IntoParams;

use super::reading::Identity;
use super::receiving;
use super::{Arrival, Refusal};
use crate::access::Writer;
use crate::app::App;
use crate::error::ApiError;
use crate::parameters::Query;

/// The agent sends more, such as `sampleRate`, which the recording itself tells more truly.
#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Snapshot {
    /// `APPLICATION{LABEL=VALUE,...}`.
    name: String,
    /// Only `jfr` is taken.
    format: Option<String>,
    /// Unix seconds.
    from: Option<u32>,
    until: Option<u32>,
}

impl Snapshot {
    fn covers(&self) -> Option<TimeRange> {
        let [start, end] =
            [self.from?, self.until?].map(|time| Timestamp(0).plus(Nanos::SECOND.times(time.into())));
        (start < end).then_some(TimeRange { start, end })
    }

    /// The agent sends no id. Its name and times alone would not do, since replicas may share them.
    fn id(&self, recording: &[u8]) -> BatchId {
        BatchId(Digest::of([self.name.as_bytes(), recording]).to_string())
    }

    /// For one whose recording was not read. Its gap goes under this, and a retry that is stored closes it.
    fn id_by_time(&self) -> Option<BatchId> {
        let TimeRange { start, end } = self.covers()?;
        Some(self.id(format!("{start} {end}").as_bytes()))
    }
}

#[utoipa::path(
    post,
    path = "/ingest",
    operation_id = "receive_from_pyroscope",
    params(Snapshot),
    request_body(content_type = "multipart/form-data", description = "A part `jfr`, or else the recording alone"),
    responses(
        (status = OK, body = Receipt, description = "`accepted`, `duplicate` or `truncated`"),
        (status = "4XX", body = Receipt, description = "`rejected`"),
        (status = SERVICE_UNAVAILABLE, body = Receipt, description = "`retryable`")
    )
)]
pub async fn receive(
    State(app): State<Arc<App>>,
    Writer(grant): Writer,
    Query(snapshot): Query<Snapshot>,
    headers: HeaderMap,
    body: Body,
) -> Result<Response, ApiError> {
    let text = |name: &str| headers.get(name).and_then(|value| value.to_str().ok());
    let namespace = text("x-scope-orgid").or(grant.only_namespace()).unwrap_or("default");
    let (fleet, target) = (app.fleet()?, series::target(&snapshot.name, namespace));
    let envelope = |id: BatchId| Envelope { covers: snapshot.covers(), ..Envelope::new(id, Some(target)) };
    let received = async {
        let mut chunks = receiving::receive(fleet, &headers, body).await.map_err(|turned| turned.refusal)?;
        chunks.bytes = recording(&snapshot, text(header::CONTENT_TYPE.as_str()), chunks.bytes).await?;
        Ok::<_, Refusal>(chunks)
    };
    let arrival = match (received.await, snapshot.id_by_time()) {
        (Ok(chunks), id) => {
            Arrival::Whole(envelope(snapshot.id(&chunks.bytes)), chunks, Identity::FromChunks(id))
        }
        // Without its times, no retry could close a gap in the target's name.
        (Err(refusal), None) if refusal.status.is_server_error() => Arrival::Refused(None, refusal),
        (Err(refusal), id) => {
            Arrival::Refused(Some(envelope(id.unwrap_or_else(|| snapshot.id(&[])))), refusal)
        }
    };
    super::answer(&app, &grant, arrival).await
}

async fn recording(snapshot: &Snapshot, content_type: Option<&str>, body: Bytes) -> Result<Bytes, Refusal> {
    if snapshot.format.as_deref() != Some("jfr") {
        return Err(Refusal::rejected("its format is not `jfr`. Start the agent with PYROSCOPE_FORMAT=jfr"));
    }
    let recording = match content_type.and_then(|content_type| multer::parse_boundary(content_type).ok()) {
        Some(boundary) => part_named("jfr", body, boundary).await.map_err(|error| {
            Refusal::rejected(format!(
                "its parts cannot be read ({error}). Check any proxy before the server"
            ))
        })?,
        None => body,
    };
    if recording.is_empty() {
        return Err(Refusal::rejected("it has no recording. Send one as the body, or as a part named `jfr`"));
    }
    Ok(recording)
}

/// Empty if there is none.
async fn part_named(name: &str, body: Bytes, boundary: String) -> multer::Result<Bytes> {
    let mut parts = multer::Multipart::new(stream::iter([Ok::<Bytes, Infallible>(body)]), boundary);
    while let Some(part) = parts.next_field().await? {
        if part.name() == Some(name) {
            return part.bytes().await;
        }
    }
    Ok(Bytes::new())
}
