//! What runs in a container, as its shell sees it.

use jetlag_attach::{Facts, ProcessText, Stat};

use super::parts::{Parts, with_files};
use crate::error::{Error, Result};
use crate::exec::Container;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct User {
    pub uid: u32,
    pub gid: u32,
}

#[derive(Clone)]
pub struct Survey {
    /// As `uname -m` has it.
    pub architecture: String,
    /// Who our commands run as.
    pub user: User,
    pub cgroup: String,
    pub has_gzip: bool,
    pub jvms: Vec<Process>,
}

#[derive(Clone)]
pub struct Process {
    pub pid: u32,
    pub user: User,
    /// Tells it from a later process with the same pid.
    pub start_ticks: String,
    pub cgroup: String,
    pub mountinfo: String,
    pub jcmd: Option<String>,
    /// Another user's, so that its facts come from its command line alone.
    pub is_hidden: bool,
    pub has_attach_listener: bool,
    pub facts: Facts,
}

impl Survey {
    /// Fails with [`Error::NeedsImage`] in a container that has no shell.
    pub async fn of(container: &Container) -> Result<Self> {
        let parts = Parts::of(container, include_str!("survey.sh"), &[]).await.map_err(|error| {
            let needs_image = |lack: &str| Error::NeedsImage(format!("container {} {lack}", container.name));
            match &error {
                Error::Command { complaint, .. } if complaint.starts_with("has no ") => {
                    needs_image(complaint)
                }
                // Each runtime has its own words and status for it.
                Error::Command { complaint, .. } if complaint.contains("executable file") => {
                    needs_image("has no shell")
                }
                Error::Command { status: Some(126 | 127), .. } => needs_image("has no shell"),
                _ => error,
            }
        })?;
        let mut pids: Vec<u32> =
            parts.names().filter_map(|name| name.strip_suffix(".stat")?.parse().ok()).collect();
        pids.sort_unstable();
        let mut jvms: Vec<Process> = Vec::new();
        for pid in pids {
            jvms.extend(Process::of(container, &parts, pid).await?);
        }
        Ok(Self {
            architecture: parts.text("machine").trim().to_owned(),
            user: user(&parts.text("status"))
                .ok_or_else(|| Error::Unexpected("no /proc/self/status".to_owned()))?,
            cgroup: parts.text("cgroup"),
            has_gzip: parts.has("gzip"),
            jvms,
        })
    }
}

impl Process {
    async fn of(container: &Container, parts: &Parts, pid: u32) -> Result<Option<Self>> {
        let text = |name: &str| parts.text(&format!("{pid}.{name}"));
        let bytes = |name: &str| parts.bytes(&format!("{pid}.{name}")).unwrap_or_default().to_vec();
        let is_hidden = !parts.has(&format!("{pid}.maps"));
        let process_text = ProcessText {
            status: text("status"),
            maps: if is_hidden { "0-0 r-xp 0 0:0 0 /libjvm.so".to_owned() } else { text("maps") },
            cmdline: bytes("cmdline"),
            environ: bytes("environ"),
            thread_names: text("threads"),
            unix_sockets: text("sockets"),
        };
        // A zombie has no command line.
        let (Some(user), Some(start_ticks), false) =
            (user(&process_text.status), start_ticks(&text("stat")), process_text.cmdline.is_empty())
        else {
            return Ok(None);
        };
        let facts =
            with_files(container, |path| seen_by(pid, path), |mut read| Facts::of(&process_text, &mut read));
        Ok(facts.await?.map(|facts| Self {
            pid,
            user,
            start_ticks,
            cgroup: text("cgroup"),
            mountinfo: text("mountinfo"),
            jcmd: Some(text("jcmd")).filter(|path| !path.is_empty()),
            is_hidden,
            has_attach_listener: process_text.thread_names.contains("Attach Listener"),
            facts,
        }))
    }

    /// A path of this process, in a form that also holds in an ephemeral container.
    pub fn path(&self, path: &str) -> String {
        seen_by(self.pid, path)
    }

    pub fn main(&self) -> &str {
        self.facts.main.as_deref().unwrap_or("a JVM")
    }
}

fn seen_by(pid: u32, path: &str) -> String {
    if path.starts_with('/') { format!("/proc/{pid}/root{path}") } else { format!("/proc/{pid}/cwd/{path}") }
}

/// The effective ids.
fn user(status: &str) -> Option<User> {
    let id = |key: &str| {
        status.lines().find_map(|line| line.strip_prefix(key)?.split_whitespace().nth(1)?.parse().ok())
    };
    Some(User { uid: id("Uid:")?, gid: id("Gid:")? })
}

/// From `/proc/PID/stat`. A process that has ended and is not yet reaped has none.
pub fn start_ticks(stat: &str) -> Option<String> {
    Stat::parse(stat).map(|stat| stat.start_ticks.to_string())
}
