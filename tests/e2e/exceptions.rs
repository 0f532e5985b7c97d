//! `--kind exception`.

use crate::fleet::fixture::{FOREVER, FleetServer};
use crate::support::*;

#[test]
fn each_exception_counts_once_by_its_class_and_its_creator() {
    for jdk in jdks() {
        let workload = Workload::compile(jdk, "Throwing").set("jdk.JavaExceptionThrow", "enabled", "true");
        let recording = workload.set("jdk.JavaExceptionThrow", "throttle", "off");
        let file = recording.record(&[]);
        let top = "top --kind exception --contains workloads.Throwing";
        let view = json(top, &file);
        assert_eq!(view["unit"], "events");
        assert!(view["effective_samples"].is_null(), "every exception was recorded, so chance plays no part");
        assert_eq!(named(&view["rows"], "workloads.Throwing.<init>")["self"], 30);
        assert_eq!(named(&view["rows"], "workloads.Throwing.fail")["self"], 20);
        let classes = Server::open(&file).get("/api/subjects?kind=exception");
        assert_eq!(named(&classes["rows"], "java.lang.AssertionError")["total"], 20);
        for format in ["collapsed", "html"] {
            assert!(
                text(&format!("export --kind exception --format {format}"), &file).contains("Throwing.fail")
            );
        }

        let server = FleetServer::start(&FOREVER);
        server.upload(&file, "cart");
        assert_eq!(server.json(top, "cart")["rows"], view["rows"]);
    }
}
