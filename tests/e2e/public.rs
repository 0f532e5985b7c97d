//! The views of other producers' recordings. Each figure is a raw one of the file's, under the rules.

use std::path::PathBuf;

use crate::support::{json, list, number, public_recordings, string};

pub fn readable_recordings() -> Vec<PathBuf> {
    let folder = public_recordings();
    let manifest = std::fs::read_to_string(folder.join("MANIFEST.tsv")).unwrap();
    let rows = manifest.lines().skip(1).map(|line| line.split('\t').collect::<Vec<&str>>());
    rows.filter(|row| row[1] != "0.9").map(|row| folder.join(row[0])).collect()
}

#[test]
#[ignore = "needs JETLAG_RECORDINGS"]
fn each_producers_samples_have_their_source_and_period() {
    let folder = public_recordings();
    for (file, kind, source, samples, period_millis) in [
        ("jmc-allocation_10s_before.jfr", "cpu", "jdk.ExecutionSample", 756, 10),
        ("guance-ddtrace.jfr.zip", "cpu", "jdk.ExecutionSample", 6_445, 9),
        ("grafana-kafka_cpu_0.jfr.gz", "cpu", "jdk.ExecutionSample", 478, 10),
        ("grafana-dump2.jfr.gz", "cpu", "jdk.ExecutionSample", 3_358, 10),
        ("grafana-dump2.jfr.gz", "wall", "jdk.ExecutionSample", 14_723, 10),
        ("jfrs-profiler-multichunk.jfr", "wall", "jdk.ExecutionSample", 8_888, 50),
        ("jafar-tck-test.jfr", "cpu", "datadog.ExecutionSample", 14_202, 10),
        ("jafar-tck-test.jfr", "wall", "datadog.MethodSample", 12_813, 50),
    ] {
        let top = json(&format!("top --kind {kind} --view machine --idle"), folder.join(file));
        let found = (string(&top["source"]), top["samples"].as_u64(), top["total"].as_u64());
        assert_eq!(
            found,
            (source, Some(samples), Some(samples * period_millis * 1_000_000)),
            "{kind} of {file}"
        );
    }
}

#[test]
#[ignore = "needs JETLAG_RECORDINGS"]
fn wall_clock_covers_each_threads_whole_time() {
    let folder = public_recordings();
    let top = json("top --kind wall --thread ^pool-2-thread-1$", folder.join("grafana-wall.jfr.gz"));
    assert!((number(&top["total"]) / 8.206e9 - 1.0).abs() < 0.01, "{}", top["total"]);
    assert_eq!(top["rows"][0]["name"], "App.fib");
}

#[test]
#[ignore = "needs JETLAG_RECORDINGS"]
fn every_recording_adds_up_in_every_kind_and_mode() {
    for file in readable_recordings() {
        assert_eq!(list(&json("summary", &file)["warnings"]), [""; 0], "{file:?}");
        let server = crate::support::Server::open(&file);
        for kind in ["cpu", "wall", "io", "alloc", "lock"] {
            let (user, machine) = (
                server.get(&format!("/api/top?kind={kind}")),
                server.get(&format!("/api/top?kind={kind}&view=machine&idle=true")),
            );
            let [idle, jvm, both] = ["hidden_idle", "hidden_jvm_threads", "hidden_idle_jvm_threads"]
                .map(|key| number(&user[key]));
            let hidden = idle + jvm + both;
            assert_eq!(number(&user["total"]) + hidden, number(&machine["total"]), "{kind} of {file:?}");
            if user["evidence"].is_null() {
                let own: f64 = list(&user["rows"]).iter().map(|row| number(&row["self"])).sum();
                assert_eq!(own, number(&user["total"]), "{kind} of {file:?}");
            }
        }
    }
}
