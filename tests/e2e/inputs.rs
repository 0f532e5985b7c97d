//! Recordings that are still being written, or that overlap.

use serde_json::Value;

use crate::support::*;

#[test]
fn overlapping_dumps_and_a_live_repository_count_each_sample_once() {
    for jdk in jdks() {
        let workload = Workload::compile(jdk, "TwoDumps");
        let mut jvm =
            Running::start(&mut workload.java(&["-XX:FlightRecorderOptions=repository=repository"]));
        jvm.line_with("ready");
        let burned = |files: &[&str]| {
            let paths = files.iter().map(|file| workload.path(file));
            let top: Value =
                serde_json::from_str(&stdout(jetlag().args(["top", "--json"]).args(paths))).unwrap();
            number(&named(&top["rows"], "workloads.Spin.burn")["total"])
        };
        let whole = burned(&["second.jfr"]);
        assert!(burned(&["first.jfr"]) < whole);
        assert_eq!(burned(&["first.jfr", "second.jfr"]), whole);
        assert_eq!(burned(&["second.jfr", "first.jfr", "second.jfr"]), whole);
        assert_eq!(burned(&["repository"]), whole);
        assert_eq!(burned(&["repository", "first.jfr"]), whole);
    }
}
