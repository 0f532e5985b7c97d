//! A JVM whose mappings and environment Linux hides, as when its `java` has `cap_net_bind_service`.
//!
//! Its own user may still signal it and use its socket.

use std::os::unix::fs::MetadataExt;

use super::jvm::Jvm;
use super::process::{Private, Process};
use crate::Result;

/// Enough to attach by. None unless it is surely HotSpot, and sees the files that we see.
pub(super) fn infer(process: &Process, has_vm_thread: bool) -> Option<Private> {
    let tmp = process.root().ok()?.folder("/tmp").ok()?;
    let folders = tmp.names().unwrap_or_default().into_iter().filter(|name| name.starts_with("hsperfdata_"));
    let mut files = folders.map(|folder| format!("{folder}/{}", process.status.inner_pid));
    let is_its = |file: &String| {
        tmp.open(file).and_then(|file| file.metadata()).is_ok_and(|file| file.uid() == process.status.uid)
    };
    let counters = files.find(is_its).map(|file| tmp.path_of(&file));
    let maps = format!("/libjvm.so\n{}", counters.as_deref().unwrap_or_default());
    (has_vm_thread || counters.is_some()).then_some(Private { maps, environ: Vec::new() })
}

/// The JVM can read its own mappings, and knows the options that its environment gave it.
pub(super) fn ask(jvm: &Jvm) -> Result<Private> {
    let arguments = jvm.command(&["VM.command_line".to_owned()])?;
    let options = arguments.lines().find_map(|line| line.strip_prefix("jvm_args: ")).unwrap_or_default();
    let environ = format!("JAVA_TOOL_OPTIONS={options}\0").into_bytes();
    Ok(Private { maps: jvm.command(&["VM.dynlibs".to_owned()])?, environ })
}
