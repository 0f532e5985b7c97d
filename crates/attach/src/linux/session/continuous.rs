//! A session of HotSpot whose chunks are taken away as they are finished, and that a later process can adopt.

use std::fs::File;
use std::io::Read;

use jetlag_agent_protocol::{LEASE_FILE, Status, fault_file};
use rustix::fs::Mode;

use super::{AGENT_ALONE_FILE, AGENT_FOLDER, Session};
use crate::error::Doing;
use crate::lease::Lease;
use crate::linux::chunk_folder::ChunkFolder;
use crate::linux::jvm::Jvm;
use crate::linux::recorder::{self, SETTINGS_FILE};
use crate::linux::room::Room;
use crate::linux::workspace::Workspace;
use crate::{Engines, Inquiry, Plan, Result, disk};

impl Session {
    /// What [`Self::adopt`] needs to find it.
    pub fn name(&self) -> &str {
        &self.workspace.name
    }

    /// Goes on with the session of a process that was killed.
    pub fn adopt(jvm: Jvm, name: &str, plan: &Plan) -> Result<Self> {
        let workspace = Workspace::reopen(jvm.tmp()?, name).doing("find the earlier session's folder")?;
        let max_bytes = Room::of(&jvm, plan.max_bytes).map_or(disk::RESERVE / 4, |room| room.budget);
        let agent_folder = workspace.folder.folder(AGENT_FOLDER).ok();
        let has_recorder = workspace.folder.open(AGENT_ALONE_FILE).is_err();
        let engines = Engines::running(plan, agent_folder.is_some(), has_recorder);
        let mut session = Self::new(jvm, Plan { max_bytes, ..*plan }, engines, workspace);
        if let Some(folder) = agent_folder {
            let lease = folder.open_or_create(LEASE_FILE, Mode::RUSR | Mode::WUSR).and_then(Lease::hold);
            (session.lease, session.agent_chunks) = (lease.ok(), Some(ChunkFolder::new(folder, plan)));
        }
        // It can no longer be known whether someone else used the recorder first.
        session.is_recorder_shared = true;
        if has_recorder && session.jvm.facts().has_used_recorder() {
            session.recorder.adopt(&session.jvm)?;
        }
        Ok(session)
    }

    /// Whether an adopted session still has its recorder, and its agent if it had one.
    pub fn is_intact(&self) -> bool {
        (self.recorder.is_running() || !self.engines.has_recorder())
            && (self.agent_chunks.is_none() || self.agent_status() == Some(Status::Running))
    }

    /// Finishes the JDK's chunk and renews its recording, or starts the recorder if the JVM now has room for it.
    /// Call it at least once in 90 s.
    pub fn rotate(&mut self) -> Result<()> {
        self.follow();
        let outcome = if self.engines.has_recorder() {
            self.recorder.rotate(&self.jvm, &self.workspace.folder, self.engines.settings())
        } else if self.has_gained_room() {
            self.engines.allow_recorder();
            _ = self.folder().remove(AGENT_ALONE_FILE);
            self.set_up_recorder()
        } else {
            Ok(())
        };
        self.follow();
        outcome
    }

    /// This is asked again and again, so it never has the JVM collect.
    fn has_gained_room(&self) -> bool {
        let has_memory = |room: Room| matches!(self.engines.risk_in(self.jvm.facts(), room.memory), Ok(None));
        self.engines.risk().is_some_and(|risk| risk.is_passing())
            && Room::of(&self.jvm, self.plan.max_bytes).is_ok_and(has_memory)
            && self
                .jvm
                .current_facts()
                .is_ok_and(|facts| matches!(recorder::risk(&self.jvm, Inquiry::one_look(&facts)), Ok(None)))
    }

    /// Lowers what the recordings that start from now on may keep on the JVM's disk. The agent takes it at its start.
    pub fn limit_to(&mut self, max_bytes: u64) {
        self.recorder.template.max_bytes = self.recorder.template.max_bytes.min(max_bytes);
    }

    /// The start of the report of a crash, if HotSpot has left one in `/tmp` since this session began.
    pub fn crash_report(&self) -> Option<String> {
        const MOST_BYTES: u64 = 64 << 10;
        let written = |file: &File| file.metadata().and_then(|file| file.modified()).ok();
        let report =
            self.workspace.tmp().open(&format!("hs_err_pid{}.log", self.jvm.facts().inner_pid)).ok()?;
        let ours = self
            .folder()
            .open(if self.engines.has_recorder() { SETTINGS_FILE } else { AGENT_ALONE_FILE })
            .ok()?;
        let mut bytes = Vec::new();
        (written(&report)? >= written(&ours)?)
            .then(|| report.take(MOST_BYTES).read_to_end(&mut bytes))?
            .ok()?;
        Some(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// Whether the agent has noted a fault in its own code.
    pub fn has_agent_faulted(&self) -> bool {
        self.agent_chunks
            .iter()
            .any(|chunks| chunks.folder.open(&fault_file(self.jvm.facts().inner_pid.0)).is_ok())
    }

    /// Removes the folder of a session whose JVM and collector both died, if it is in this JVM's `/tmp`.
    pub fn remove_abandoned(&self, name: &str) {
        _ = self.workspace.tmp().remove_folder(name);
    }

    /// Removes the chunks of a JVM that was killed, since its volume may see many restarts.
    pub fn clear_after_death(&mut self) {
        let is_ours = !self.jvm.is_alive() && !self.is_recorder_shared;
        let Some(chunks) = self.recorder_chunks.as_mut().filter(|_| is_ours) else { return };
        chunks.remove_all();
        if let Some(name) = chunks.folder.path().strip_prefix("/tmp/").filter(|name| !name.contains('/')) {
            _ = self.workspace.tmp().remove_folder(name);
        }
    }
}
