//! Ingestion, the query API, access control and the embedded web UI.

mod access;
mod api;
mod app;
mod assets;
mod body;
mod compare;
mod description;
mod download;
mod dropped;
mod error;
mod events;
mod explained;
mod export;
mod fleet;
mod guard;
mod ingest;
mod lru;
mod opened;
mod operations;
mod parameters;
mod running;
mod transport;
pub mod views;

use std::io;
use std::net::TcpListener;
use std::sync::Arc;

use jetlag_analysis::request::Selection;
use jetlag_source::Sources;
use jetlag_store::Store;

pub use access::{Privacy, Role, TokenError, Tokens};
use app::{App, Data};
pub use compare::Before;
pub use description::openapi;
pub use export::{Export, ExportFormat};
pub use fleet::Settings;
pub use guard::Hosts;
pub use opened::Opened;
pub use transport::{PlainHttp, Tls};

/// Serves views of one profile until the process ends.
pub fn serve(
    listener: TcpListener,
    opened: Opened,
    sources: Sources,
    hosts: Hosts,
    privacy: Privacy,
) -> io::Result<()> {
    // The browser takes a moment to start, and then asks for this.
    let (warming, first_view) = (opened.analyzer.clone(), Selection { native: true, ..Selection::default() });
    std::thread::spawn(move || warming.warm_up(&first_view));
    let app = App::new(Data::Recording(Arc::new(opened)), sources, Tokens::default());
    running::run(listener, privacy.around(app.router(hosts)), None, std::future::pending)
}

/// How a store is reached.
pub struct Listening {
    pub listener: TcpListener,
    pub tls: Option<Tls>,
    /// With none, anyone may do anything, except that on [`Hosts::Loopback`] only our own user may read.
    pub tokens: Tokens,
    pub hosts: Hosts,
}

/// Serves a store until SIGINT or SIGTERM, and then lets the requests under way finish.
/// It calls `announce` once those signals are heeded.
pub fn serve_store(
    listening: Listening,
    store: Store,
    settings: Settings,
    sources: Sources,
    announce: impl FnOnce(),
) -> io::Result<()> {
    let fleet = Arc::new(fleet::Fleet::new(store, settings));
    let app = App::new(Data::Fleet(fleet.clone()), sources, listening.tokens);
    let upkeep = fleet::Upkeep::start(fleet, app.clone());
    let mut router = app.router(listening.hosts);
    if let Some(privacy) =
        Privacy::without_key(&listening.listener).filter(|_| listening.hosts == Hosts::Loopback)
    {
        router = privacy.around(router);
    }
    let outcome = running::run(listening.listener, router, listening.tls, || {
        let signalled = running::signalled();
        announce();
        signalled
    });
    upkeep.stop();
    outcome
}
