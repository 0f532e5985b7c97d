//! Recordings that are piped in, oddly named, still being written, or overlapping.

use std::fs::File;
use std::io::Write;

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

#[test]
fn names_do_not_matter_and_standard_input_is_a_file() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("café report.txt");
    let mut archive = zip::ZipWriter::new(File::create(&file).unwrap());
    archive.start_file("a", zip::write::SimpleFileOptions::default()).unwrap();
    archive.write_all(&Synthetic::sampled().draw("0..20/10 main sample a.A.work").bytes()).unwrap();
    archive.finish().unwrap();
    assert_eq!(json("top", &file)["total"], 20_000_000);
    let mut export = jetlag();
    export.args(["export", "--format", "collapsed", "--count", "-"]).stdin(File::open(&file).unwrap());
    assert_eq!(stdout(&mut export), "a.A.work 2\n");
}
