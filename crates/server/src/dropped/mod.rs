//! Files that were dropped on the page. They are analysed in memory, and never join the store's data.

mod sharing;

use std::io::Read;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use axum::Json;
use axum::body::Body;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use jetlag_analysis::{Analyzer, format};
use jetlag_batch::Digest;
use jetlag_events::Recording;
use jetlag_profile::import::{ImportError, import_within};
use jetlag_store::SharedFiles;
use serde::Deserialize;
use tokio_util::io::{StreamReader, SyncIoBridge};
use utoipa::IntoParams;

use crate::access::Reader;
use crate::app::{App, blocking};
use crate::body;
use crate::error::ApiError;
use crate::lru::Lru;
use crate::opened::Opened;
use crate::parameters::Query;
use crate::views::DroppedRecording;

/// Compressed or not.
const LARGEST_BYTES: u64 = 512 << 20;
const MOST_KEPT: u32 = 4;
const LONGEST_UNUSED: Duration = Duration::from_secs(3600);

pub struct Dropped {
    /// By id.
    kept: Lru<String, Arc<Opened>>,
    turn: Arc<tokio::sync::Mutex<()>>,
    /// Files are read one at a time, which bounds the memory that they take.
    fetching: Mutex<()>,
}

impl Default for Dropped {
    fn default() -> Self {
        Self {
            kept: Lru::new(MOST_KEPT, LONGEST_UNUSED, |_| 1),
            turn: Arc::default(),
            fetching: Mutex::default(),
        }
    }
}

impl Dropped {
    /// One that was dropped on another server is among the shared files.
    pub fn find(&self, id: &str, files: Option<&dyn SharedFiles>) -> Result<Arc<Opened>, ApiError> {
        self.kept.get_or_load(&id.to_owned(), || {
            let _fetching = self.fetching.lock().unwrap_or_else(PoisonError::into_inner);
            match files.map(|files| sharing::fetch(files, id)).transpose()?.flatten() {
                Some((name, content)) => open(name, content).map(Arc::new),
                None => Err(ApiError::new(
                    StatusCode::NOT_FOUND,
                    "The server no longer holds this file. Drop it on the page again.",
                )),
            }
        })
    }

    pub fn forget_unused(&self) {
        self.kept.forget_unused();
    }
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Naming {
    /// What the views call the file.
    name: Option<String>,
}

#[utoipa::path(
    post,
    path = "/api/recordings",
    params(Naming),
    request_body(content_type = "application/octet-stream", description = "A recording, plain or compressed"),
    responses((status = OK, body = DroppedRecording))
)]
pub async fn take(
    State(app): State<Arc<App>>,
    _: Reader,
    Query(naming): Query<Naming>,
    headers: HeaderMap,
    body: Body,
) -> Result<Json<DroppedRecording>, ApiError> {
    if body::stated_length(&headers) > Some(LARGEST_BYTES) {
        return Err(too_large());
    }
    let turn = app.dropped.turn.clone().lock_owned().await;
    let stream = SyncIoBridge::new(StreamReader::new(body::frames(body)));
    let mut id = Digest::default();
    getrandom::fill(&mut id.0).map_err(ApiError::internal)?;
    let (id, name) = (id.to_string()[..32].to_owned(), naming.name.unwrap_or("the file".into()));
    blocking(move || {
        let _turn = turn;
        let opened =
            app.dropped.kept.get_or_load(&id, || open(name, stream.take(LARGEST_BYTES + 1)).map(Arc::new))?;
        // While the store is down, this server alone has the file, which is better than none.
        if let Some(Err(error)) =
            app.shared_files().map(|files| sharing::share(files, &id, &opened.recordings[0]))
        {
            tracing::warn!(?error, "a dropped file could not be left for the other servers");
        }
        Ok(Json(DroppedRecording { id }))
    })
    .await?
}

fn open(name: String, stream: impl Read) -> Result<Opened, ApiError> {
    let cut_off =
        |error| ApiError::bad_request(format!("The file did not arrive whole ({error}). Drop it again."));
    let recording = Recording::of_stream(name, stream).map_err(cut_off)?;
    if recording.bytes > LARGEST_BYTES {
        return Err(too_large());
    }
    let profile =
        import_within(&recording.name, recording.open().map_err(ApiError::internal)?, LARGEST_BYTES);
    let profile = profile.map_err(|error| match error {
        ImportError::TooLarge => too_large(),
        ImportError::NothingReadable(error) => ApiError::bad_request(error),
    })?;
    Ok(Opened::new(Analyzer::new(profile), vec![recording]))
}

fn too_large() -> ApiError {
    let limit = format::bytes(LARGEST_BYTES);
    ApiError::new(
        StatusCode::PAYLOAD_TOO_LARGE,
        format!(
            "A dropped file may hold {limit} once decompressed. Open this one with `jetlag open`, which has no limit."
        ),
    )
}
