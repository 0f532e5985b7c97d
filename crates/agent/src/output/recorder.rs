//! The chunk that is being written. All tables go with it, which is what bounds the agent's memory.

use std::io;

use jetlag_agent_protocol::Options;
use jetlag_jfr::{ChunkWriter, Clock, Datum, Key};
use jetlag_walker::{Class, Frame};

use super::deadlocks::Deadlocks;
use super::files::Files;
use super::holders::Holders;
use super::stacks::{Context, Stacks};
use super::symbols::Symbols;
use super::threads::Threads;
use super::{Run, State, exhaustion, runtime, schema};
use crate::control::Agent;
use crate::jvm::threads::JavaIdentity;
use crate::sampling::events::{Availability, Events};
use crate::sampling::lanes::STACK_DEPTH;
use crate::sampling::registry::Thread;
use crate::system::clocks::{self, Nanos};
use crate::system::libraries;

const MAX_TABLE_BYTES: usize = 6 << 20;

/// Chunks follow each other to the nanosecond, until the system's clock has been set by more than this.
const CLOCK_TOLERANCE: Nanos = Nanos::millis(1);

pub struct Sampling {
    pub cpu_engine: &'static str,
    /// Longer than was asked for, when many threads are busy.
    pub wall_interval: Option<Nanos>,
    pub events: Events,
}

pub struct Recorder {
    pub(super) agent: &'static Agent,
    cpu_interval: Nanos,
    files: Files,
    symbols: Symbols,
    library_changes: u64,
    /// From the monotonic clock, whose readings are our ticks, to Unix time.
    clock_offset: Nanos,
    start: Nanos,
    pub(super) writer: ChunkWriter,
    stacks: Stacks,
    threads: Threads,
    pub(super) holders: Holders,
    pub(super) deadlocks: Deadlocks,
}

fn new_chunk(agent: &Agent, start: Nanos, clock_offset: Nanos) -> ChunkWriter {
    let mut writer = schema::new_chunk(chunk_clock(start, clock_offset));
    runtime::begin_chunk(&mut writer, &agent.gauges, start);
    writer
}

pub(super) fn chunk_clock(start: Nanos, clock_offset: Nanos) -> Clock {
    Clock { start_nanos: (start + clock_offset).0, start_ticks: start.0, ticks_per_second: Nanos::SECOND.0 }
}

/// The best of a few readings, since we may lose the CPU between the two clocks.
pub(super) fn clock_offset() -> Nanos {
    (0..3).map(|_| clocks::unix_time() - clocks::now()).max().unwrap_or_default()
}

impl Recorder {
    pub fn new(agent: &'static Agent, options: &Options) -> io::Result<Self> {
        let (start, clock_offset) = (clocks::now(), clock_offset());
        let mut recorder = Self {
            agent,
            cpu_interval: options.interval.into(),
            files: Files::new(options)?,
            symbols: Symbols::new(agent.memory),
            library_changes: 0,
            clock_offset,
            start,
            writer: new_chunk(agent, start, clock_offset),
            stacks: Stacks::default(),
            threads: Threads::default(),
            holders: Holders::default(),
            deadlocks: Deadlocks::default(),
        };
        recorder.notice_libraries();
        Ok(recorder)
    }

    pub fn notice_libraries(&mut self) {
        let changes = libraries::changes();
        if std::mem::replace(&mut self.library_changes, changes) != changes {
            let loaded = libraries::loaded();
            self.agent.libraries.publish(&loaded);
            self.symbols.set_libraries(loaded);
            self.stacks.forget_places();
        }
    }

    pub fn thread(&mut self, thread: &Thread) -> Key {
        self.threads.key(thread)
    }

    /// `is_alone` is false for one that stands for others too.
    pub fn virtual_thread(&mut self, thread: &JavaIdentity, is_alone: bool) -> Key {
        self.threads.virtual_key(&mut self.writer, thread, is_alone)
    }

    pub fn class(&mut self, class: Option<Class>) -> Key {
        let mut context = Context { agent: self.agent, writer: &mut self.writer, symbols: &mut self.symbols };
        class.and_then(|class| self.stacks.class(&mut context, class)).unwrap_or(Key(0))
    }

    pub fn stack(&mut self, frames: &[Frame]) -> Key {
        self.stacks.stack(
            &mut Context { agent: self.agent, writer: &mut self.writer, symbols: &mut self.symbols },
            frames,
        )
    }

    /// A stack for time of which no more is known.
    pub fn unsampled(&mut self, reason: &str) -> Key {
        let mut context = Context { agent: self.agent, writer: &mut self.writer, symbols: &mut self.symbols };
        self.stacks.marker(&mut context, &format!("[not sampled: {reason}]"))
    }

    pub fn cpu_sample(&mut self, thread: &Thread, time: Nanos, cpu_time: Nanos, stack: Key) {
        if cpu_time > Nanos::ZERO {
            let [thread, stack, state] =
                [self.threads.key(thread), stack, Key(State::Running as u64)].map(Datum::Reference);
            self.writer.event(
                schema::CPU_SAMPLE,
                &[Datum::Integer(time.0), thread, stack, state, Datum::Integer(cpu_time.0)],
            );
        }
    }

    pub fn unsampled_cpu_time(&mut self, thread: &Thread, cpu_time: Nanos, reason: &str) {
        if cpu_time > Nanos::ZERO {
            let stack = self.unsampled(reason);
            self.cpu_sample(thread, clocks::now(), cpu_time, stack);
        }
    }

    pub fn wall_run_of(&mut self, thread: &Thread, run: &Run) {
        if run.period.samples > 0 {
            let thread = self.threads.key(thread);
            self.wall_run(thread, run);
        }
    }

    pub fn wall_run(&mut self, thread: Key, run: &Run) {
        let Run { period, stack, state, class, ref place, wakeups, thread_time } = *run;
        if period.samples > 0 {
            // 0 stands for the duration, which is that of nearly all.
            let thread_time = thread_time.filter(|time| *time != period.length()).unwrap_or_default();
            let [start, length, samples, wakeups, thread_time] =
                [period.start.0, period.length().0, period.samples.into(), wakeups.into(), thread_time.0]
                    .map(Datum::Integer);
            let [thread, stack, state, class] =
                [thread, stack, Key(state as u64), class].map(Datum::Reference);
            let fields = [
                start,
                length,
                thread,
                stack,
                state,
                samples,
                Datum::Text(place.clone()),
                class,
                wakeups,
                thread_time,
            ];
            self.writer.event(schema::WALL_SAMPLE, &fields);
        }
    }

    pub fn allocation(&mut self, thread: &Thread, time: Nanos, stack: Key, object: (Option<Class>, i64)) {
        self.weighed(schema::ALLOCATION_SAMPLE, thread, time, stack, object);
    }

    pub fn exception(&mut self, thread: &Thread, time: Nanos, stack: Key, exception: (Option<Class>, i64)) {
        self.weighed(schema::EXCEPTION_SAMPLE, thread, time, stack, exception);
    }

    fn weighed(
        &mut self,
        event: &str,
        thread: &Thread,
        time: Nanos,
        stack: Key,
        (class, weight): (Option<Class>, i64),
    ) {
        let [thread, stack, class] =
            [self.threads.key(thread), stack, self.class(class)].map(Datum::Reference);
        self.writer.event(event, &[Datum::Integer(time.0), thread, stack, class, Datum::Integer(weight)]);
    }

    /// The thread has ended.
    pub fn forget(&mut self, thread: &Thread) {
        self.threads.forget(&mut self.writer, thread);
    }

    pub fn age(&self, now: Nanos) -> Nanos {
        now - self.start
    }

    pub fn is_full(&self) -> bool {
        self.writer.size() as u64 > self.files.chunk_limit() || self.stacks.memory_bytes() > MAX_TABLE_BYTES
    }

    pub fn flush(&mut self, now: Nanos, sampling: Sampling) -> io::Result<()> {
        self.flush_holders();
        self.flush_deadlocks();
        let availability = |availability: Availability| match availability {
            Availability::On => schema::text("on"),
            Availability::Off => schema::text("off"),
            Availability::Taken => schema::text("taken"),
        };
        let is_used = self.agent.uses_virtual_threads();
        let fields = [
            Datum::Integer(now.0 - 1),
            schema::text(env!("CARGO_PKG_VERSION")),
            Datum::Integer(std::process::id().into()),
            schema::text(sampling.cpu_engine),
            Datum::Integer(self.cpu_interval.0),
            Datum::Integer(sampling.wall_interval.unwrap_or_default().0),
            Datum::Boolean(self.agent.has_debug_information_from_start),
            Datum::Integer(STACK_DEPTH as i64),
            Datum::Integer(self.files.lost_chunks as i64),
            Datum::Text(is_used.map(|is_used| if is_used { "used" } else { "unused" }.to_owned())),
            availability(sampling.events.allocations),
            availability(sampling.events.exceptions),
        ];
        self.writer.event(schema::SAMPLING, &fields);
        for (resource, time) in exhaustion::take().filter(|(_, time)| *time + Nanos::SECOND >= self.start) {
            self.writer.event(schema::OUT_OF_MEMORY, &[Datum::Integer(time.0), schema::text(resource)]);
        }
        self.threads.flush(&mut self.writer);
        self.files.write(&self.writer.flush(self.age(now).0))
    }

    /// Starts the next chunk at the instant of the last flush.
    pub fn rotate(&mut self, now: Nanos) -> io::Result<()> {
        let offset = clock_offset();
        if (offset - self.clock_offset).0.abs() > CLOCK_TOLERANCE.0 {
            self.clock_offset = offset;
        }
        (self.start, self.writer) = (now, new_chunk(self.agent, now, self.clock_offset));
        (self.stacks, self.threads, self.holders) = Default::default();
        self.deadlocks.begin_chunk();
        self.files.finish_chunk()
    }
}
