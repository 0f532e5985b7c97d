//! Starts and stops the recording of one JVM as its Pod asks. Each has a thread of its own, so that one that is stuck delays no other.

use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use jetlag_attach::{Error, Flavor, Jvm};
use jetlag_batch::{Reason, Target};
use jetlag_profile::Timestamp;
use tracing::{info, warn};

use super::discovery::Found;
use super::explanation::Explanation;
use super::metadata::Engine;
use super::pod_facts::PodFacts;
use super::recording::{EndEvidence, Recording};
use super::reporter::Reporter;
use super::saved_sessions::{SavedSession, Terms};
use super::{Node, TICK, crashes, lock, state};

const SHORTEST_RETRY: Duration = Duration::from_secs(5);
const LONGEST_RETRY: Duration = Duration::from_secs(300);
/// How long the kubelet may take to tell how a container ended, and to restart one that keeps failing.
const EXIT_PATIENCE: Duration = Duration::from_secs(30);
const RESTART_PATIENCE: Duration = Duration::from_secs(330);

struct Failure {
    explanation: Explanation,
    terms: Terms,
    at: Instant,
    pause: Duration,
}

pub struct Worker<'a> {
    node: &'a Node,
    found: Found,
    /// As it was last seen.
    pod: Arc<PodFacts>,
    reporter: Reporter<'a>,
    recording: Option<Recording<'a>>,
    failure: Option<Failure>,
}

impl<'a> Worker<'a> {
    pub fn new(node: &'a Node, found: Found, pod: Arc<PodFacts>) -> Self {
        let container = pod.container(&found.container).map(|known| known.name.clone()).unwrap_or_default();
        let target = Target {
            container,
            jvm_started: Some(found.started),
            pid: found.inner_pid,
            ..pod.target.clone()
        };
        Self { node, found, pod, reporter: Reporter::new(node, target), recording: None, failure: None }
    }

    pub fn run(mut self) {
        self.adopt();
        while self.found.process.stat().is_some() {
            if self.node.is_stopping() {
                self.finish();
                return;
            }
            self.look_at_pod();
            let explanation = self.reconcile();
            let container = self.pod.container(&self.found.container);
            let crash = container.map(|container| crashes::context(container, self.recording.is_some()));
            self.reporter.state(explanation, crash.unwrap_or_default(), Timestamp::now());
            thread::sleep(self.tick());
        }
        let died = Timestamp::now();
        let evidence = self.finish();
        self.report_death(&evidence, died);
    }

    fn adopt(&mut self) {
        let path = self.node.saved_sessions.path(self.found.process);
        let Some(saved) = state::load::<SavedSession>(&path) else { return };
        self.reporter.target = saved.target.clone();
        match self.open().and_then(|jvm| Recording::adopt(self.node, &self.found, jvm, saved.clone())) {
            Ok(recording) if !recording.can_go_on() => _ = recording.finish(&mut self.reporter),
            Ok(recording) => {
                info!(target = %self.reporter.target, "adopted the session of an earlier collector");
                self.recording = Some(recording);
            }
            Err(error) => {
                warn!(target = %self.reporter.target, %error, "an earlier session is left to end by itself");
                self.node.report_lost(&path, saved);
            }
        }
    }

    fn open(&self) -> Result<Jvm, Error> {
        let jvm = Jvm::open(self.found.process.for_attach())?;
        // The pid may have gone to another process.
        self.found.process.stat().map(|_| jvm).ok_or(Error::Ended)
    }

    /// False once the Pod is gone.
    fn look_at_pod(&mut self) -> bool {
        lock(&self.node.pods).all.get(&self.found.pod).map(|pod| self.pod = pod.clone()).is_some()
    }

    fn reconcile(&mut self) -> Explanation {
        let is_agent_blocked = lock(&self.node.agent_blocklist).holds(&self.pod.workload);
        let wanted = self.terms(is_agent_blocked);
        if self.recording.as_ref().is_some_and(|running| wanted.as_ref() != Ok(&running.saved.terms)) {
            self.finish();
        }
        let terms = match wanted {
            Ok(terms) => terms,
            Err(explanation) => {
                self.failure = None;
                return explanation;
            }
        };
        self.failure.take_if(|failure| failure.terms != terms);
        if self.recording.is_none()
            && self.failure.as_ref().is_none_or(|last| last.at.elapsed() >= last.pause)
        {
            match self.start(terms) {
                Ok(recording) => self.recording = Some(recording),
                Err(explanation) => self.fail(explanation, terms),
            }
        }
        match (self.recording.as_ref().map(Recording::explanation), &self.failure) {
            (Some(explanation), _) if is_agent_blocked && explanation.reason == Reason::Accepted => {
                Explanation::without_agent(crashes::WHY_BLOCKED)
            }
            (Some(explanation), _) => explanation,
            (None, failure) => failure
                .as_ref()
                .map_or(Explanation::usual(Reason::AttachFailed), |last| last.explanation.clone()),
        }
    }

    fn terms(&self, is_agent_blocked: bool) -> Result<Terms, Explanation> {
        let now = Timestamp::now();
        let request = Explanation::request_of(&self.pod, now)?;
        if now.since(self.found.started) < request.startup_delay {
            return Err(Explanation::usual(Reason::StartupDelay));
        }
        if is_agent_blocked && request.jdk_events == Some(false) {
            return Err(Explanation::of_message(
                Reason::AttachFailed,
                &format!("it has no agent, because {}", crashes::WHY_BLOCKED),
            ));
        }
        let engine = if is_agent_blocked { Engine::Jfr } else { request.engine };
        Ok(Terms {
            engine,
            jdk_events: request.jdk_events,
            snapshot_interval: request.snapshot_interval,
            until: self.pod.until,
        })
    }

    fn start(&self, terms: Terms) -> Result<Recording<'a>, Explanation> {
        let jvm = self.open().map_err(|error| Explanation::of_error(&error))?;
        if jvm.facts().flavor == Flavor::OpenJ9 {
            return Err(Explanation::openj9());
        }
        Recording::start(self.node, (&self.found, &self.pod), jvm, terms, &self.reporter)
    }

    fn fail(&mut self, explanation: Explanation, terms: Terms) {
        // The pause doubles with each failure, but not for low memory, whose check does not touch the JVM.
        let is_again = |last: &Failure| {
            explanation.reason != Reason::LowMemoryHeadroom && last.at.elapsed() < 2 * LONGEST_RETRY
        };
        let pause = self
            .failure
            .take()
            .filter(is_again)
            .map_or(SHORTEST_RETRY, |last| LONGEST_RETRY.min(2 * last.pause));
        self.failure = Some(Failure { explanation, terms, at: Instant::now(), pause });
    }

    fn tick(&mut self) -> Duration {
        let Some(recording) = &mut self.recording else { return TICK };
        let terms = recording.saved.terms;
        recording.tick(&self.pod, &mut self.reporter).unwrap_or_else(|explanation| {
            self.finish();
            self.fail(explanation, terms);
            TICK
        })
    }

    fn finish(&mut self) -> EndEvidence {
        self.recording.take().map(|recording| recording.finish(&mut self.reporter)).unwrap_or_default()
    }

    fn report_death(&mut self, evidence: &EndEvidence, died: Timestamp) {
        let began = Instant::now();
        loop {
            let is_pod_there = self.look_at_pod();
            let exit = self.pod.exit_of(&self.found.container);
            if crashes::is_the_agents_fault(evidence, exit) {
                lock(&self.node.agent_blocklist).add(&self.pod.workload);
            }
            let has_restarted = self.pod.container(&self.found.container).is_none();
            let (end, crash) = crashes::describe_end(evidence, exit, has_restarted, died);
            self.reporter.state_end(end, crash);
            let patience = if exit.is_some() { RESTART_PATIENCE } else { EXIT_PATIENCE };
            if has_restarted || !is_pod_there || self.node.is_stopping() || began.elapsed() >= patience {
                return;
            }
            thread::sleep(TICK / 2);
        }
    }
}
