//! The fidelity report on real JVMs, against what their programs measured of themselves.

use std::collections::HashMap;
use std::io::{Read, Write};
use std::path::Path;

use serde_json::Value;

use crate::support::*;

const OWN_SETTINGS: &str = "-XX:StartFlightRecording=settings=profile,dumponexit=true,filename=recording.jfr";

fn check<'a>(report: &'a Value, topic: &str) -> &'a Value {
    let found = list(&report["checks"]).iter().find(|check| check["topic"] == topic);
    found.unwrap_or_else(|| panic!("no {topic} in {report}"))
}

/// Compares the report on a run of `Loads` with that run's output.
fn assert_loads_are_known(recording: &Path, output: &str) {
    let lines = output.lines().filter_map(|line| line.strip_prefix("cpu ")?.split_once(' '));
    let truth: HashMap<&str, f64> = lines.map(|(name, nanos)| (name, nanos.parse().unwrap())).collect();
    for pattern in ["java", "native", "brief"] {
        let used: f64 = truth.iter().filter(|(name, _)| name.starts_with(pattern)).map(|(_, cpu)| cpu).sum();
        let report = json(&format!("fidelity --thread ^{pattern}"), recording);
        let ratio = number(&report["cpu_time"]["cpu_ns"]) / used;
        // Loads are averages, which err either way on a busy machine. A wrong count of processors errs far more.
        assert!((0.8..1.2).contains(&ratio), "{pattern} used {used} ns: {report}");
    }
    let report = json("fidelity --thread ^native", recording);
    assert!(number(&report["missing_share"]) > 0.8, "the JDK does not sample native code: {report}");
    assert_eq!(check(&report, "missing_time")["grade"], "poor");
    assert!(string(&report["warnings"][0]).contains("jetlag record"), "{report}");
    let threads = json("fidelity", recording)["cpu_time"]["threads"].to_string();
    assert!(!["Compiler", "JFR", "DestroyJavaVM"].iter().any(|name| threads.contains(name)), "{threads}");
}

#[test]
fn the_missing_share_of_truth_is_within_five_points() {
    for jdk in jdks() {
        let workload = Workload::compile(jdk, "Truth");
        let output = stdout(workload.java(&[OWN_SETTINGS]).arg("3"));
        let phases: HashMap<String, f64> = serde_json::from_str(output.lines().last().unwrap()).unwrap();
        let sampled = number(&json("top --thread ^worker$", workload.recording())["total"]);
        let truth = (1.0 - sampled / phases.values().sum::<f64>()).max(0.0);
        let report = json("fidelity --thread ^worker$", workload.recording());
        assert!((number(&report["missing_share"]) - truth).abs() < 0.05, "not {truth}: {report}");

        assert_eq!(report["jvms"][0]["debug_information"], "off");
        assert!(report["warnings"].to_string().contains("-XX:+DebugNonSafepoints"), "{report}");
        assert!(string(&check(&report, "stack_depth")["finding"]).contains("cut at 64 frames"), "{report}");
    }
}

#[test]
fn threads_cpu_time_is_known_whatever_the_processors_and_the_period() {
    for (jdk, period) in jdks().zip(["100 ms", "10 s"].into_iter().cycle()) {
        let workload = Workload::compile(jdk, "Loads").set("jdk.CPUTimeSample", "enabled", "false");
        let workload = workload.set("jdk.ThreadCPULoad", "period", period);
        let output = stdout(&mut workload.java(&[RECORD, "-XX:ActiveProcessorCount=7"]));
        assert_loads_are_known(&workload.recording(), &output);
        assert_eq!(json("fidelity", workload.recording())["jvms"][0]["processors"], 7);
    }
}

#[test]
fn time_before_an_attach_is_not_missing() {
    for jdk in jdks() {
        let workload = Workload::compile(jdk, "Loads");
        let mut running = Running::start(workload.java(&[]).arg("wait"));
        running.line_with("ready");
        let start = ["JFR.start", "settings=profile", "dumponexit=true", "filename=recording.jfr"];
        stdout(jdk.tool("jcmd").arg(running.0.id().to_string()).args(start));
        assert_loads_are_known(&workload.recording(), &finish(running));
        let early = json("fidelity --thread ^early$", workload.recording());
        assert!(early["cpu_time"]["missing_ns"].as_f64().is_none_or(|missing| missing < 30e6), "{early}");
    }
}

/// Lets `Loads` go on, and returns the rest of its output.
fn finish(mut running: Running) -> String {
    running.0.stdin.as_mut().unwrap().write_all(b"\n").unwrap();
    let mut output = String::new();
    running.0.stdout.as_mut().unwrap().read_to_string(&mut output).unwrap();
    assert!(running.0.wait().unwrap().success());
    output
}

#[test]
fn the_agent_is_taken_at_its_word_and_is_not_its_own_remedy() {
    for jdk in jdks().take(1) {
        let workload = Workload::compile(jdk, "Loads");
        let report = json("fidelity", workload.record_with_agent(&[]));
        assert!(number(&report["missing_share"]) < 0.1, "{report}");
        assert_eq!(report["cpu_time"]["interval"], Value::Null, "it is no estimate: {report}");
        assert!(!report["checks"].to_string().contains("--engine agent"), "{report}");
    }
}

#[test]
#[ignore = "needs JDK 21"]
fn virtual_threads_are_set_against_their_carriers() {
    for jdk in jdks_from(21) {
        let report = json("fidelity", crate::cpu::virtual_threads(jdk).path());
        let threads = &report["cpu_time"]["threads"];
        assert!(
            number(&named(threads, "[virtual threads and their carriers]")["missing_share"]) < 0.5,
            "{report}"
        );
        assert!(!threads.to_string().contains("ForkJoinPool"), "{threads}");
    }
}

#[test]
fn inlined_self_time_is_marked_and_folds_into_the_compiled_method() {
    for jdk in jdks() {
        let workload = Workload::compile(jdk, "Inlining");
        let debug = ["-XX:+UnlockDiagnosticVMOptions", "-XX:+DebugNonSafepoints"];
        let compiler = ["-Xbatch", "-XX:CompileCommand=dontinline,workloads/Inlining.outer"];
        // The samplers of JDK 8 and 11 do not mark inlined frames.
        if jdk.version < 17 {
            workload.record_with_agent(&compiler);
        } else {
            stdout(&mut workload.java(&[&[RECORD][..], &debug, &compiler].concat()));
        }
        let recording = &workload.recording();
        let top = json("top", recording);
        let heavy = named(&top["rows"], "workloads.Inlining.heavy");
        assert!(number(&heavy["inlined_self"]) > 0.8 * number(&heavy["self"]), "{top}");
        assert!(text("top", recording).lines().any(|line| line.contains('≈') && line.ends_with(".heavy")));
        let report = json("fidelity", recording);
        assert_eq!(check(&report, "debug_information")["grade"], "good");
        assert!(number(&report["inlined_self"]) >= number(&heavy["inlined_self"]));

        let folded = json("top --fold-inlined", recording);
        let outer = named(&folded["rows"], "workloads.Inlining.outer");
        let own = number(&named(&top["rows"], "workloads.Inlining.outer")["self"]);
        assert!(number(&outer["self"]) >= own + 0.8 * number(&heavy["inlined_self"]), "{folded}");
        assert_eq!(folded["total"], top["total"]);
        assert!(list(&folded["rows"]).iter().all(|row| row["inlined_self"] == 0));
        assert_eq!(Server::open(recording).get("/api/top?fold_inlined=true")["rows"], folded["rows"]);
    }
}
