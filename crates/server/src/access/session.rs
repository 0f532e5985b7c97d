//! The UI's sign-in. The cookie holds the token itself, so a server keeps nothing.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::extract::rejection::JsonRejection;
use axum::http::{HeaderMap, header};
use axum::response::{IntoResponse, Response};
use cookie::{Cookie, SameSite};
use jetlag_profile::Timestamp;

use super::{Grant, Reader, Role};
use crate::app::App;
use crate::error::ApiError;
use crate::transport::SCHEME;
use crate::views::{Session, SignIn};

const COOKIE: &str = "jetlag_token";

pub(super) fn token(headers: &HeaderMap) -> Option<String> {
    let lines = headers.get_all(header::COOKIE).into_iter().filter_map(|line| line.to_str().ok());
    let cookie =
        lines.flat_map(Cookie::split_parse_encoded).flatten().find(|cookie| cookie.name() == COOKIE)?;
    Some(cookie.value().to_owned())
}

fn session(app: &App, grant: Option<Grant>) -> Json<Session> {
    Json(Session {
        has_store: app.fleet().is_ok(),
        needs_token: !app.tokens.is_empty(),
        may_read: grant.is_some(),
        namespaces: grant.and_then(|grant| grant.0),
        now: Timestamp::now(),
        retention_ns: app.fleet().ok().map(|fleet| fleet.store.retention().0),
    })
}

fn cookie(headers: &HeaderMap, token: String) -> Cookie<'static> {
    let is_encrypted = headers.get(SCHEME).is_some_and(|scheme| scheme == "https");
    Cookie::build((COOKIE, token)).http_only(true).same_site(SameSite::Strict).secure(is_encrypted).build()
}

#[utoipa::path(get, path = "/api/session", security(()), responses((status = OK, body = Session)))]
pub async fn show(State(app): State<Arc<App>>, reader: Result<Reader, ApiError>) -> Json<Session> {
    session(&app, reader.ok().map(|reader| reader.0))
}

#[utoipa::path(post, path = "/api/session", security(()), request_body = SignIn, responses((status = OK, body = Session)))]
pub async fn sign_in(
    State(app): State<Arc<App>>,
    headers: HeaderMap,
    form: Result<Json<SignIn>, JsonRejection>,
) -> Result<Response, ApiError> {
    let token = form.map_err(ApiError::bad_request)?.token.trim().to_owned();
    let grant = Grant::of(&app.tokens, Role::Read, Some(&token))?;
    let cookie = cookie(&headers, token).encoded().to_string();
    Ok(([(header::SET_COOKIE, cookie)], session(&app, Some(grant))).into_response())
}

#[utoipa::path(delete, path = "/api/session", security(()), responses((status = OK, body = Session)))]
pub async fn sign_out(State(app): State<Arc<App>>, headers: HeaderMap) -> Response {
    let mut cookie = cookie(&headers, String::new());
    cookie.make_removal();
    let grant = Grant::of(&app.tokens, Role::Read, None).ok();
    ([(header::SET_COOKIE, cookie.to_string())], session(&app, grant)).into_response()
}
