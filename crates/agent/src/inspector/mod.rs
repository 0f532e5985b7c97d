//! Our thread that may call the JVM. It follows threads' names, samples parked virtual threads, and looks for deadlocks.
//!
//! It runs no Java code for any of this, and stops no thread.

mod deadlocks;
mod maps;
mod parked;
mod virtual_threads;

use self::virtual_threads::VirtualThreads;
use crate::jvm::fields::Parking;
use crate::jvm::jni::Jni;
use crate::sampling::notes::Note;
use crate::sampling::observer::Observer;
use crate::sampling::session::Session;
use crate::system::chore::Chore;
use crate::system::clocks::{self, Nanos};

struct Inspector<'a> {
    session: &'a Session,
    jni: Jni<'a>,
    observer: Observer,
    parking: Parking<'a>,
    /// None until the program has made one.
    virtual_threads: Option<VirtualThreads<'a>>,
    /// For a lock's holder among all virtual threads.
    next_search: Chore,
}

/// Returns when the session ends.
pub fn run(session: &Session) {
    session.agent.jvm.with_jni(|jni| {
        let (observer, parking) = (Observer::new(session.agent), Parking::new(jni));
        Inspector {
            session,
            jni,
            observer,
            parking,
            virtual_threads: None,
            next_search: Chore::new(Nanos::ZERO, 0.004),
        }
        .run();
        Some(())
    });
}

impl Inspector<'_> {
    fn run(&mut self) {
        let (mut names, mut checks) =
            (Chore::new(Nanos::millis(500), 0.0005), Chore::new(Nanos::millis(2000), 0.0005));
        let mut rounds = self.session.options.wall.map(|interval| Chore::new(interval.into(), 0.01));
        let mut last_round = clocks::now();
        loop {
            if !self.notice_virtual_threads() {
                last_round = clocks::now();
            }
            let rounds = rounds.as_mut().filter(|_| self.virtual_threads.is_some());
            let due = rounds.map_or(names.due, |rounds| {
                rounds.when_due(|| last_round = self.sample_parked(last_round));
                rounds.due
            });
            names.when_due(|| self.read_names());
            checks.when_due(|| self.report_deadlocks());
            if !self.session.goes_on_for((due.min(names.due).min(checks.due) - clocks::now()).to_duration()) {
                break;
            }
        }
        if self.notice_virtual_threads() && rounds.is_some() {
            self.sample_parked(last_round);
        }
        self.report_deadlocks();
    }

    /// True if the program has made one.
    fn notice_virtual_threads(&mut self) -> bool {
        let agent = self.session.agent;
        if self.virtual_threads.is_none() && agent.uses_virtual_threads() == Some(true) {
            self.virtual_threads = Some(VirtualThreads::new(self.jni, agent.jvmti));
        }
        self.virtual_threads.is_some()
    }

    fn read_names(&self) {
        self.jni.scoped(|jni| {
            let threads = self.session.agent.thread_reader.all(jni).into_iter().map(|(thread, identity)| {
                self.parking.refresh(jni, thread);
                identity
            });
            self.session.registry.identify(threads);
            Some(())
        });
    }

    fn report_deadlocks(&mut self) {
        if let Some(check) = self.check_for_deadlocks() {
            self.session.send(Note::Deadlocks(check));
        }
    }
}
