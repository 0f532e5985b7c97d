//! The tracer's chunks. They are its own, so that a flood of calls never holds up the sampler.

use std::io;

use hashbrown::HashMap;
use jetlag_agent_protocol::{Options, Pattern, trace_chunk_file};
use jetlag_instrument::MethodNumber;
use jetlag_jfr::{ChunkWriter, Datum, FieldDefinition as Field, Key};

use super::files::Files;
use super::methods::Methods;
use super::recorder::{chunk_clock, clock_offset};
use super::schema::{self, METHOD, NONE, STRING, THREAD};
use crate::system::clocks::{self, Nanos};
use crate::tracing::{self, Call, Coverage, Cut, Totals, TracedThread};

/// JDK 25's event, with two more fields.
const CALL: &str = "jdk.MethodTrace";
const TOTALS: &str = "jetlag.CallTotals";
const SKIPPED: &str = "jetlag.NotTraced";
const TRACING: &str = "jetlag.Tracing";

pub struct TraceRecorder {
    files: Files,
    patterns: String,
    budget: u64,
    rotate: Nanos,
    began: Nanos,
    /// Read once, since a step between chunks would move a call out of its caller.
    clock_offset: Nanos,
    chunk: Chunk,
}

struct Chunk {
    start: Nanos,
    writer: ChunkWriter,
    methods: Methods,
    method_keys: HashMap<MethodNumber, Key>,
    thread_keys: HashMap<i64, Key>,
}

fn joined(patterns: &[Pattern]) -> String {
    patterns.iter().map(Pattern::to_string).collect::<Vec<String>>().join(" ")
}

impl TraceRecorder {
    pub fn new(options: &Options) -> io::Result<Self> {
        let (files, began) = (Files::new(options)?.named(trace_chunk_file), clocks::now());
        let (patterns, budget, rotate) =
            (joined(&options.trace), options.trace_budget, options.rotate.into());
        let clock_offset = clock_offset();
        Ok(Self {
            files,
            patterns,
            budget,
            rotate,
            began,
            clock_offset,
            chunk: Chunk::new(began, clock_offset),
        })
    }

    pub fn calls(&mut self, thread: &TracedThread, calls: &[Call]) {
        if calls.is_empty() {
            return;
        }
        let (event, thread) = (self.chunk.writer.type_id(CALL), self.chunk.thread(thread));
        for call in calls {
            let [start, duration, unrecorded] =
                [call.start, call.duration, call.unrecorded].map(|time| time.0 as u64);
            let method = self.chunk.method(call.method);
            self.chunk
                .writer
                .numeric_event(event, [start, duration, thread.0, method.0, unrecorded, call.ending as u64]);
        }
    }

    /// `thread` is None for all virtual threads together.
    pub fn totals(
        &mut self,
        thread: Option<&TracedThread>,
        since: Nanos,
        totals: HashMap<MethodNumber, Totals>,
    ) {
        for (method, Totals { calls, base, cumulative, sum, longest }) in totals {
            let thread = thread.map_or(NONE, |thread| Datum::Reference(self.chunk.thread(thread)));
            let when = [since, clocks::now() - since].map(|time| Datum::Integer(time.0));
            let what = [thread, Datum::Reference(self.chunk.method(method)), Datum::Integer(calls)];
            let times = [base, cumulative, sum, longest].map(|time| Datum::Integer(time.0));
            self.chunk.writer.event(TOTALS, &[&when[..], &what, &times].concat());
        }
    }

    pub fn is_full(&self) -> bool {
        self.chunk.writer.size() as u64 > self.files.chunk_limit()
    }

    pub fn flush(&mut self, coverage: Coverage, cut: Option<Cut>) -> io::Result<()> {
        let (now, is_full, writer) = (clocks::now(), self.is_full(), &mut self.chunk.writer);
        let time = Datum::Integer(now.0 - 1);
        for (name, reason) in &coverage.newly_skipped {
            writer.event(SKIPPED, &[time.clone(), schema::text(name), schema::text(reason)]);
        }
        let state = [
            time,
            Datum::Integer(std::process::id().into()),
            Datum::Integer(self.began.0),
            schema::text(&self.patterns),
            schema::text(&joined(&coverage.unmatched)),
            Datum::Integer(coverage.traced_methods as i64),
            Datum::Integer(coverage.skipped as i64),
            Datum::Integer(self.budget as i64),
            Datum::Integer(cut.map_or(i64::MIN, |cut| cut.time.0)),
            Datum::Boolean(cut.is_some_and(|cut| cut.is_overrun)),
            Datum::Integer(self.files.lost_chunks as i64),
        ];
        writer.event(TRACING, &state);
        let age = now - self.chunk.start;
        self.files.write(&writer.flush(age.0))?;
        if is_full || age >= self.rotate {
            self.chunk = Chunk::new(now, self.clock_offset);
            self.files.finish_chunk()?;
        }
        Ok(())
    }
}

impl Chunk {
    fn new(start: Nanos, clock_offset: Nanos) -> Self {
        // With the sampler's events too, so that ours get ids of their own.
        let mut writer = schema::new_chunk(chunk_clock(start, clock_offset));
        define_events(&mut writer);
        let (methods, method_keys, thread_keys) = Default::default();
        Self { start, writer, methods, method_keys, thread_keys }
    }

    #[inline]
    fn method(&mut self, number: MethodNumber) -> Key {
        *self.method_keys.entry(number).or_insert_with(|| {
            tracing::name_of(number)
                .map_or(Key(0), |name| self.methods.traced(&mut self.writer, &name[0], &name[1]))
        })
    }

    fn thread(&mut self, thread: &TracedThread) -> Key {
        let next = Key(self.thread_keys.len() as u64 + 1);
        *self.thread_keys.entry(thread.java_id).or_insert_with(|| {
            let (name, os_id) = (schema::text(&thread.name), thread.tid.map_or(0, |tid| tid.0.into()));
            let fields = [name.clone(), Datum::Integer(os_id), name, Datum::Integer(thread.java_id), NONE];
            self.writer.constant(
                THREAD,
                next,
                &[&fields[..], &[Datum::Boolean(thread.tid.is_none())]].concat(),
            );
            next
        })
    }
}

fn define_events(writer: &mut ChunkWriter) {
    let (instant, span) = (|name| Field::timestamp(name, "TICKS"), |name| Field::timespan(name, "TICKS"));
    let (number, text) = (|name| Field::inline(name, "long"), |name| Field::inline(name, STRING));
    let (thread, method) = (Field::pooled("eventThread", THREAD), Field::pooled("method", METHOD));
    let call = [instant("startTime"), span("duration"), thread, method];
    writer.define_event(CALL, [&call[..], &[span("unrecordedCallees"), number("ending")]].concat());
    let times = ["base", "cumulative", "sum", "maximum"].map(span);
    writer.define_event(TOTALS, [&call[..], &[number("calls")], &times].concat());
    writer.define_event(SKIPPED, vec![instant("startTime"), text("name"), text("reason")]);
    let state = vec![
        instant("startTime"),
        number("pid"),
        instant("began"),
        text("patterns"),
        text("unmatchedPatterns"),
        number("tracedMethods"),
        number("skipped"),
        number("budget"),
        instant("cutAt"),
        Field::inline("overrun", "boolean"),
        number("lostChunks"),
    ];
    writer.define_event(TRACING, state);
}
