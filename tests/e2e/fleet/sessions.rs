//! A collector's batches come one by one, and are to add up as their recording would.

use jetlag_batch::Envelope;
use jetlag_profile::import::RecordingContext;

use super::fixture::*;
use crate::support::*;

fn send(server: &FleetServer, service: &str, context: Option<RecordingContext>, chunks: &[u8]) {
    let envelope = Envelope { context, ..envelope(service, "shop", service) };
    server.accept(&envelope.seal(&zstd::encode_all(chunks, 1).unwrap()));
}

#[test]
fn a_large_allocation_that_opens_a_later_batch_is_no_history() {
    let (server, start) = (FleetServer::start(&[]), ago(60));
    let chunk = (0..).zip([500_000_000, 1_000, 1_000]).fold(chunk(start, &[]), |chunk, (turn, bytes)| {
        let fields = [Extra::Class("objectClass", "[B"), Extra::Number("weight", bytes)];
        chunk.event("jdk.ObjectAllocationSample", millis(start) + turn, "main", "a.Cart.load", &fields)
    });
    let (bytes, main) = (chunk.bytes(), Synthetic::thread_id("main") as u64);
    for (service, known, least, most) in [("first", vec![], 0.0, 1e4), ("later", vec![main], 5e8, 6e8)] {
        send(&server, service, Some(RecordingContext::live(known, true)), &bytes);
        let total = number(&server.json("top --kind alloc", service)["total"]);
        assert!(least < total && total < most, "{service}: {total}");
    }
}

#[test]
fn a_lesser_source_does_not_fill_the_moment_that_the_next_batch_has() {
    let (server, start) = (FleetServer::start(&[]), ago(60));
    let (stack, late) = ("a.Cart.add", millis(start) + 10_500);
    let better = chunk(start, &[]).setting("jdk.CPUTimeSample", "throttle", "10ms").event(
        "jdk.CPUTimeSample",
        millis(start),
        "main",
        stack,
        &[Extra::Millis("samplingPeriod", 10)],
    );
    let lesser = chunk(ago(59), &[stack]).sample(late, "main", stack);
    let bytes = [lesser.bytes(), better.bytes()].concat();
    for (service, context, samples) in
        [("whole", None, 2), ("running", Some(RecordingContext::live(vec![], true)), 1)]
    {
        send(&server, service, context, &bytes);
        assert_eq!(server.json("top", service)["samples"], samples, "{service}");
    }
}
