//! Keeps what has no tokens from the machine's other users.
//!
//! Where the kernel cannot vouch for a caller, the path must begin with a key. The UI's links are all relative, so
//! they keep it. A cookie would also go to whoever listens on another of the host's ports.

use std::io;
use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;

use axum::Router;
use axum::extract::{ConnectInfo, Request, State};
use axum::http::{StatusCode, Uri};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Redirect, Response};
use axum_server::accept::LocalAddr;
use jetlag_batch::Digest;

use super::local_user;
use crate::error::ApiError;

/// They give no profile away, and the JVMs that send profiles run as other users.
const OPEN_TO_ALL: [&str; 5] = ["/api/batches", "/ingest", "/healthz", "/readyz", "/metrics"];

pub struct Privacy {
    key: Option<String>,
}

impl Privacy {
    /// For our own user, and for whoever has the key.
    pub fn with_new_key() -> io::Result<Self> {
        let mut bytes = [0; 16];
        getrandom::fill(&mut bytes).map_err(|error| io::Error::other(error.to_string()))?;
        Ok(Self { key: Some(format!("{:032x}", u128::from_ne_bytes(bytes))) })
    }

    /// For our own user alone. None where that user could not be told from others.
    pub(crate) fn without_key(listener: &TcpListener) -> Option<Self> {
        Self::knows_users(listener).then_some(Self { key: None })
    }

    /// Whether our own user needs no key on this machine.
    pub fn knows_users(listener: &TcpListener) -> bool {
        listener.local_addr().is_ok_and(local_user::can_tell)
    }

    /// `url` ends with a slash, and so does the result.
    pub fn keyed(&self, url: &str) -> String {
        self.key.as_ref().map_or(url.to_owned(), |key| format!("{url}{key}/"))
    }

    /// A layer on `routes` themselves could not change which of them is taken.
    pub(crate) fn around(self, routes: Router) -> Router {
        Router::new().fallback_service(routes).layer(middleware::from_fn_with_state(Arc::new(self), admit))
    }

    /// What follows the key, if the address begins with it.
    fn after_key<'a>(&self, uri: &'a Uri) -> Option<&'a str> {
        let key = self.key.as_ref()?;
        let (given, rest) = uri.path_and_query()?.as_str().strip_prefix('/')?.split_at_checked(key.len())?;
        // The time that it takes to compare hashes says nothing of the key.
        (Digest::of([given.as_bytes()]) == Digest::of([key.as_bytes()])).then_some(rest)
    }

    fn admits_without_key(&self, request: &Request) -> bool {
        let ends = request.extensions().get().zip(request.extensions().get());
        (self.key.is_none() && OPEN_TO_ALL.contains(&request.uri().path()))
            || ends.is_some_and(|(ConnectInfo::<SocketAddr>(peer), LocalAddr(local))| {
                local_user::is_ours(*peer, *local)
            })
    }

    fn refusal(&self) -> &'static str {
        match self.key {
            Some(_) => "This recording is private. Open the whole address that Jetlag printed, with its key.",
            None => {
                "A server without tokens shows profiles only to the user who started it. To share them, start it \
                 with --tokens FILE or --allow-anonymous."
            }
        }
    }
}

async fn admit(State(privacy): State<Arc<Privacy>>, mut request: Request, next: Next) -> Response {
    match privacy.after_key(request.uri()) {
        Some(rest) => match rest.parse().ok().filter(|_| rest.starts_with('/')) {
            Some(uri) => *request.uri_mut() = uri,
            // Relative links need the slash.
            None => return Redirect::temporary(&privacy.keyed("/")).into_response(),
        },
        None if privacy.admits_without_key(&request) => {}
        None => return ApiError::new(StatusCode::FORBIDDEN, privacy.refusal()).into_response(),
    }
    next.run(request).await
}
