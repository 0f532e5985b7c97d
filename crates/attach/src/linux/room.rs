//! The disk space and memory that a JVM has for a recording.

use std::fs;

use super::agent;
use super::folder::{Folder, our_path};
use super::jvm::Jvm;
use crate::error::Doing;
use crate::memory::Memory;
use crate::{Engines, Error, Plan, Result, cgroup, disk};

pub(super) struct Room {
    /// The size at which the recording must stop.
    pub budget: u64,
    pub memory: Option<Memory>,
}

impl Room {
    /// Fails if the JVM cannot be recorded as planned, and otherwise gives the engines and the warnings. This neither
    /// signals nor connects.
    pub fn fit(&self, jvm: &Jvm, plan: &Plan) -> Result<(Engines, Vec<String>)> {
        let (mut engines, memory) = (Engines::of(plan), self.memory_to_spare(plan));
        let obstacle = plan.agent.and_then(|wanted| agent::check(&wanted, jvm, memory).err());
        engines.fit(jvm.facts(), memory, obstacle).map(|warnings| (engines, warnings))
    }

    /// None if the user takes the risk.
    pub fn memory_to_spare(&self, plan: &Plan) -> Option<Memory> {
        self.memory.filter(|_| !plan.force)
    }

    pub fn of(jvm: &Jvm, wanted_bytes: u64) -> Result<Self> {
        let mut room = Self { budget: wanted_bytes, memory: tightest_memory(jvm) };
        for folder in [jvm.tmp()?, repository_parent(jvm)?] {
            if !folder.is_writable() {
                return Err(Error::Unwritable(folder.path().to_owned()));
            }
            let free = folder.free_bytes().doing("measure the JVM's disk")?;
            room.budget = disk::budget(folder.path(), free, room.budget)?;
            if let Some(memory) = room.memory.filter(|_| folder.is_in_memory()) {
                room.budget = room.budget.min(memory.disk_budget());
            }
        }
        Ok(room)
    }
}

impl Jvm {
    /// Where a recording's files would lie, as the JVM sees it: by the names that it uses, and by where those lead.
    pub fn recording_folders(&self) -> Vec<String> {
        let real_path = |folder: &Folder| fs::read_link(our_path(&folder.entry(".").ok()?)).ok();
        let mut paths = Vec::new();
        for folder in [self.tmp(), repository_parent(self)].into_iter().flatten() {
            paths.extend(real_path(&folder).map(|path| path.display().to_string()));
            paths.push(folder.path().to_owned());
        }
        // A recorder that runs already may have been sent elsewhere.
        paths.extend(self.repository_path());
        paths
    }
}

/// The recorder makes the folders that are missing, so the nearest one that exists decides.
fn repository_parent(jvm: &Jvm) -> Result<Folder> {
    let path = jvm.process.absolute(&jvm.facts().repository_parent());
    let mut ancestors = std::iter::successors(Some(path.as_str()), |path| Some(path.rsplit_once('/')?.0));
    let nearest = ancestors.find_map(|path| jvm.root.folder(path).ok());
    nearest.ok_or(Error::Unwritable(path))
}

/// We see the groups above a container, unless we are in another. It sees its own, if they are mounted there.
pub(super) fn tightest_memory(jvm: &Jvm) -> Option<Memory> {
    let process = &jvm.process;
    let groups = process.read_text("cgroup").ok()?;
    let ours =
        cgroup::memory_folders(&groups, &fs::read_to_string("/proc/self/mountinfo").unwrap_or_default())
            .into_iter()
            .filter_map(|folder| Memory::of(|name| fs::read_to_string(format!("{folder}/{name}")).ok()));
    let theirs = jvm.cgroup_folders("memory").into_iter().filter_map(|folder| {
        Memory::of(|name| String::from_utf8(process.read_file(&jvm.root, &format!("{folder}/{name}"))?).ok())
    });
    ours.chain(theirs).min_by_key(|memory| memory.headroom())
}
