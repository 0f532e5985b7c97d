//! Records a JVM that is already running.

use std::time::Duration;

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};
use jetlag_analysis::format::{self, inert};
use jetlag_attach::{Ending, Plan, Session};

use super::ending::JvmExit;
use super::interrupt::Interrupt;
use super::{Output, RecordArguments};
use crate::render;

const DEFAULT_DURATION: Duration = Duration::from_secs(30);

pub fn record(wanted: &str, arguments: &RecordArguments, output: &Output) -> Result<Option<JvmExit>> {
    let failed = || format!("cannot record {wanted}");
    let jvm = jetlag_attach::find(wanted).with_context(failed)?;
    let duration = arguments.duration.unwrap_or(DEFAULT_DURATION);
    let announcement = format!(
        "Recording {} (pid {}) for {}. Ctrl-C stops early and keeps the data.",
        jvm.facts().main.as_deref().unwrap_or("the JVM"),
        jvm.facts().pid,
        format::duration(duration.as_nanos() as u64)
    );
    let plan = Plan { duration: Some(duration), ..arguments.plan() };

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

    let files = interrupt.shield(|| session.finish()).with_context(failed)?;
    let saved = output.save(&files).map_err(|error| match session.keep() {
        Some(path) => error.context(format!("the recording is left in the JVM's {path}")),
        None => error,
    });
    session.take_warnings().iter().for_each(|warning| render::complain("warning", warning));
    saved.map(|()| (ending == Ending::JvmEnded).then_some(JvmExit::Attached))
}
