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
    NoOptions, Selection, Step, ThreadListOptions, ThreadOptions, ThreadOrder, TopOptions, TopOrder,
    ViewMode, ViewportOptions,
};
use jetlag_analysis::{self as analysis, Analyzer, Needs, View, views};
use jetlag_batch::Scope;
use jetlag_source::Lookup;
use jetlag_store::ReadScope;
use utoipa::OpenApi;

use crate::access::Reader;
use crate::app::{App, Data};
use crate::error::ApiError;
use crate::explained::Explained;
use crate::fleet::Loaded;
use crate::opened::Opened;
use crate::parameters::{Query, RecordingChoice, Window};

type Shared = State<Arc<App>>;

/// The data that a request is about, and may see.
#[derive(Clone)]
pub struct Subject {
    pub readable: ReadScope,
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
            readable: grant.readable(Query::<Scope>::from_request_parts(parts, app).await?.0)?,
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
            (Some(id), _) => app.dropped.find(id, app.shared_files()).map(Some),
            (None, Data::Recording(opened)) => Ok(Some(opened.clone())),
            (None, Data::Fleet(_)) => Ok(None),
        }
    }

    /// For a store, the selection gets the range that was read.
    pub fn load(&mut self, app: &App, needs: Needs) -> Result<(Arc<Analyzer>, Option<Loaded>), ApiError> {
        if let Some(opened) = self.files(app)? {
            return Ok((opened.analyzer.clone(), None));
        }
        if self.readable.scope.namespace.is_none() {
            return Err(ApiError::bad_request("A view is of one namespace. Name it with `namespace`."));
        }
        let loaded = app.fleet()?.load(self, needs)?;
        self.selection = loaded.scope_state.times.select(&self.selection);
        Ok((loaded.analyzer.clone(), Some(loaded)))
    }

    fn view<Options, Output: Explained>(
        mut self,
        app: &App,
        view: &View<Options, Output>,
        options: &Options,
    ) -> Result<Output, ApiError> {
        let needs = view.needs(&self.selection, options);
        let (analyzer, loaded) = self.load(app, needs)?;
        let mut output = (view.compute)(&analyzer, &self.selection, options)?;
        loaded.into_iter().for_each(|loaded| loaded.explain(&mut output));
        Ok(output)
    }
}

macro_rules! or_no_options {
    () => {
        NoOptions {}
    };
    ($options:ident) => {
        $options
    };
}

/// Declares each view's handler, route and description from one line.
macro_rules! views {
    ($($path:literal: $name:ident($($options:ident: $type:ident)?) -> $view:ty = $declared:ident,)*) => {
        $(
            #[utoipa::path(
                get,
                path = $path,
                params(Selection, $($type,)? Scope, Window, RecordingChoice),
                responses((status = OK, body = $view))
            )]
            async fn $name(State(app): Shared, subject: Subject, $(Query($options): Query<$type>,)?) -> Result<Response, ApiError> {
                let options = or_no_options!($($options)?);
                app.compute(move |app| Ok(Json::<$view>(subject.view(app, &analysis::$declared, &options)?).into_response())).await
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
    "/api/application": application() -> views::ApplicationPackages = APPLICATION,
    "/api/overview": overview(options: ChartOptions) -> views::Overview = OVERVIEW,
    "/api/activity": activity(options: ChartOptions) -> views::Activity = ACTIVITY,
    "/api/top": top(options: TopOptions) -> views::Top = TOP,
    "/api/flame": flame(options: FlameOptions) -> views::Flame = FLAME,
    "/api/heatmap": heatmap(options: HeatmapOptions) -> views::Heatmap = HEATMAP,
    "/api/subjects": subjects(options: ListOptions) -> views::Subjects = SUBJECTS,
    "/api/allocation": allocation(options: ListOptions) -> views::Allocation = ALLOCATION,
    "/api/fidelity": fidelity(options: ListOptions) -> views::Fidelity = FIDELITY,
    "/api/explain": explain() -> views::Explanation = EXPLAIN,
    "/api/gc": gc(options: ListOptions) -> views::Gc = GC,
    "/api/threads": threads(options: ThreadOptions) -> views::Threads = THREADS,
    "/api/dumps": thread_dumps(options: DumpOptions) -> views::ThreadDumps = THREAD_DUMPS,
    "/api/deadlocks": deadlocks() -> views::Deadlocks = DEADLOCKS,
    "/api/timeline": timeline(options: ViewportOptions) -> views::Timeline = TIMELINE,
    "/api/timeline/threads": timeline_threads(options: ThreadListOptions) -> views::TimelineThreads = TIMELINE_THREADS,
    "/api/timeline/event": timeline_event(options: EventOptions) -> Option<views::TimelineEvent> = TIMELINE_EVENT,
    "/api/flow": flow(options: FlowOptions) -> views::Flow = FLOW,
    "/api/flow/viewport": flow_viewport(options: FlowViewportOptions) -> views::FlowViewport = FLOW_VIEWPORT,
    "/api/flow/call": flow_call(options: FlowCallOptions) -> Option<views::Invocation> = FLOW_CALL,
    "/api/lines": lines(options: MethodOptions) -> views::Lines = LINES,
}

#[utoipa::path(get, path = "/api/summary", params(Scope, Window, RecordingChoice), responses((status = OK, body = views::Summary)))]
async fn summary(State(app): Shared, subject: Subject) -> Result<Json<views::Summary>, ApiError> {
    app.compute(move |app| subject.view(app, &analysis::SUMMARY, &NoOptions {}).map(Json)).await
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
        let (analyzer, _) = subject.load(app, Needs::totals(Default::default()))?;
        Ok(Json(app.sources.find(&options.method, &analyzer.profile().jvms)))
    })
    .await
}
