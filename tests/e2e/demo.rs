//! `jetlag demo` leads to the shop's planted problems, or says what it lacks.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use crate::support::*;

fn demo(folder: &Path) -> Command {
    let mut command = jetlag();
    command.args(["demo", "--no-open", "-o"]).arg(folder.join("shop, recorded.jfr"));
    command
}

#[test]
fn each_view_leads_to_its_planted_problem() {
    for jdk in jdks() {
        let folder = tempfile::tempdir().unwrap();
        stdout(demo(folder.path()).env("JAVA_HOME", &jdk.home));
        let recording = &folder.path().join("shop, recorded.jfr");
        check_findings(recording);
        check_methods(recording);
        check_threads(recording);
        check_deadlock(recording);

        let locks = json("locks", recording);
        assert_eq!(locks["rows"][0]["name"], "com.example.shop.checkout.Inventory");
        assert!(string(&locks["rows"][0]["holders"][0]["thread"]).starts_with("http-cart-"), "{locks}");
        let gc = json("gc", recording);
        assert!(number(&gc["collections"]) >= 3.0 && number(&gc["total_pause_ns"]) > 0.0, "{gc}");
        let wall = json("top --kind wall --limit 5", recording);
        named(&wall["rows"], "com.example.shop.checkout.PaymentGateway.charge");
        assert_eq!(list(&json("summary", recording)["warnings"]).len(), 0);
    }
}

fn check_findings(recording: &Path) {
    let view = json("explain", recording);
    let has = |kind: &str| list(&view["findings"]).iter().any(|finding| finding["kind"] == kind);
    assert!(!has("heap_growth") && !has("out_of_memory") && !has("exception_storm"), "{view:#}");
    assert!(has("deadlock") && has("lock_contention") && has("io_wait"), "{view:#}");
    // A shop that gets no CPU really has no hotspot, and allocates little.
    assert!(has("cpu_starvation") || (has("cpu_hotspot") && has("allocation_pressure")), "{view:#}");
}

fn check_methods(recording: &Path) {
    for (kind, unit, method) in [
        ("cpu", "ns", "search.FuzzyMatcher.editDistance"),
        ("lock", "ns", "checkout.Inventory.reserve"),
        ("io", "ns", "checkout.PaymentGateway.charge"),
        ("alloc", "bytes", "reports.SalesReport.renderCsv"),
    ] {
        let top = json(&format!("top --kind {kind} --limit 3"), recording);
        let rows = list(&top["rows"]);
        assert_eq!(rows[0]["name"], format!("com.example.shop.{method}"), "{top}");
        assert!(number(&rows[0]["app_self"]) > 1.5 * number(&rows[1]["app_self"]), "{top}");
        assert_eq!(top["unit"], unit);
    }
}

fn check_threads(recording: &Path) {
    // Starting the JVM and its recorder takes `main` a fixed time, which a search pool short of processors may not reach.
    let view = json("threads", recording);
    let busiest = list(&view["pools"]).iter().find(|pool| pool["name"] != "main").unwrap();
    assert_eq!(busiest["name"], "http-search-*");
    let threads = thread_rows(recording);
    let stuck = list(&threads).iter().filter(|thread| !thread["stuck_at"].is_null());
    let mut stuck: Vec<&str> = stuck.map(|thread| string(&thread["name"])).collect();
    stuck.sort_unstable();
    assert_eq!(stuck, ["loyalty-worker-1", "order-tracker-1", "refund-worker-1"]);
}

fn check_deadlock(recording: &Path) {
    let deadlocks = json("deadlocks", recording);
    let [cycle] = list(&deadlocks["cycles"]) else { panic!("{deadlocks}") };
    assert_eq!(list(&cycle["threads"]).len(), 2);
    let refund = named(&cycle["threads"], "refund-worker-1");
    assert_eq!(refund["method"], "com.example.shop.accounts.Refunds.refund");
    assert_eq!(refund["waits_for"]["kind"], "synchronizer");
    let loyalty = named(&cycle["threads"], "loyalty-worker-1");
    assert_eq!(loyalty["waits_for"]["class"], "com.example.shop.accounts.Order");
    assert_eq!(list(&cycle["blocked_behind"]), ["order-tracker-1"]);
    assert!(text("deadlocks", recording).contains("Loyalty.awardPoints"));
}

#[test]
fn without_java_it_says_what_to_install() {
    let folder = tempfile::tempdir().unwrap();
    let message = failure(demo(folder.path()).env_remove("JAVA_HOME").env("PATH", folder.path()));
    assert!(message.contains("no `java` on PATH") && message.contains("Install a full OpenJDK"), "{message}");
    let message = failure(demo(folder.path()).env("JAVA_HOME", folder.path()));
    assert!(message.contains("JAVA_HOME is") && message.contains("no bin/java"), "{message}");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
}

#[test]
fn a_runtime_without_a_compiler_or_a_recorder_is_named() {
    let jdk = jdks_from(11).next().unwrap();
    let folder = tempfile::tempdir().unwrap();
    let without_recorder = "-XX:-FlightRecorder";
    let message =
        failure(demo(folder.path()).env("JAVA_HOME", &jdk.home).env("JDK_JAVA_OPTIONS", without_recorder));
    assert!(message.contains("did not start Flight Recorder"), "{message}");

    let runtime = folder.path().join("runtime");
    fs::create_dir_all(runtime.join("bin")).unwrap();
    let java = format!("#!/bin/sh\necho 'java.home = {}'\necho 'java.version = 17'\n", runtime.display());
    // A child that another test forks would inherit an open file, and then the script could not be run.
    fs::write(folder.path().join("java"), java).unwrap();
    stdout(Command::new("cp").arg(folder.path().join("java")).arg(runtime.join("bin")));
    fs::set_permissions(runtime.join("bin/java"), PermissionsExt::from_mode(0o755)).unwrap();
    let message = failure(demo(folder.path()).env("JAVA_HOME", &runtime));
    assert!(message.contains("only a runtime, without javac"), "{message}");
}

#[test]
fn an_output_that_cannot_be_written_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    assert!(failure(&mut demo(&folder.path().join("missing"))).contains("a folder that exists"));
}

#[test]
#[cfg(target_os = "linux")]
fn an_interrupt_leaves_no_jvm_and_no_files() {
    let jdk = jdks().next().unwrap();
    let folder = tempfile::tempdir().unwrap();
    let mut command = demo(folder.path());
    let mut demo = Running::start(
        command.env("JAVA_HOME", &jdk.home).env("TMPDIR", folder.path()).stderr(Stdio::null()),
    );
    let pid = demo.0.id();
    let is_shop = |child: &&str| {
        fs::read_to_string(format!("/proc/{child}/cmdline"))
            .is_ok_and(|line| line.contains("StartFlightRecording"))
    };
    let jvm = loop {
        assert_eq!(demo.0.try_wait().unwrap(), None, "the demo ended before its JVM was seen");
        let children = fs::read_to_string(format!("/proc/{pid}/task/{pid}/children")).unwrap();
        if let Some(jvm) = children.split_whitespace().find(is_shop) {
            break jvm.to_owned();
        }
        std::thread::sleep(Duration::from_millis(20));
    };
    stdout(Command::new("sh").args(["-c", &format!("kill -INT {pid}")]));
    assert_eq!(demo.0.wait().unwrap().code(), Some(1));
    assert!(!Path::new("/proc").join(jvm).exists());
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
}
