//! What CPU samples weigh, and whose they are.

use tempfile::NamedTempFile;

use crate::support::*;

/// Of `Spin`, under more frames than the recorder keeps.
fn deep_spin(jdk: &Jdk) -> NamedTempFile {
    static BYTES: PerJdk<Vec<u8>> = PerJdk::new();
    file_with(&BYTES.get(jdk, || std::fs::read(Workload::compile(jdk, "Spin").record(&["200"])).unwrap()))
}

/// Of `VirtualThreads`, with frequent thread dumps and loads.
pub fn virtual_threads(jdk: &Jdk) -> NamedTempFile {
    static BYTES: PerJdk<Vec<u8>> = PerJdk::new();
    file_with(&BYTES.get(jdk, || {
        let workload = Workload::compile(jdk, "VirtualThreads").set("jdk.ThreadDump", "period", "300 ms");
        std::fs::read(workload.set("jdk.ThreadCPULoad", "period", "300 ms").record(&[])).unwrap()
    }))
}

#[test]
fn a_sample_weighs_the_period_that_was_set() {
    for (jdk, millis) in jdks().zip([20, 35].into_iter().cycle()) {
        let workload = Workload::compile(jdk, "Spin").set("jdk.CPUTimeSample", "enabled", "false").set(
            "jdk.ExecutionSample",
            "period",
            &format!("{millis} ms"),
        );
        let recording = &workload.record(&["0"]);
        let top = json("top", recording);
        assert_eq!(top["source"], "jdk.ExecutionSample");
        assert_eq!(top["rows"][0]["name"], "workloads.Spin.burn");
        assert_eq!(top["samples"], json("summary", recording)["events"]["jdk.ExecutionSample"]);
        assert_eq!(number(&top["total"]), number(&top["samples"]) * f64::from(millis) * 1e6);
    }
}

#[test]
fn a_cut_stack_is_marked_and_an_emoji_survives() {
    for jdk in jdks() {
        let file = deep_spin(jdk);
        let recording = file.path();
        let collapsed = text("export --format collapsed --thread spinner-🚀", recording);
        let burning: Vec<&str> = collapsed.lines().filter(|stack| stack.contains("Spin.burn")).collect();
        assert!(!burning.is_empty(), "{collapsed}");
        assert!(
            burning.iter().all(|stack| stack.starts_with("[truncated];workloads.Spin.descend;")),
            "{collapsed}"
        );
        assert_eq!(
            named(&thread_rows(recording), "spinner-🚀")["busiest_method"]["name"],
            "workloads.Spin.burn"
        );

        let top = json("top", recording);
        let recursion = number(&named(&top["rows"], "workloads.Spin.descend")["total"]);
        assert!(recursion <= number(&top["total"]), "recursion counts once: {top}");
    }
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs JDK 25"]
fn cpu_time_samples_are_used_alone_when_both_samplers_ran() {
    for jdk in jdks_from(25) {
        let file = deep_spin(jdk);
        let recording = file.path();
        let events = &json("summary", recording)["events"];
        assert!(number(&events["jdk.ExecutionSample"]) > 0.0);
        let top = json("top --view machine", recording);
        assert_eq!(top["source"], "jdk.CPUTimeSample");
        assert_eq!(top["samples"], events["jdk.CPUTimeSample"]);
        assert_eq!(top["rows"][0]["name"], "workloads.Spin.burn");
    }
}

#[test]
#[ignore = "needs JDK 21"]
fn virtual_threads_keep_their_own_samples() {
    for jdk in jdks_from(21) {
        let file = virtual_threads(jdk);
        let recording = file.path();
        let top = json("top --thread virtual-request", recording);
        let in_named = number(&named(&top["rows"], "workloads.VirtualThreads.named")["total"]);
        assert!(in_named > 0.8 * number(&top["total"]), "{top}");
        assert!(!top.to_string().contains("nameless"), "{top}");

        let threads = thread_rows(recording);
        assert_eq!(named(&threads, "virtual-request")["is_virtual"], true);
        let virtual_threads = list(&threads).iter().filter(|thread| thread["is_virtual"] == true);
        assert!(virtual_threads.count() > 5, "{threads}");
        assert_eq!(json("deadlocks", recording)["unchecked"][0]["cause"], "virtual_threads");
        let waits = json("top --kind io --thread virtual-request", recording);
        assert!(string(&waits["evidence"]["explanation"]).contains("leaves its carrier"), "{waits}");
    }
}
