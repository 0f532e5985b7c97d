//! Keeps other sites' pages away from a recording, and other sites' content out of our pages.

use std::net::IpAddr;

use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use crate::error::ApiError;

const CONTENT_POLICY: &str = "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; base-uri 'none'; frame-ancestors 'none'";

/// The `Host` headers that are answered. Any site can point its own name at this machine and then read from
/// it, so names other than `localhost` are for servers that ask for tokens or were told to be open.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hosts {
    Loopback,
    AnyAddress,
    Any,
}

impl Hosts {
    fn allow(self, header: &str) -> bool {
        if self == Self::Any {
            return true;
        }
        let Some(authority) = header.parse::<Authority>().ok().filter(|_| !header.contains('@')) else {
            return false;
        };
        match authority.host().trim_matches(['[', ']']).parse::<IpAddr>() {
            Ok(address) => address.is_loopback() || self == Self::AnyAddress,
            Err(_) => authority.host().eq_ignore_ascii_case("localhost"),
        }
    }
}

/// Browsers send the first header only to a secure or local origin. Other clients send neither.
fn is_from_another_site(headers: &HeaderMap, host: Option<&str>) -> bool {
    let text = |name: &str| headers.get(name).map(|value| value.to_str().unwrap_or(""));
    match (text("sec-fetch-site"), text("origin")) {
        (Some(site), _) => site != "same-origin",
        (None, Some(origin)) => origin.split_once("://").map(|(_, authority)| authority) != host,
        (None, None) => false,
    }
}

pub async fn guard(State(hosts): State<Hosts>, request: Request, next: Next) -> Response {
    let host = request.headers().get(header::HOST).and_then(|host| host.to_str().ok());
    if !host.is_some_and(|host| hosts.allow(host)) {
        let message = "This request names another host. Open the address that Jetlag printed.";
        return ApiError::new(StatusCode::FORBIDDEN, message).into_response();
    }
    if !request.method().is_safe() && is_from_another_site(request.headers(), host) {
        return ApiError::new(StatusCode::FORBIDDEN, "Another site's page may not send anything here.")
            .into_response();
    }
    let mut response = next.run(request).await;
    response.headers_mut().extend([
        (header::CONTENT_SECURITY_POLICY, HeaderValue::from_static(CONTENT_POLICY)),
        (header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff")),
        (header::REFERRER_POLICY, HeaderValue::from_static("same-origin")),
        // The same port may serve another recording a moment later.
        (header::CACHE_CONTROL, HeaderValue::from_static("no-store")),
    ]);
    response
}

#[cfg(test)]
mod tests {
    use super::Hosts;

    #[test]
    fn only_this_machine_is_a_host() {
        for host in ["localhost", "LOCALHOST:4040", "127.0.0.1:4040", "[::1]:80"] {
            assert!(Hosts::Loopback.allow(host), "{host}");
        }
        for host in
            ["", "example.com", "localhost.example.com", "127.0.0.1.example.com:80", "example.com@localhost"]
        {
            assert!(!Hosts::Loopback.allow(host) && !Hosts::AnyAddress.allow(host), "{host}");
        }
        assert!(!Hosts::Loopback.allow("192.0.2.7:4040") && Hosts::AnyAddress.allow("192.0.2.7:4040"));
    }
}
