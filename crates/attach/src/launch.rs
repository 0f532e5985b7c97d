//! The recording of a command, whose JVMs get options that make them record themselves from their start.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use jetlag_agent_protocol::{RECORDER_SETTINGS_FILE, RECORDING_NAME, RECORDINGS_FOLDER};

use crate::error::Doing;
use crate::jfr::STACK_DEPTH;
use crate::launched_agent::LaunchedAgent;
use crate::{Engines, Error, MIB, Pid, Plan, Result, disk};

/// For the `java` launcher of JDK 9 and later, which alone reads `JDK_JAVA_OPTIONS`. JDK 11 would not start
/// if it named the tag `startup`.
pub const QUIET_RECORDER: &str = "-Xlog:jfr*=error";
pub(crate) const REPOSITORY_FOLDER: &str = "repository";
const CHUNK: u64 = 12 * MIB;
const LARGEST_CHUNK: u64 = 2 * CHUNK;
const FIRST_WITH_STARTUP_LOG: u32 = 17;

#[derive(Debug)]
pub struct Launch {
    /// A private folder for the settings and the data. The recorder cannot take a comma in its path.
    pub folder: PathBuf,
    /// The feature version of the one JVM to be launched. None for a command that may start any, or several.
    pub java: Option<u32>,
    /// Past `max_bytes`, the oldest data is dropped. Without `java`, the caller must call `stop_recordings` when
    /// the duration is over.
    pub plan: Plan,
    pub engines: Engines,
    agent: Option<LaunchedAgent>,
}

/// Runs `java` with one option, and gives its output.
pub type Trial<'a> = &'a dyn Fn(&str) -> io::Result<String>;

impl Launch {
    /// Lowers the plan's `max_bytes` to what the disk holds.
    pub fn new(folder: PathBuf, java: Option<u32>, plan: Plan) -> Result<Self> {
        let mut launch = Self { folder, java, plan, engines: Engines::of(&plan), agent: None };
        launch.plan.max_bytes =
            disk::budget("temporary folder (TMPDIR)", launch.free_bytes()?, plan.max_bytes)?;
        Ok(launch)
    }

    /// Unpacks the agent, or gives a warning that says why the JDK samples. A JVM that cannot load an agent does
    /// not start, so pass a `trial` wherever the JVM is known.
    pub fn add_agent(&mut self, trial: Option<Trial>) -> Result<Option<String>> {
        let Some(agent) = self.engines.agent() else { return Ok(None) };
        let prepared = LaunchedAgent::prepare(&agent, self).and_then(|prepared| {
            trial.map_or(Ok(()), |trial| prepared.try_out(trial))?;
            Ok(prepared)
        });
        match prepared {
            Ok(prepared) => self.agent = Some(prepared),
            Err(Error::NoAgent(obstacle)) => return self.engines.rule_out_agent(obstacle),
            Err(error) => return Err(error),
        }
        if trial.is_none() {
            self.engines.keep_reserve_sampler();
        }
        Ok(None)
    }

    /// Writes the settings, and gives the JVM's options. A JVM whose recorder fails does not start, and says why.
    pub fn prepare(&self) -> Result<Vec<String>> {
        self.options(false)
    }

    /// The same for a user's command. The agent, if there is one, starts the recorder without the greeting that
    /// the JVM's own option prints on standard output.
    pub fn prepare_quietly(&self) -> Result<Vec<String>> {
        self.options(self.agent.is_some())
    }

    fn options(&self, is_started_by_agent: bool) -> Result<Vec<String>> {
        let agent = self.agent.iter().map(|agent| agent.option.clone());
        if !self.engines.has_recorder() {
            return Ok(agent.collect());
        }
        let settings =
            self.folder.join(if is_started_by_agent { RECORDER_SETTINGS_FILE } else { "jetlag.jfc" });
        let written = write_readable(&settings, self.engines.settings().to_jfc(self.java).as_bytes());
        written.and_then(|()| fs::create_dir_all(self.finished())).doing("write in the temporary folder")?;
        let mut recorder = format!("-XX:FlightRecorderOptions=stackdepth={STACK_DEPTH}");
        // The default repository is open to all users. Only on Linux can we tell whether a daemon still needs ours.
        if self.java.is_some() || cfg!(target_os = "linux") {
            recorder += &format!(",repository={}", self.repository().display());
        }
        let mut options: Vec<String> =
            vec!["-XX:+UnlockDiagnosticVMOptions".into(), "-XX:+DebugNonSafepoints".into(), recorder];
        // Otherwise it refills most allocation buffers without an event. Later JDKs have no such option.
        options.extend((self.java == Some(8)).then(|| "-XX:-FastTLABRefill".into()));
        if !is_started_by_agent {
            options.push(self.start_option(&settings));
            options
                .extend((self.java >= Some(FIRST_WITH_STARTUP_LOG)).then(|| "-Xlog:jfr+startup=off".into()));
        }
        options.extend(agent);
        Ok(options)
    }

    fn start_option(&self, settings: &Path) -> String {
        // Given a folder, each JVM names a file of its own. JDK 8 and 11 then write it only as they exit.
        let destination = self.finished().join(if self.java.is_some() { "recording.jfr" } else { "" });
        let duration = self.plan.duration.filter(|_| self.java.is_some());
        let mut start = format!(
            "-XX:StartFlightRecording=name={RECORDING_NAME},settings={},filename={},maxsize={},dumponexit=true",
            settings.display(),
            destination.display(),
            self.plan.max_bytes
        );
        start.extend(duration.map(|time| format!(",duration={}s", time.as_millis().div_ceil(1000))));
        start
    }

    /// The recordings that have ended, one a JVM.
    pub fn recordings(&self) -> Vec<PathBuf> {
        let mut files = entries(&self.finished());
        files.retain(|file| file.metadata().is_ok_and(|file| file.len() > 0));
        files
    }

    /// The size of what has been recorded to its end.
    pub fn finished_bytes(&self) -> u64 {
        let files = match &self.agent {
            Some(agent) if !self.engines.has_recorder() && agent.has_stopped() => agent.chunks(),
            _ => self.recordings(),
        };
        files.iter().flat_map(|path| path.metadata()).map(|file| file.len()).sum()
    }

    /// Stops the agent, and gives what it wrote.
    pub fn agent_chunks(&self) -> Vec<PathBuf> {
        self.agent.iter().inspect(|agent| agent.stop()).flat_map(LaunchedAgent::chunks).collect()
    }

    /// One for each distinct reason that an agent gave for stopping by itself.
    pub fn agent_warnings(&self) -> Vec<String> {
        self.agent.iter().flat_map(LaunchedAgent::warnings).collect()
    }

    /// The chunks that a JVM has left by crashing, halting or being killed.
    pub fn remains(&self) -> Vec<PathBuf> {
        entries(&self.repository()).iter().flat_map(|folder| entries(folder)).collect()
    }

    /// The JVM drops whole chunks, and does not say so.
    pub fn may_have_dropped_data(&self, largest_file_bytes: u64) -> bool {
        let max_bytes = self.plan.max_bytes;
        largest_file_bytes > max_bytes.saturating_sub(LARGEST_CHUNK).max(CHUNK.min(max_bytes))
    }

    pub(crate) fn finished(&self) -> PathBuf {
        self.folder.join(RECORDINGS_FOLDER)
    }

    pub(crate) fn repository(&self) -> PathBuf {
        self.folder.join(REPOSITORY_FOLDER)
    }
}

#[cfg(not(target_os = "linux"))]
impl Launch {
    fn free_bytes(&self) -> Result<u64> {
        Ok(u64::MAX)
    }

    pub fn stop_recordings(&self) {}

    pub fn leave_to_daemons(&self) -> bool {
        false
    }
}

pub(crate) fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> =
        fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// For JVMs of any user that can reach the folder, whatever our umask.
pub(crate) fn write_readable(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = File::create_new(path)?;
    #[cfg(unix)]
    file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o644))?;
    file.write_all(bytes)
}

/// Whether a launched JVM still runs. Only Linux tells.
#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
pub fn is_alive(pid: Pid) -> bool {
    #[cfg(target_os = "linux")]
    return crate::linux::is_alive(pid);
    #[cfg(not(target_os = "linux"))]
    false
}

/// A file that a launched JVM wrote.
pub fn open_written(path: &Path) -> io::Result<File> {
    #[cfg(target_os = "linux")]
    return crate::linux::open_plain(path);
    #[cfg(not(target_os = "linux"))]
    File::open(path)
}
