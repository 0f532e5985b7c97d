//! Asks a `java` command for its version, which decides the options that it gets.

use std::ffi::OsStr;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{io, thread};

use anyhow::{Result, ensure};
use jetlag_attach::Version;

use super::launched::{LAUNCHER_OPTIONS, TOOL_OPTIONS};

const VERSION_PATIENCE: Duration = Duration::from_secs(20);

/// These may start agents, or take a debugger's port.
pub const OPTION_VARIABLES: [&str; 3] = [TOOL_OPTIONS, LAUNCHER_OPTIONS, "_JAVA_OPTIONS"];

/// All that `java -version` prints.
pub fn version_banner(java: &OsStr, options: &[&str]) -> io::Result<String> {
    let mut command = Command::new(java);
    for variable in OPTION_VARIABLES {
        command.env_remove(variable);
    }
    let mut child = command
        .args(options)
        .arg("-version")
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    let began = Instant::now();
    while child.try_wait()?.is_none() {
        if began.elapsed() > VERSION_PATIENCE {
            child.kill()?;
        }
        thread::sleep(Duration::from_millis(5));
    }
    let output = child.wait_with_output()?;
    Ok(String::from_utf8_lossy(&[output.stderr, output.stdout].concat()).into_owned())
}

/// Fails for a JVM that cannot be recorded from its start.
pub fn feature_version(banner: &str) -> Result<Option<u32>> {
    ensure!(
        !banner.contains("OpenJ9"),
        "OpenJ9 cannot be recorded from its start. Start it yourself, and give `jetlag record` its pid"
    );
    let version = banner.split_once(" version \"").and_then(|(_, rest)| Version::parse(rest));
    version.map(Version::check_hotspot_recorder).transpose()?;
    Ok(version.map(|version| version.feature))
}
