//! The query API and the embedded web UI.

mod api;
mod assets;
mod error;
mod guard;

use std::io;
use std::net::TcpListener;
use std::sync::Arc;

use axum::{Extension, middleware};
use jetlag_analysis::Analyzer;
use jetlag_analysis::request::Selection;
use jetlag_source::Sources;

pub use api::openapi;
pub use guard::Hosts;

/// Serves views of one profile until the process ends.
pub fn serve(listener: TcpListener, analyzer: Analyzer, sources: Sources, hosts: Hosts) -> io::Result<()> {
    let analyzer = Arc::new(analyzer);
    // The browser takes a moment to start, and then asks for this.
    let (warming, first_view) = (analyzer.clone(), Selection { native: true, ..Selection::default() });
    std::thread::spawn(move || warming.warm_up(&first_view));
    let router = api::routes()
        .layer(Extension(Arc::new(sources)))
        .fallback(assets::serve)
        .layer(middleware::from_fn_with_state(hosts, guard::guard))
        .with_state(analyzer);
    listener.set_nonblocking(true)?;
    // Views are computed on the blocking threads. More of those than cores would only take more memory.
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_all().max_blocking_threads(cores).build()?;
    runtime.block_on(async {
        let listener =
            axum::serve::ListenerExt::tap_io(tokio::net::TcpListener::from_std(listener)?, |stream| {
                // It only saves latency, so a failure changes nothing.
                stream.set_nodelay(true).ok();
            });
        axum::serve(listener, router).await
    })
}
