//! Runs a command, and records its JVMs from their start. Its input, output and exit status stay its own.

use std::env;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use jetlag_attach::launch::{Launch, QUIET_RECORDER, Trial, open_written};
#[cfg(target_os = "linux")]
use jetlag_attach::{Descendants, Pid};
use tempfile::TempDir;

use super::child::{exit_code, wait};
use super::ending::JvmExit;
use super::interrupt::Interrupt;
use super::java_version::{OPTION_VARIABLES, feature_version, version_banner};
use super::{Output, RecordArguments};
use crate::render;

pub(super) const TOOL_OPTIONS: &str = "JAVA_TOOL_OPTIONS";
pub(super) const LAUNCHER_OPTIONS: &str = "JDK_JAVA_OPTIONS";

/// Gives the outcome of saving the recording, and the command's exit status.
pub fn record(arguments: &RecordArguments, output: &Output) -> Result<(Result<Option<JvmExit>>, i32)> {
    let (program, rest) = arguments.command.split_first().context("give a command after --")?;
    let cannot_run = || format!("cannot run {}. Check its name and your PATH", program.display());
    let is_java = Path::new(program).file_stem() == Some("java".as_ref());
    let banner = is_java.then(|| version_banner(program, &[])).transpose().with_context(cannot_run)?;
    let (folder, path) = working_folder(is_java, arguments.max_size)?;
    let java = banner.map(|banner| feature_version(&banner)).transpose()?.flatten();
    let mut launch = Launch::new(path, java, arguments.plan())?;
    ensure!(
        cfg!(target_os = "linux") || launch.java.is_some() || arguments.duration.is_none(),
        "on this system, --duration needs a command that begins with `java`"
    );
    add_agent(&mut launch, is_java.then_some(program))?;
    if may_load_profiler(rest) {
        launch.engines.expect_other_profiler();
    }
    let options = launch.prepare_quietly()?;
    let mut command = Command::new(program);
    if is_java {
        command.args(options);
    } else {
        command.env(TOOL_OPTIONS, before_own(&options, TOOL_OPTIONS));
        if launch.engines.agent().is_none() {
            command.env(LAUNCHER_OPTIONS, before_own(&[QUIET_RECORDER.to_owned()], LAUNCHER_OPTIONS));
        }
    }

    let interrupt = Interrupt::catch()?;
    let began = Instant::now();
    let mut child = command.args(rest).spawn().with_context(cannot_run)?;
    let mut early = EarlySave { launch: &launch, output, last_bytes: 0, saved_bytes: 0 };
    #[cfg(target_os = "linux")]
    let mut descendants = (!is_java).then(|| Descendants::of(Pid(child.id()), &launch));
    let status = wait(&mut child, &interrupt, || {
        #[cfg(target_os = "linux")]
        descendants.iter_mut().for_each(Descendants::follow);
        // The script's JVM may start after the time is up.
        if early.last_bytes == 0 && arguments.duration.is_some_and(|duration| began.elapsed() >= duration) {
            launch.stop_recordings();
        }
        early.tick();
    })?;
    let (ran_for, status) = (began.elapsed(), exit_code(status));
    launch.stop_recordings();
    let remains = if is_java { open(&launch.remains()).collect() } else { Vec::new() };
    #[cfg(target_os = "linux")]
    let remains = descendants.map_or(remains, |descendants| descendants.finish(warn));
    let saved = save(&launch, remains, output, ran_for);
    let has_data = || {
        [launch.recordings(), launch.agent_chunks(), launch.remains()].iter().any(|files| !files.is_empty())
    };
    if saved.is_err() && has_data() {
        warn(format!("the recording is left under {}", folder.keep().display()));
    } else if !is_java && launch.leave_to_daemons() {
        _ = folder.keep();
    }
    // How a command ended after its recording says nothing of the recorded time.
    let is_recorded_to_its_end = arguments.duration.is_none_or(|duration| ran_for < duration);
    Ok((saved.map(|()| is_recorded_to_its_end.then_some(JvmExit::Launched(status))), status))
}

/// Adds the agent to a launch, or warns of why not. `java` is tried with it first.
pub fn add_agent(launch: &mut Launch, java: Option<&OsStr>) -> Result<()> {
    let trial = java.map(|java| move |option: &str| version_banner(java, &[option]));
    launch.add_agent(trial.as_ref().map(|trial| trial as Trial))?.into_iter().for_each(warn);
    Ok(())
}

/// Whether a JVM with these arguments may load another profiler.
fn may_load_profiler(arguments: &[OsString]) -> bool {
    let words = arguments.iter().cloned().chain(OPTION_VARIABLES.into_iter().filter_map(env::var_os));
    words.map(|word| word.to_string_lossy().into_owned()).any(|word| {
        word.starts_with('@')
            || ["-agent", "-javaagent", "OptionsFile"].iter().any(|mark| word.contains(mark))
    })
}

fn warn(warning: String) {
    render::complain("warning", &warning);
}

/// A temporary folder, and the folder in it where the command's JVMs work.
#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
fn working_folder(is_java: bool, max_bytes: u64) -> Result<(TempDir, PathBuf)> {
    let private = temporary_folder()?;
    #[cfg(target_os = "linux")]
    if !is_java && Launch::may_change_user() {
        let elsewhere = Launch::reachable_instead_of(private.path(), max_bytes);
        let parent =
            elsewhere.and_then(|tmp| TempDir::with_prefix_in("jetlag-", tmp).ok()).unwrap_or(private);
        return Ok(Launch::shared_folder(parent.path()).map(|path| (parent, path))?);
    }
    let path = private.path().to_owned();
    Ok((private, path))
}

pub fn temporary_folder() -> Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    let folder = builder.prefix("jetlag-").tempdir();
    let folder = folder.context("cannot make a temporary folder. Set TMPDIR to one that you can write to")?;
    ensure!(
        !folder.path().to_string_lossy().contains([',', '"', '%']),
        "the JVM's recorder cannot use the path {}. Set TMPDIR to one without a comma, quote or percent sign",
        folder.path().display()
    );
    Ok(folder)
}

/// The value of a variable that the JVMs of a script or a build tool read. The user's own options come last, and win.
fn before_own(options: &[String], variable: &str) -> OsString {
    let quoted = |option: &String| {
        if option.contains([' ', '\'']) { format!("\"{option}\" ") } else { format!("{option} ") }
    };
    let mut value = OsString::from(options.iter().map(quoted).collect::<String>());
    value.extend(env::var_os(variable));
    value
}

/// With `--duration`, the recording is wanted when it ends, and the command may run for much longer.
struct EarlySave<'a> {
    launch: &'a Launch,
    output: &'a Output,
    last_bytes: u64,
    saved_bytes: u64,
}

impl EarlySave<'_> {
    fn tick(&mut self) {
        let recordings = self.launch.recordings();
        let bytes = self.launch.finished_bytes();
        let is_settled = std::mem::replace(&mut self.last_bytes, bytes) == bytes;
        if self.launch.plan.duration.is_some() && is_settled && bytes > self.saved_bytes {
            self.saved_bytes = bytes;
            // A failure is reported when the command ends, and saving is tried again.
            if self.output.save(open(&[recordings, self.launch.agent_chunks()].concat())).is_ok() {
                eprintln!("The recording is saved, and the command goes on.");
            }
        }
    }
}

/// One at a time, since a long run has more chunks than a process may hold open.
fn open(paths: &[PathBuf]) -> impl Iterator<Item = File> {
    paths.iter().flat_map(|path| {
        open_written(path).inspect_err(|error| warn(format!("{} is left out: {error}", path.display())))
    })
}

/// `remains` are the chunks of JVMs that were killed.
fn save(launch: &Launch, mut remains: Vec<File>, output: &Output, ran_for: Duration) -> Result<()> {
    let (recordings, samples) = (launch.recordings(), launch.agent_chunks());
    launch.agent_warnings().into_iter().for_each(warn);
    if launch.java.is_some() && !recordings.is_empty() {
        remains.clear();
    }
    ensure!(
        !(recordings.is_empty() && samples.is_empty() && remains.is_empty()),
        "the command left no recording. It must start a JVM that has Flight Recorder and is not killed"
    );
    if (recordings.is_empty() && launch.engines.has_recorder()) || !remains.is_empty() {
        let warning =
            "the JVM did not exit in order, or has no Flight Recorder, so this is only what had been written";
        warn(warning.to_owned());
    }
    let paths = [recordings, samples].concat();
    let files = paths.iter().flat_map(fs::symlink_metadata).chain(remains.iter().flat_map(File::metadata));
    if launch.may_have_dropped_data(files.map(|file| file.len()).max().unwrap_or(0)) {
        let advice = "Raise --max-size, or set TMPDIR to a disk with more room";
        warn(format!("the size limit may have cut the start off these {} s. {advice}", ran_for.as_secs()));
    }
    // The recorder's last chunk may be cut off, so it comes last.
    output.save(open(&paths).chain(remains))
}
