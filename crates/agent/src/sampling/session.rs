//! One stretch of sampling, from its start to whatever ends it.

use std::ffi::CString;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::sync::atomic::{AtomicI32, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant, SystemTime};
use std::{fs, thread};

use jetlag_agent_protocol::{
    INSPECTOR_THREAD, LEASE_FILE, Options, Refusal, SAMPLER_THREAD, Status, fault_file,
};

use super::events::Events;
use super::notes::Note;
use super::registry::Registry;
use super::sampler::Sampler;
use crate::control::{self, Agent};
use crate::output::Recorder;
use crate::runtime::Runtime;
use crate::system::{Tid, clocks, fault, signals};
use crate::{inspector, lock};

/// A longer one was a suspension, which the controller may have shared.
const LONGEST_STEP: Duration = Duration::from_secs(1);
/// How long the last chunk waits for the last check for deadlocks.
const INSPECTOR_PATIENCE: Duration = Duration::from_millis(300);

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Phase {
    Running,
    Stopping,
    /// The inspector has handed in all that it will.
    Inspected,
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
    pub events: Events,
    notes: Sender<Note>,
    /// The inspector's thread, or 0.
    inspector: AtomicI32,
    phase: Mutex<Phase>,
    phase_changed: Condvar,
}

impl Session {
    /// Call it on a Java thread.
    pub fn start(agent: &'static Agent, options: Options) -> Result<(), Refusal> {
        let recorder = Recorder::new(agent, &options).map_err(|_| Refusal::Folder)?;
        control::write_status(&options, &Status::Running)?;
        signals::acquire(agent.layout.java_version)?;
        fault::mark_at(Path::new(&options.folder).join(fault_file(std::process::id())));
        agent.lanes.provide(3);
        let registry = Registry::new(agent, options.interval.into());
        let (events, (notes, inbox)) = (Events::start(agent, options.events), mpsc::channel());
        let session = Arc::new(Self {
            agent,
            options,
            registry,
            events,
            notes,
            inspector: AtomicI32::new(0),
            phase: Mutex::new(Phase::Running),
            phase_changed: Condvar::new(),
        });
        // Before any pause is noted, since a collection is known by the counters' rise.
        let runtime = Runtime::new(agent);
        control::set_session(Some(session.clone()));
        session.registry.search(true);
        agent.jvm.with_jni(|jni| {
            session.registry.identify(agent.thread_reader.all(jni).into_iter().map(|(_, identity)| identity));
            Some(())
        });

        let (for_sampler, for_inspector) = (session.clone(), session.clone());
        if thread::Builder::new()
            .name(SAMPLER_THREAD.into())
            .spawn(move || for_sampler.run(recorder, runtime, inbox))
            .is_err()
        {
            events.stop_allocations(agent);
            session.end(&Status::Failed(Refusal::Resources.to_string()));
            return Err(Refusal::Resources);
        }
        // Without this one, threads keep the names that they started with, and no check for deadlocks is claimed.
        _ = thread::Builder::new().name(INSPECTOR_THREAD.into()).spawn(move || for_inspector.inspect());
        Ok(())
    }

    pub fn send(&self, note: Note) {
        // It fails once the sampler has ended.
        _ = self.notes.send(note);
    }

    pub fn is_inspector(&self, thread: Tid) -> bool {
        self.inspector.load(Ordering::Relaxed) == thread.0
    }

    /// Sleeps, and is false if the session ends meanwhile.
    pub fn goes_on_for(&self, time: Duration) -> bool {
        !self.reaches(Phase::Stopping, time)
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

    fn run(&self, recorder: Recorder, runtime: Runtime, inbox: Receiver<Note>) {
        clocks::wake_punctually();
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| {
            self.sample(Sampler::new(self, recorder, runtime, inbox))
        }));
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
        self.enter(Phase::Stopping);
        self.reaches(Phase::Inspected, INSPECTOR_PATIENCE);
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
        self.events.stop_exceptions(self.agent);
        signals::release();
        control::set_session(None);
        _ = control::write_status(&self.options, status);
        self.enter(Phase::Stopped);
    }

    /// On a thread of its own, because a call to the JVM waits out each of its pauses.
    fn inspect(&self) {
        clocks::wake_punctually();
        self.inspector.store(Tid::current().0, Ordering::Relaxed);
        let name = CString::new(INSPECTOR_THREAD).unwrap_or_default();
        self.agent.jvm.while_attached(&name, || {
            if panic::catch_unwind(AssertUnwindSafe(|| inspector::run(self))).is_err() {
                while self.goes_on_for(LONGEST_STEP) {}
            }
            self.events.stop_allocations(self.agent);
            self.enter(Phase::Inspected);
        });
    }
}
