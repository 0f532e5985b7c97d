//! The chunk that is being written. All tables go with it, which is what bounds the agent's memory.

use std::io;

use jetlag_agent_protocol::Options;
use jetlag_jfr::{ChunkWriter, Clock, Datum, Key};
use jetlag_walker::Frame;

use super::files::Files;
use super::stacks::{Context, Stacks};
use super::symbols::Symbols;
use super::threads::Threads;
use super::{Run, State, exhaustion, schema};
use crate::control::Agent;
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
}

pub struct Recorder {
    agent: &'static Agent,
    cpu_interval: Nanos,
    files: Files,
    symbols: Symbols,
    library_changes: u64,
    /// From the monotonic clock, whose readings are our ticks, to Unix time.
    clock_offset: Nanos,
    start: Nanos,
    writer: ChunkWriter,
    stacks: Stacks,
    threads: Threads,
}

fn new_chunk(start: Nanos, clock_offset: Nanos) -> ChunkWriter {
    schema::new_chunk(chunk_clock(start, clock_offset))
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
            writer: new_chunk(start, clock_offset),
            stacks: Stacks::default(),
            threads: Threads::default(),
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

    pub fn wall_run(&mut self, thread: &Thread, run: &Run) {
        if run.period.samples > 0 {
            let [start, length, samples] =
                [run.period.start.0, run.period.length().0, run.period.samples.into()].map(Datum::Integer);
            let [thread, stack, state] =
                [self.threads.key(thread), run.stack, Key(run.state as u64)].map(Datum::Reference);
            self.writer.event(
                schema::WALL_SAMPLE,
                &[start, length, thread, stack, state, samples, Datum::Text(run.place.clone())],
            );
        }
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
        let is_used = self.agent.virtual_threads.as_ref().and_then(|class| class.is_used(&self.agent.memory));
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
        (self.start, self.writer) = (now, new_chunk(now, self.clock_offset));
        (self.stacks, self.threads) = Default::default();
        self.files.finish_chunk()
    }
}
