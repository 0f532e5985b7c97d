//! Listening, with or without TLS, and stopping.

use std::future::{Ready, ready};
use std::io;
use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum_server::Handle;
use axum_server::accept::{Accept, LocalAddrAcceptor, LocalAddrService};
use axum_server::tls_rustls::{RustlsAcceptor, RustlsConfig};
use hyper_util::rt::TokioTimer;
use rustls::ServerConfig;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio::net::TcpStream;

/// Kubernetes kills a Pod 30 s after it asks.
const GRACE: Duration = Duration::from_secs(25);

pub struct Tls(RustlsConfig);

impl Tls {
    /// Both are PEM.
    pub fn new(certificates: &[u8], key: &[u8]) -> Result<Self, Box<dyn std::error::Error + Send + Sync>> {
        let chain = CertificateDer::pem_slice_iter(certificates).collect::<Result<_, _>>()?;
        #[expect(
            deprecated,
            reason = "it takes the one provider that is built in, which the client uses too"
        )]
        let config = ServerConfig::builder()
            .with_no_client_auth()
            .with_single_cert(chain, PrivateKeyDer::from_pem_slice(key)?)?;
        Ok(Self(RustlsConfig::from_config(Arc::new(config))))
    }
}

/// Sends small answers at once, and tells each request which of our addresses it came to.
#[derive(Clone, Copy)]
struct TcpAcceptor;

impl<Service> Accept<TcpStream, Service> for TcpAcceptor {
    type Stream = TcpStream;
    type Service = LocalAddrService<Service>;
    type Future = Ready<io::Result<(TcpStream, Self::Service)>>;

    fn accept(&self, stream: TcpStream, service: Service) -> Self::Future {
        match stream.set_nodelay(true) {
            Ok(()) => LocalAddrAcceptor.accept(stream, service),
            Err(error) => ready(Err(error)),
        }
    }
}

/// Until the future that `stop` makes is done.
pub fn run<Stop: Future<Output = ()> + Send + 'static>(
    listener: TcpListener,
    router: Router,
    tls: Option<Tls>,
    stop: impl FnOnce() -> Stop,
) -> io::Result<()> {
    listener.set_nonblocking(true)?;
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let (handle, stop) = (Handle::new(), stop());
        let mut server = axum_server::from_tcp(listener)?.handle(handle.clone()).http1_only();
        // Without a timer, a client that never finishes its headers is waited for forever.
        server.http_builder().http1().timer(TokioTimer::new());
        tokio::spawn(async move {
            stop.await;
            tracing::info!(requests = handle.connection_count(), "stopping");
            handle.graceful_shutdown(Some(GRACE));
        });
        let service = router.into_make_service_with_connect_info::<SocketAddr>();
        match tls {
            Some(Tls(config)) => {
                server.acceptor(RustlsAcceptor::new(config).acceptor(TcpAcceptor)).serve(service).await
            }
            None => server.acceptor(TcpAcceptor).serve(service).await,
        }
    })
}

/// The signals are heeded from this call on.
#[cfg(unix)]
pub fn signalled() -> impl Future<Output = ()> {
    use tokio::signal::unix::{SignalKind, signal};
    let signals = signal(SignalKind::interrupt()).and_then(|one| Ok((one, signal(SignalKind::terminate())?)));
    async move {
        match signals {
            Ok((mut interrupt, mut terminate)) => {
                _ = tokio::select! { end = interrupt.recv() => end, end = terminate.recv() => end }
            }
            // They then end the process at once, which loses nothing either.
            Err(_) => std::future::pending().await,
        }
    }
}

#[cfg(not(unix))]
pub async fn signalled() {
    _ = tokio::signal::ctrl_c().await;
}
