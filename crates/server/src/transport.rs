//! TLS, and the plain HTTP that may share its port.

use std::io;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::Extension;
use axum::extract::Request;
use axum::http::{HeaderName, HeaderValue, StatusCode};
use axum::middleware::{AddExtension, Next};
use axum::response::{IntoResponse, Response};
use axum_server::accept::{Accept, LocalAddrService};
use axum_server::tls_rustls::{RustlsAcceptor, RustlsConfig};
use futures_util::future::BoxFuture;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ContentType, ServerConfig};
use tokio::net::TcpStream;
use tokio_util::either::Either;
use tower_layer::Layer;

use crate::error::ApiError;
use crate::running::TcpAcceptor;

/// How the client's own connection is made. A proxy sets it, and we do for a TLS connection that has none.
pub const SCHEME: HeaderName = HeaderName::from_static("x-forwarded-proto");
/// They take no token, and name no namespace.
const OPEN_ROUTES: [&str; 3] = ["/healthz", "/readyz", "/metrics"];
const FIRST_BYTE_PATIENCE: Duration = Duration::from_secs(10);

/// From where a server that has TLS also takes plain HTTP.
#[derive(Clone, Copy, Debug)]
pub enum PlainHttp {
    Nowhere,
    /// `kubectl port-forward` arrives there, through a tunnel that is encrypted already.
    Loopback,
    Anywhere,
}

impl PlainHttp {
    fn allows(self, peer: IpAddr) -> bool {
        match self {
            Self::Nowhere => false,
            Self::Loopback => peer.to_canonical().is_loopback(),
            Self::Anywhere => true,
        }
    }
}

#[derive(Clone)]
pub struct Tls {
    acceptor: RustlsAcceptor,
    plain: PlainHttp,
}

impl Tls {
    /// The certificates and the key are PEM.
    pub fn new(
        certificates: &[u8],
        key: &[u8],
        plain: PlainHttp,
    ) -> Result<Self, Box<dyn std::error::Error + Send + Sync>> {
        let chain = CertificateDer::pem_slice_iter(certificates).collect::<Result<_, _>>()?;
        #[expect(
            deprecated,
            reason = "it takes the one provider that is built in, which the client uses too"
        )]
        let config = ServerConfig::builder()
            .with_no_client_auth()
            .with_single_cert(chain, PrivateKeyDer::from_pem_slice(key)?)?;
        Ok(Self { acceptor: RustlsAcceptor::new(RustlsConfig::from_config(Arc::new(config))), plain })
    }
}

/// What a request came by.
#[derive(Clone, Copy)]
pub enum Link {
    Encrypted,
    AllowedPlain,
    RefusedPlain,
}

/// Tells TLS from plain HTTP by a connection's first byte. The routes must be behind [`screen`].
impl<Service: Send + 'static> Accept<TcpStream, Service> for Tls {
    type Stream = Either<<RustlsAcceptor as Accept<TcpStream, ()>>::Stream, TcpStream>;
    type Service = AddExtension<LocalAddrService<Service>, Link>;
    type Future = BoxFuture<'static, io::Result<(Self::Stream, Self::Service)>>;

    fn accept(&self, stream: TcpStream, service: Service) -> Self::Future {
        let Self { acceptor, plain } = self.clone();
        Box::pin(async move {
            let ((stream, service), mut first) = (TcpAcceptor.accept(stream, service).await?, [0]);
            tokio::time::timeout(FIRST_BYTE_PATIENCE, stream.peek(&mut first)).await??;
            let (stream, link) = if ContentType::from(first[0]) == ContentType::Handshake {
                (Either::Left(acceptor.accept(stream, ()).await?.0), Link::Encrypted)
            } else if plain.allows(stream.peer_addr()?.ip()) {
                (Either::Right(stream), Link::AllowedPlain)
            } else {
                (Either::Right(stream), Link::RefusedPlain)
            };
            Ok((stream, Extension(link).layer(service)))
        })
    }
}

pub async fn screen(Extension(link): Extension<Link>, mut request: Request, next: Next) -> Response {
    match link {
        Link::Encrypted => {
            _ = request.headers_mut().entry(SCHEME).or_insert(HeaderValue::from_static("https"))
        }
        Link::RefusedPlain if !OPEN_ROUTES.contains(&request.uri().path()) => {
            let message = "This server takes tokens and profiles only over TLS. Use https://, or start it with \
                           `--allow-http anywhere` (in the Helm chart, server.tls.allowHttp=true).";
            return ApiError::new(StatusCode::FORBIDDEN, message).into_response();
        }
        Link::AllowedPlain | Link::RefusedPlain => {}
    }
    next.run(request).await
}

#[cfg(test)]
mod tests {
    use super::PlainHttp;

    #[test]
    fn loopback_is_known_in_both_families() {
        let allows = |peer: &str| PlainHttp::Loopback.allows(peer.parse().unwrap());
        assert_eq!(["127.0.0.1", "::1", "::ffff:127.0.0.1"].map(allows), [true; 3]);
        assert_eq!(["10.0.0.7", "::ffff:10.0.0.7", "fd00::1"].map(allows), [false; 3]);
    }
}
