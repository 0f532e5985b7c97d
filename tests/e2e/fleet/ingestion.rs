//! Outcomes, limits, and what an operator sees of them.

use std::io::{Read, Write};
use std::net::TcpStream;

use jetlag_profile::{Nanos, Timestamp};
use rustix::process::Signal;
use serde_json::{Value, json};

use super::fixture::*;
use crate::record::target::{signal, wait_until};

const STACK: &str = "com.acme.Cart.add";

#[test]
fn each_batch_gets_its_outcome_and_only_the_stored_ones_count() {
    let server = FleetServer::start(&["--max-batch-size", "1MiB", "--max-decompressed-size", "2MiB"]);
    let start = ago(60);
    let good = || chunk(start, &[STACK]).bytes();
    let sealed = |id: &str, chunks: &[u8]| envelope(id, "shop", "cart").seal(chunks);
    let mut labelled = envelope("labels", "shop", "cart");
    labelled
        .target
        .as_mut()
        .unwrap()
        .labels
        .extend((0..33).map(|number| (number.to_string(), String::new())));
    let later = chunk(start.plus(Nanos::SECOND.times(10)), &[STACK]).bytes();
    let bomb = zstd::encode_all(good().chain(std::io::repeat(0).take(1 << 30)), 1).unwrap();
    for (body, status, outcome, reason) in [
        (batch("a", "cart", chunk(start, &[STACK])), 200, "accepted", ""),
        (sealed("a", &good()), 200, "duplicate", ""),
        (sealed("b", &[&later, &good()[..100]].concat()), 200, "truncated", "lost"),
        (sealed("a", &later), 409, "rejected", "other content"),
        (sealed("c", b"no recording"), 422, "rejected", "not a JFR recording"),
        (good(), 422, "rejected", "no envelope"),
        (br#"{"version": 2}"#.to_vec(), 422, "rejected", "version 2"),
        (batch("d", "cart", chunk(ago(8 * 86_400), &[STACK])), 422, "rejected", "retention"),
        (batch("e", "cart", chunk(Timestamp::now().plus(Nanos::HOUR), &[STACK])), 422, "rejected", "future"),
        (labelled.seal(&good()), 422, "rejected", "33 labels, and the limit is 32"),
        (envelope("f", "shop", &"x".repeat(254)).seal(&good()), 422, "rejected", "limit is 253"),
        (sealed("g", &vec![7; 3 << 20]), 413, "rejected", "limit of 1 MiB"),
        (sealed("h", &bomb), 413, "rejected", "limit of 2 MiB"),
    ] {
        let reply = server.post(&body);
        assert!(
            reply.status == status && reply.json()["outcome"] == outcome && reply.text.contains(reason),
            "{reason}: {}",
            reply.text
        );
    }
    assert_eq!(server.json("top", "cart")["samples"], 2);

    let counts = |rejected: u64| json!({"accepted": 1, "duplicate": 1, "rejected": rejected, "retryable": 0, "dropped": 0, "truncated": 1});
    assert_eq!(server.get("/api/status")["ingestion"], counts(10));
    assert_eq!(server.json("status", "cart")["ingestion"], counts(7));
    assert!(server.text("status", "cart").contains("it is larger than the limit of 1 MiB"));
    let metrics = server.request("GET", "/metrics", &[], &[]).text;
    assert!(
        metrics.contains("jetlag_batches_total{outcome=\"rejected\"} 10") && !metrics.contains("shop"),
        "{metrics}"
    );
}

/// All of a request but its last byte.
fn begin(server: &FleetServer, body: &[u8]) -> TcpStream {
    let address = server.url.trim_start_matches("http://");
    let mut stream = TcpStream::connect(address).unwrap();
    let head =
        format!("POST /api/batches HTTP/1.1\r\nHost: {address}\r\nConnection: close\r\nExpect: 100-continue");
    write!(stream, "{head}\r\nContent-Length: {}\r\n\r\n", body.len()).unwrap();
    stream.read_exact(&mut [0; b"HTTP/1.1 100 Continue\r\n\r\n".len()]).unwrap();
    stream.write_all(&body[..body.len() - 1]).unwrap();
    stream
}

fn finish(mut stream: TcpStream, body: &[u8]) -> String {
    stream.write_all(&body[body.len() - 1..]).unwrap();
    std::io::read_to_string(stream).unwrap()
}

#[test]
fn overload_is_retryable_and_its_gap_closes_with_the_retry() {
    let server = FleetServer::start(&["--max-batch-size", "1MiB"]);
    let large = |id: &str| {
        envelope(id, "shop", "cart").seal(&chunk(ago(60), &[&format!("a.B.{}", "x".repeat(900_000))]).bytes())
    };
    // Each round leaves one more batch half sent, which holds its room unless the probe took that first.
    let (mut bodies, mut held) = (Vec::new(), Vec::new());
    let turned_away = (0..100).find_map(|round| {
        let [body, probe] = ["held", "probe"].map(|name| large(&format!("{name}-{round}")));
        held.push(begin(&server, &body));
        bodies.push(body);
        Some((server.post(&probe), probe)).filter(|(reply, _)| reply.status == 503)
    });
    let (reply, turned_away) = turned_away.expect("the server's room has no end");
    assert_eq!(
        (reply.json()["outcome"].take(), reply.headers["retry-after"].as_bytes()),
        ("retryable".into(), &b"5"[..])
    );
    assert!(server.get("/api/diagnosis?namespace=shop")["gap_note"].to_string().contains("(retryable)"));

    held.into_iter().zip(&bodies).for_each(|(stream, body)| drop(finish(stream, body)));
    bodies.iter().chain([&turned_away]).for_each(|body| assert_eq!(server.post(body).status, 200));
    assert_eq!(server.json("top", "cart")["gaps"], Value::Null);
}

#[test]
fn a_signal_lets_the_batch_under_way_finish_and_the_log_is_json() {
    let mut server = FleetServer::start(&[]);
    for probe in ["/healthz", "/readyz"] {
        assert_eq!(server.request("GET", probe, &[], &[]).text, "ok\n");
    }
    server.post(b"line\nbreak");
    let (body, log) = (batch("a", "cart", chunk(ago(60), &[STACK])), server.folder.path().join("log"));
    let stream = begin(&server, &body);
    signal(server.process.0.id(), Signal::TERM);
    wait_until("it is stopping", || std::fs::read_to_string(&log).unwrap().contains("stopping"));
    assert!(finish(stream, &body).contains("accepted"));
    assert!(server.process.0.wait().unwrap().success());
    let lines = std::fs::read_to_string(&log).unwrap();
    let messages = Vec::from_iter(
        lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["message"].take()),
    );
    assert_eq!(messages, ["listening", "batch", "stopping", "stopped"]);

    let server = FleetServer::start_in(server.kill(), &[]);
    assert_eq!(server.json("top", "cart")["samples"], 1);
    assert_eq!(server.get("/api/status")["ingestion"]["rejected"], 1);
}
