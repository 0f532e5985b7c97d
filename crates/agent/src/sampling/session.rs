//! One stretch of sampling, from its start to whatever ends it.

use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant, SystemTime};
use std::{fs, thread};

use jetlag_agent_protocol::{LEASE_FILE, Options, Refusal, SAMPLER_THREAD, Status};

use super::registry::Registry;
use super::sampler::Sampler;
use crate::control::{self, Agent};
use crate::lock;
use crate::output::Recorder;
use crate::system::clocks;
use crate::system::signals;

/// A longer one was a suspension, which the controller may have shared.
const LONGEST_STEP: Duration = Duration::from_secs(1);
const NAMING_INTERVAL: Duration = Duration::from_millis(500);

/// Reading the threads' names takes at most this part of the time.
const NAMING_SHARE: f64 = 0.001;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Phase {
    Running,
    Stopping,
    Stopped,
}

#[derive(Default)]
struct Renewal {
    modified: Option<SystemTime>,
    checked_at: Option<Instant>,
    age: Duration,
}

pub struct Session {
    pub agent: &'static Agent,
    pub options: Options,
    pub registry: Registry,
    phase: Mutex<Phase>,
    phase_changed: Condvar,
}

impl Session {
    /// Call it on a Java thread.
    pub fn start(agent: &'static Agent, options: Options) -> Result<(), Refusal> {
        let recorder = Recorder::new(agent, &options).map_err(|_| Refusal::Folder)?;
        control::write_status(&options, &Status::Running)?;
        if !signals::acquire(agent.layout.java_version) {
            return Err(Refusal::SignalTaken);
        }
        agent.lanes.provide(3);
        let registry = Registry::new(agent, options.interval.into());
        let session = Arc::new(Self {
            agent,
            options,
            registry,
            phase: Mutex::new(Phase::Running),
            phase_changed: Condvar::new(),
        });
        control::set_session(Some(session.clone()));
        session.registry.search(true);
        session.read_names();

        let (for_sampler, for_namer) = (session.clone(), session.clone());
        if thread::Builder::new()
            .name(SAMPLER_THREAD.into())
            .spawn(move || for_sampler.run(recorder))
            .is_err()
        {
            session.end(&Status::Failed(Refusal::Resources.to_string()));
            return Err(Refusal::Resources);
        }
        // Without this one, threads merely keep the names that they started with.
        _ = thread::Builder::new().name("jetlag-namer".into()).spawn(move || for_namer.follow_names());
        Ok(())
    }

    /// Waits, for `patience` at most, until the last samples are written.
    pub fn stop(&self, patience: Duration) {
        self.enter(Phase::Stopping);
        self.reaches(Phase::Stopped, patience);
    }

    fn enter(&self, next: Phase) {
        let mut phase = lock(&self.phase);
        if next > *phase {
            *phase = next;
        }
        self.phase_changed.notify_all();
    }

    fn reaches(&self, wanted: Phase, patience: Duration) -> bool {
        let waited =
            self.phase_changed.wait_timeout_while(lock(&self.phase), patience, |phase| *phase < wanted);
        *waited.unwrap_or_else(PoisonError::into_inner).0 >= wanted
    }

    fn run(&self, recorder: Recorder) {
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| self.sample(Sampler::new(self, recorder))));
        let outcome = outcome.unwrap_or_else(|_| Err(Refusal::Fault.to_string()));
        let outcome = outcome.and(crate::tracing::stop());
        self.end(&outcome.map_or_else(Status::Failed, |()| Status::Stopped));
    }

    fn sample(&self, mut sampler: Sampler) -> Result<(), String> {
        let cannot_write = |error: std::io::Error| format!("the agent could not write its chunks: {error}");
        let (began, mut renewal) = (Instant::now(), Renewal::default());
        let outcome = loop {
            let sleep = sampler.step().map_err(cannot_write)?;
            if self.reaches(Phase::Stopping, sleep.to_duration())
                || self.options.duration.is_some_and(|time| began.elapsed() >= time)
            {
                break Ok(());
            } else if !signals::is_ours() {
                break Err(Refusal::SignalTaken.to_string());
            } else if let Some(outcome) = self.lease_end(&mut renewal) {
                break outcome;
            }
        };
        sampler.finish().map_err(cannot_write).and(outcome)
    }

    /// The file's time is only compared with itself, so no clock has to agree with the controller's.
    fn lease_end(&self, renewal: &mut Renewal) -> Option<Result<(), String>> {
        let lease = self.options.lease?;
        let Ok(file) = fs::metadata(Path::new(&self.options.folder).join(LEASE_FILE)) else {
            return Some(Ok(()));
        };
        if file.modified().ok() != renewal.modified {
            *renewal = Renewal { modified: file.modified().ok(), ..Renewal::default() };
        }
        let step = renewal.checked_at.replace(Instant::now()).map(|time| time.elapsed());
        renewal.age += step.unwrap_or_default().min(LONGEST_STEP);
        (renewal.age > lease).then(|| Err("the agent's lease was not renewed".to_owned()))
    }

    /// A controller that sees the status may start the next session at once.
    fn end(&self, status: &Status) {
        self.registry.close();
        signals::release();
        control::set_session(None);
        _ = control::write_status(&self.options, status);
        self.enter(Phase::Stopped);
    }

    fn read_names(&self) {
        self.registry
            .identify(self.agent.jvm.with_jni(|jni| self.agent.thread_reader.all(jni)).unwrap_or_default());
    }

    /// On a thread of its own, because a call to the JVM waits out each of its pauses.
    fn follow_names(&self) {
        self.agent.jvm.while_attached(c"jetlag-namer", || {
            let mut sleep = NAMING_INTERVAL / 4;
            while !self.reaches(Phase::Stopping, sleep) {
                let before = clocks::own_cpu_time();
                self.read_names();
                sleep = NAMING_INTERVAL
                    .max((clocks::own_cpu_time() - before).times(1.0 / NAMING_SHARE).to_duration());
            }
        });
    }
}
