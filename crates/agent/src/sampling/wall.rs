//! One thread's wall-clock samples.
//!
//! A blocked thread is walked from outside. One whose CPU time has not moved is not walked at all, and its run of equal
//! samples grows longer.

use std::sync::atomic::Ordering;

use jetlag_jfr::Key;
use jetlag_walker::Awaited;

use super::observer::{ALLOCATION_STALL, Blocked, Observer};
use super::registry::Thread;
use crate::output::{Period, Recorder, Run, State};
use crate::system::clocks::{self, Nanos};
use crate::system::procfs::{self, Activity, ActivityFile};
use crate::system::signals;

/// A thread that has not answered by then has the signal blocked, or is starved.
const ANSWER_PATIENCE: Nanos = Nanos::millis(2000);

pub struct WallClock {
    pub activity: ActivityFile,
    /// Samples stand for the time up to here.
    covered_until: Nanos,
    /// The thread's CPU time when it was last walked while blocked.
    blocked_at: Option<Nanos>,
    /// The same for any sample, whatever the chunk.
    last_cpu_time: Option<Nanos>,
    /// Whether it last stood in a wait for something that a thread can hold.
    awaits_lock: bool,
    run: Option<Run>,
    /// How much of the same run has been written already.
    written: Nanos,
    /// Periods whose stack the thread has been asked for.
    unanswered: Vec<(Period, State)>,
    /// Its CPU time and its time in the run queue, when it was last found runnable.
    scheduling: Option<(Nanos, Nanos)>,
    /// The part of a sample that it has spent in the run queue, and that no sample has shown yet.
    queued_share: f64,
}

impl WallClock {
    pub fn new(start: Nanos) -> Self {
        let (blocked_at, run, scheduling, unanswered) = (None, None, None, Vec::new());
        Self {
            activity: ActivityFile::default(),
            covered_until: start,
            blocked_at,
            last_cpu_time: None,
            awaits_lock: false,
            run,
            written: Nanos::ZERO,
            unanswered,
            scheduling,
            queued_share: 0.0,
        }
    }

    pub fn is_blocked(&self) -> bool {
        self.blocked_at.is_some()
    }

    pub fn may_await_lock(&self) -> bool {
        self.awaits_lock || !self.is_blocked()
    }

    pub fn is_stalled(&self) -> bool {
        self.is_blocked()
            && self.run.as_ref().is_some_and(|run| run.place.as_deref() == Some(ALLOCATION_STALL))
    }

    fn period_until(&self, now: Nanos) -> Period {
        Period { start: self.covered_until, end: now.max(self.covered_until), samples: 1 }
    }

    /// Adds a sample to the open run. False if the thread has run since its last walk, or there is no run.
    pub fn prolong(&mut self, cpu_time: Nanos, now: Nanos) -> bool {
        let period = self.period_until(now);
        let Some(run) = self.run.as_mut().filter(|_| self.blocked_at == Some(cpu_time)) else { return false };
        run.period.lengthen(period);
        self.covered_until = period.end;
        true
    }

    /// Takes one sample, which stands for the time since the last. True if that took a walk.
    pub fn sample(
        &mut self,
        thread: &Thread,
        cpu_time: Nanos,
        now: Nanos,
        observer: &mut Observer,
        recorder: &mut Recorder,
    ) -> bool {
        if self.prolong(cpu_time, now) {
            return false;
        }
        let period = self.period_until(now);
        self.covered_until = period.end;
        let has_run = self.last_cpu_time.replace(cpu_time).is_some_and(|last| last != cpu_time);
        if self.unanswered.first().is_some_and(|(first, _)| now - first.end > ANSWER_PATIENCE) {
            self.give_up(thread, recorder);
        }
        // A thread that wakes during the first attempt may be blocked again by the second.
        for cpu_time in [Some(cpu_time), None] {
            let Some(cpu_time) = cpu_time.or_else(|| clocks::cpu_time(thread.tid)) else { return false };
            let activity = self.activity.read(thread.tid, &observer.agent.memory);
            let was_blocked = matches!(activity, Some(Activity::Blocked(..)));
            if let Some(Blocked { frames, state, awaited, is_settled, place }) =
                observer.blocked(thread, cpu_time, activity)
            {
                let stack = recorder.stack(frames);
                let earlier = self.run.as_ref().filter(|run| !is_settled && run.stack == stack);
                let class = earlier.map_or_else(|| recorder.class(awaited.class), |run| run.class);
                // The JVM wakes a monitor's waiters now and then, only to look again.
                let wakeups = u32::from(has_run && state != State::Lock);
                self.add(
                    thread,
                    Run { period, stack, state, class, place, wakeups, thread_time: None },
                    recorder,
                );
                (self.blocked_at, self.awaits_lock) =
                    (is_settled.then_some(cpu_time), awaited.lock.is_some());
                return true;
            } else if !was_blocked {
                break;
            }
        }
        let state = self.runnable_state(thread, cpu_time);
        self.blocked_at = None;
        self.unanswered.push((period, state));
        thread.slot.wants_wall_sample.store(true, Ordering::Release);
        signals::request(thread.tid, thread.number);
        true
    }

    /// Whether a thread is on a CPU right now says little, since we may be the one who took it. The scheduler
    /// counts both times exactly, so samples are dealt out in their proportion.
    fn runnable_state(&mut self, thread: &Thread, cpu_time: Nanos) -> State {
        let Some(queued) = procfs::time_in_run_queue(thread.tid) else { return State::Running };
        let (earlier_cpu_time, earlier_queued) =
            self.scheduling.replace((cpu_time, queued)).unwrap_or_default();
        let (ran, queued) = ((cpu_time - earlier_cpu_time).0 as f64, (queued - earlier_queued).0 as f64);
        // A wait is only counted when it ends, so one that still goes on shows as a clock that stands.
        if ran <= 0.0 {
            return State::WaitingForCpu;
        }
        self.queued_share += queued / (ran + queued);
        if self.queued_share < 0.5 {
            return State::Running;
        }
        self.queued_share -= 1.0;
        State::WaitingForCpu
    }

    /// The thread has taken the sample that it was asked for.
    pub fn answer(
        &mut self,
        thread: &Thread,
        time: Nanos,
        (stack, awaited): (Key, Awaited),
        recorder: &mut Recorder,
    ) {
        let answered = self.unanswered.partition_point(|(period, _)| period.end <= time);
        // A thread that has been woken, or that spins, is still waiting for its lock.
        let class = recorder.class(awaited.lock.and(awaited.class));
        for (period, state) in self.unanswered.drain(..answered).collect::<Vec<_>>() {
            let state = if State::of_entering(awaited) { State::Lock } else { state };
            self.add(
                thread,
                Run { period, stack, state, class, place: None, wakeups: 0, thread_time: None },
                recorder,
            );
        }
    }

    pub fn give_up(&mut self, thread: &Thread, recorder: &mut Recorder) {
        if !self.unanswered.is_empty() {
            let stack = recorder.unsampled("the thread did not take the signal");
            self.answer(thread, self.covered_until, (stack, Awaited::default()), recorder);
        }
    }

    fn add(&mut self, thread: &Thread, next: Run, recorder: &mut Recorder) {
        match &mut self.run {
            Some(run) if run.is_continued_by(&next) => {
                run.period.lengthen(next.period);
                run.wakeups += next.wakeups;
            }
            // A late answer, for a time before the run that is open.
            Some(run) if run.period.end > next.period.start => recorder.wall_run_of(thread, &next),
            _ => {
                self.close(thread, recorder);
                self.run = Some(next);
            }
        }
    }

    /// Writes what there is of a run each time that it has doubled. So little is lost with a JVM that is killed,
    /// and an idle thread still takes few events.
    pub fn flush(&mut self, thread: &Thread, recorder: &mut Recorder) {
        if let Some(run) = self.run.as_mut().filter(|run| run.period.length() >= self.written) {
            recorder.wall_run_of(thread, run);
            self.written = self.written + run.period.length();
            run.restart();
        }
    }

    /// A run's stack belongs to one chunk, so the thread is walked anew after this.
    pub fn close(&mut self, thread: &Thread, recorder: &mut Recorder) {
        self.run.take().inspect(|run| recorder.wall_run_of(thread, run));
        (self.written, self.blocked_at) = (Nanos::ZERO, None);
    }
}
