//! `jetlag record`.

#[cfg(target_os = "linux")]
mod attached;
mod child;
pub mod ending;
mod engine;
mod interrupt;
mod java_version;
mod launched;
mod output;
mod tracing;
pub mod values;

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::{ArgGroup, Args};
use jetlag_attach::Plan;

#[cfg(target_os = "linux")]
pub use self::engine::AGENT_LIBRARY;
pub use self::engine::{Sampling, write_agent};
pub use self::interrupt::Interrupt;
pub use self::launched::{add_agent, temporary_folder};
pub use self::output::{Output, summarize};
use crate::arguments::Serving;
use crate::secrets::Secrets;
use crate::{open, render};

#[derive(Args)]
#[command(group = ArgGroup::new("target").required(true))]
#[command(override_usage = "jetlag record [OPTIONS] -o FILE (PID | MAIN_CLASS | -- COMMAND...)")]
pub struct RecordArguments {
    /// A running JVM's pid, main class or jar
    #[arg(value_name = "PID|MAIN_CLASS", group = "target")]
    jvm: Option<String>,
    /// A command to run and record, such as `java -jar app.jar`
    #[arg(last = true, value_name = "COMMAND", group = "target")]
    command: Vec<OsString>,
    /// Write the recording to this file
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// How long to record. Ctrl-C stops sooner and keeps the data [default: 30s, or a command's whole run]
    #[arg(short, long, value_name = "TIME", value_parser = values::duration)]
    duration: Option<Duration>,
    #[command(flatten)]
    sampling: Sampling,
    /// About the most to record. A running JVM's recording stops there, and a command's drops its oldest data
    #[arg(long, value_name = "SIZE", default_value = "1GiB", value_parser = values::size)]
    max_size: u64,
    /// Record even a JVM that is so near its memory limit that the recorder may get it killed
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    secrets: Secrets,
    /// Explore the recording in the browser afterwards
    #[arg(long)]
    open: bool,
    #[command(flatten, next_help_heading = "With --open")]
    serving: Serving,
}

impl RecordArguments {
    fn plan(&self) -> Plan {
        Plan { duration: self.duration, max_bytes: self.max_size, force: self.force, ..self.sampling.plan() }
    }
}

pub fn run(arguments: &RecordArguments) -> Result<()> {
    arguments.sampling.check().unwrap_or_else(|error| error.exit());
    let output = Output::claim(&arguments.output, arguments.secrets)?;
    let opening = arguments.open.then(|| open::prepare(&arguments.serving)).transpose()?;
    let (saved, status) = match &arguments.jvm {
        #[cfg(target_os = "linux")]
        Some(jvm) => (attached::record(jvm, arguments, &output), 0),
        #[cfg(not(target_os = "linux"))]
        Some(_) => anyhow::bail!(crate::live::NEEDS_LINUX),
        None => launched::record(arguments, &output)?,
    };
    let outcome = saved.and_then(|exit| summarize(&arguments.output, exit)).and_then(|()| match opening {
        Some(opening) => open::serve(opening, open::load(std::slice::from_ref(&arguments.output))?),
        None => Ok(()),
    });
    if status == 0 {
        return outcome;
    }
    if let Err(error) = outcome {
        render::complain("error", &format!("{error:#}"));
    }
    std::process::exit(status)
}
