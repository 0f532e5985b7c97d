//! Whatever was recorded, its totals survive storing.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};

use proptest::prelude::*;
use proptest::test_runner::TestRunner;

use crate::fleet::fixture::{FOREVER, FleetServer, batch};
use crate::support::*;

const CHUNKS: i64 = 4;
const CHUNK_MILLIS: i64 = 10_000;
const THREADS: [&str; 3] = ["main", "pool-1", "pool-2"];

/// Of 10 ms of CPU time.
#[derive(Clone, Debug)]
struct Sample {
    millis: i64,
    thread: &'static str,
    stack: String,
}

/// Each letter that `letters` gives is a frame.
fn samples(letters: &'static str, count: std::ops::Range<usize>) -> impl Strategy<Value = Vec<Sample>> {
    let parts = (0..CHUNKS * CHUNK_MILLIS, prop::sample::select(&THREADS[..]), letters);
    let sample = parts.prop_map(|(millis, thread, letters)| {
        let frames = Vec::from_iter(letters.chars().map(|letter| format!("T.{letter}")));
        Sample { millis, thread, stack: frames.join(";") }
    });
    prop::collection::vec(sample, count)
}

fn chunks(samples: &[Sample]) -> impl Iterator<Item = Synthetic> {
    (0..CHUNKS).map(move |number| {
        let chunk = Synthetic::new(number * CHUNK_MILLIS, CHUNK_MILLIS).jvm(7, "com.acme.Main");
        let chunk = chunk.setting("jdk.ExecutionSample", "period", "10 ms");
        let own = samples.iter().filter(|sample| sample.millis / CHUNK_MILLIS == number);
        own.fold(chunk, |chunk, sample| chunk.sample(sample.millis, sample.thread, &sample.stack))
    })
}

/// As [`in_millis`] gives them.
fn expected(samples: &[Sample], is_kept: impl Fn(&Sample) -> bool) -> Vec<String> {
    let mut sums = BTreeMap::<&str, u64>::new();
    for sample in samples.iter().filter(|sample| is_kept(sample)) {
        *sums.entry(&sample.stack).or_default() += 10;
    }
    let mut lines = Vec::from_iter(sums.into_iter().map(|(stack, millis)| format!("{stack} {millis}ms")));
    lines.sort();
    lines
}

/// Half a millisecond before, so that no sample lies on the edge.
fn instant(millis: i64) -> String {
    jetlag_profile::Timestamp((EPOCH_MILLIS + millis) * 1_000_000 - 500_000).to_string()
}

fn any_range() -> impl Strategy<Value = [i64; 2]> {
    [0..CHUNKS * CHUNK_MILLIS, 0..CHUNKS * CHUNK_MILLIS]
        .prop_map(|[one, other]| [one.min(other), one.max(other) + 1])
}

#[test]
fn a_store_gives_back_any_range_of_what_it_was_sent() {
    let (server, cases) = (FleetServer::start(&FOREVER), AtomicUsize::new(0));
    let outcome = TestRunner::new(property_config(16)).run(
        &(samples("[a-d]{1,6}", 1..200), any_range()),
        |(written, [from, to])| {
            let service = format!("case-{}", cases.fetch_add(1, Ordering::Relaxed));
            for (number, chunk) in chunks(&written).enumerate() {
                server.accept(&batch(&format!("{service}-{number}"), &service, chunk));
            }
            let scope =
                format!("namespace=shop&service={service}&since={}&until={}", instant(from), instant(to));
            let text = server.request("GET", &format!("/api/export/collapsed?{scope}"), &[], &[]).text;
            prop_assert_eq!(
                in_millis(&text),
                expected(&written, |sample| (from..to).contains(&sample.millis))
            );
            Ok(())
        },
    );
    outcome.unwrap();
}
