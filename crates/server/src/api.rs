//! One route a view, of a recording or of a store.

use std::sync::Arc;

use axum::extract::{FromRequestParts, State};
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use jetlag_analysis::request::{
    ChartOptions, Direction, DumpOptions, EventChoice, EventOptions, FlameOptions, FlowCallOptions,
    FlowOptions, FlowOrder, FlowViewportOptions, Grouping, HeatmapOptions, ListOptions, MethodOptions,
    Selection, Step, ThreadListOptions, ThreadOptions, ThreadOrder, TopOptions, TopOrder, ViewMode,
    ViewportOptions,
};
use jetlag_analysis::{self as analysis, Analyzer, views};
use jetlag_batch::Scope;
use jetlag_profile::Query as ProfileQuery;
use jetlag_source::Lookup;
use jetlag_store::Audience;
use utoipa::OpenApi;

use crate::access::Reader;
use crate::app::{App, Data};
use crate::error::ApiError;
use crate::fleet::Loaded;
use crate::needs::Need;
use crate::opened::Opened;
use crate::parameters::{Query, RecordingChoice, Window};

type Shared = State<Arc<App>>;

/// The data that a request is about, and may see.
#[derive(Clone)]
pub struct Subject {
    pub audience: Audience,
    pub window: Window,
    pub selection: Selection,
    pub recording: Option<String>,
}

impl FromRequestParts<Arc<App>> for Subject {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Self, ApiError> {
        let Reader(grant) = Reader::from_request_parts(parts, app).await?;
        let Query(RecordingChoice { recording }) = Query::from_request_parts(parts, app).await?;
        Ok(Self {
            audience: grant.audience(Query::<Scope>::from_request_parts(parts, app).await?.0)?,
            window: Query::from_request_parts(parts, app).await?.0,
            selection: Query::from_request_parts(parts, app).await?.0,
            recording,
        })
    }
}

impl Subject {
    /// None for a scope of the store.
    pub fn files(&self, app: &App) -> Result<Option<Arc<Opened>>, ApiError> {
        match (&self.recording, &app.data) {
            (Some(id), _) => app.dropped.find(id, app.shelf()).map(Some),
            (None, Data::Recording(opened)) => Ok(Some(opened.clone())),
            (None, Data::Fleet(_)) => Ok(None),
        }
    }

    /// For a store, the selection gets the range that was read.
    pub fn load(&mut self, app: &App, need: Need) -> Result<(Arc<Analyzer>, Option<Loaded>), ApiError> {
        if let Some(opened) = self.files(app)? {
            return Ok((opened.analyzer.clone(), None));
        }
        if self.audience.scope.namespace.is_none() {
            return Err(ApiError::bad_request("A view is of one namespace. Name it with `namespace`."));
        }
        let loaded = app.fleet()?.load(self, need)?;
        self.selection = loaded.standing.times.select(&self.selection);
        Ok((loaded.analyzer.clone(), Some(loaded)))
    }
}

/// Declares each view's handler, route and description from one line, which ends with what it needs of a store.
macro_rules! views {
    ($selection:ident; $($path:literal: $name:ident($($options:ident: $type:ident)?) -> $view:ty = $need:expr,)*) => {
        $(
            #[utoipa::path(
                get,
                path = $path,
                params(Selection, $($type,)? Scope, Window, RecordingChoice),
                responses((status = OK, body = $view))
            )]
            async fn $name(State(app): Shared, mut subject: Subject, $(Query($options): Query<$type>,)?) -> Result<Response, ApiError> {
                app.compute(move |app| {
                    let $selection = &subject.selection;
                    let need: Need = $need;
                    let need = Need { query: $selection.refine(need.query), ..need };
                    let (analyzer, loaded) = subject.load(app, need)?;
                    let mut view = analysis::$name(&analyzer, &subject.selection $(, &$options)?)?;
                    loaded.into_iter().for_each(|loaded| loaded.explain(&mut view));
                    Ok(Json(view).into_response())
                })
                .await
            }
        )*

        pub fn routes() -> Router<Arc<App>> {
            Router::new()
                .route("/api/summary", get(summary))
                .route("/api/source", get(source))
                $(.route($path, get($name)))*
        }

        #[derive(OpenApi)]
        #[openapi(
            paths(summary, source, $($name),*),
            components(schemas(Direction, EventChoice, FlowOrder, Grouping, Step, ThreadOrder, TopOrder, ViewMode))
        )]
        pub struct Views;
    };
}

views! {
    selection;
    "/api/application": application() -> views::ApplicationPackages = Need::kind(selection),
    "/api/overview": overview(options: ChartOptions) -> views::Overview = Need::runtime().charted(selection, &options),
    "/api/activity": activity(options: ChartOptions) -> views::Activity = Need::kind(selection).charted(selection, &options),
    "/api/top": top(options: TopOptions) -> views::Top = Need::totals(analysis::top_query(selection.kind)),
    "/api/flame": flame(options: FlameOptions) -> views::Flame = Need::flame(selection, &options),
    "/api/heatmap": heatmap(options: HeatmapOptions) -> views::Heatmap = Need::heatmap(selection),
    "/api/subjects": subjects(options: ListOptions) -> views::Subjects = Need::kind(selection),
    "/api/allocation": allocation(options: ListOptions) -> views::Allocation = Need::allocation(),
    "/api/fidelity": fidelity(options: ListOptions) -> views::Fidelity = Need::totals(analysis::fidelity_query(selection.kind)),
    "/api/explain": explain() -> views::Explanation = Need::totals(analysis::explain_query()),
    "/api/gc": gc(options: ListOptions) -> views::Gc = Need::runtime(),
    "/api/threads": threads(options: ThreadOptions) -> views::Threads = Need::totals(analysis::threads_query()),
    "/api/dumps": thread_dumps(options: DumpOptions) -> views::ThreadDumps = Need::dumps(),
    "/api/deadlocks": deadlocks() -> views::Deadlocks = Need::totals(ProfileQuery { dumps: true, runtime: true, ..ProfileQuery::default() }),
    "/api/timeline": timeline(options: ViewportOptions) -> views::Timeline = Need::timeline(),
    "/api/timeline/threads": timeline_threads(options: ThreadListOptions) -> views::TimelineThreads = Need::timeline(),
    "/api/timeline/event": timeline_event(options: EventOptions) -> Option<views::TimelineEvent> = Need::timeline(),
    "/api/flow": flow(options: FlowOptions) -> views::Flow = Need::flow(),
    "/api/flow/viewport": flow_viewport(options: FlowViewportOptions) -> views::FlowViewport = Need::flow(),
    "/api/flow/call": flow_call(options: FlowCallOptions) -> Option<views::Invocation> = Need::flow(),
    "/api/lines": lines(options: MethodOptions) -> views::Lines = Need::lines(selection),
}

#[utoipa::path(get, path = "/api/summary", params(Scope, Window, RecordingChoice), responses((status = OK, body = views::Summary)))]
async fn summary(State(app): Shared, mut subject: Subject) -> Result<Json<views::Summary>, ApiError> {
    app.compute(move |app| {
        let (analyzer, loaded) = subject.load(app, Need::totals(ProfileQuery::default()))?;
        let mut view = analysis::summary(&analyzer);
        loaded.into_iter().for_each(|loaded| loaded.explain(&mut view));
        Ok(Json(view))
    })
    .await
}

#[utoipa::path(
    get,
    path = "/api/source",
    params(MethodOptions, Scope, Window, RecordingChoice),
    responses((status = OK, body = Lookup))
)]
async fn source(
    State(app): Shared,
    mut subject: Subject,
    Query(options): Query<MethodOptions>,
) -> Result<Json<Lookup>, ApiError> {
    app.compute(move |app| {
        let (analyzer, _) = subject.load(app, Need::totals(ProfileQuery::default()))?;
        Ok(Json(app.sources.find(&options.method, &analyzer.profile().jvms)))
    })
    .await
}
