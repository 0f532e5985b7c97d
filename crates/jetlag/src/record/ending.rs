//! Notes in a recording that its JVM ended. A JVM that dies cannot say so, and loses its last second.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result};
use jetlag_attach::{Pid, launch};
use jetlag_jfr::{ChunkWriter, Clock, Datum, FieldDefinition as Field};
use jetlag_profile::{JvmEnd, Nanos, Profile};

const EVENT: &str = "jetlag.JvmEnd";

#[derive(Clone, Copy)]
pub enum JvmExit {
    /// Only a JVM's parent learns its exit status.
    Attached,
    /// The command's status, which is taken for that of the last of its JVMs to end.
    Launched(i32),
}

/// `profile` is what the recording holds.
pub fn note(recording: &Path, profile: &Profile, exit: JvmExit) -> Result<()> {
    let exit_status = match exit {
        JvmExit::Attached => None,
        JvmExit::Launched(status) if JvmEnd::is_ordinary_status(status) => return Ok(()),
        JvmExit::Launched(status) => Some(status),
    };
    let is_daemon = |pid: u64| exit_status.is_some() && launch::is_alive(Pid(pid as u32));
    let ended = profile.jvms.iter().filter(|jvm| !jvm.facts.pid.is_some_and(is_daemon));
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
