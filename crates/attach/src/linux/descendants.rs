//! The JVMs that a launched script starts, however far below it.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};

use super::chunk_folder::allow_many_open_files;
use super::discovery::{listed, pids};
use super::folder::Folder;
use super::jvm::Jvm;
use super::process::Process;
use super::session::Session;
use crate::error::Doing;
use crate::launch::Launch;
use crate::{Error, Pid, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Relation {
    Unrelated,
    /// It may yet become a JVM, or start its recorder.
    Watched,
    /// Nothing more is to be done about it.
    Settled,
}

#[derive(Debug)]
pub struct Descendants<'a> {
    launch: &'a Launch,
    processes: BTreeMap<Pid, Relation>,
    /// Where a JVM that is killed leaves its chunks.
    repositories: Vec<(Jvm, Folder)>,
    sessions: Vec<(Pid, JoinHandle<Result<Vec<String>>>)>,
    is_over: Arc<AtomicBool>,
    warnings: Vec<String>,
}

impl<'a> Descendants<'a> {
    /// `head` is running already, so it does not inherit our limit on open files.
    pub fn of(head: Pid, launch: &'a Launch) -> Self {
        allow_many_open_files();
        let (repositories, sessions, is_over, warnings) = Default::default();
        Self {
            launch,
            processes: [(head, Relation::Watched)].into(),
            repositories,
            sessions,
            is_over,
            warnings,
        }
    }

    /// Call it about once a second.
    pub fn follow(&mut self) {
        let living = pids();
        self.processes.retain(|pid, _| living.binary_search(pid).is_ok());
        // A JVM that exits in order removes its chunks.
        self.repositories
            .retain(|(jvm, folder)| jvm.is_alive() || folder.names().is_ok_and(|names| !names.is_empty()));
        for pid in living {
            if self.relation(pid) == Relation::Watched && self.settle(pid) {
                self.processes.insert(pid, Relation::Settled);
            }
        }
    }

    fn relation(&mut self, pid: Pid) -> Relation {
        if let Some(known) = self.processes.get(&pid) {
            return *known;
        }
        self.processes.insert(pid, Relation::Unrelated);
        let parent = Process::open(pid).ok().and_then(|process| process.status.parent);
        if parent.is_some_and(|parent| self.relation(parent) != Relation::Unrelated) {
            self.processes.insert(pid, Relation::Watched);
        }
        self.processes[&pid]
    }

    /// Whether nothing more is to be done about this process.
    fn settle(&mut self, pid: Pid) -> bool {
        let jvm = match listed(pid).map(|listed| listed.jvm) {
            Some(Ok(jvm)) => jvm,
            None | Some(Err(Error::Starting)) => return false,
            Some(Err(error)) => {
                self.warnings
                    .push(format!("the JVM with pid {pid} may be missing from the recording: {error}"));
                return true;
            }
        };
        // The options of a closed JVM are hidden.
        if jvm.facts().has_option_with(&self.launch.folder.to_string_lossy()) || jvm.process.is_closed() {
            if !jvm.facts().has_own_recording() {
                jvm.hide_repository();
            }
            return jvm.repository().map(|folder| self.repositories.push((jvm, folder))).is_some();
        }
        if matches!(jvm.check_attach(), Err(Error::Starting)) {
            return false;
        }
        // It did not get the launch's options, as after `sudo` or `env -i`.
        let (plan, is_over) = (self.launch.plan, self.is_over.clone());
        let name = format!("attached-{pid}.jfr");
        let (draft, path) =
            (self.launch.folder.join(format!("{name}.part")), self.launch.finished().join(name));
        let record = move || {
            let mut session = Session::start(jvm, &plan)?;
            session.wait(&is_over, |_| {});
            let mut parts = session.finish()?;
            let mut copy = || {
                let mut file = File::create_new(&draft)?;
                parts.iter_mut().try_for_each(|part| io::copy(part, &mut file).map(drop))?;
                fs::rename(&draft, &path)
            };
            copy().doing("write in the temporary folder")?;
            Ok(session.take_warnings())
        };
        self.sessions.push((pid, thread::spawn(record)));
        true
    }

    /// Ends the recordings of the JVMs that were attached to. Gives the chunks of those that were killed.
    pub fn finish(self, warn: impl Fn(String)) -> Vec<File> {
        self.is_over.store(true, Ordering::Relaxed);
        self.warnings.into_iter().for_each(&warn);
        for (pid, session) in self.sessions {
            let lead = format!("the JVM with pid {pid} did not get Jetlag's options, as after sudo");
            match session.join().unwrap_or_else(|cause| std::panic::resume_unwind(cause)) {
                Ok(own) => {
                    warn(format!("{lead}. It was attached to, so its first seconds are missing"));
                    own.into_iter().for_each(&warn);
                }
                Err(error) => warn(format!("{lead}, and is not recorded: {error}")),
            }
        }
        let finished = self.launch.recordings();
        let is_killed = |jvm: &Jvm| {
            let mark = format!("-pid-{}-", jvm.facts().inner_pid);
            !jvm.is_alive() && !finished.iter().any(|path| path.to_string_lossy().contains(&mark))
        };
        let mut remains: Vec<File> = Vec::new();
        for (_, folder) in self.repositories.iter().filter(|(jvm, _)| is_killed(jvm)) {
            let mut names = folder.names().unwrap_or_default();
            names.sort();
            remains.extend(names.iter().flat_map(|name| folder.open(name)));
        }
        remains
    }
}
