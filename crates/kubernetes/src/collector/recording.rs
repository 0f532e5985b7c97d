//! One session in one JVM, cut into batches.

use std::path::PathBuf;
use std::time::Duration;

use jetlag_agent_protocol::Status;
use jetlag_attach::{Agent, Error, JdkEvents, Jvm, Plan, Session, Settings, ThreadDumps};
use jetlag_batch::{Envelope, Outcome, Reason};
use jetlag_profile::import::RecordingContext;
use jetlag_profile::{Nanos, TimeRange, Timestamp};
use tracing::warn;

use super::allocators::Allocators;
use super::chunk_file::{AGENT_ROTATION, AgentProgress};
use super::counters::Counters;
use super::discovery::Found;
use super::dumps::Dumps;
use super::explanation::Explanation;
use super::harvest::{Cursor, Harvest};
use super::metadata::Engine;
use super::pace::{LONGEST_SILENCE, Pace};
use super::pod_facts::PodFacts;
use super::reporter::Reporter;
use super::saved_sessions::{SavedSession, Terms};
use super::storage::StorageGauge;
use super::{BATCH_PERIOD, Node, crashes, state};

/// What each engine may keep on the JVM's disk while no one takes its chunks.
const MOST_BYTES: u64 = 64 << 20;
/// The recorder flushes each second, where it flushes at all.
const LONGEST_UNFLUSHED: Nanos = Nanos::SECOND.times(3);
const UNFLUSHED: &str = "The JVM died before its recorder wrote its last events, so allocation, GC and locks \
                         are missing at its end. JDK 17 and later write each second.";
const LAPSED: &str =
    "The recording ran out while the collector was away, or the JVM did not answer at its end.";

pub struct Recording<'a> {
    node: &'a Node,
    session: Session,
    pub saved: SavedSession,
    saved_path: PathBuf,
    counters: Counters,
    pace: Pace,
    storage: StorageGauge,
    allocators: Allocators,
    dumps: Dumps,
    /// Whether a chunk of the JDK's has been sent, after which the server takes collections from those.
    has_sent_jdk_chunk: bool,
    /// Why the JDK's last chunk could not be finished, or the last dump not be taken.
    trouble: Option<Explanation>,
}

/// What a session saw of its JVM's end.
#[derive(Default)]
pub struct EndEvidence {
    pub saw_oom_kill: bool,
    pub saw_crash_report: bool,
    pub implicates_agent: bool,
}

impl<'a> Recording<'a> {
    pub fn start(
        node: &'a Node,
        (found, pod): (&Found, &PodFacts),
        jvm: Jvm,
        terms: Terms,
        reporter: &Reporter,
    ) -> Result<Self, Explanation> {
        let mut session =
            Session::prepare(jvm, &plan(node, terms)).map_err(|error| Explanation::of_error(&error))?;
        for earlier in node.abandoned.iter().filter(|earlier| earlier.target.pod == reporter.target.pod) {
            session.remove_abandoned(&earlier.session);
        }
        if let Some(headroom) = StorageGauge::new(found, session.jvm()).read(pod) {
            session.limit_to(headroom.budget()?);
        }
        let (name, target, began) = (session.name().to_owned(), reporter.target.clone(), Timestamp::now());
        let saved = SavedSession {
            session: name,
            target,
            terms,
            began,
            obstacle: None,
            cursor: None,
            last_batch: None,
        };
        let mut recording = Self::new(node, found, session, saved);
        state::store_or_warn(&recording.saved_path, &recording.saved);
        if let Err(error) = recording.session.begin() {
            _ = recording.session.stop();
            _ = std::fs::remove_file(&recording.saved_path);
            return Err(Explanation::of_error(&error));
        }
        recording.saved.obstacle = recording.session.engines().obstacle().map(ToString::to_string);
        // A chunk that has ended by now is someone else's, or holds only the recorder's start.
        recording.saved.cursor = Some(Cursor { recorder: Timestamp::now(), agent: String::new() });
        state::store_or_warn(&recording.saved_path, &recording.saved);
        recording.pace = Pace::new(found.process);
        // Only now is the recorder's folder certain.
        recording.storage = StorageGauge::new(found, recording.session.jvm());
        Ok(recording)
    }

    pub fn adopt(node: &'a Node, found: &Found, jvm: Jvm, saved: SavedSession) -> Result<Self, Error> {
        let session = Session::adopt(jvm, &saved.session, &plan(node, saved.terms))?;
        Ok(Self::new(node, found, session, saved))
    }

    fn new(node: &'a Node, found: &Found, session: Session, saved: SavedSession) -> Self {
        let (saved_path, counters, pace) =
            (node.saved_sessions.path(found.process), Counters::of(session.jvm()), Pace::new(found.process));
        Self {
            storage: StorageGauge::new(found, session.jvm()),
            dumps: Dumps::every(saved.terms.snapshot_interval),
            has_sent_jdk_chunk: false,
            node,
            session,
            saved,
            saved_path,
            counters,
            pace,
            allocators: Allocators::default(),
            trouble: None,
        }
    }

    /// Whether an adopted session can be continued.
    pub fn can_go_on(&self) -> bool {
        self.saved.cursor.is_some() && self.session.is_intact()
    }

    pub fn explanation(&self) -> Explanation {
        let usual = || {
            self.saved
                .obstacle
                .as_deref()
                .map_or(Explanation::usual(Reason::Accepted), Explanation::without_agent)
        };
        let silence = || Explanation::of_error(&Error::NoAnswer(LONGEST_SILENCE));
        self.trouble
            .clone()
            .or(self.pace.is_agent_silent().then(silence))
            .or(self.session.engines().risk().map(Explanation::agent_alone))
            .unwrap_or_else(usual)
    }

    /// Sends a batch if one is due, and gives the time until the next call. An error says why it must end.
    pub fn tick(&mut self, pod: &PodFacts, reporter: &mut Reporter) -> Result<Duration, Explanation> {
        self.session.follow();
        self.counters.read(Timestamp::now());
        if self.session.is_disk_low() {
            let message =
                "recording stopped, since the disk of the JVM's /tmp is nearly full. Free some space there";
            return Err(Explanation::of_message(Reason::AttachFailed, message));
        }
        if let Some(headroom) = self.storage.read(pod) {
            headroom.check(self.session.bytes_to_copy())?;
            self.session.limit_to(headroom.share());
        }
        if let Some(outcome) = self.dumps.tick(&self.session).filter(|_| self.session.jvm().is_alive()) {
            self.trouble = outcome.err().as_ref().map(Explanation::of_error);
        }
        if self.pace.is_due(AgentProgress::of(&self.session)) {
            let had_recorder = self.session.engines().has_recorder();
            let outcome = self.session.rotate();
            // The time before a late start of the recorder is not a loss.
            if let Some(cursor) = self.saved.cursor.as_mut().filter(|_| !had_recorder)
                && self.session.engines().has_recorder()
            {
                cursor.recorder = Timestamp::now();
            }
            // What a dying JVM left goes into its last batch.
            if !self.session.jvm().is_alive() {
                return Ok(Duration::ZERO);
            }
            if self.session.engines().has_recorder() {
                self.trouble = outcome.err().as_ref().map(Explanation::of_error);
            }
            self.send(reporter, None);
            self.check_agent()?;
        }
        Ok(self.pace.pause())
    }

    fn check_agent(&self) -> Result<(), Explanation> {
        let cause = match self.session.agent_status() {
            _ if self.session.agent_chunks.is_none() => return Ok(()),
            Some(Status::Running) => return Ok(()),
            Some(Status::Failed(cause)) => cause,
            Some(Status::Stopped) | None => "its files were removed, or the JVM is exiting".to_owned(),
        };
        Err(Explanation::new(
            Reason::AttachFailed,
            &format!("the agent stopped: {cause}"),
            "It is started again shortly",
        ))
    }

    /// Ends the session, and sends what it has left.
    pub fn finish(mut self, reporter: &mut Reporter) -> EndEvidence {
        let end = Timestamp::now();
        let report = self.session.crash_report();
        let evidence = EndEvidence {
            saw_oom_kill: self.counters.saw_oom_kill(),
            saw_crash_report: report.is_some(),
            implicates_agent: self.session.has_agent_faulted()
                || report.is_some_and(|report| crashes::report_implicates_agent(&report)),
        };
        if let Err(error) = self.session.stop()
            && self.session.jvm().is_alive()
        {
            warn!(target = %reporter.target, %error, "a recording was not stopped, and ends by itself within minutes");
        }
        self.send(reporter, Some(end));
        self.session.clear_after_death();
        _ = std::fs::remove_file(&self.saved_path);
        evidence
    }

    fn send(&mut self, reporter: &mut Reporter, end: Option<Timestamp>) {
        while let Some(cursor) = &self.saved.cursor {
            let mut harvest = Harvest::of(&self.session, cursor, end.is_some());
            let recorded_until = harvest.cursor.recorder;
            self.has_sent_jdk_chunk |= recorded_until > cursor.recorder;
            if let Some(covers) = harvest.covers {
                self.dumps.take_until(covers.end).for_each(|chunk| harvest.packer.add(chunk));
            }
            if let Some(end) = end.filter(|end| {
                self.session.engines().has_recorder()
                    && !harvest.is_full
                    && end.since(recorded_until) > LONGEST_UNFLUSHED
            }) {
                let reason = if self.session.jvm().is_alive() { LAPSED } else { UNFLUSHED };
                harvest.lose(Outcome::Truncated, TimeRange { start: recorded_until, end }, reason);
            }
            let (covers, losses, counters) = (harvest.covers, harvest.losses.clone(), self.counters.take());
            let known_threads = self.allocators.meet(std::mem::take(&mut harvest.sightings));
            let context = Some(RecordingContext::live(known_threads, self.has_sent_jdk_chunk));
            let envelope = Envelope { covers, losses, counters, context, ..reporter.envelope() };
            (self.saved.cursor, self.saved.last_batch) =
                (Some(harvest.cursor.clone()), Some(envelope.id.clone()));
            let is_rare = covers.is_some_and(|covers| covers.duration() > BATCH_PERIOD.times(3));
            let promise = || state::store_or_warn(&self.saved_path, &self.saved);
            self.node.spool.add(&envelope, &std::mem::take(&mut harvest.packer).finish(is_rare), promise);
            harvest.release(&mut self.session);
            if !harvest.is_full {
                return;
            }
        }
    }
}

fn plan(node: &Node, terms: Terms) -> Plan {
    let duration = |time: Nanos| Duration::from_nanos(time.0);
    let agent = Agent { is_required: terms.engine == Engine::Agent, ..node.config.agent };
    let thread_dumps = ThreadDumps::Every(duration(terms.snapshot_interval));
    Plan {
        // Survivors are written only as a recording ends, so a continuous one would pay for nothing.
        settings: Settings {
            sampler: Some(agent.interval),
            thread_dumps,
            survivors: false,
            ..Settings::default()
        },
        jdk_events: terms
            .jdk_events
            .map_or(JdkEvents::WhereNeeded, |is_on| if is_on { JdkEvents::On } else { JdkEvents::Off }),
        agent: (terms.engine != Engine::Jfr).then_some(agent),
        rotation: Some(duration(AGENT_ROTATION)),
        max_bytes: MOST_BYTES,
        force: false,
        duration: terms.until.map(|until| duration(until.since(Timestamp::now()))),
    }
}
