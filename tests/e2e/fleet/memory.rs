//! What is said of a JVM that ran out of memory. The real kills are among the collector's tests.

use jetlag_batch::{CrashContext, End, EndKind, Envelope, Reason, Status};
use jetlag_profile::{Nanos, Timestamp};
use serde_json::{Value, json};

use super::fixture::*;
use crate::record::target::{newest_jdk, some_jdks};
use crate::support::Extra::{Class, Number, Text};
use crate::support::*;

#[test]
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
fn an_out_of_memory_error_is_seen_although_the_jvm_lives_on() {
    let server = FleetServer::start(&[]);
    for jdk in some_jdks() {
        let (workload, service) = (Workload::compile(jdk, "Exhaustion"), jdk.version.to_string());
        server.upload(&workload.record_with_agent(&["-Xmx48m", "-Xcheck:jni"]), &service);
        let found = &server.get(&format!("/api/memory?namespace=shop&service={service}"))["investigation"];
        assert_eq!(found["suspect"]["verdict"]["title"], "OutOfMemoryError: the heap was full", "{found}");
        assert_eq!(found["memory"]["errors"][0]["resource"], "heap");
    }
}

/// The verdict on the Memory page, and the finding of `explain`.
fn verdict_and_finding(server: &FleetServer, service: &str) -> (Value, Option<Value>) {
    let mut incident = server.get(&format!("/api/memory?namespace=shop&service={service}"));
    assert_eq!(incident["suspect_count"], 1, "{incident:#}");
    let view = server.json("explain", service);
    let finding = list(&view["findings"]).iter().find(|finding| finding["kind"] == "out_of_memory");
    (incident["investigation"]["suspect"]["verdict"].take(), finding.cloned())
}

#[test]
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
fn a_jvm_that_died_of_the_error_is_red() {
    let (server, jdk) = (FleetServer::start(&[]), newest_jdk());
    let workload = Workload::compile(jdk, "Hoard");
    let (leak, sudden) = (&["1000"][..], &["16", "sudden"][..]);
    let mut runs = vec![("agent", '+', sudden), ("jfr", '-', leak), ("jfr", '-', sudden)];
    if is_long_form() {
        runs.extend([("agent", '+', leak), ("agent", '-', leak), ("agent", '-', sudden), ("jfr", '+', leak)]);
    }
    for (number, (engine, exits, arguments)) in runs.into_iter().enumerate() {
        let java = workload.java(&["-Xmx48m", &format!("-XX:{exits}ExitOnOutOfMemoryError")]);
        let mut record = jetlag();
        record.current_dir(workload.path("")).args([
            "record",
            "--engine",
            engine,
            "-o",
            "recording.jfr",
            "--",
        ]);
        let output = record.arg(java.get_program()).args(java.get_args()).args(arguments).output().unwrap();
        let context = format!("{engine} {exits} {arguments:?}: {output:?}");
        assert_eq!(output.status.code(), Some(if exits == '+' { 3 } else { 1 }), "{context}");

        server.upload(&workload.recording(), &number.to_string());
        let (verdict, finding) = verdict_and_finding(&server, &number.to_string());
        assert_eq!(verdict["trouble"], "out_of_memory_error", "{context} {verdict}");
        assert_eq!(finding.expect(&context)["title"], verdict["title"]);
        assert!(text("explain", workload.recording()).contains("OutOfMemoryError"), "{context}");
        stdout(jdk.tool("jfr").arg("summary").arg(workload.recording()));
    }
}

/// Ten seconds of a JVM whose heap is never more than a tenth full, and which allocates in one method.
fn quiet(start: Timestamp, pid: i64, method: &str) -> Synthetic {
    let start = millis(start);
    let recording = Synthetic::new(start, 10_000).jvm(pid, "com.acme.Main");
    let recording =
        recording.event("jdk.GCHeapConfiguration", start, "main", "", &[Number("maxSize", 500 << 20)]);
    (0..10).fold(recording, |recording, second| {
        let (time, id) = (start + second * 1_000, Number("gcId", second));
        let heap = [id, Text("when", "After GC"), Number("heapUsed", 50 << 20)];
        let sample = [Class("objectClass", "[B"), Number("weight", 1 << 20)];
        (recording.event("jdk.GarbageCollection", time, "GC 0", "", &[id, Text("name", "G1New")]))
            .event("jdk.GCHeapSummary", time, "GC 0", "", &heap)
            .event("jdk.ObjectAllocationSample", time, "main", method, &sample)
    })
}

#[test]
fn uploads_without_a_pod_are_shown_each_by_itself() {
    let (server, start) = (FleetServer::start(&[]), ago(60));
    let method = |pid: i64| format!("com.acme.Jvm{pid}.fill");
    for pid in [7, 8] {
        server.upload(file_with(&quiet(start, pid, &method(pid)).bytes()).path(), "cart");
    }
    let incident = server.get("/api/memory?namespace=shop");
    assert_eq!(
        (&incident["suspect_count"], &incident["investigation"]["neighbours"]),
        (&json!(2), &json!([]))
    );
    for suspect in list(&incident["suspects"]) {
        assert_eq!(suspect["verdict"]["title"], "The heap stayed within its limit");
        let (pid, started) = (&suspect["status"]["pid"], string(&suspect["status"]["jvm_started"]));
        let own = format!("namespace=shop&pid={pid}&jvm_started={started}");
        assert_eq!(server.get(&format!("/api/gc?{own}"))["collections"], 10);
        let top = server.get(&format!("/api/top?kind=alloc&{own}"));
        assert_eq!(
            Vec::from_iter(list(&top["rows"]).iter().map(|row| string(&row["name"]))),
            [method(number(pid) as i64)]
        );
    }
}

#[test]
fn an_all_clear_needs_an_ordinary_end_and_data_up_to_it() {
    let (server, start) = (FleetServer::start(&[]), ago(120));
    for (service, seconds, exit_code, trouble) in
        [("stopped", 11, 143, "clear"), ("failed", 11, 1, "unchecked"), ("unseen", 60, 143, "unchecked")]
    {
        let end = End {
            time: start.plus(Nanos::SECOND.times(seconds)),
            kind: EndKind::Exit,
            exit_code: Some(exit_code),
        };
        let status = Some(Status { end: Some(end), ..Status::new(Reason::Accepted, start, end.time) });
        let chunks = zstd::encode_all(quiet(start, 7, "a.Cart.add").bytes().as_slice(), 1).unwrap();
        server.accept(&Envelope { status, ..envelope(service, "shop", service) }.seal(&chunks));
        assert_eq!(verdict_and_finding(&server, service).0["trouble"], trouble, "{service}");
    }
    let unchecked = server.json("explain", "failed")["unchecked"].take();
    assert!(list(&unchecked).iter().any(|each| each["kind"] == "out_of_memory"), "{unchecked}");
}

fn status(started: Timestamp, crash: &[CrashContext], end: Option<End>) -> Envelope {
    let status = Status::new(Reason::Accepted, started, end.map_or(ago(0), |end| end.time));
    let mut envelope = envelope(&format!("{started}"), "shop", "cart");
    envelope.target.as_mut().unwrap().jvm_started = Some(started);
    Envelope { status: Some(Status { crash: crash.into(), end, ..status }), ..envelope }
}

#[test]
fn each_restart_is_marked_once_and_a_missing_end_is_told() {
    use CrashContext::{ContainerRestarted, OomKilledSeen};
    let server = FleetServer::start(&[]);
    let [first, killed, second, third] = [300, 270, 260, 100].map(ago);
    let kill = End { time: killed, kind: EndKind::OomKill, exit_code: Some(137) };
    let chunks = zstd::encode_all(chunk(first, &["a.Cart.add"]).bytes().as_slice(), 1).unwrap();
    server.accept(&status(first, &[OomKilledSeen, ContainerRestarted], Some(kill)).seal(&chunks));
    server.accept(&status(second, &[OomKilledSeen, ContainerRestarted], None).seal(&[]));
    // No collector saw the second end.
    server.accept(&status(third, &[ContainerRestarted], None).seal(&[]));

    let restarts = server.get("/api/diagnosis?namespace=shop")["restarts"].take();
    let marks = list(&restarts).iter().map(|restart| json!([restart["time"], restart["is_oom_kill"]]));
    assert_eq!(marks.collect::<Vec<_>>(), [json!([killed, true]), json!([third, false])]);

    let incident = server.get("/api/memory?namespace=shop");
    let found = &incident["investigation"];
    assert_eq!(found["suspect"]["status"]["jvm_started"], json!(first));
    assert_eq!(found["suspect"]["verdict"]["trouble"], "oom_kill");
    let view = server.get("/api/explain?namespace=shop");
    assert_eq!(view["findings"][0]["kind"], "out_of_memory", "{view:#}");
    assert!(string(&found["missing_end"]).contains("its last 20 s"), "{found}");
    let other =
        server.get(&format!("/api/memory?namespace=shop&jvm={}", string(&incident["suspects"][1]["id"])));
    assert_eq!(other["investigation"]["suspect"]["status"]["jvm_started"], json!(third));
    let later = server.get(&format!("/api/memory?namespace=shop&since={second}"));
    assert_eq!(later["investigation"]["suspect"]["verdict"]["trouble"], "not_recorded");
}
