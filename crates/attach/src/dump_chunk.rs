//! A thread dump as a chunk of its own, for a recording in which the JDK's recorder takes none.

#![cfg(target_os = "linux")]

use std::time::SystemTime;

use jetlag_jfr::{ChunkWriter, Clock, Datum, FieldDefinition as Field};

use crate::Pid;

/// `pid` is the JVM's own idea of it.
pub fn of(pid: Pid, time: SystemTime, dump: String) -> Vec<u8> {
    let start_nanos = time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_nanos() as i64;
    let mut chunk = ChunkWriter::new(Clock { start_nanos, start_ticks: 0, ticks_per_second: 1_000_000_000 });
    let events = [
        ("jetlag.Controller", Field::inline("pid", "long"), Datum::Integer(pid.0.into())),
        ("jdk.ThreadDump", Field::inline("result", "java.lang.String"), Datum::Text(Some(dump))),
    ];
    for (event, field, value) in events {
        chunk.define_event(event, vec![Field::timestamp("startTime", "TICKS"), field]);
        chunk.event(event, &[Datum::Integer(0), value]);
    }
    chunk.finish(1)
}
