//! One route a format.

use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::response::Response;
use axum::routing::get;
use jetlag_analysis::request::{ExportOptions, Selection};
use jetlag_analysis::views::Report;
use jetlag_batch::Scope;
use utoipa::OpenApi;

use super::{Export, ExportFormat};
use crate::api::Subject;
use crate::app::App;
use crate::download::download;
use crate::error::ApiError;
use crate::parameters::{Query, RecordingChoice, Window};

macro_rules! exports {
    ($($path:literal: $name:ident, $format:ident, $content_type:literal, $file:literal;)*) => {
        $(
            #[utoipa::path(
                get,
                path = $path,
                params(Selection, ExportOptions, Scope, Window, RecordingChoice),
                responses((status = OK, content_type = $content_type))
            )]
            async fn $name(State(app): State<Arc<App>>, subject: Subject, Query(options): Query<ExportOptions>) -> Result<Response, ApiError> {
                let export = app.compute(move |app| prepare(app, ExportFormat::$format, subject, &options)).await?;
                Ok(download($content_type, $file, move |output| export.write(output)))
            }
        )*

        pub fn routes() -> Router<Arc<App>> {
            Router::new()$(.route($path, get($name)))*
        }

        #[derive(OpenApi)]
        #[openapi(paths($($name),*), components(schemas(Report)))]
        pub struct Description;
    };
}

exports! {
    "/api/export/collapsed": collapsed, Collapsed, "text/plain; charset=utf-8", "stacks.collapsed.txt";
    "/api/export/html": html, Html, "text/html; charset=utf-8", "profile.html";
    "/api/export/pprof": pprof, Pprof, "application/octet-stream", "profile.pb.gz";
    "/api/export/trace": trace, Trace, "application/json", "profile.trace.json";
}

fn prepare(
    app: &App,
    format: ExportFormat,
    mut subject: Subject,
    options: &ExportOptions,
) -> Result<Export, ApiError> {
    let needs = format.needs(&subject.selection);
    let (analyzer, loaded) = subject.load(app, needs)?;
    let mut export = Export::new(format, analyzer, &subject.selection, options)?;
    loaded.into_iter().for_each(|loaded| loaded.explain(export.scope()));
    Ok(export)
}
