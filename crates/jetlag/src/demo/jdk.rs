//! Finds the user's JDK.

use std::env::{self, consts::EXE_SUFFIX};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fmt, io};

use anyhow::{Context, Result, bail};

use super::supervisor::Supervisor;

pub const REMEDY: &str = "Install a full OpenJDK, 8u262 or later (`sudo apt install default-jdk`, \
    `brew install --cask temurin`, or from https://adoptium.net), and put it on PATH or in JAVA_HOME.";

pub struct Jdk {
    pub java: PathBuf,
    pub javac: PathBuf,
    pub version: String,
    home: PathBuf,
}

impl Jdk {
    /// Takes JAVA_HOME's when that is set, and otherwise the one on PATH.
    pub fn find(supervisor: &Supervisor) -> Result<Self> {
        let (java, missing) = match env::var_os("JAVA_HOME").filter(|home| !home.is_empty()) {
            Some(home) => (
                std::path::absolute(program(home.as_ref(), "java"))?,
                format!("JAVA_HOME is {}, which has no bin/java", home.display()),
            ),
            None => ("java".into(), "there is no `java` on PATH".to_owned()),
        };
        // The command may be a link or a version manager's script, so only the JVM knows where it lives.
        let mut command = Command::new(&java);
        let outcome = match supervisor
            .run("Looking for Java", command.args(["-XshowSettings:properties", "-version"]))
        {
            Err(error) if error.downcast_ref().map(io::Error::kind) == Some(io::ErrorKind::NotFound) => {
                bail!("The demo needs Java, and {missing}. {REMEDY}")
            }
            outcome => outcome?,
        };
        let property = |name: &str| {
            outcome.output.lines().find_map(|line| line.trim().strip_prefix(name)?.strip_prefix(" = "))
        };
        let (Some(home), Some(version)) = (property("java.home").map(Path::new), property("java.version"))
        else {
            bail!(
                "The demo needs Java, and `{}` does not start. {REMEDY}\n{}",
                java.display(),
                outcome.output
            );
        };
        // JDK 8 calls its inner JRE its home.
        let javac = home.ancestors().take(2).map(|home| program(home, "javac")).find(|javac| javac.is_file());
        let javac = javac.with_context(|| {
            format!(
                "The demo needs a compiler, and {} is only a runtime, without javac. {REMEDY}",
                home.display()
            )
        })?;
        Ok(Self { java: program(home, "java"), javac, version: version.to_owned(), home: home.to_owned() })
    }
}

impl fmt::Display for Jdk {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "Java {} in {}", self.version, self.home.display())
    }
}

fn program(home: &Path, name: &str) -> PathBuf {
    home.join("bin").join(format!("{name}{EXE_SUFFIX}"))
}
