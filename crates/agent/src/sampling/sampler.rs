//! The rounds of our own thread: it collects the handlers' samples, looks at each thread, and writes.

use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::sync::mpsc::Receiver;

use hashbrown::HashMap;
use jetlag_walker::{Anchor, Frame, JavaThread};

use super::cpu::Engine;
use super::events::Events;
use super::holders::Contention;
use super::lanes::{Drained, Occasion, Sample};
use super::notes::{Holder, Note};
use super::observer::Observer;
use super::parked::ParkedRuns;
use super::registry::Thread;
use super::session::Session;
use super::slots::Serial;
use super::wall::WallClock;
use crate::output::{Recorder, Sampling};
use crate::runtime::Runtime;
use crate::system::Tid;
use crate::system::chore::Chore;
use crate::system::clocks::{self, Nanos};
use crate::system::procfs::ActivityFile;

/// Samples are named at least this soon, before their code is likely to be unloaded.
const LONGEST_SLEEP: Nanos = Nanos::millis(50);
/// The first sleep, and the shortest while deep stacks fill the lanes.
const SHORTEST_SLEEP: Nanos = Nanos::millis(4);
const FLUSH_INTERVAL: Nanos = Nanos::SECOND;
const IDLE_AFTER: Nanos = Nanos::SECOND;
/// After this long without work, a thread's descriptors are closed.
const DESCRIPTORS_KEPT_FOR: Nanos = Nanos::millis(10_000);

/// With more threads to walk than this, a round takes more than an interval. It does so for all threads alike,
/// since putting off only the busy ones would favour whatever they do longest.
const WALKS_AN_INTERVAL: f64 = 48.0;

/// With more idle threads than this, each has its clock read only in some rounds, or when its last frame moves.
const IDLE_CLOCKS_A_ROUND: usize = 64;

/// Looking for new threads takes at most this part of the time.
const SEARCH_SHARE: f64 = 0.002;

/// Beyond this many intervals without a sample, CPU time is no longer left to the next one.
const OVERDUE_INTERVALS: f64 = 10.0;
const OVERDUE_AT_LEAST: Nanos = Nanos::millis(200);

struct Watched {
    thread: Arc<Thread>,
    wall: Option<WallClock>,
    cpu_time: Nanos,
    worked_at: Nanos,
    rest: Option<Rest>,
}

/// Where an idle Java thread stands. While it stays there, a round reads nothing else of it.
struct Rest {
    thread: JavaThread,
    anchor: Anchor,
}

pub struct Sampler<'a> {
    session: &'a Session,
    recorder: Recorder,
    engine: Engine,
    observer: Observer,
    inbox: Receiver<Note>,
    parked: ParkedRuns,
    runtime: Runtime,
    own_tid: Tid,
    threads: HashMap<Serial, Watched>,
    rounds: u64,
    idle_threads: usize,
    /// Averaged over the last rounds.
    walks_a_round: f64,
    /// How long the lanes may go without being emptied.
    patience: Nanos,
    last_step: Nanos,
    last_round: Nanos,
    next_round: Nanos,
    search: Chore,
    next_flush: Nanos,
}

impl<'a> Sampler<'a> {
    pub fn new(session: &'a Session, recorder: Recorder, runtime: Runtime, inbox: Receiver<Note>) -> Self {
        let (agent, options, now) = (session.agent, &session.options, clocks::now());
        Self {
            session,
            recorder,
            engine: Engine::new(&agent.slots, options.interval.into(), options.uses_perf),
            observer: Observer::new(agent),
            inbox,
            parked: ParkedRuns::default(),
            runtime,
            own_tid: Tid::current(),
            threads: HashMap::new(),
            rounds: 0,
            idle_threads: 0,
            walks_a_round: 0.0,
            patience: SHORTEST_SLEEP,
            last_step: now,
            last_round: now,
            next_round: now,
            search: Chore::new(Nanos::ZERO, SEARCH_SHARE),
            next_flush: now + FLUSH_INTERVAL,
        }
    }

    /// Does what is due, and returns how long to sleep.
    pub fn step(&mut self) -> io::Result<Nanos> {
        let was_crowded = self.collect();
        let now = clocks::now();
        let until_poll = self.runtime.poll(now, &mut self.recorder);
        if now - self.last_step >= LONGEST_SLEEP {
            Events::step(now - std::mem::replace(&mut self.last_step, now), self.session.options.events);
        }
        if now >= self.next_flush || self.recorder.is_full() {
            self.next_flush = (self.next_flush + FLUSH_INTERVAL).max(now);
            self.flush(now, false)?;
        }
        if now >= self.next_round {
            self.search(now);
            self.round();
            self.next_round = now + self.round_interval().times(0.5 + fastrand::f64());
        }
        let longest = LONGEST_SLEEP.times(1.5).min(Nanos::from(self.session.options.interval).times(100.0));
        self.patience =
            self.patience.times(if was_crowded { 0.5 } else { 1.5 }).max(SHORTEST_SLEEP).min(longest);
        Ok((self.next_round - clocks::now()).min(self.patience).min(until_poll))
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.collect();
        self.round();
        // Running threads answer within microseconds, and those that wait for a CPU get a few time slices.
        std::thread::sleep(Nanos::millis(10).to_duration());
        self.session.registry.close();
        self.collect();
        self.flush(clocks::now(), true)
    }

    fn round_interval(&self) -> Nanos {
        let interval = self.session.options.wall.map_or(LONGEST_SLEEP, Nanos::from);
        interval.times((self.walks_a_round / WALKS_AN_INTERVAL).max(1.0))
    }

    fn search(&mut self, now: Nanos) {
        let registry = &self.session.registry;
        // The count stays the same when one thread begins as another ends.
        if now >= self.search.due && (registry.may_lack_threads() || now > self.search.due + FLUSH_INTERVAL) {
            self.search.when_due(|| registry.search(false));
            take_over(self.session, self.own_tid, &mut self.threads, &mut self.recorder);
        }
    }

    /// True if the lanes were crowded.
    fn collect(&mut self) -> bool {
        let Self { session, own_tid, threads, recorder, .. } = self;
        recorder.notice_libraries();
        take_over(session, *own_tid, threads, recorder);
        // A thread that had ended before the lanes were emptied has no sample left in them.
        let ended: Vec<Serial> = threads
            .iter()
            .filter(|(_, watched)| watched.rest.is_none() && watched.thread.has_ended())
            .map(|(serial, _)| *serial)
            .collect();
        let Drained { is_complete, was_crowded } = session.agent.lanes.drain(|sample, frames| {
            if !threads.contains_key(&sample.thread) {
                take_over(session, *own_tid, threads, recorder);
            }
            // Otherwise it is a late sample of an earlier session.
            if let Some(watched) = threads.get_mut(&sample.thread) {
                let stack = |recorder: &mut Recorder| match (frames, sample.occasion) {
                    ([], Occasion::Signal { .. }) => recorder.unsampled("walking the stack was not safe"),
                    (frames, Occasion::Signal { .. }) => recorder.stack(frames),
                    // It only shows that the JVM's slow path was taken, which the sampling itself causes.
                    ([Frame::Stub(_), frames @ ..] | frames, _) => recorder.stack(frames),
                };
                watched.record(sample, stack(recorder), recorder);
            }
        });
        while let Ok(note) = self.inbox.try_recv() {
            self.take(note);
        }
        let Self { threads, recorder, .. } = self;
        for mut watched in ended.iter().filter(|_| is_complete).filter_map(|serial| threads.remove(serial)) {
            watched.report_losses(None, recorder);
            watched.close_wall(true, recorder);
            recorder.forget(&watched.thread);
        }
        was_crowded
    }

    fn take(&mut self, note: Note) {
        let Self { threads, recorder, .. } = self;
        match note {
            Note::Unbuffered(sample) => {
                if let Some(watched) = threads.get_mut(&sample.thread) {
                    watched.record(sample, recorder.unsampled("the buffers were full"), recorder);
                }
            }
            Note::Pause(pause) => self.runtime.add(*pause, recorder),
            Note::Parked(period, parked) => self.parked.add(period, parked, recorder),
            Note::Holding(contended, holder) => {
                let named = |(holder, frames): (Holder, Vec<Frame>)| {
                    let thread = match holder {
                        Holder::Platform(serial) => recorder.thread(&threads.get(&serial)?.thread),
                        Holder::Virtual(identity) => recorder.virtual_thread(&identity, true),
                    };
                    Some((thread, recorder.stack(&frames)))
                };
                let holder = holder.and_then(named);
                recorder.holding(contended, holder);
            }
            Note::Deadlocks(check) => recorder.note_deadlocks(check),
        }
    }

    fn round(&mut self) {
        let (agent, now) = (self.session.agent, clocks::now());
        let stride = (1 + self.idle_threads / IDLE_CLOCKS_A_ROUND) as u64;
        let (mut idle_threads, mut walks) = (0, 0u32);
        self.rounds += 1;
        // Each of these reads misses the cache. In a loop of their own, the misses overlap.
        for watched in self.threads.values_mut() {
            watched.rest.take_if(|rest| agent.vm().anchor(rest.thread) != Some(rest.anchor));
        }
        for (serial, watched) in &mut self.threads {
            idle_threads += usize::from(watched.rest.is_some());
            if watched.rest.is_some()
                && !(self.rounds + serial.0).is_multiple_of(stride)
                && watched.wall.as_mut().is_none_or(|wall| wall.prolong(watched.cpu_time, now))
            {
                continue;
            }
            watched.rest = None;
            let thread = &*watched.thread;
            if thread.has_ended() {
                continue;
            }
            watched.wall.take_if(|_| self.session.is_inspector(thread.tid));
            // Before the clock, so that a thread that wakes in between is not taken to rest.
            let is_idle = now - watched.worked_at > IDLE_AFTER;
            let rest = thread
                .slot
                .java_thread()
                .filter(|_| is_idle)
                .and_then(|thread| Some(Rest { thread, anchor: agent.vm().anchor(thread)? }));
            let Some(cpu_time) = clocks::cpu_time(thread.tid) else {
                self.session.registry.remove(thread);
                continue;
            };
            let has_worked = cpu_time != watched.cpu_time;
            if has_worked {
                (watched.cpu_time, watched.worked_at) = (cpu_time, now);
            }
            let is_long_idle = now - watched.worked_at > DESCRIPTORS_KEPT_FOR;
            if has_worked || is_long_idle {
                self.engine.adapt(thread, cpu_time, has_worked);
            }
            if let Some(wall) = &mut watched.wall {
                walks += u32::from(
                    wall.sample(thread, cpu_time, now, &mut self.observer, &mut self.recorder) && has_worked,
                );
                if is_long_idle {
                    wall.activity = ActivityFile::default();
                }
            }
            let is_blocked = watched.wall.as_ref().is_none_or(WallClock::is_blocked);
            watched.rest = rest.filter(|_| is_blocked && !has_worked);
        }
        self.idle_threads = idle_threads;
        self.walks_a_round += (f64::from(walks) - self.walks_a_round) / 8.0;
        let since = std::mem::replace(&mut self.last_round, now);
        self.follow_waits(since, now);
    }

    /// Samples the holders of the locks that threads wait for, and counts the threads that wait for the collector.
    fn follow_waits(&mut self, since: Nanos, now: Nanos) {
        let (agent, mut contention) = (self.session.agent, Contention::default());
        for Watched { thread, wall, .. } in self.threads.values() {
            let Some(wall) = wall.as_ref().filter(|_| !thread.has_ended()) else { continue };
            if let Some(thread) = thread.slot.java_thread().filter(|_| wall.may_await_lock()) {
                contention.add(agent.awaited(thread), 1);
            }
            if wall.is_stalled() {
                self.runtime.add_stall(now - since);
            }
        }
        // Only the inspector can find a virtual thread.
        contention.sample_holders(self.session, &mut self.observer, (since, now), &mut |_, _| None);
    }

    fn flush(&mut self, now: Nanos, is_last: bool) -> io::Result<()> {
        let options = &self.session.options;
        let ends_chunk =
            is_last || self.recorder.is_full() || self.recorder.age(now) >= options.rotate.into();
        let interval = Nanos::from(options.interval);
        // At the end there is no next sample. Head starts make up for one interval.
        let overdue = if is_last {
            interval.times(2.0)
        } else {
            interval.times(OVERDUE_INTERVALS).max(OVERDUE_AT_LEAST)
        };
        for watched in self.threads.values_mut() {
            watched.report_losses(Some(overdue), &mut self.recorder);
            match &mut watched.wall {
                Some(wall) if !ends_chunk => wall.flush(&watched.thread, &mut self.recorder),
                _ => watched.close_wall(is_last, &mut self.recorder),
            }
        }
        self.parked.flush(ends_chunk, &mut self.recorder);
        self.runtime.flush(now, is_last, &mut self.recorder);
        let wall_interval = options.wall.map(|_| self.round_interval());
        let sampling =
            Sampling { cpu_engine: self.engine.name(), wall_interval, events: self.session.events };
        self.recorder.flush(now, sampling)?;
        if ends_chunk && !is_last { self.recorder.rotate(now) } else { Ok(()) }
    }
}

fn take_over(
    session: &Session,
    own_tid: Tid,
    threads: &mut HashMap<Serial, Watched>,
    recorder: &mut Recorder,
) {
    for thread in session.registry.take_new() {
        recorder.unsampled_cpu_time(&thread, thread.unseen_cpu_time, "the thread had not been found yet");
        let wall =
            session.options.wall.filter(|_| thread.tid != own_tid).map(|_| WallClock::new(thread.seen_at));
        let cpu_time = clocks::cpu_time(thread.tid).unwrap_or_default();
        threads
            .insert(thread.serial, Watched { wall, cpu_time, worked_at: thread.seen_at, rest: None, thread });
    }
}

impl Watched {
    fn record(
        &mut self,
        Sample { time, occasion, .. }: Sample,
        stack: jetlag_jfr::Key,
        recorder: &mut Recorder,
    ) {
        let thread = &*self.thread;
        match occasion {
            Occasion::Signal { cpu_time, awaited, held } => {
                recorder.cpu_sample(thread, time, cpu_time, stack);
                if let Some((wall, awaited)) = self.wall.as_mut().zip(awaited) {
                    wall.answer(thread, time, (stack, awaited), recorder);
                }
                if let Some((contended, holds)) = held {
                    let holder = holds.then(|| (recorder.thread(thread), stack));
                    recorder.holding(contended, holder);
                }
            }
            Occasion::Allocation { class, bytes } => recorder.allocation(thread, time, stack, (class, bytes)),
            Occasion::Exception { class, count } => recorder.exception(thread, time, stack, (class, count)),
        }
    }

    fn report_losses(&self, overdue: Option<Nanos>, recorder: &mut Recorder) {
        let slot = self.thread.slot;
        recorder.unsampled_cpu_time(
            &self.thread,
            Nanos(slot.unbuffered.swap(0, Ordering::Relaxed)),
            "the buffers were full",
        );
        if overdue.is_some_and(|overdue| slot.unaccounted(self.cpu_time) > overdue) {
            recorder.unsampled_cpu_time(&self.thread, slot.take(self.cpu_time), "the thread got no signal");
        }
    }

    fn close_wall(&mut self, is_last: bool, recorder: &mut Recorder) {
        if let Some(wall) = &mut self.wall {
            if is_last {
                wall.give_up(&self.thread, recorder);
            }
            wall.close(&self.thread, recorder);
        }
    }
}
