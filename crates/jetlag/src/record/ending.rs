//! Notes in a recording that its JVM ended. A JVM that dies cannot say so, and loses its last second.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result};
use jetlag_jfr::{ChunkWriter, Clock, Datum, FieldDefinition as Field};
use jetlag_profile::{JvmEnd, Nanos, Query};

use crate::inputs;

const EVENT: &str = "jetlag.JvmEnd";

/// Of a command's several JVMs, the status is that of the last to end. `lives_on` knows a daemon by its pid.
pub fn note(recording: &Path, exit_status: Option<i32>, lives_on: fn(u64) -> bool) -> Result<()> {
    if exit_status.is_some_and(JvmEnd::is_ordinary_status) {
        return Ok(());
    }
    let analyzer = inputs::load(&[recording.to_owned()], &Query::default())?;
    let ended = analyzer.profile().jvms.iter().filter(|jvm| !jvm.facts.pid.is_some_and(lives_on));
    let Some(jvm) = ended.max_by_key(|jvm| jvm.range().end) else { return Ok(()) };
    // At the last recorded instant, since a later chunk would pass the lost time off as recorded.
    let start_nanos = jvm.range().end.minus(Nanos(1)).0;
    let mut chunk = ChunkWriter::new(Clock { start_nanos, start_ticks: 0, ticks_per_second: 1_000_000_000 });
    let fields = [
        Field::timestamp("startTime", "TICKS"),
        Field::inline("pid", "long"),
        Field::inline("exitStatus", "long"),
    ];
    chunk.define_event(EVENT, fields.into());
    // The least number stands for "not available".
    let values = [0, jvm.facts.pid.unwrap_or(0) as i64, exit_status.map_or(i64::MIN, i64::from)];
    chunk.event(EVENT, &values.map(Datum::Integer));
    append(recording, &chunk.finish(1)).with_context(|| {
        format!("cannot note in {} that the JVM ended. Check that its disk has room", recording.display())
    })
}

/// All of it, or nothing.
fn append(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = File::options().append(true).open(path)?;
    let length = file.metadata()?.len();
    file.write_all(bytes).inspect_err(|_| _ = file.set_len(length))
}
