//! One route a view.

use std::io::{BufWriter, Write};
use std::sync::Arc;

use axum::body::Body;
use axum::extract::{FromRequestParts, State};
use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Extension, Json, Router};
use jetlag_analysis::request::{
    ChartOptions, Direction, DumpOptions, EventChoice, EventOptions, ExportOptions, FlameOptions,
    FlowCallOptions, FlowOptions, FlowOrder, FlowViewportOptions, Grouping, ListOptions, MethodOptions,
    RosterOptions, Selection, Step, ThreadOptions, ThreadOrder, TopOptions, TopOrder, ViewMode,
    ViewportOptions,
};
use jetlag_analysis::{self as analysis, Analyzer, RequestError, views};
use jetlag_source::{Lookup, Sources};
use serde::de::DeserializeOwned;
use tokio_util::io::{ReaderStream, SyncIoBridge};
use utoipa::OpenApi;

use crate::error::ApiError;

type Shared = State<Arc<Analyzer>>;

/// Declares each view's handler, route and description from one line.
macro_rules! views {
    ($($path:literal: $name:ident($($options:ident)?) -> $view:ty,)*) => {
        $(
            #[utoipa::path(get, path = $path, params(Selection $(, $options)?), responses((status = OK, body = $view)))]
            #[allow(non_snake_case, reason = "the options are bound under their type's name")]
            async fn $name(
                State(analyzer): Shared,
                Query(selection): Query<Selection>,
                $(Query($options): Query<$options>,)?
            ) -> Result<Response, ApiError> {
                compute(move || Ok(Json(analysis::$name(&analyzer, &selection $(, &$options)?)?).into_response())).await
            }
        )*

        pub fn routes() -> Router<Arc<Analyzer>> {
            Router::new()
                .route("/api/summary", get(summary))
                .route("/api/export/collapsed", get(collapsed))
                .route("/api/source", get(source))
                $(.route($path, get($name)))*
        }

        #[derive(OpenApi)]
        #[openapi(
            info(title = "Jetlag"),
            paths(summary, collapsed, source, $($name),*),
            components(schemas(Direction, EventChoice, FlowOrder, Grouping, Step, ThreadOrder, TopOrder, ViewMode))
        )]
        struct Description;
    };
}

views! {
    "/api/application": application() -> views::ApplicationPackages,
    "/api/overview": overview(ChartOptions) -> views::Overview,
    "/api/activity": activity(ChartOptions) -> views::Activity,
    "/api/top": top(TopOptions) -> views::Top,
    "/api/flame": flame(FlameOptions) -> views::Flame,
    "/api/subjects": subjects(ListOptions) -> views::Subjects,
    "/api/allocation": allocation(ListOptions) -> views::Allocation,
    "/api/fidelity": fidelity(ListOptions) -> views::Fidelity,
    "/api/gc": gc(ListOptions) -> views::Gc,
    "/api/threads": threads(ThreadOptions) -> views::Threads,
    "/api/dumps": thread_dumps(DumpOptions) -> views::ThreadDumps,
    "/api/deadlocks": deadlocks() -> views::Deadlocks,
    "/api/timeline": timeline(ViewportOptions) -> views::Timeline,
    "/api/timeline/threads": timeline_threads(RosterOptions) -> views::TimelineThreads,
    "/api/timeline/event": timeline_event(EventOptions) -> Option<views::TimelineEvent>,
    "/api/flow": flow(FlowOptions) -> views::Flow,
    "/api/flow/viewport": flow_viewport(FlowViewportOptions) -> views::FlowViewport,
    "/api/flow/call": flow_call(FlowCallOptions) -> Option<views::Invocation>,
    "/api/lines": lines(MethodOptions) -> views::Lines,
}

/// The OpenAPI description, from which the web UI's types are generated.
pub fn openapi() -> impl serde::Serialize {
    Description::openapi()
}

#[utoipa::path(get, path = "/api/summary", responses((status = OK, body = views::Summary)))]
async fn summary(State(analyzer): Shared) -> Json<views::Summary> {
    Json(analysis::summary(&analyzer))
}

#[utoipa::path(
    get,
    path = "/api/export/collapsed",
    params(Selection, ExportOptions),
    responses((status = OK, body = String, content_type = "text/plain"))
)]
async fn collapsed(
    State(analyzer): Shared,
    Query(selection): Query<Selection>,
    Query(options): Query<ExportOptions>,
) -> Result<Response, ApiError> {
    let stacks = compute(move || analysis::collapsed(&analyzer, &selection, &options)).await?;
    let (writer, reader) = tokio::io::duplex(1 << 16);
    let mut writer = BufWriter::new(SyncIoBridge::new(writer));
    // Not one of the views' threads, since a download lasts as long as its reader likes.
    std::thread::spawn(move || stacks.write(&mut writer).and_then(|()| writer.flush()));
    let headers = [
        (header::CONTENT_TYPE, "text/plain; charset=utf-8"),
        (header::CONTENT_DISPOSITION, "attachment; filename=\"stacks.collapsed.txt\""),
    ];
    Ok((headers, Body::from_stream(ReaderStream::new(reader))).into_response())
}

#[utoipa::path(get, path = "/api/source", params(MethodOptions), responses((status = OK, body = Lookup)))]
async fn source(
    State(analyzer): Shared,
    Extension(sources): Extension<Arc<Sources>>,
    Query(options): Query<MethodOptions>,
) -> Result<Json<Lookup>, ApiError> {
    compute(move || Ok(Json(sources.find(&options.method, &analyzer.profile().jvms)))).await
}

/// Runs `work` off the network's thread, unless the browser has stopped waiting by the time its turn comes.
async fn compute<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, RequestError> + Send + 'static,
) -> Result<T, ApiError> {
    let outcome = tokio_util::task::AbortOnDropHandle::new(tokio::task::spawn_blocking(work)).await;
    outcome
        .map_err(|error| ApiError::new(StatusCode::INTERNAL_SERVER_ERROR, error))?
        .map_err(ApiError::bad_request)
}

/// Query parameters, of which a list repeats its key.
struct Query<T>(T);

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Query<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, ApiError> {
        serde_html_form::from_str(parts.uri.query().unwrap_or("")).map(Self).map_err(ApiError::bad_request)
    }
}
