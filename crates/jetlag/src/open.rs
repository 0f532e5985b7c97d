//! `jetlag open`.

use std::net::TcpListener;
use std::path::PathBuf;

use jetlag_profile::Query;
use jetlag_server::Hosts;
use jetlag_source::Sources;

use crate::arguments::Serving;
use crate::{inputs, listening};

/// The port and the sources are taken first, so that a bad one fails before any long work.
pub struct Opening {
    listener: TcpListener,
    pub sources: Sources,
    opens_browser: bool,
}

pub fn prepare(serving: &Serving) -> anyhow::Result<Opening> {
    let listener = listening::bind(&serving.listen, serving.allow_remote, |address| {
        format!(
            "anyone who can reach {address} could read the recording. Listen on 127.0.0.1 and forward the port with \
             `ssh -L` or `kubectl port-forward`, or add --allow-remote"
        )
    })?;
    Ok(Opening { listener, sources: Sources::at(&serving.source)?, opens_browser: !serving.no_browser })
}

pub fn load(paths: &[PathBuf]) -> anyhow::Result<jetlag_analysis::Analyzer> {
    inputs::load(paths, &Query::everything())
}

/// Runs until the process is stopped.
pub fn serve(opening: Opening, analyzer: jetlag_analysis::Analyzer) -> anyhow::Result<()> {
    let Opening { listener, sources, opens_browser } = opening;
    let hosts = if listener.local_addr()?.ip().is_loopback() { Hosts::Loopback } else { Hosts::AnyAddress };
    let url = listening::url(&listener, "http")?;
    println!("{url}");
    eprintln!("Serving until you press Ctrl-C.");
    if opens_browser {
        // Some launchers return only when the browser closes.
        std::thread::spawn(move || {
            if open::that(&url).is_err() {
                eprintln!("No browser could be started. Open {url} yourself.");
            }
        });
    }
    Ok(jetlag_server::serve(listener, analyzer, sources.with_installed_jdk(), hosts)?)
}
