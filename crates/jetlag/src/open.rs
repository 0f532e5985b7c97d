//! `jetlag open`.

use std::io::Write;
use std::net::TcpListener;
use std::path::PathBuf;
use std::time::Duration;

use jetlag_analysis::Analyzer;
use jetlag_events::Recording;
use jetlag_profile::Query;
use jetlag_profile::import::import;
use jetlag_server::{Hosts, Opened, Privacy};
use jetlag_source::Sources;

use crate::arguments::Serving;
use crate::{inputs, listening, render};

/// Time enough for a browser to start and read a page.
const BROWSER_START: Duration = Duration::from_secs(60);

/// The port and the sources are taken first, so that a bad one fails before any long work.
pub struct Opening {
    listener: TcpListener,
    pub sources: Sources,
    opens_browser: bool,
    may_show_secrets: bool,
}

pub fn prepare(serving: &Serving) -> anyhow::Result<Opening> {
    let listener = listening::bind(&serving.listen, serving.allow_remote, |address| {
        format!(
            "from {address}, the recording would cross the network unencrypted. Listen on 127.0.0.1 and forward the \
             port with `ssh -L` or `kubectl port-forward`, or add --allow-remote"
        )
    })?;
    Ok(Opening {
        listener,
        sources: Sources::at(&serving.source)?,
        opens_browser: !serving.no_browser,
        may_show_secrets: serving.show_secrets,
    })
}

pub fn load(paths: &[PathBuf]) -> anyhow::Result<Opened> {
    analyze(inputs::recordings(paths)?)
}

pub fn analyze(recordings: Vec<Recording>) -> anyhow::Result<Opened> {
    let progress = inputs::progress_bar("Reading", Some(recordings.iter().map(|each| each.bytes).sum()))?;
    let profile = import(&Query::everything(), |feed| {
        recordings.iter().for_each(|recording| recording.feed(feed, |stream| progress.wrap_read(stream)));
    });
    progress.finish_and_clear();
    let profile = profile?;
    profile.provenance.warnings.iter().for_each(|warning| render::complain("warning", warning));
    Ok(Opened::new(Analyzer::new(profile), recordings))
}

/// Runs until the process is stopped.
pub fn serve(opening: Opening, mut opened: Opened) -> anyhow::Result<()> {
    let Opening { listener, sources, opens_browser, may_show_secrets } = opening;
    opened.may_show_secrets = may_show_secrets;
    let hosts = if listener.local_addr()?.ip().is_loopback() { Hosts::Loopback } else { Hosts::AnyAddress };
    let (privacy, knows_users) = (Privacy::with_new_key()?, Privacy::knows_users(&listener));
    let url = listening::url(&listener, "http")?;
    let keyed_url = privacy.keyed(&url);
    if knows_users && hosts == Hosts::Loopback {
        println!("{url}");
        eprintln!("That address is for your user alone. Anyone else needs {keyed_url}");
    } else {
        println!("{keyed_url}");
    }
    eprintln!("Serving until you press Ctrl-C.");
    if opens_browser {
        // Some launchers return only when the browser closes.
        std::thread::spawn(move || {
            let opened = if knows_users { open::that(&url) } else { open_through_page(&keyed_url) };
            if opened.is_err() {
                eprintln!("No browser could be started. Open that address yourself.");
            }
        });
    }
    Ok(jetlag_server::serve(listener, opened, sources.with_installed_jdk(), hosts, privacy)?)
}

/// Every user can read a browser's command line, so that names a private file which leads on to `url`.
fn open_through_page(url: &str) -> std::io::Result<()> {
    let mut page = tempfile::Builder::new().prefix("jetlag-").suffix(".html").tempfile()?;
    write!(page, r#"<!doctype html><title>Jetlag</title><meta http-equiv="refresh" content="0;url={url}">"#)?;
    open::that(page.path())?;
    std::thread::sleep(BROWSER_START);
    Ok(())
}
