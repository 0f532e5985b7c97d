//! Why a view is empty, what its data lacks, and what to narrow.

use jetlag_batch::{Envelope, Loss, Outcome, Reason, Status};
use jetlag_profile::Nanos;
use serde_json::{Value, json};

use super::fixture::*;
use crate::support::*;

const STACK: &str = "com.acme.Cart.add";

fn status(service: &str, reason: Reason) -> Envelope {
    let status = Some(Status::new(reason, ago(600), ago(0)));
    Envelope {
        status,
        collector: Some("node-1".into()),
        ..envelope(&format!("{service} {reason:?}"), "shop", service)
    }
}

#[test]
fn an_empty_view_gives_the_first_status_that_fits() {
    let server = FleetServer::start(&[]);
    for (service, reason) in [
        ("off", Reason::DisabledByMetadata),
        ("expired", Reason::TemporaryExpired),
        ("shut", Reason::AttachFailed),
        ("silent", Reason::Accepted),
    ] {
        server.accept(&status(service, reason).seal(&[]));
    }
    let losses = vec![Loss {
        outcome: Outcome::Dropped,
        batches: 3,
        from: ago(100),
        to: ago(55),
        reason: "the spool was full".into(),
    }];
    server.accept(&Envelope { losses, ..status("lossy", Reason::Accepted) }.seal(&[]));
    server.accept(&batch("a", "quiet", chunk(ago(60), &[STACK])));
    server.accept(&batch("b", "bare", chunk(ago(60), &[""])));
    server.accept(&batch("c", "earlier", chunk(ago(7_200), &[STACK])));

    for (service, view, expected, words) in [
        ("unknown", "top", "no_matching_target", "No known JVM"),
        ("earlier", "gc", "no_matching_target", "nearest data"),
        ("off", "threads", "profiling_disabled", "jetlag.dev/profile-mode"),
        ("expired", "deadlocks", "temporary_expired", "window has ended"),
        ("shut", "flow", "unsupported_runtime", "attach_failed"),
        ("lossy", "locks", "ingestion_gap", "the spool was full"),
        ("silent", "summary", "ingestion_gap", "no batch came"),
        ("quiet", "top --kind alloc", "not_recorded", "allocation"),
        ("bare", "top", "missing_stack_frames", "without a stack"),
        ("quiet", "top --thread nobody", "no_samples_in_range", "nothing happened"),
    ] {
        let evidence = server.json(view, service)["evidence"].take();
        assert!(
            evidence["status"] == expected && evidence.to_string().contains(words),
            "{service}: {evidence}"
        );
    }

    let jvms = server.get("/api/summary?namespace=shop")["jvms"].take();
    assert_eq!(
        Value::from_iter(list(&jvms).iter().map(|jvm| jvm["target"].clone())),
        json!(["shop/bare-1", "shop/quiet-1"])
    );

    let failed = |query: &str| {
        let checks = server.get(&format!("/api/diagnosis?namespace=shop&{query}"))["checks"].take();
        assert_eq!(list(&checks).len(), 6);
        Vec::from_iter(
            list(&checks)
                .iter()
                .filter(|check| check["passed"] == false)
                .map(|check| string(&check["step"]).to_owned()),
        )
        .join(" ")
    };
    assert_eq!(failed("service=quiet"), "");
    assert_eq!(failed("service=off"), "target_status evidence_status enabling");
    assert_eq!(failed("service=unknown"), "target_status evidence_status scope enabling");
    assert_eq!(failed("service=earlier"), "target_status evidence_status time_range enabling");
    assert_eq!(failed("service=lossy"), "evidence_status ingestion");

    let health = server.json("status", "shut");
    let target = &health["targets"][0];
    assert_eq!(
        json!([target["namespace"], target["service"], target["pod"], target["reason"]]),
        json!(["shop", "shut", "shut-1", "attach_failed"])
    );
    assert_eq!(
        (&health["collectors"][0]["name"], &health["collectors"][0]["is_stale"]),
        (&json!("node-1"), &json!(false))
    );
    assert_eq!(server.json("status", "lossy")["ingestion"]["dropped"], 3);
    assert_eq!(server.json("status --to -30s", "lossy")["problems"][0]["batches"], 3);
}

#[test]
fn data_with_a_gap_says_so_until_the_late_batch_comes() {
    let (server, start) = (FleetServer::start(&[]), ago(100));
    let send = |number: u64| {
        server.accept(&batch(
            &number.to_string(),
            "cart",
            chunk(start.plus(Nanos::SECOND.times(10 * number)), &[STACK]),
        ))
    };
    [0, 2].into_iter().for_each(send);
    let route = format!("/api/top?namespace=shop&since={}&until={}", ago(200), ago(0));
    assert!(string(&server.get(&route)["gaps"]).contains("shop/cart-1 for 10 s"));
    assert!(server.text("top", "cart").contains("Warning: The data has 1 gap"));
    send(1);
    let top = server.get(&route);
    assert_eq!((&top["samples"], &top["gaps"]), (&json!(3), &Value::Null));
}

#[test]
fn a_range_is_held_to_its_limits_and_says_what_to_narrow() {
    let server = FleetServer::start(&["--retention", "2h", "--max-events", "50"]);
    for (id, service, seconds, bytes) in
        [("a", "cart", 3_000, 700), ("b", "cart", 60, 20), ("c", "till", 60, 4)]
    {
        let fields = [Extra::Class("objectClass", "byte[]"), Extra::Number("weight", bytes)];
        let chunk = chunk(ago(seconds), &[STACK; 30][..bytes.min(30) as usize]);
        server.accept(&batch(
            id,
            service,
            chunk.event("jdk.ObjectAllocationSample", millis(ago(seconds - 5)), "main", STACK, &fields),
        ));
    }
    let whole = server.get("/api/allocation?namespace=shop&since=-1h");
    assert!(
        whole["total"] == 24 && string(&whole["held"]).contains("last 30 min of the range. Choose a service"),
        "{whole}"
    );
    let one = server.get("/api/allocation?namespace=shop&service=cart&since=-1h");
    assert_eq!((&one["total"], &one["held"]), (&json!(720), &Value::Null));
    let top = server.json("top --from -3d", "cart");
    assert!(top["samples"] == 50 && string(&top["held"]).contains("retention is 2 h"), "{top}");

    let refusal = server.request("GET", "/api/timeline/threads?namespace=shop&since=-1h", &[], &[]);
    assert!(
        refusal.status == 422
            && refusal.text.contains("Narrow the range to about")
            && refusal.json()["longest_ns"].is_u64()
    );
    assert_eq!(
        server.get("/api/timeline/threads?namespace=shop&since=-1h&from=-10m")["evidence"],
        Value::Null
    );

    let services = server.get("/api/fleet?since=-1h&buckets=6")["services"].take();
    let row = |service: &Value| {
        json!([service["service"], service["cpu"]["total"], service["alloc"]["total"], service["lock"]])
    };
    assert_eq!(
        Value::from_iter(list(&services).iter().map(row)),
        json!([["cart", 500 * MILLISECOND, 720, null], ["till", 40 * MILLISECOND, 4, null]])
    );
    assert_eq!(services[1]["cpu"]["weights"], json!([0, 0, 0, 0, 0, 40 * MILLISECOND]));
    // Its rate is of the time that was recorded, as on its own pages, and not of the whole window.
    let till = server.json("top --from -1h", "till");
    let rate = till["total"].as_f64().unwrap() / till["recorded_ns"].as_f64().unwrap() * 1e9;
    assert!((services[1]["cpu"]["per_second"].as_f64().unwrap() / rate - 1.0).abs() < 1e-9, "{services}");
}

#[test]
fn a_window_that_cuts_a_batch_gives_the_fleet_page_the_figures_of_the_service() {
    let (server, start) = (FleetServer::start(&[]), ago(100).floor(Nanos::MINUTE));
    let chunk =
        [(1_000, 111 << 20), (8_000, 5)].into_iter().fold(chunk(start, &[STACK]), |chunk, (time, bytes)| {
            let fields = [Extra::Class("objectClass", "byte[]"), Extra::Number("tlabSize", bytes)];
            chunk.event("jdk.ObjectAllocationInNewTLAB", millis(start) + time, "main", STACK, &fields)
        });
    server.accept(&batch("a", "cart", chunk));
    for (from, to, cpu, bytes) in [(2, 7, 10 * MILLISECOND, 0), (0, 3, 0, 111 << 20), (6, 60, 0, 5)] {
        let [since, until] = [from, to].map(|seconds| start.plus(Nanos::SECOND.times(seconds)));
        let get =
            |route: &str| server.get(&format!("/api/{route}namespace=shop&since={since}&until={until}"));
        let row = get("fleet?")["services"][0].take();
        let own = json!([get("top?kind=cpu&")["total"], get("top?kind=alloc&")["total"]]);
        assert_eq!(
            [json!([row["cpu"]["total"], row["alloc"]["total"]]), own],
            [(); 2].map(|()| json!([cpu, bytes]))
        );
    }
}
