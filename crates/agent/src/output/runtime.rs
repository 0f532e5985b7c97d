//! The events that say what the JVM is, and what it does beside running the program.

use jetlag_jfr::{ChunkWriter, Datum, FieldDefinition as Field};

use super::Recorder;
use super::schema::{STRING, text};
use crate::runtime::collections::Collection;
use crate::runtime::{Gauges, Reading};
use crate::system::clocks::Nanos;

/// It has the JDK's shape, so whatever takes secrets out of a recording knows it.
const JVM: &str = "jdk.JVMInformation";
const CONFIGURATION: &str = "jetlag.Configuration";
const COLLECTION: &str = "jetlag.Collection";
const PAUSE: &str = "jetlag.Pause";
const READINGS: &str = "jetlag.Readings";

/// The least number stands for "not available".
fn number(value: Option<u64>) -> Datum {
    Datum::Integer(value.map_or(i64::MIN, |value| value as i64))
}

pub(super) fn begin_chunk(writer: &mut ChunkWriter, gauges: &Gauges, now: Nanos) {
    let (start, duration) = (Field::timestamp("startTime", "TICKS"), Field::timespan("duration", "TICKS"));
    let (string, long) = (|name| Field::inline(name, STRING), |name| Field::inline(name, "long"));
    let nanos = |name| Field::timespan(name, "NANOSECONDS");
    let mut write = |event: &str, fields: Vec<(Field, Datum)>| {
        let (fields, values): (Vec<Field>, Vec<Datum>) =
            [(start.clone(), Datum::Integer(now.0))].into_iter().chain(fields).unzip();
        writer.define_event(event, fields);
        writer.event(event, &values);
    };
    let (facts, [young, old]) = (&gauges.facts, gauges.collector.generations());
    let jvm = vec![
        (string("jvmName"), text(facts.version.split(" (").next().unwrap_or_default())),
        (string("jvmVersion"), text(&facts.version)),
        (string("jvmArguments"), text(&facts.options)),
        (string("jvmFlags"), Datum::Text(None)),
        (string("javaArguments"), text(&facts.main)),
        (Field::timestamp("jvmStartTime", "MILLISECONDS_SINCE_EPOCH"), number(facts.started_millis)),
        (long("pid"), Datum::Integer(std::process::id().into())),
    ];
    write(JVM, jvm);
    let configuration = vec![
        (string("osVersion"), Datum::Text(facts.os.clone())),
        (long("hwThreads"), number(Some(facts.hardware_threads))),
        (long("effectiveCpuCount"), number(facts.processors)),
        (string("youngCollector"), text(young)),
        (string("oldCollector"), text(old)),
        (long("parallelGCThreads"), number(facts.gc_threads)),
        (long("maxSize"), number(facts.max_heap_bytes)),
        (Field::inline("recordsCollections", "boolean"), Datum::Boolean(gauges.sees_pauses)),
    ];
    write(CONFIGURATION, configuration);

    let pause = vec![start.clone(), duration, long("gcId")];
    let rest = [
        string("name"),
        string("cause"),
        nanos("sumOfPauses"),
        nanos("longestPause"),
        long("heapBefore"),
        long("heapAfter"),
    ];
    writer.define_event(COLLECTION, [&pause[..], &rest].concat());
    writer.define_event(PAUSE, pause);
    let readings = Reading::NAMES.map(|name| if name.ends_with("Time") { nanos(name) } else { long(name) });
    writer.define_event(READINGS, [&[start][..], &readings].concat());
}

impl Recorder {
    pub fn collection(&mut self, id: i64, collection: &Collection) {
        let Collection { name, cause, start, end, pauses, heap_before, heap_after } = collection;
        let lengths = || pauses.iter().map(|(_, length)| length.0);
        let [start, length, id, paused, longest] =
            [start.0, (*end - *start).0, id, lengths().sum(), lengths().max().unwrap_or(0)]
                .map(Datum::Integer);
        for (start, length) in pauses {
            self.writer.event(PAUSE, &[Datum::Integer(start.0), Datum::Integer(length.0), id.clone()]);
        }
        let (cause, [before, after]) = (Datum::Text(cause.clone()), [*heap_before, *heap_after].map(number));
        self.writer
            .event(COLLECTION, &[start, length, id, text(name), cause, paused, longest, before, after]);
    }

    pub fn readings(&mut self, time: Nanos, values: Reading) {
        let values = [Datum::Integer(time.0)].into_iter().chain(values.0.map(number));
        self.writer.event(READINGS, &Vec::from_iter(values));
    }
}
