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
    use jetlag_attach::{Flavor, Listed};
    use jetlag_profile::{
        Counter, Id, Jvm, JvmFacts, JvmId, Profile, Reading, ThreadDump, TimeRange, Timestamp,
    };

    use super::JvmRow;

    pub fn jvms() -> Result<Vec<JvmRow>> {
        let row = |Listed { pid, uid, main, jvm }: Listed| {
            let facts = jvm.as_ref().ok().map(|jvm| jvm.facts());
            let vm = facts.map(|facts| facts.flavor.to_string());
            let version = facts.and_then(|facts| facts.version).map(|version| version.to_string());
            let reason = jvm
                .and_then(|jvm| jvm.check(&crate::record::Sampling::default().plan()))
                .err()
                .map(|error| error.to_string());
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
        let version = jvm.facts().version.map(|version| version.to_string());
        let described = Jvm {
            recorded: vec![TimeRange { start: time, end: time }],
            facts: JvmFacts { main: jvm.facts().main.clone(), version, ..JvmFacts::default() },
            ..Jvm::default()
        };
        let dumps = vec![ThreadDump { jvm: JvmId::from_index(0), time, text }];
        let mut profile = Profile { jvms: vec![described], dumps, ..Profile::default() };
        if let Some(is_used) = has_had_virtual_threads(&jvm) {
            let reading = Reading { jvm: JvmId::from_index(0), time, value: f64::from(is_used) };
            profile.runtime.counters.insert(Counter::VIRTUAL_THREADS, vec![reading]);
        }
        Ok(Analyzer::new(profile))
    }

    /// Only these JDKs are asked. Earlier ones have none, and the dumps of later ones tell.
    fn has_had_virtual_threads(jvm: &jetlag_attach::Jvm) -> Option<bool> {
        // It is loaded as the first virtual thread is made.
        const CLASS: &str = "java.lang.VirtualThread$VThreadContinuation";
        let facts = jvm.facts();
        if facts.flavor != Flavor::HotSpot || !(19..24).contains(&facts.version?.feature) {
            return None;
        }
        let reply = jvm.command(&["VM.class_hierarchy", CLASS].map(str::to_owned)).ok()?;
        (reply.contains(CLASS) || reply.trim().is_empty()).then(|| reply.contains(CLASS))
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
