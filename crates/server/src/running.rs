//! Listening, with or without TLS, and stopping.

use std::future::{Ready, ready};
use std::io;
use std::net::{SocketAddr, TcpListener};
use std::time::Duration;

use axum::{Router, middleware};
use axum_server::Handle;
use axum_server::accept::{Accept, LocalAddrAcceptor, LocalAddrService};
use hyper_util::rt::TokioTimer;
use tokio::net::TcpStream;

use crate::transport::{Tls, screen};

/// Kubernetes kills a Pod 30 s after it asks.
const GRACE: Duration = Duration::from_secs(25);

/// Sends small answers at once, and tells each request which of our addresses it came to.
#[derive(Clone, Copy)]
pub struct TcpAcceptor;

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
        let service = Router::into_make_service_with_connect_info::<SocketAddr>;
        match tls {
            Some(tls) => server.acceptor(tls).serve(service(router.layer(middleware::from_fn(screen)))).await,
            None => server.acceptor(TcpAcceptor).serve(service(router)).await,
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
