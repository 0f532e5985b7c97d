//! The heatmap, of a file and of a server's scope.

use serde_json::Value;
use tempfile::NamedTempFile;

use crate::fleet::FleetServer;
use crate::support::*;

/// Over the first minutes of the synthetic clock.
fn of_a_server(recording: &NamedTempFile, until: &str) -> Value {
    let server = FleetServer::start(&["--retention", "36500d"]);
    server.upload(recording.path(), "checkout");
    server.get(&format!("/api/heatmap?namespace=shop&since=2023-11-14T22:13:20Z&until=2023-11-14T{until}Z"))
}

#[test]
fn a_scope_has_the_cells_of_its_file() {
    let file = file_with(&Synthetic::sampled().draw("200..6000/1500 timer sample a.A.run;a.A.flush").bytes());
    let (local, served) = (Server::open(file.path()).get("/api/heatmap"), of_a_server(&file, "22:13:30"));
    assert_eq!((&served["cells"], &served["coarseness"]), (&local["cells"], &Value::Null));
    let folded = Server::open(file.path()).get("/api/heatmap?column_ms=1500");
    let hot = (0..).zip(list(&folded["cells"])).filter(|(_, weight)| **weight == 10 * MILLISECOND);
    assert_eq!(Vec::from_iter(hot.map(|(cell, _)| cell)), [23, 73, 123, 173]);
}

#[test]
#[ignore = "needs --full"]
fn a_scope_with_too_many_samples_has_their_sums_and_says_so() {
    let chunks = (0..21).map(|index| {
        let start = index * 10_000;
        let chunk =
            Synthetic::new(start, 10_000).jvm(7, "a.A").setting("jdk.ExecutionSample", "period", "10 ms");
        (0..100_000).fold(chunk, |chunk, count| chunk.sample(start + count / 10, "main", "a.A.run")).bytes()
    });
    let heatmap = of_a_server(&file_with(&Vec::from_iter(chunks).concat()), "22:20:00");
    assert!(
        string(&heatmap["coarseness"]).starts_with("A cell is 15 s") && heatmap["evidence"].is_null(),
        "{heatmap}"
    );
    assert_eq!(
        list(&heatmap["cells"]).iter().filter_map(Value::as_u64).sum::<u64>(),
        21_000_000 * MILLISECOND
    );
}

#[test]
#[ignore = "needs JETLAG_RECORDINGS"]
fn the_cells_of_every_recording_add_up_to_its_total() {
    let step = if is_long_form() { 1 } else { 6 };
    for file in crate::public::readable_recordings().iter().step_by(step) {
        let server = Server::open(file);
        for kind in ["cpu", "wall", "io", "alloc", "lock"] {
            let heatmap = server.get(&format!("/api/heatmap?kind={kind}"));
            let sum: u64 = list(&heatmap["cells"]).iter().filter_map(Value::as_u64).sum();
            assert_eq!(
                server.get(&format!("/api/top?kind={kind}&limit=0"))["total"],
                sum,
                "{kind} of {file:?}"
            );
        }
    }
}
