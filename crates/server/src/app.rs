//! What all requests share, and the routes together.

use std::sync::Arc;

use axum::http::StatusCode;
use axum::routing::{get, post};
use axum::{Router, middleware};
use jetlag_source::Sources;
use jetlag_store::SharedFiles;
use tokio::sync::Semaphore;

use crate::access::{Tokens, session};
use crate::dropped::{self, Dropped};
use crate::error::ApiError;
use crate::fleet::{self, Fleet};
use crate::guard::{self, Hosts};
use crate::opened::Opened;
use crate::operations::{self, Metrics};
use crate::{api, assets, description, events, export, ingest};

pub enum Data {
    Recording(Arc<Opened>),
    Fleet(Arc<Fleet>),
}

pub struct App {
    pub data: Data,
    pub dropped: Dropped,
    pub sources: Sources,
    pub tokens: Tokens,
    pub metrics: Metrics,
    /// More views at once than cores would only take more memory.
    view_turns: Arc<Semaphore>,
}

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

impl App {
    pub fn new(data: Data, sources: Sources, tokens: Tokens) -> Arc<Self> {
        let (dropped, metrics, view_turns) =
            (Dropped::default(), Metrics::new(), Arc::new(Semaphore::new(cores())));
        Arc::new(Self { data, dropped, sources, tokens, metrics, view_turns })
    }

    pub fn router(self: Arc<Self>, hosts: Hosts) -> Router {
        api::routes()
            .merge(events::routes())
            .merge(export::routes::routes())
            .route("/api/session", get(session::show).post(session::sign_in).delete(session::sign_out))
            .route("/api/recordings", post(dropped::take))
            .route("/api/batches", post(ingest::batches::receive))
            .route("/ingest", post(ingest::pyroscope::receive))
            .route("/api/diff", get(crate::compare::diff))
            .route("/api/fleet", get(fleet::routes::services))
            .route("/api/scopes", get(fleet::routes::scopes))
            .route("/api/status", get(fleet::routes::status))
            .route("/api/memory", get(fleet::routes::incident))
            .route("/api/diagnosis", get(fleet::routes::diagnosis))
            .route("/api/kinds", get(description::kinds))
            .route("/api/openapi.json", get(description::serve))
            .route("/healthz", get(operations::health))
            .route("/readyz", get(operations::readiness))
            .route("/metrics", get(operations::metrics))
            .fallback(assets::serve)
            .layer(middleware::from_fn_with_state(hosts, guard::guard))
            .layer(middleware::from_fn_with_state(self.clone(), operations::observe))
            .with_state(self)
    }

    pub fn fleet(&self) -> Result<&Arc<Fleet>, ApiError> {
        match &self.data {
            Data::Fleet(fleet) => Ok(fleet),
            Data::Recording(_) => Err(ApiError::new(
                StatusCode::NOT_FOUND,
                "This is `jetlag open`, which has no store. Run `jetlag server`.",
            )),
        }
    }

    pub fn shared_files(&self) -> Option<&dyn SharedFiles> {
        self.fleet().ok()?.store.shared_files()
    }

    /// Runs `work` off the network's thread, unless the browser has stopped waiting by the time its turn comes.
    pub async fn compute<T: Send + 'static>(
        self: Arc<Self>,
        work: impl FnOnce(&Self) -> Result<T, ApiError> + Send + 'static,
    ) -> Result<T, ApiError> {
        let turn = self.view_turns.clone().acquire_owned().await.map_err(ApiError::internal)?;
        blocking(move || {
            let _turn = turn;
            work(&self)
        })
        .await?
    }
}

pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T, ApiError> {
    tokio::task::spawn_blocking(work).await.map_err(ApiError::internal)
}
