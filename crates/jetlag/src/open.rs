//! `jetlag open`.

use std::fmt;
use std::net::{Ipv4Addr, SocketAddr, TcpListener, ToSocketAddrs};
use std::path::PathBuf;

use anyhow::Context;
use jetlag_profile::Query;
use jetlag_server::Hosts;
use jetlag_source::Sources;

use crate::arguments::Serving;
use crate::inputs;

#[derive(Debug)]
pub struct NotLoopback(SocketAddr);

impl fmt::Display for NotLoopback {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(
            formatter,
            "anyone who can reach {} could read the recording. Listen on 127.0.0.1 and forward the port with \
             `ssh -L` or `kubectl port-forward`, or add --allow-remote",
            self.0
        )
    }
}

impl std::error::Error for NotLoopback {}

/// The port and the sources are taken first, so that a bad one fails before any long work.
pub struct Opening {
    listener: TcpListener,
    pub sources: Sources,
    opens_browser: bool,
}

pub fn prepare(serving: &Serving) -> anyhow::Result<Opening> {
    let (listener, sources) = (listen(serving)?, Sources::at(&serving.source)?);
    Ok(Opening { listener, sources, opens_browser: !serving.no_browser })
}

fn listen(serving: &Serving) -> anyhow::Result<TcpListener> {
    let advice = || {
        format!("cannot listen on {}. Give --listen a free ADDRESS:PORT, such as 127.0.0.1:0", serving.listen)
    };
    let addresses: Vec<SocketAddr> = serving.listen.to_socket_addrs().with_context(advice)?.collect();
    match addresses.iter().find(|address| !address.ip().is_loopback()) {
        Some(address) if !serving.allow_remote => Err(NotLoopback(*address).into()),
        _ => TcpListener::bind(addresses.as_slice()).with_context(advice),
    }
}

pub fn load(paths: &[PathBuf]) -> anyhow::Result<jetlag_analysis::Analyzer> {
    inputs::load(paths, &Query::everything())
}

/// Runs until the process is stopped.
pub fn serve(opening: Opening, analyzer: jetlag_analysis::Analyzer) -> anyhow::Result<()> {
    let Opening { listener, sources, opens_browser } = opening;
    let mut address = listener.local_addr()?;
    let hosts = if address.ip().is_loopback() { Hosts::Loopback } else { Hosts::AnyAddress };
    if address.ip().is_unspecified() {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    let url = format!("http://{address}/");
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
