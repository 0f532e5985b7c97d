//! `jetlag explain`.

mod planted;
mod printing;

use serde_json::Value;

use crate::public::readable_recordings;
use crate::support::*;

/// The findings but those about the recording itself, and about the machine, which other tests keep busy.
fn faults(view: &Value) -> Vec<&Value> {
    of_the_jvm(view).filter(|finding| finding["kind"] != "low_fidelity").collect()
}

fn of_the_jvm(view: &Value) -> impl Iterator<Item = &Value> {
    list(&view["findings"]).iter().filter(|finding| finding["kind"] != "cpu_starvation")
}

#[test]
#[ignore = "needs JETLAG_RECORDINGS"]
fn other_projects_recordings_name_what_their_programs_do() {
    // Each of the others is of a program that is idle, or lacks the events.
    let expected = [
        ("cryostat-profiling_sample", "out_of_memory", None),
        ("grafana-FastSlow", "cpu_hotspot", Some("FastSlow.fib")),
        ("grafana-cpool", "allocation_pressure", Some("sh.platform.App$MyHandler.byteArrayToHex")),
        ("grafana-dd-trace", "allocation_pressure", Some("sh.platform.App$MyHandler.byteArrayToHex")),
        ("grafana-dump2", "cpu_hotspot", Some("App.fib")),
        ("grafana-event-with", "allocation_pressure", Some("sh.platform.App$MyHandler.byteArrayToHex")),
        ("grafana-example", "allocation_pressure", Some("App.fib")),
        ("grafana-kafka_cpu", "cpu_hotspot", Some("io.prometheus.jmx.JmxCollector$Receiver.recordBean")),
        ("grafana-new_spancontext", "cpu_hotspot", None),
        ("grafana-object", "allocation_pressure", Some("sh.platform.App$MyHandler.byteArrayToHex")),
        ("grafana-wall", "cpu_hotspot", Some("App.fib")),
        (
            "guance-ddtrace.jfr.zip",
            "allocation_pressure",
            Some("movies.Server.lambda$sortByDescReleaseDate$2"),
        ),
        ("jafar", "deadlock", Some("com.datadog.demo.profiling.Deadlocker.calculateCostDiff")),
        ("jfrs-profiler-multichunk", "cpu_hotspot", Some("Example.sleep")),
        ("jfrs-recording", "io_wait", Some("Example$Writer.println")),
        ("jfrtofp", "gc_pauses", None),
        ("jmc-allocation_10s", "cpu_hotspot", Some("Allocator.go")),
        ("jmc-dominating", "allocation_pressure", Some("Main$AllocatingThread.run")),
        ("jmc-full_gc", "gc_pauses", None),
        ("jmc-jdk15", "gc_pauses", None),
        ("jmc-metadata_new", "cpu_hotspot", Some("Initiator.countIntersection")),
        ("jmc-pulseduration", "allocation_pressure", None),
        ("moditect-basic", "off_cpu_wait", Some("org.moditect.jfrunit.JfrEvents.awaitEvents")),
        (
            "newrelic",
            "allocation_pressure",
            Some("com.amazon.corretto.benchmark.heapothesys.AllocObject.<init>"),
        ),
    ];
    for file in readable_recordings() {
        let (name, view) = (file.file_name().unwrap().to_str().unwrap(), json("explain", &file));
        let (first, own) =
            (faults(&view).first().copied(), expected.iter().find(|row| name.starts_with(row.0)));
        assert_eq!(first.map(|finding| string(&finding["kind"])), own.map(|row| row.1), "{name}: {view:#}");
        if let Some((finding, method)) = first.zip(own.and_then(|row| row.2)) {
            assert_eq!(finding["method"], method, "{name}");
        }
    }
}
