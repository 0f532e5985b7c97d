//! Who may do what. A handler that reads takes a [`Reader`], and one that writes a [`Writer`].

#[cfg(target_os = "linux")]
mod local_user;
mod privacy;
pub mod session;
mod tokens;

/// Only Linux says whose a connection is.
#[cfg(not(target_os = "linux"))]
mod local_user {
    use std::net::SocketAddr;

    pub fn is_ours(_peer: SocketAddr, _local: SocketAddr) -> bool {
        false
    }

    pub fn can_tell(_listener: SocketAddr) -> bool {
        false
    }
}

use std::sync::Arc;

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode, header};
use base64::prelude::{BASE64_STANDARD, Engine};
use jetlag_batch::Scope;
use jetlag_store::ReadScope;

pub use self::privacy::Privacy;
pub use self::tokens::{Role, TokenError, Tokens};
use crate::app::App;
use crate::error::ApiError;

/// The namespaces that a request may touch. None is all.
#[derive(Clone, Debug)]
pub struct Grant(Option<Vec<String>>);

impl Grant {
    fn of(tokens: &Tokens, role: Role, token: Option<&str>) -> Result<Self, ApiError> {
        if tokens.is_empty() {
            return Ok(Self(None));
        }
        let token =
            token.ok_or_else(|| ApiError::new(StatusCode::UNAUTHORIZED, "This server needs a token."))?;
        let (other, refusal) = match role {
            Role::Read => (Role::Ingest, "This is an ingest token, which cannot read. Use a read token."),
            Role::Ingest => (Role::Read, "This is a read token, which cannot write. Use an ingest token."),
        };
        match (tokens.namespaces(role, token), tokens.namespaces(other, token)) {
            (Some(namespaces), _) => Ok(Self(namespaces.clone())),
            (None, Some(_)) => Err(ApiError::new(StatusCode::FORBIDDEN, refusal)),
            (None, None) => {
                Err(ApiError::new(StatusCode::UNAUTHORIZED, "This server does not know the token."))
            }
        }
    }

    pub fn check(&self, namespace: &str) -> Result<(), ApiError> {
        match &self.0 {
            Some(allowed) if !allowed.iter().any(|name| name == namespace) => Err(ApiError::new(
                StatusCode::FORBIDDEN,
                format!("The token is not for the namespace {namespace:?}, only for {}.", allowed.join(", ")),
            )),
            _ => Ok(()),
        }
    }

    pub fn only_namespace(&self) -> Option<&str> {
        if let [only] = self.0.as_deref()? { Some(only) } else { None }
    }

    /// The only way from a request's scope to a store.
    pub fn readable(self, scope: Scope) -> Result<ReadScope, ApiError> {
        scope.namespace.iter().try_for_each(|namespace| self.check(namespace))?;
        Ok(ReadScope { scope, namespaces: self.0 })
    }
}

fn credentials<'a>(headers: &'a HeaderMap, scheme: &str) -> Option<&'a str> {
    let (given, credentials) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    given.eq_ignore_ascii_case(scheme).then(|| credentials.trim())
}

fn bearer(headers: &HeaderMap) -> Option<&str> {
    credentials(headers, "bearer")
}

/// Pyroscope's agent is usually given a user and a password. The user's name is not looked at.
fn basic_password(headers: &HeaderMap) -> Option<String> {
    let pair = String::from_utf8(BASE64_STANDARD.decode(credentials(headers, "basic")?).ok()?).ok()?;
    Some(pair.split_once(':')?.1.to_owned())
}

pub struct Reader(pub Grant);

impl FromRequestParts<Arc<App>> for Reader {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Self, ApiError> {
        let cookie = session::token(&parts.headers);
        Grant::of(&app.tokens, Role::Read, bearer(&parts.headers).or(cookie.as_deref())).map(Self)
    }
}

/// A cookie never makes one, so no page can.
pub struct Writer(pub Grant);

impl FromRequestParts<Arc<App>> for Writer {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Self, ApiError> {
        let password = basic_password(&parts.headers);
        Grant::of(&app.tokens, Role::Ingest, bearer(&parts.headers).or(password.as_deref())).map(Self)
    }
}
