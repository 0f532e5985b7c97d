//! A recording of HotSpot that has no end, and whose chunks are taken away as they are finished.

use std::time::Duration;

use jetlag_agent_protocol::{LEASE_FILE, LIBRARY_FILE, Options, Status};
use rustix::fs::Mode;

use super::chunk_folder::ChunkFolder;
use super::jvm::Jvm;
use super::recorder::{self, SETTINGS_FILE};
use super::relay::Relay;
use super::room::Room;
use super::sampling;
use super::session::{AGENT_FOLDER, RECORDING_FILE, check_agent};
use super::workspace::Workspace;
use crate::error::Doing;
use crate::jfr::{GRACE, Recording};
use crate::lease::Lease;
use crate::{Agent, ContinuousPlan, Error, Hindrance, MIB, Obstacle, Result, Settings, ThreadDumps, disk};

/// The longest that the recorder outlives its controller. It must cover three turns of the relay.
const RECORDER_LEASE: Duration = Duration::from_secs(300);
const AGENT_LEASE: Duration = Duration::from_secs(180);
/// What each of the two may keep on the JVM's disk while no one takes their chunks.
const MOST_BYTES: u64 = 64 * MIB;
/// No other session is to take the folder for stale.
const FOLDER_LIFETIME: Duration = Duration::from_secs(3650 * 86_400);

/// Tells a later controller that the session has no recorder.
const AGENT_ALONE_FILE: &str = "agent-alone";

/// Dropping it removes its files, which stops the agent. Only [`Self::stop`] stops the recorder at once.
#[derive(Debug)]
pub struct Continuous {
    /// The JDK's, once their folder is found. The recorder removes them itself.
    pub recorder_chunks: Option<ChunkFolder>,
    /// None when the JDK samples.
    pub agent_chunks: Option<ChunkFolder>,
    /// Why the agent was wished for in vain.
    pub obstacle: Option<Obstacle>,
    /// Why the agent records alone.
    pub hindrance: Option<Hindrance>,
    /// Also known of a session that was adopted.
    pub is_agent_alone: bool,
    relay: Relay,
    lease: Option<Lease>,
    workspace: Workspace,
    is_recorder_shared: bool,
}

impl Continuous {
    /// Makes its folder, and leaves the JVM alone. With [`Self::name`], a later process can adopt it.
    pub fn prepare(jvm: &Jvm, plan: &ContinuousPlan) -> Result<Self> {
        jvm.check()?;
        let room = Room::of(jvm, MOST_BYTES)?;
        let obstacle = plan.agent.and_then(|agent| check_agent(&agent, jvm, room.memory).err());
        if let (Some(agent), Some(obstacle)) = (plan.agent, &obstacle) {
            agent.give_up(obstacle.clone())?;
        }
        let workspace = Workspace::create(jvm.tmp()?, FOLDER_LIFETIME);
        let workspace = workspace.doing("make a folder in the JVM's /tmp")?;
        Ok(Self { obstacle, ..Self::new(workspace, room.budget, plan) })
    }

    /// After an error, it must still be stopped.
    pub fn start(&mut self, jvm: &Jvm, plan: &ContinuousPlan) -> Result<()> {
        let agent = plan.agent.filter(|_| self.obstacle.is_none());
        if let Some(hindrance) = recorder::hindrance(jvm)? {
            hindrance.check_agent_alone(agent, self.obstacle.clone())?;
            (self.hindrance, self.is_agent_alone) = (Some(hindrance), true);
            self.workspace.folder.create(AGENT_ALONE_FILE).doing("write in the JVM's /tmp")?;
            return agent.map_or(Ok(()), |agent| self.start_agent(jvm, &agent, plan)).map_err(|error| {
                match error {
                    Error::NoAgent(obstacle) => Error::Hindered { hindrance, obstacle: Some(obstacle) },
                    error => error,
                }
            });
        }
        self.is_recorder_shared = recorder::prepare(jvm)?.is_some();
        self.start_recorder(jvm, plan, agent.is_some())?;
        let Some(agent) = agent else { return Ok(()) };
        match self.start_agent(jvm, &agent, plan) {
            Err(Error::NoAgent(obstacle)) => {
                agent.give_up(obstacle.clone())?;
                self.obstacle = Some(obstacle);
                self.start_recorder(jvm, plan, false)
            }
            outcome => outcome,
        }
    }

    /// The first chunk ends with a thread dump, so that a deadlock need not wait for the period to pass.
    fn start_recorder(&mut self, jvm: &Jvm, plan: &ContinuousPlan, has_agent: bool) -> Result<()> {
        let usual = settings(plan, has_agent);
        self.relay.settings = Settings { thread_dumps: ThreadDumps::AtEnd, ..usual }.to_jfc_for(jvm.facts());
        let outcome = self.relay.start_next(jvm, &self.workspace.folder);
        self.relay.settings = usual.to_jfc_for(jvm.facts());
        outcome
    }

    /// Goes on with the session of a controller that was killed.
    pub fn adopt(jvm: &Jvm, name: &str, plan: &ContinuousPlan) -> Result<Self> {
        let workspace = Workspace::reopen(jvm.tmp()?, name).doing("find the earlier session's folder")?;
        let budget = Room::of(jvm, MOST_BYTES).map_or(disk::RESERVE / 4, |room| room.budget);
        let mut session = Self::new(workspace, budget, plan);
        if let Ok(folder) = session.workspace.folder.folder(AGENT_FOLDER) {
            let lease = folder.open_or_create(LEASE_FILE, Mode::RUSR | Mode::WUSR).and_then(Lease::hold);
            (session.lease, session.agent_chunks) = (lease.ok(), Some(ChunkFolder::new(folder)));
        }
        session.relay.settings = settings(plan, session.agent_chunks.is_some()).to_jfc_for(jvm.facts());
        // Whose else the recorder is cannot be known any more.
        session.is_recorder_shared = true;
        session.is_agent_alone = session.workspace.folder.open(AGENT_ALONE_FILE).is_ok();
        if jvm.facts().has_used_recorder() && !session.is_agent_alone {
            session.relay.adopt(jvm)?;
        }
        Ok(session)
    }

    fn new(workspace: Workspace, max_bytes: u64, plan: &ContinuousPlan) -> Self {
        let pattern = Recording {
            name: workspace.name.clone(),
            settings_path: workspace.folder.path_of(SETTINGS_FILE),
            path: workspace.folder.path_of(RECORDING_FILE),
            duration: plan.longest.map_or(RECORDER_LEASE, |longest| RECORDER_LEASE.min(longest + GRACE)),
            max_bytes,
        };
        let (recorder_chunks, agent_chunks, obstacle, hindrance, is_agent_alone, lease, is_recorder_shared) =
            Default::default();
        let relay = Relay::new(pattern, String::new());
        Self {
            recorder_chunks,
            agent_chunks,
            obstacle,
            hindrance,
            is_agent_alone,
            relay,
            lease,
            workspace,
            is_recorder_shared,
        }
    }

    fn start_agent(&mut self, jvm: &Jvm, agent: &Agent, plan: &ContinuousPlan) -> Result<()> {
        let folder = self.workspace.folder.create_folder(AGENT_FOLDER).doing("write in the JVM's /tmp")?;
        let lease = folder.create(LEASE_FILE).and_then(Lease::hold).doing("write in the JVM's /tmp")?;
        let longest = plan.longest.map(|longest| longest + GRACE);
        let usual = agent.options(folder.path().to_owned(), longest, self.relay.pattern.max_bytes / 2);
        let options = Options { lease: Some(AGENT_LEASE), rotate: plan.rotate, ..usual };
        sampling::load(jvm, agent, &folder, &options)
            .inspect_err(|_| _ = self.workspace.folder.remove_folder(AGENT_FOLDER))?;
        _ = folder.remove(LIBRARY_FILE);
        (self.lease, self.agent_chunks) = (Some(lease), Some(ChunkFolder::new(folder)));
        Ok(())
    }

    pub fn name(&self) -> &str {
        &self.workspace.name
    }

    /// Opens the chunks that are new. Call it about once a second.
    pub fn follow(&mut self, jvm: &Jvm) {
        if self.recorder_chunks.is_none() && !self.is_agent_alone {
            self.recorder_chunks = jvm.repository().map(ChunkFolder::new);
        }
        self.recorder_chunks.iter_mut().chain(&mut self.agent_chunks).for_each(ChunkFolder::follow);
    }

    /// Finishes the JDK's chunk, and renews its recording. Call it at least once in 90 s.
    pub fn rotate(&mut self, jvm: &Jvm) -> Result<()> {
        self.follow(jvm);
        if self.is_agent_alone {
            return Ok(());
        }
        let outcome = self.relay.turn(jvm, &self.workspace.folder);
        self.follow(jvm);
        outcome
    }

    /// Lowers what the recordings that start from now on may keep on the JVM's disk. The agent takes it at its start.
    pub fn hold_to(&mut self, max_bytes: u64) {
        self.relay.pattern.max_bytes = self.relay.pattern.max_bytes.min(max_bytes);
    }

    /// About what the recorder will copy when its oldest recording stops: that spans three turns of the relay.
    pub fn bytes_to_copy(&self) -> u64 {
        let held = self.recorder_chunks.iter().flat_map(ChunkFolder::held);
        held.map(|(_, file)| super::chunks::size(file)).sum::<u64>().saturating_mul(3)
    }

    /// HotSpot aborts when its recorder finds the disk full.
    pub fn is_disk_low(&self) -> bool {
        let bytes = self.bytes_to_copy();
        let folders = self.recorder_chunks.iter().map(|chunks| &chunks.folder);
        let mut free = folders.chain([&self.workspace.folder]).flat_map(|folder| folder.free_bytes());
        free.any(|free| disk::is_low(free, bytes))
    }

    /// False when a part of it has ended by itself, or when it has no recorder, for which there may be room now.
    pub fn is_intact(&self, jvm: &Jvm) -> bool {
        self.relay.is_running()
            && (self.agent_chunks.is_none() || self.agent_status(jvm) == Some(Status::Running))
    }

    /// None without the agent, or when its files are gone. It stays `Running` in a JVM that was killed or crashed.
    pub fn agent_status(&self, jvm: &Jvm) -> Option<Status> {
        sampling::status(jvm, &self.agent_chunks.as_ref()?.folder)
    }

    /// Whether HotSpot has left the report of a crash in `/tmp` since this session began.
    pub fn has_crash_report(&self, jvm: &Jvm) -> bool {
        let written = |file: std::fs::File| file.metadata().and_then(|file| file.modified()).ok();
        let report = self.workspace.tmp().open(&format!("hs_err_pid{}.log", jvm.facts().inner_pid));
        let settings =
            self.workspace.folder.open(if self.is_agent_alone { AGENT_ALONE_FILE } else { SETTINGS_FILE });
        let times = report.ok().and_then(written).zip(settings.ok().and_then(written));
        times.is_some_and(|(report, settings)| report >= settings)
    }

    /// Ends the work in the JVM. The last chunks are then held.
    pub fn stop(&mut self, jvm: &Jvm) -> Result<()> {
        self.lease = None;
        self.agent_chunks.iter().for_each(|chunks| sampling::stop(jvm, &chunks.folder));
        self.follow(jvm);
        while jvm.is_alive() && self.relay.is_running() {
            self.relay.stop_oldest(jvm, &self.workspace.folder)?;
            self.follow(jvm);
        }
        Ok(())
    }

    /// Removes the folder of a session whose JVM and controller both died, if it is in this JVM's `/tmp`.
    pub fn remove_abandoned(&self, name: &str) {
        _ = self.workspace.tmp().remove_folder(name);
    }

    /// A JVM that was killed leaves its chunks in a volume that may outlive it many times.
    pub fn clear_after_death(&mut self, jvm: &Jvm) {
        let is_ours = !jvm.is_alive() && !self.is_recorder_shared;
        let Some(chunks) = self.recorder_chunks.as_mut().filter(|_| is_ours) else { return };
        chunks.remove_all();
        if let Some(name) = chunks.folder.path().strip_prefix("/tmp/").filter(|name| !name.contains('/')) {
            _ = self.workspace.tmp().remove_folder(name);
        }
    }
}

fn settings(plan: &ContinuousPlan, has_agent: bool) -> Settings {
    // Survivors are written only as a recording ends, so one that goes on and on would pay for nothing.
    Settings { sampler: plan.settings.sampler.filter(|_| !has_agent), survivors: false, ..plan.settings }
}
