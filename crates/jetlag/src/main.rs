//! The `jetlag` command: arguments, terminal output and wiring.

mod arguments;
mod capture;
mod certify;
mod clickhouse;
mod collector;
mod commands;
mod demo;
mod destination;
mod diff;
mod events;
mod export;
mod inputs;
mod listening;
mod live;
mod manual;
mod open;
mod record;
mod render;
mod secrets;
mod server;
mod source;
mod upload;

use std::io;
use std::process::ExitCode;

use clap::Parser;
use jetlag_analysis::RequestError;
use jetlag_client::ClientError;

use crate::arguments::{Arguments, Command};

/// It asks for huge pages, which spares an import most of its page faults.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let command = capture::plugin_arguments().map_or_else(|| Arguments::parse().command, Command::Capture);
    let Err(error) = commands::run(command) else { return ExitCode::SUCCESS };
    // `jetlag … | head` is no failure.
    if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    render::complain("error", &format!("{error:#}"));
    let is_bad_usage =
        error.downcast_ref().is_some_and(|error| !matches!(error, RequestError::Incomparable(_)))
            || error.downcast_ref().is_some_and(jetlag_events::EventsError::is_bad_usage)
            || error.is::<listening::BadUsage>()
            || matches!(error.downcast_ref(), Some(ClientError::BadRequest(_) | ClientError::Url(_)));
    ExitCode::from(if is_bad_usage { 2 } else { 1 })
}
