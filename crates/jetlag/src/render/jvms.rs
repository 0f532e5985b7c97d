//! `jetlag ps`.

use jetlag_analysis::format::inert;

use super::table::table;
use crate::live::JvmRow;

pub fn jvms(jvms: &[JvmRow]) -> String {
    if jvms.is_empty() {
        return "No JVM is running here. For one in a Pod, use `jetlag capture`.".to_owned();
    }
    let row = |jvm: &JvmRow| {
        let known = [&jvm.vm, &jvm.version, &jvm.main].map(|fact| fact.as_deref().unwrap_or("?").to_owned());
        let recordable = if jvm.recordable { "yes" } else { "no" };
        [jvm.pid.to_string(), jvm.uid.to_string()]
            .into_iter()
            .chain(known)
            .chain([recordable.into()])
            .collect()
    };
    let reason = |jvm: &JvmRow| Some(format!("{}: {}.", jvm.pid, inert(jvm.reason.as_ref()?)));
    super::paragraphs([
        table(&["Pid", "Uid", "JVM", "Version", "Main", "Recordable"], 2, jvms.iter().map(row)),
        jvms.iter().filter_map(reason).collect::<Vec<String>>().join("\n"),
    ])
}
