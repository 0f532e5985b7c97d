//! One session in one JVM, cut into batches.

use std::path::PathBuf;
use std::time::Duration;

use jetlag_agent_protocol::Status;
use jetlag_attach::{Agent, Continuous, ContinuousPlan, Error, Jvm, Settings, ThreadDumps};
use jetlag_batch::{Envelope, Outcome, Reason};
use jetlag_profile::import::Hindsight;
use jetlag_profile::{Nanos, TimeRange, Timestamp};
use tracing::warn;

use super::allocators::Allocators;
use super::chunk_file::{AGENT_ROTATION, AgentProgress};
use super::counters::Counters;
use super::discovery::Found;
use super::harvest::{Cursor, Harvest};
use super::ledger::{Entry, Terms};
use super::metadata::Engine;
use super::pace::Pace;
use super::pod_facts::PodFacts;
use super::reporter::Reporter;
use super::standing::Standing;
use super::storage::StorageGauge;
use super::{BATCH_PERIOD, Node, state};

/// The recorder flushes each second, where it flushes at all.
const LONGEST_UNFLUSHED: Nanos = Nanos::SECOND.times(3);
const UNFLUSHED: &str = "The JVM died before its recorder wrote its last events, so allocation, GC and locks \
                         are missing at its end. JDK 17 and later write each second.";
const LAPSED: &str =
    "The recording ran out while the collector was away, or the JVM did not answer at its end.";

pub struct Recording<'a> {
    node: &'a Node,
    jvm: Jvm,
    session: Continuous,
    pub entry: Entry,
    entry_path: PathBuf,
    counters: Counters,
    pace: Pace,
    storage: StorageGauge,
    allocators: Allocators,
    /// Why the JDK's last chunk could not be finished.
    trouble: Option<Standing>,
}

/// What a session saw of its JVM's end.
#[derive(Default)]
pub struct Witness {
    pub saw_oom_kill: bool,
    pub saw_crash_report: bool,
    /// When the agent began, if it was still at work.
    pub agent_began: Option<Timestamp>,
}

impl<'a> Recording<'a> {
    pub fn start(
        node: &'a Node,
        (found, pod): (&Found, &PodFacts),
        jvm: Jvm,
        terms: Terms,
        reporter: &Reporter,
    ) -> Result<Self, Standing> {
        let plan = plan(node, terms);
        let mut session = Continuous::prepare(&jvm, &plan).map_err(|error| Standing::of_error(&error))?;
        for earlier in node.abandoned.iter().filter(|earlier| earlier.target.pod == reporter.target.pod) {
            session.remove_abandoned(&earlier.session);
        }
        if let Some(headroom) = StorageGauge::new(found, &jvm).read(pod) {
            session.hold_to(headroom.budget()?);
        }
        let (name, target, began) = (session.name().to_owned(), reporter.target.clone(), Timestamp::now());
        let entry =
            Entry { session: name, target, terms, began, obstacle: None, cursor: None, last_batch: None };
        let mut recording = Self::new(node, found, jvm, session, entry);
        state::store_or_warn(&recording.entry_path, &recording.entry);
        if let Err(error) = recording.session.start(&recording.jvm, &plan) {
            _ = recording.session.stop(&recording.jvm);
            _ = std::fs::remove_file(&recording.entry_path);
            return Err(Standing::of_error(&error));
        }
        recording.session.follow(&recording.jvm);
        recording.entry.obstacle = recording.session.obstacle.as_ref().map(ToString::to_string);
        // A chunk that has ended by now is someone else's, or holds only the recorder's start.
        recording.entry.cursor = Some(Cursor { recorder: Timestamp::now(), agent: String::new() });
        state::store_or_warn(&recording.entry_path, &recording.entry);
        recording.pace = Pace::new(found.process);
        // Only now is the recorder's folder certain.
        recording.storage = StorageGauge::new(found, &recording.jvm);
        Ok(recording)
    }

    pub fn adopt(node: &'a Node, found: &Found, jvm: Jvm, entry: Entry) -> Result<Self, Error> {
        let session = Continuous::adopt(&jvm, &entry.session, &plan(node, entry.terms))?;
        Ok(Self::new(node, found, jvm, session, entry))
    }

    fn new(node: &'a Node, found: &Found, jvm: Jvm, session: Continuous, entry: Entry) -> Self {
        let (entry_path, counters, pace) =
            (node.ledger.path(found.process), Counters::of(&jvm), Pace::new(found.process));
        Self {
            storage: StorageGauge::new(found, &jvm),
            node,
            jvm,
            session,
            entry,
            entry_path,
            counters,
            pace,
            allocators: Allocators::default(),
            trouble: None,
        }
    }

    /// For one that was adopted.
    pub fn can_go_on(&self) -> bool {
        self.entry.cursor.is_some() && self.session.is_intact(&self.jvm)
    }

    pub fn standing(&self) -> Standing {
        let usual = || {
            self.entry.obstacle.as_deref().map_or(Standing::usual(Reason::Accepted), Standing::without_agent)
        };
        self.trouble.clone().or(self.session.hindrance.map(Standing::agent_alone)).unwrap_or_else(usual)
    }

    /// Sends a batch if one is due, and gives the time until the next call. An error says why it must end.
    pub fn tick(&mut self, pod: &PodFacts, reporter: &mut Reporter) -> Result<Duration, Standing> {
        self.session.follow(&self.jvm);
        self.counters.read(Timestamp::now());
        if self.session.is_disk_low() {
            let message =
                "recording stopped, since the disk of the JVM's /tmp is nearly full. Free some space there";
            return Err(Standing::saying(Reason::AttachFailed, message));
        }
        if let Some(headroom) = self.storage.read(pod) {
            headroom.check(self.session.bytes_to_copy())?;
            self.session.hold_to(headroom.share());
        }
        if self.pace.is_due(AgentProgress::of(&self.session)) {
            let outcome = self.session.rotate(&self.jvm);
            // What a dying JVM left goes into its last batch.
            if !self.jvm.is_alive() {
                return Ok(Duration::ZERO);
            }
            self.trouble = outcome.err().as_ref().map(Standing::of_error);
            self.send(reporter, None);
            self.check_agent()?;
        }
        Ok(self.pace.pause())
    }

    fn check_agent(&self) -> Result<(), Standing> {
        let cause = match self.session.agent_status(&self.jvm) {
            _ if self.session.agent_chunks.is_none() => return Ok(()),
            Some(Status::Running) => return Ok(()),
            Some(Status::Failed(cause)) => cause,
            Some(Status::Stopped) | None => "its files were removed, or the JVM is exiting".to_owned(),
        };
        Err(Standing::new(
            Reason::AttachFailed,
            &format!("the agent stopped: {cause}"),
            "It is started again shortly",
        ))
    }

    /// Ends the session, and sends what it has left.
    pub fn finish(mut self, reporter: &mut Reporter) -> Witness {
        let end = Timestamp::now();
        let is_agent_running = self.session.agent_status(&self.jvm) != Some(Status::Stopped);
        let witness = Witness {
            saw_oom_kill: self.counters.saw_oom_kill(),
            saw_crash_report: self.session.has_crash_report(&self.jvm),
            agent_began: (self.session.agent_chunks.is_some() && is_agent_running)
                .then_some(self.entry.began),
        };
        if let Err(error) = self.session.stop(&self.jvm) {
            warn!(target = %reporter.target, %error, "a recording was not stopped, and ends by itself within minutes");
        }
        self.send(reporter, Some(end));
        self.session.clear_after_death(&self.jvm);
        _ = std::fs::remove_file(&self.entry_path);
        witness
    }

    fn send(&mut self, reporter: &mut Reporter, end: Option<Timestamp>) {
        while let Some(cursor) = &self.entry.cursor {
            let mut harvest = Harvest::of(&self.session, cursor, end.is_some());
            let recorded_until = harvest.cursor.recorder;
            if let Some(end) = end.filter(|end| {
                !self.session.is_agent_alone
                    && !harvest.is_full
                    && end.since(recorded_until) > LONGEST_UNFLUSHED
            }) {
                let reason = if self.jvm.is_alive() { LAPSED } else { UNFLUSHED };
                harvest.lose(Outcome::Truncated, TimeRange { start: recorded_until, end }, reason);
            }
            let (covers, losses, counters) = (harvest.covers, harvest.losses.clone(), self.counters.take());
            let known_threads = self.allocators.meet(std::mem::take(&mut harvest.sightings));
            let hindsight = Some(Hindsight::of_running_session(known_threads));
            let envelope = Envelope { covers, losses, counters, hindsight, ..reporter.envelope() };
            (self.entry.cursor, self.entry.last_batch) =
                (Some(harvest.cursor.clone()), Some(envelope.id.clone()));
            let is_rare = covers.is_some_and(|covers| covers.duration() > BATCH_PERIOD.times(3));
            let promise = || state::store_or_warn(&self.entry_path, &self.entry);
            self.node.spool.add(&envelope, &std::mem::take(&mut harvest.packer).finish(is_rare), promise);
            harvest.release(&mut self.session);
            if !harvest.is_full {
                return;
            }
        }
    }
}

fn plan(node: &Node, terms: Terms) -> ContinuousPlan {
    let duration = |time: Nanos| Duration::from_nanos(time.0);
    let agent = Agent { is_required: terms.engine == Engine::Agent, ..node.config.agent };
    let thread_dumps = ThreadDumps::Every(duration(terms.snapshot_interval));
    ContinuousPlan {
        settings: Settings { sampler: Some(agent.interval), thread_dumps, ..Settings::default() },
        agent: (terms.engine != Engine::Jfr).then_some(agent),
        rotate: duration(AGENT_ROTATION),
        longest: terms.until.map(|until| duration(until.since(Timestamp::now()))),
    }
}
