//! Records a JVM that is already running.

use std::time::Duration;

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};
use jetlag_analysis::format::{self, inert};
use jetlag_attach::{Ending, Plan, Session};

use super::interrupt::Interrupt;
use super::{Output, RecordArguments};
use crate::render;

const DEFAULT_DURATION: Duration = Duration::from_secs(30);

pub fn record(wanted: &str, arguments: &RecordArguments, output: &Output) -> Result<()> {
    let failed = || format!("cannot record {wanted}");
    let jvm = jetlag_attach::find(wanted).with_context(failed)?;
    let duration = arguments.duration.unwrap_or(DEFAULT_DURATION);
    let announcement = format!(
        "Recording {} (pid {}) for {}. Ctrl-C stops early and keeps the data.",
        jvm.facts().main.as_deref().unwrap_or("the JVM"),
        jvm.facts().pid,
        format::duration(duration.as_nanos() as u64)
    );
    let plan = Plan {
        settings: arguments.sampling.settings(),
        agent: arguments.sampling.agent(),
        duration,
        max_bytes: arguments.max_size,
        force: arguments.force,
    };

    let interrupt = Interrupt::catch()?;
    let mut session = interrupt.shield(|| Session::start(jvm, &plan)).with_context(failed)?;
    eprintln!("{}", inert(&announcement));
    session.take_warnings().iter().for_each(|warning| render::complain("warning", warning));
    let style = ProgressStyle::with_template("{bar:32} {pos} of {len} s, {msg}")?;
    let progress = ProgressBar::new(duration.as_secs()).with_style(style);
    let ending = session.wait(&interrupt.is_raised, |session| {
        progress.set_message(format::bytes(session.bytes()));
        progress.set_position(session.elapsed().as_secs());
    });
    progress.finish_and_clear();

    let mut recorded = interrupt.shield(|| session.finish()).with_context(failed)?;
    let saved = output.save(&recorded.files).map_err(|error| match recorded.keep() {
        Some(path) => error.context(format!("the recording is left in the JVM's {path}")),
        None => error,
    });
    recorded.warnings.iter().for_each(|warning| render::complain("warning", warning));
    match ending {
        // Only a JVM's parent learns its exit status.
        Ending::JvmEnded => saved.and_then(|()| super::ending::note(&arguments.output, None, |_| false)),
        _ => saved,
    }
}
