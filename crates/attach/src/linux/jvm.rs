//! A running JVM, and the commands that it takes.

use std::fs::File;
use std::io::Read;
use std::time::Duration;

use super::folder::Folder;
use super::process::{Private, Process};
use super::room::Room;
use super::{closed, hotspot, openj9};
use crate::jfr::PATIENCE;
use crate::{Error, Facts, Flavor, Pid, Plan, Result, Version, cgroup, facts};

const THREAD_DUMP_PATIENCE: Duration = Duration::from_secs(20);

#[derive(Debug)]
pub struct Jvm {
    pub(super) process: Process,
    pub(super) root: Folder,
    facts: Facts,
    /// What a closed JVM has reported of the files that `/proc` hides.
    told: Option<Private>,
}

impl Jvm {
    /// Reads `/proc`, and leaves the JVM alone.
    pub fn open(pid: Pid) -> Result<Self> {
        let process = Process::open(pid)?;
        let (root, mut facts) = examine(&process, None)?;
        if facts.version.is_none() && !facts.has_lost_jdk {
            facts.version = version_in_library(&root, &facts.library);
        }
        Ok(Self { process, root, facts, told: None })
    }

    /// Attaches to a closed JVM, and has it tell what `/proc` hides.
    pub(super) fn complete_facts(&mut self) -> Result<()> {
        if self.process.is_closed() {
            self.told = Some(closed::ask(self)?);
            self.facts = examine(&self.process, self.told.clone())?.1;
        }
        Ok(())
    }

    /// As they were when it was opened.
    pub fn facts(&self) -> &Facts {
        &self.facts
    }

    pub fn current_facts(&self) -> Result<Facts> {
        Ok(Facts { version: self.facts.version, ..examine(&self.process, self.told.clone())?.1 })
    }

    pub fn is_alive(&self) -> bool {
        self.process.is_alive()
    }

    /// Whether it can be recorded. This neither signals nor connects.
    pub fn check(&self, plan: &Plan) -> Result<()> {
        self.check_attach()?;
        Room::of(self, plan.max_bytes)?.fit(self, plan).map(drop)
    }

    pub(super) fn check_attach(&self) -> Result<()> {
        match self.facts.flavor {
            Flavor::HotSpot => hotspot::check(self),
            Flavor::OpenJ9 => openj9::check(self),
        }
    }

    /// Runs a diagnostic command, given as the words after `jcmd PID`.
    pub fn command(&self, words: &[String]) -> Result<String> {
        self.command_within(words, PATIENCE)
    }

    pub(super) fn command_within(&self, words: &[String], patience: Duration) -> Result<String> {
        match self.facts.flavor {
            Flavor::HotSpot => hotspot::command(self, words, patience),
            Flavor::OpenJ9 => openj9::command(self, words, patience),
        }
    }

    pub fn thread_dump(&self) -> Result<String> {
        // `-l` would walk the whole heap in a pause. HotSpot reports deadlocks among such locks without it.
        self.command_within(&["Thread.print".to_owned()], THREAD_DUMP_PATIENCE)
    }

    /// Loads a library by its absolute path in the JVM's view, and gives what its `Agent_OnAttach` returned.
    pub fn load_agent(&self, library: &str, options: &str) -> Result<i32> {
        match self.facts.flavor {
            Flavor::HotSpot => hotspot::load(self, library, options, PATIENCE),
            Flavor::OpenJ9 => Err(Error::refused("the agent", "Only HotSpot can load it")),
        }
    }

    /// Those of these files that its own control group has, as its container shows them.
    pub fn cgroup_files<'a>(&self, controller: &str, names: &[&'a str]) -> Vec<(&'a str, File)> {
        let folders = self.cgroup_folders(controller);
        let open = |name: &str| self.root.open(&format!("{}/{name}", folders.first()?)).ok();
        names.iter().filter_map(|name| Some((*name, open(name)?))).collect()
    }

    /// In its container.
    pub(super) fn cgroup_folders(&self, controller: &str) -> Vec<String> {
        const MOST_NAMES: usize = 4096;
        let [groups, mounts] =
            ["cgroup", "mountinfo"].map(|name| self.process.read_text(name).unwrap_or_default());
        let list = |path: &str| self.root.folder(path).and_then(|folder| folder.some_names(MOST_NAMES));
        cgroup::folders(controller, &groups, &mounts, |path| list(path).unwrap_or_default())
    }

    pub(super) fn tmp(&self) -> Result<Folder> {
        self.root.folder("/tmp").map_err(|_| Error::Unwritable("/tmp".into()))
    }
}

fn examine(process: &Process, told: Option<Private>) -> Result<(Folder, Facts)> {
    let explain = |cause| process.explain("read the JVM's entries in /proc", cause);
    let not_a_jvm = || match process.status.name.clone() {
        // The launcher runs for a moment before it loads the JVM.
        name if name == "java" => Error::Starting,
        name => Error::NotJvm { pid: process.status.pid, name },
    };
    let has_vm_thread = || process.thread_names().is_ok_and(|names| names.contains("\nVM Thread\n"));
    let private = match (process.read_text("maps"), told) {
        (_, Some(told)) => told,
        (Ok(maps), None) => {
            facts::library(&maps).ok_or_else(not_a_jvm)?;
            Private { maps, environ: process.read("environ").map_err(explain)? }
        }
        (Err(_), None) if process.status.name != "java" && !has_vm_thread() => return Err(not_a_jvm()),
        (Err(cause), None) if process.owner.act(|| Ok(())).is_err() => return Err(explain(cause)),
        (Err(cause), None) => {
            closed::infer(process, has_vm_thread()).ok_or_else(|| match explain(cause) {
                Error::OtherUser { uid: 1.., .. } if process.status.has_capabilities => Error::Capabilities,
                error => error,
            })?
        }
    };
    process.owner.act(|| Ok(())).map_err(explain)?;
    let (root, text) = (process.root().map_err(explain)?, process.text(private).map_err(explain)?);
    let facts = Facts::of(&text, &mut |path| process.read_file(&root, path)).ok_or_else(not_a_jvm)?;
    Ok((root, facts))
}

/// For a runtime with neither counters nor a release file. HotSpot holds `… JRE (21.0.7+6), built on …`.
fn version_in_library(root: &Folder, library: &str) -> Option<Version> {
    const MARK: &[u8] = b"), built on ";
    const BLOCK: u64 = 1 << 18;
    const OVERLAP: usize = 128;
    let mut file = root.open(library).ok()?.take(64 << 20);
    let mut window: Vec<u8> = Vec::new();
    while file.by_ref().take(BLOCK).read_to_end(&mut window).ok()? > 0 {
        let found = memchr::memmem::find_iter(&window, MARK).find_map(|at| {
            let opening = memchr::memrchr(b'(', &window[..at])?;
            Version::parse(&String::from_utf8_lossy(&window[opening + 1..at]))
        });
        if found.is_some() {
            return found;
        }
        window.drain(..window.len().saturating_sub(OVERLAP));
    }
    None
}
