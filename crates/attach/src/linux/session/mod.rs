//! A recording of a running JVM: check it, start the engines, follow their chunks, stop them and clean up.
//!
//! `record`, the courier and the collector all run this session. They differ in how they take its data:
//! [`bounded`] hands over the whole recording at its end, and [`continuous`] each chunk as it is finished.

mod bounded;
mod continuous;

use std::time::{Duration, Instant, SystemTime};

use jetlag_agent_protocol::{LEASE_FILE, LIBRARY_FILE, Status};

use super::agent;
use super::chunk_folder::{ChunkFolder, allow_many_open_files};
use super::folder::Folder;
use super::jvm::Jvm;
use super::recorder::{self, Recorder};
use super::room::{Room, tightest_memory};
use super::workspace::Workspace;
use crate::error::Doing;
use crate::jfr::{self, GRACE};
use crate::lease::Lease;
use crate::{
    Agent, Engines, Error, Flavor, Inquiry, Obstacle, Plan, RecorderRisk, Result, Settings, ThreadDumps,
    disk, dump_chunk,
};

const AGENT_FOLDER: &str = "agent";
/// Tells a process that adopts the session that it has no recorder.
const AGENT_ALONE_FILE: &str = "agent-alone";
/// So that no other session takes a continuous session's folder for stale.
const TEN_YEARS: Duration = Duration::from_secs(3650 * 86_400);

/// Dropping it stops the recording, and removes its files. Files that are open stay readable.
#[derive(Debug)]
pub struct Session {
    /// The JDK's, once their folder is found. The recorder removes them itself.
    pub recorder_chunks: Option<ChunkFolder>,
    /// None when the JDK samples.
    pub agent_chunks: Option<ChunkFolder>,
    jvm: Jvm,
    /// Its `max_bytes` is lowered to what the JVM has room for.
    plan: Plan,
    engines: Engines,
    recorder: Recorder,
    lease: Option<Lease>,
    workspace: Workspace,
    /// Whether someone else's recording may be using the recorder too.
    is_recorder_shared: bool,
    /// Whether the session's folder holds a finished recording.
    is_whole: bool,
    began: Instant,
    warnings: Vec<String>,
}

impl Session {
    pub fn start(jvm: Jvm, plan: &Plan) -> Result<Self> {
        let mut session = Self::prepare(jvm, plan)?;
        session.begin().map(|()| session)
    }

    /// Checks the JVM and makes the session's folder, but starts nothing.
    pub fn prepare(mut jvm: Jvm, plan: &Plan) -> Result<Self> {
        // What `/proc` shows may rule it out before a closed JVM is asked for the rest.
        jvm.check(plan)?;
        jvm.complete_facts()?;
        let room = Room::of(&jvm, plan.max_bytes)?;
        let (engines, warnings) = room.fit(&jvm, plan)?;
        let lifetime = if plan.is_continuous() { TEN_YEARS } else { plan.longest() + GRACE };
        let workspace = Workspace::create(jvm.tmp()?, lifetime).doing("make a folder in the JVM's /tmp")?;
        let mut session = Self::new(jvm, Plan { max_bytes: room.budget, ..*plan }, engines, workspace);
        session.warnings = warnings;
        Ok(session)
    }

    fn new(jvm: Jvm, plan: Plan, engines: Engines, workspace: Workspace) -> Self {
        Self {
            recorder_chunks: None,
            agent_chunks: None,
            jvm,
            plan,
            engines,
            recorder: Recorder::new(&workspace, &plan),
            lease: None,
            workspace,
            is_recorder_shared: false,
            is_whole: false,
            began: Instant::now(),
            warnings: Vec::new(),
        }
    }

    /// Starts the engines of a prepared session.
    pub fn begin(&mut self) -> Result<()> {
        self.begin_recorder()?;
        // The agent comes second, or a short recording would be mostly of the recorder's start.
        match self.engines.agent().map_or(Ok(()), |agent| self.start_agent(&agent)) {
            Err(Error::NoAgent(obstacle)) => self.fall_back(obstacle)?,
            outcome => outcome?,
        }
        allow_many_open_files();
        self.began = Instant::now();
        self.follow();
        Ok(())
    }

    fn begin_recorder(&mut self) -> Result<()> {
        let inquiry = if self.engines.has_recorder() { Inquiry::of } else { Inquiry::for_agent };
        if let Some(risk) = recorder::risk(&self.jvm, inquiry(self.jvm.facts()))? {
            self.warnings.push(self.engines.rule_out_recorder(risk)?);
        }
        match self.engines.has_recorder().then(|| self.set_up_recorder()) {
            // Some JVMs show that only when they are asked.
            Some(Err(Error::NoRecorder { remedy })) if self.engines.agent().is_some() => {
                self.warnings.push(self.engines.rule_out_recorder(RecorderRisk::Missing { remedy })?);
            }
            Some(outcome) => return outcome,
            None => {}
        }
        self.folder().create(AGENT_ALONE_FILE).map(drop).doing("write in the JVM's /tmp")
    }

    /// Has the JDK sample, since the agent did not start.
    fn fall_back(&mut self, obstacle: Obstacle) -> Result<()> {
        self.warnings.extend(self.engines.rule_out_agent(obstacle)?);
        if self.recorder.is_running() {
            self.recorder.stop_oldest(&self.jvm, &self.workspace.folder, jfr::PATIENCE)?;
            return self.start_recorder();
        }
        self.engines.risk_in(
            self.jvm.facts(),
            Room::of(&self.jvm, self.plan.max_bytes)?.memory_to_spare(&self.plan),
        )?;
        _ = self.folder().remove(AGENT_ALONE_FILE);
        self.begin_recorder()
    }

    /// A thread dump as a chunk, for a session without the JDK's recorder.
    pub fn take_dump(&self) -> Result<Vec<u8>> {
        let dump = self.jvm.thread_dump()?;
        Ok(dump_chunk::of(self.jvm.facts().inner_pid, SystemTime::now(), dump))
    }

    fn set_up_recorder(&mut self) -> Result<()> {
        let other_recording = recorder::prepare(&self.jvm)?;
        self.is_recorder_shared = other_recording.is_some();
        self.warnings.extend(other_recording);
        self.start_recorder()?;
        // During a continuous session, the program may well start a recording that another user streams.
        if !self.is_recorder_shared && !self.plan.is_continuous() {
            self.jvm.hide_repository();
        }
        Ok(())
    }

    fn start_recorder(&mut self) -> Result<()> {
        let usual = self.engines.settings();
        // The first chunk ends with a thread dump, so that a deadlock shows before the period has passed.
        let thread_dumps = if self.plan.is_continuous() { ThreadDumps::AtEnd } else { usual.thread_dumps };
        self.recorder.start(&self.jvm, &self.workspace.folder, Settings { thread_dumps, ..usual })
    }

    fn start_agent(&mut self, agent: &Agent) -> Result<()> {
        let folder = self.folder().create_folder(AGENT_FOLDER).doing("write in the JVM's /tmp")?;
        let lease = folder.create(LEASE_FILE).and_then(Lease::hold).doing("write in the JVM's /tmp")?;
        // The agent's own limits are for when this process is killed, so they lie past ours.
        let duration = self.plan.duration.map(|duration| duration + GRACE);
        let max_bytes = self.recorder.template.max_bytes / if self.plan.is_continuous() { 2 } else { 1 };
        let mut options = agent.options(folder.path().to_owned(), &Plan { duration, max_bytes, ..self.plan });
        // The JDK's recorder has had the same effect, and a JVM that cannot afford that one is left in peace.
        options.recompiles &= !self.engines.has_recorder() && self.engines.risk().is_none();
        options.recompiles =
            options.recompiles && tightest_memory(&self.jvm).is_none_or(|memory| memory.allows_recompiling());
        agent::load(&self.jvm, agent, &folder, &options)
            .inspect_err(|_| _ = self.folder().remove_folder(AGENT_FOLDER))?;
        if self.plan.is_continuous() {
            _ = folder.remove(LIBRARY_FILE);
        }
        (self.lease, self.agent_chunks) = (Some(lease), Some(ChunkFolder::new(folder, &self.plan)));
        Ok(())
    }

    /// Opens the chunks that are new. Call it at least once a second.
    pub fn follow(&mut self) {
        let has_repository = self.engines.has_recorder() && self.jvm.facts().flavor == Flavor::HotSpot;
        if has_repository && self.recorder_chunks.is_none() {
            self.recorder_chunks = self.jvm.repository().map(|folder| ChunkFolder::new(folder, &self.plan));
            // A continuous session may have been adopted, and then has a backlog there.
            if !self.plan.is_continuous() {
                self.recorder_chunks.iter_mut().for_each(ChunkFolder::skip_all_but_newest);
            }
        }
        self.recorder_chunks.iter_mut().chain(&mut self.agent_chunks).for_each(ChunkFolder::follow);
    }

    /// Stops both engines, and holds their last chunks. What a JVM fails to stop ends by itself.
    pub fn stop(&mut self) -> Result<()> {
        self.lease = None;
        self.agent_chunks.iter().for_each(|chunks| agent::stop(&self.jvm, &chunks.folder));
        self.follow();
        let patience = jfr::stop_patience(self.bytes());
        while self.recorder.is_running() {
            let stopped = self.recorder.stop_oldest(&self.jvm, &self.workspace.folder, patience);
            stopped.inspect_err(|_| self.recorder.abandon())?;
            self.follow();
        }
        Ok(())
    }

    pub fn jvm(&self) -> &Jvm {
        &self.jvm
    }

    pub fn engines(&self) -> &Engines {
        &self.engines
    }

    /// Private to this session and the JVM's user, and removed with all that is in it.
    pub fn folder(&self) -> &Folder {
        &self.workspace.folder
    }

    /// The warnings since the last call.
    pub fn take_warnings(&mut self) -> Vec<String> {
        std::mem::take(&mut self.warnings)
    }

    /// None without the agent, or when its files are gone. It stays `Running` in a JVM that was killed or crashed.
    pub fn agent_status(&self) -> Option<Status> {
        agent::status(&self.jvm, &self.agent_chunks.as_ref()?.folder)
    }

    /// The size of the data that the session holds.
    pub fn bytes(&self) -> u64 {
        // OpenJ9 has no chunks, and writes straight to the recording's file.
        let direct = if self.jvm.facts().flavor == Flavor::OpenJ9 { self.recorder.output_bytes() } else { 0 };
        direct + self.recorder_chunks.iter().chain(&self.agent_chunks).map(ChunkFolder::bytes).sum::<u64>()
    }

    /// About how much the JVM copies when a recording stops.
    pub fn bytes_to_copy(&self) -> u64 {
        match self.plan.is_continuous() {
            // Each of its recordings spans three chunks, of which it holds the last.
            true => self.recorder_chunks.as_ref().map_or(0, ChunkFolder::bytes).saturating_mul(3),
            false => self.bytes(),
        }
    }

    /// HotSpot aborts when its recorder finds the disk full.
    pub fn is_disk_low(&self) -> bool {
        let bytes = self.bytes_to_copy();
        let folders = self.recorder_chunks.iter().map(|chunks| &chunks.folder).chain([self.folder()]);
        folders.flat_map(Folder::free_bytes).any(|free| disk::is_low(free, bytes))
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        // The agent needs no command: it stops when its folder is gone.
        if self.recorder.is_running() {
            _ = self.stop();
        }
    }
}
