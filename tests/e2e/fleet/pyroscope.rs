//! Requests as Pyroscope's Java agent 2.9 makes them.

use std::io::Write;
use std::net::{Shutdown, TcpStream};

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::write::GzEncoder;
use jetlag_profile::Nanos;
use serde_json::{Value, json};

use super::access::{INGEST, READ, SHOP_INGEST, guarded};
use super::fixture::*;
use crate::support::*;

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn path(name: &str, format: &str) -> String {
    let name: String = name.bytes().map(|byte| format!("%{byte:02X}")).collect();
    let [from, until] = [60, 50].map(|seconds| ago(seconds).0 / 1_000_000_000);
    format!(
        "/ingest?name={name}&units=samples&aggregationType=sum&from={from}&until={until}&spyName=javaspy&sampleRate=100&format={format}"
    )
}

/// Each attempt has a boundary of its own.
fn post(server: &FleetServer, name: &str, headers: &[(&str, &str)], parts: &[(&str, &[u8])]) -> Reply {
    let (boundary, mut body) = (format!("{:032x}", fastrand::u128(..)), Vec::new());
    for (part, bytes) in parts {
        write!(
            body,
            "--{boundary}\r\nContent-Disposition: form-data; name=\"{part}\"; filename=\"{part}\"\r\n\r\n"
        )
        .unwrap();
        body.extend([*bytes, b"\r\n"].concat());
    }
    write!(body, "--{boundary}--\r\n").unwrap();
    let content_type = format!("multipart/form-data; boundary={boundary}");
    let headers = [headers, &[("content-type", &content_type)]].concat();
    server.request("POST", &path(name, "jfr"), &headers, &body)
}

fn recording(stack: &str) -> Vec<u8> {
    chunk(ago(60), &[stack]).bytes()
}

#[test]
#[ignore = "needs JETLAG_RECORDINGS"]
fn the_projects_recordings_give_the_totals_of_their_files_and_a_retry_counts_once() {
    let server = FleetServer::start(&FOREVER);
    let folder = public_recordings();
    for service in ["kafka_cpu_lock_alloc_0", "FastSlow_2024_01_16_180855", "wall"] {
        let file = &folder.join(format!("grafana-{service}.jfr.gz"));
        let bytes = std::fs::read(file).unwrap();
        let name = format!("{service}{{namespace=shop,process.runtime.name=OpenJDK Runtime Environment}}");
        for outcome in ["accepted", "duplicate"] {
            let reply = post(&server, &name, &[], &[("jfr", &bytes), ("labels", &gzip(b"\x12\x00"))]);
            assert_eq!((reply.status, &reply.json()["outcome"]), (200, &json!(outcome)), "{file:?}");
        }
        let mut samples = 0.0;
        for kind in ["cpu", "wall", "alloc", "lock"] {
            let local = json(&format!("top --kind {kind}"), file);
            let served = server.json(&format!("top --kind {kind} --from 2000-01-01T00:00:00Z"), service);
            for key in ["unit", "total", "samples", "rows"] {
                assert!(served[key] == local[key], "{file:?}, {kind}, {key}");
            }
            samples += number(&served["samples"]);
        }
        assert!(samples > 100.0, "{file:?}");
    }
}

#[test]
fn replicas_of_one_name_and_time_both_count_in_every_form_of_body() {
    let server = FleetServer::start(&[]);
    let name = "cart{namespace=shop,instance=box-1,version=1.4}";
    let replies = [
        post(&server, name, &[], &[("jfr", &gzip(&recording("com.acme.Cart.zipped")))]),
        post(&server, name, &[], &[("labels", b""), ("jfr", &recording("com.acme.Cart.plain"))]),
        server.request("POST", &path(name, "jfr"), &[], &recording("com.acme.Cart.bare")),
    ];
    assert_eq!(replies.map(|reply| reply.json()["outcome"].take()), ["accepted"; 3]);
    let top = server.json("top --pod box-1 --label version=1.4", "cart");
    assert_eq!((list(&top["rows"]).len(), &top["total"]), (3, &json!(30_000_000)));
    let status = server.get("/api/status");
    assert_eq!((list(&status["targets"]).len(), &status["targets"][0]["pid"]), (1, &json!(7)));
}

#[test]
fn the_namespace_is_the_labels_or_the_tenants_or_the_tokens_and_the_token_must_allow_it() {
    let server = guarded(&[]);
    let basic = |token: &str| format!("Basic {}", BASE64_STANDARD.encode(format!("anyone:{token}")));
    let bearer = |token: &str| format!("Bearer {token}");
    for (name, authorization, tenant, status) in [
        ("refused", String::new(), None, 401),
        ("refused", basic("not-a-token"), None, 401),
        ("refused", basic(READ), None, 403),
        ("refused{namespace=bank}", basic(SHOP_INGEST), None, 403),
        ("refused", bearer(SHOP_INGEST), Some("bank"), 403),
        ("by-token", basic(SHOP_INGEST), None, 200),
        ("by-tenant", bearer(INGEST), Some("bank"), 200),
        ("by-label{namespace=mill}", basic(INGEST), Some("bank"), 200),
        ("by-nothing", bearer(INGEST), None, 200),
    ] {
        let headers =
            [Some(("authorization", authorization.as_str())), tenant.map(|id| ("x-scope-orgid", id))];
        let headers = Vec::from_iter(headers.into_iter().flatten());
        assert_eq!(post(&server, name, &headers, &[("jfr", &recording("a.B.c"))]).status, status, "{name}");
    }
    let status = server.request("GET", "/api/status", &[("authorization", &bearer(READ))], &[]).json();
    let place = |target: &Value| format!("{}/{}", string(&target["namespace"]), string(&target["service"]));
    let mut places = Vec::from_iter(list(&status["targets"]).iter().map(place));
    places.sort();
    assert_eq!(places, ["bank/by-tenant", "default/by-nothing", "mill/by-label", "shop/by-token"]);
    // A browser may send a password of its own accord, so that is no way to read.
    assert_eq!(server.request("GET", "/api/status", &[("authorization", &basic(READ))], &[]).status, 401);
}

#[test]
fn what_can_never_be_stored_is_refused_for_good_with_its_remedy_and_shows_in_the_status() {
    let server = FleetServer::start(&["--max-batch-size", "1MiB"]);
    let (name, good) = ("cart{namespace=shop}", recording("a.B.c"));
    let cut = [("content-type", "multipart/form-data; boundary=x")];
    for (reply, status, words) in [
        (server.request("POST", &path(name, "collapsed"), &[], b"a;b 1"), 422, "PYROSCOPE_FORMAT=jfr"),
        (post(&server, name, &[], &[("profile", &good)]), 422, "a part named `jfr`"),
        (
            server.request("POST", &path(name, "jfr"), &cut, b"--x\r\nContent-Dis"),
            422,
            "parts cannot be read",
        ),
        (post(&server, name, &[], &[("jfr", b"no recording")]), 422, "JFR"),
        (post(&server, name, &[], &[("jfr", &vec![0; 2 << 20])]), 413, "--max-batch-size"),
    ] {
        assert!(reply.status == status && reply.text.contains(words), "{}: {}", reply.status, reply.text);
        assert!(server.text("status", "cart").contains(words), "{words}");
    }
    assert!(post(&server, "{namespace=shop}", &[], &[("jfr", &good)]).text.contains("service is empty"));
}

#[test]
fn a_snapshot_that_is_lost_leaves_a_gap_until_it_comes() {
    let (server, first) = (FleetServer::start(&[]), ago(100).floor(Nanos::SECOND));
    let snapshot = |number: u64| {
        let start = first.plus(Nanos::SECOND.times(10 * number));
        let from = start.0 / 1_000_000_000;
        let path =
            format!("/ingest?name=cart%7Bnamespace=shop%7D&format=jfr&from={from}&until={}", from + 10);
        (path, chunk(start, &["a.B.c"]).bytes())
    };
    let send = |number: u64| {
        let (path, body) = snapshot(number);
        assert_eq!(server.request("POST", &path, &[], &body).json()["outcome"], "accepted");
    };
    let gaps = || {
        let gaps = server.get("/api/diagnosis?namespace=shop&service=cart")["gaps"].take();
        Vec::from_iter(list(&gaps).iter().map(|gap| json!([gap["from"], gap["outcome"]])))
    };
    let at = |number: u64, outcome: Value| json!([first.plus(Nanos::SECOND.times(10 * number)), outcome]);

    // One never leaves the agent, and the last two break off on their way.
    [0, 2].into_iter().for_each(send);
    for (path, body) in [3, 4].map(snapshot) {
        let address = server.url.trim_start_matches("http://");
        let mut stream = TcpStream::connect(address).unwrap();
        write!(
            stream,
            "POST {path} HTTP/1.1\r\nHost: {address}\r\nContent-Length: {}\r\n\r\nFLR",
            body.len()
        )
        .unwrap();
        stream.shutdown(Shutdown::Write).unwrap();
        _ = std::io::read_to_string(stream);
    }
    crate::record::target::wait_until("the server has noticed", || gaps().len() == 3);
    assert_eq!(gaps(), [at(1, Value::Null), at(3, "retryable".into()), at(4, "retryable".into())]);
    [1, 4].into_iter().for_each(send);
    assert_eq!(gaps(), [at(3, "retryable".into())]);
}
