//! The OpenAPI description, from which the web UI's types are generated.

use axum::Json;
use jetlag_profile::KindInfo;
use utoipa::OpenApi;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};

use crate::access::session;
use crate::error::ApiError;
use crate::fleet::routes;
use crate::{api, dropped, events, export, ingest, operations};

#[derive(OpenApi)]
#[openapi(
    info(title = "Jetlag", description = "Any route may fail with an `ApiError`."),
    paths(
        kinds,
        session::show,
        session::sign_in,
        session::sign_out,
        crate::compare::diff,
        dropped::take,
        ingest::batches::receive,
        ingest::pyroscope::receive,
        routes::services,
        routes::scopes,
        routes::status,
        routes::diagnosis,
        routes::incident,
        operations::health,
        operations::readiness,
        operations::metrics
    ),
    components(schemas(ApiError, jetlag_analysis::request::Normalisation)),
    security(("token" = []))
)]
struct Description;

pub fn openapi() -> utoipa::openapi::OpenApi {
    let mut description = Description::openapi().merge_from(api::Views::openapi());
    description.merge(events::Description::openapi());
    description.merge(export::routes::Description::openapi());
    let scheme = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    description.components.get_or_insert_default().add_security_scheme("token", scheme);
    description
}

pub async fn serve() -> Json<utoipa::openapi::OpenApi> {
    Json(openapi())
}

/// The kinds that a view can be of, in the order that they are shown.
#[utoipa::path(get, path = "/api/kinds", security(()), responses((status = OK, body = Vec<KindInfo>)))]
pub async fn kinds() -> Json<Vec<KindInfo>> {
    Json(jetlag_analysis::views::kinds())
}
