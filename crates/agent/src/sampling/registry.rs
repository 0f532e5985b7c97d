//! The threads that a session watches. Java threads report themselves, and the others are looked for.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use hashbrown::HashMap;
use jetlag_walker::JavaThread;

use super::cpu::{Phases, Trigger};
use super::slots::{Serial, Slot};
use crate::control::Agent;
use crate::jvm::threads::JavaIdentity;
use crate::lock;
use crate::system::clocks::{self, Nanos};
use crate::system::{Tid, procfs};

pub struct Thread {
    agent: &'static Agent,
    pub tid: Tid,
    pub serial: Serial,
    pub number: usize,
    pub slot: &'static Slot,
    pub seen_at: Nanos,
    /// What it used during the session before we found it.
    pub unseen_cpu_time: Nanos,
    pub identity: Mutex<Option<JavaIdentity>>,
    /// None once it has ended, or if it could get none.
    pub trigger: Mutex<Option<Trigger>>,
    /// What its first sample stands for beyond its own time. See [`Phases`].
    head_start: Nanos,
    has_ended: AtomicBool,
}

impl Thread {
    pub fn has_ended(&self) -> bool {
        self.has_ended.load(Ordering::Acquire)
    }

    fn identify(&self, identity: JavaIdentity) {
        self.slot.set_java_thread(identity.thread);
        *lock(&self.identity) = Some(identity);
    }

    fn end(&self) {
        self.agent.slots.close(self.number);
        self.has_ended.store(true, Ordering::Release);
        lock(&self.trigger).take();
    }
}

impl Drop for Thread {
    fn drop(&mut self) {
        self.agent.slots.give_back(self.number);
    }
}

#[derive(Default)]
struct Members {
    live: HashMap<Tid, Arc<Thread>>,
    /// Those that the sampler has yet to take over.
    new: Vec<Arc<Thread>>,
    /// They left Java at these readings of their clocks. A native thread goes on, and may come back.
    left: HashMap<Tid, Nanos>,
    phases: Phases,
    is_closed: bool,
}

/// Starting threads wait for its lock, so no holder does anything slow.
pub struct Registry {
    agent: &'static Agent,
    interval: Nanos,
    members: Mutex<Members>,
}

impl Registry {
    pub fn new(agent: &'static Agent, interval: Nanos) -> Self {
        Self { agent, interval, members: Mutex::default() }
    }

    /// `is_new` says that the thread began during the session.
    fn add(&self, tid: Tid, is_new: bool) -> Option<Arc<Thread>> {
        let mut members = lock(&self.members);
        if let Some(thread) = members.live.get(&tid) {
            return Some(thread.clone());
        }
        let cpu_time = clocks::cpu_time(tid).filter(|_| !members.is_closed)?;
        let (head_start, inherited) = members.phases.next(self.interval);
        // A thread that reports itself has only just begun, and its first sample can stand for that too.
        let (own, unseen_cpu_time) = match members.left.remove(&tid) {
            Some(left_at) => (Nanos::ZERO, (cpu_time - left_at).max(Nanos::ZERO)),
            None if !is_new => (Nanos::ZERO, Nanos::ZERO),
            None if cpu_time < self.interval => (cpu_time, Nanos::ZERO),
            None => (Nanos::ZERO, cpu_time),
        };
        let credit = head_start + inherited + own;
        let (number, slot) = self.agent.slots.occupy(tid, cpu_time - credit)?;
        let thread = Arc::new(Thread {
            agent: self.agent,
            tid,
            serial: slot.serial(),
            number,
            slot,
            seen_at: clocks::now(),
            unseen_cpu_time,
            identity: Mutex::default(),
            trigger: Mutex::new(Trigger::timer(tid, number, self.interval - credit, self.interval)),
            head_start,
            has_ended: AtomicBool::new(false),
        });
        members.live.insert(tid, thread.clone());
        members.new.push(thread.clone());
        Some(thread)
    }

    pub fn get(&self, tid: Tid) -> Option<Arc<Thread>> {
        lock(&self.members).live.get(&tid).cloned()
    }

    /// A Java thread that passes a test, which must be quick.
    pub fn find(&self, fits: impl Fn(JavaThread) -> bool) -> Option<(Arc<Thread>, JavaThread)> {
        let members = lock(&self.members);
        let mut threads =
            members.live.values().filter_map(|thread| Some((thread, thread.slot.java_thread()?)));
        threads
            .find(|(_, java_thread)| fits(*java_thread))
            .map(|(thread, java_thread)| (thread.clone(), java_thread))
    }

    pub fn add_current(&self, identity: JavaIdentity) {
        if let Some(thread) = self.add(Tid::current(), true) {
            thread.identify(identity);
        }
    }

    /// `identity` has the name that it ends with.
    pub fn remove_current(&self, identity: Option<JavaIdentity>) {
        let (mut members, cpu_time) = (lock(&self.members), clocks::own_cpu_time());
        members.left.insert(Tid::current(), cpu_time);
        let Some(thread) = members.live.remove(&Tid::current()) else { return };
        self.agent.slots.close(thread.number);
        members.phases.bequeath(thread.slot.take(cpu_time) - thread.head_start);
        drop(members);
        if let Some(identity) = identity {
            thread.identify(identity);
        }
        thread.end();
    }

    /// For a thread that is gone without a word.
    pub fn remove(&self, thread: &Thread) {
        let mut members = lock(&self.members);
        if members.live.get(&thread.tid).is_some_and(|known| known.serial == thread.serial) {
            members.live.remove(&thread.tid);
        }
        drop(members);
        thread.end();
    }

    /// Notes the names of the Java threads that are listed, since a program may change them.
    pub fn identify(&self, identities: impl Iterator<Item = JavaIdentity>) {
        for identity in identities {
            let tid = self.agent.vm().os_thread_id(identity.thread).map(Tid);
            let thread = tid.and_then(|tid| self.get(tid));
            // One that has ended since it was listed may have left its record to another.
            if let Some(thread) = thread
                .filter(|thread| lock(&thread.identity).as_ref().is_none_or(|known| known.id == identity.id))
            {
                thread.identify(identity);
            }
        }
    }

    pub fn may_lack_threads(&self) -> bool {
        procfs::thread_count() != lock(&self.members).live.len()
    }

    /// Adds the threads that the kernel lists.
    pub fn search(&self, is_first: bool) {
        let earlier_left = lock(&self.members).left.clone();
        procfs::threads().into_iter().for_each(|tid| _ = self.add(tid, !is_first));
        lock(&self.members).left.retain(|tid, left_at| earlier_left.get(tid) != Some(left_at));
    }

    pub fn take_new(&self) -> Vec<Arc<Thread>> {
        std::mem::take(&mut lock(&self.members).new)
    }

    /// No thread is sampled after this.
    pub fn close(&self) {
        let mut members = lock(&self.members);
        members.is_closed = true;
        let threads = std::mem::take(&mut members.live);
        drop(members);
        threads.values().for_each(|thread| thread.end());
    }
}
