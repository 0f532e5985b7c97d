//! Looks at running JVMs: `jetlag ps`, and the thread dump behind `--pid`.

use serde::Serialize;

#[cfg(target_os = "linux")]
pub use self::linux::{dump, jvms};

#[derive(Serialize)]
pub struct JvmRow {
    pub pid: u32,
    pub uid: u32,
    /// `HotSpot` or `OpenJ9`.
    pub vm: Option<String>,
    pub version: Option<String>,
    pub main: Option<String>,
    pub recordable: bool,
    /// The cause and the remedy, where it cannot be recorded.
    pub reason: Option<String>,
}

#[cfg(target_os = "linux")]
mod linux {
    use anyhow::{Context, Result};
    use jetlag_analysis::Analyzer;
    use jetlag_attach::Listed;
    use jetlag_profile::{Id, Jvm, JvmFacts, JvmId, Profile, ThreadDump, TimeRange, Timestamp};

    use super::JvmRow;

    pub fn jvms() -> Result<Vec<JvmRow>> {
        let row = |Listed { pid, uid, main, jvm }: Listed| {
            let facts = jvm.as_ref().ok().map(|jvm| jvm.facts());
            let vm = facts.map(|facts| facts.flavor.to_string());
            let version = facts.and_then(|facts| facts.version).map(|version| version.to_string());
            let reason = jvm.and_then(|jvm| jvm.check()).err().map(|error| error.to_string());
            JvmRow { pid: pid.0, uid, vm, version, main, recordable: reason.is_none(), reason }
        };
        Ok(jetlag_attach::list().into_iter().map(row).collect())
    }

    /// A profile that holds one thread dump, taken now.
    pub fn dump(wanted: &str) -> Result<Analyzer> {
        let failed = || format!("cannot take a thread dump of {wanted}");
        let jvm = jetlag_attach::find(wanted).with_context(failed)?;
        let text = jvm.thread_dump().with_context(failed)?;
        let time = Timestamp::now();
        let described = Jvm {
            recorded: vec![TimeRange { start: time, end: time }],
            facts: JvmFacts { main: jvm.facts().main.clone(), ..JvmFacts::default() },
            ..Jvm::default()
        };
        let dumps = vec![ThreadDump { jvm: JvmId::from_index(0), time, text }];
        Ok(Analyzer::new(Profile { jvms: vec![described], dumps, ..Profile::default() }))
    }
}

#[cfg(not(target_os = "linux"))]
pub const NEEDS_LINUX: &str = "reaching a running JVM needs Linux. Here, use `jetlag record -o FILE -- java …`, \
    or `jetlag capture` for a Pod";

#[cfg(not(target_os = "linux"))]
pub fn jvms() -> anyhow::Result<Vec<JvmRow>> {
    anyhow::bail!(NEEDS_LINUX)
}

#[cfg(not(target_os = "linux"))]
pub fn dump(_wanted: &str) -> anyhow::Result<jetlag_analysis::Analyzer> {
    anyhow::bail!(NEEDS_LINUX)
}
