//! The heatmap, of a file and of a server's scope.

use serde_json::Value;
use tempfile::NamedTempFile;

use crate::fleet::FleetServer;
use crate::support::Extra::{Class, Millis};
use crate::support::*;

/// Each cell that has weight: its column, its row and its milliseconds.
fn hot_cells(heatmap: &Value) -> Vec<(usize, usize, u64)> {
    let (rows, cells) = (number(&heatmap["rows"]) as usize, list(&heatmap["cells"]).iter().enumerate());
    let hot = cells.filter_map(|(cell, weight)| {
        Some((cell / rows, cell % rows, weight.as_u64().filter(|weight| *weight > 0)? / MILLISECOND))
    });
    hot.collect()
}

/// Three samples every 1.5 s.
fn spiky() -> Synthetic {
    let times = (0..4).flat_map(|spike| [0, 5, 10].map(|offset| 200 + spike * 1_500 + offset));
    times.fold(Synthetic::sampled(), |chunk, time| chunk.sample(time, "timer", "a.A.run;a.A.flush"))
}

#[test]
fn a_column_as_long_as_the_period_puts_the_spikes_in_one_row() {
    let file = file_with(&spiky().sample(9_999, "main", "a.A.other").bytes());
    let server = Server::open(file.path());
    let heatmap = server.get("/api/heatmap");
    assert_eq!(
        (&heatmap["start"], &heatmap["cell_ns"]),
        (&"2023-11-14T22:13:20Z".into(), &20_000_000.into())
    );
    assert_eq!(hot_cells(&heatmap), [(0, 10, 30), (1, 35, 30), (3, 10, 30), (4, 35, 30), (9, 49, 10)]);
    // The columns began half a second before the recording did.
    let folded = server.get("/api/heatmap?column_ms=1500&thread=timer");
    assert_eq!(hot_cells(&folded), [(0, 23, 30), (1, 23, 30), (2, 23, 30), (3, 23, 30)]);
    assert_eq!(
        server.get("/api/top?from=2023-11-14T22:13:21.700Z&to=2023-11-14T22:13:21.720Z")["total"],
        30 * MILLISECOND
    );
}

#[test]
fn a_wait_is_spread_over_its_time_and_unrecorded_time_is_not_zero() {
    let wait = [Millis("duration", 45), Class("monitorClass", "a.Lock")];
    let chunk = |start: i64| {
        Synthetic::new(start, 1_000)
            .jvm(7, "a.A")
            .event("jdk.JavaMonitorEnter", start + 110, "main", "a.A.run", &wait)
            .bytes()
    };
    let file = file_with(&[chunk(0), chunk(2_000)].concat());
    let heatmap = Server::open(file.path()).get("/api/heatmap?kind=lock");
    assert_eq!(hot_cells(&heatmap), [(0, 5, 10), (0, 6, 20), (0, 7, 15), (2, 5, 10), (2, 6, 20), (2, 7, 15)]);
    let unrecorded = list(&heatmap["cells"]).iter().enumerate().filter(|(_, weight)| weight.is_null());
    assert_eq!(Vec::from_iter(unrecorded.map(|(cell, _)| cell)), Vec::from_iter(50..100));
}

/// Over the first minutes of the synthetic clock.
fn of_a_server(recording: &NamedTempFile, until: &str) -> Value {
    let server = FleetServer::start(&["--retention", "36500d"]);
    server.upload(recording.path(), "checkout");
    server.get(&format!("/api/heatmap?namespace=shop&since=2023-11-14T22:13:20Z&until=2023-11-14T{until}Z"))
}

#[test]
fn a_scope_has_the_cells_of_its_file() {
    let file = file_with(&spiky().bytes());
    let (local, served) = (Server::open(file.path()).get("/api/heatmap"), of_a_server(&file, "22:13:30"));
    assert_eq!((&served["cells"], &served["coarseness"]), (&local["cells"], &Value::Null));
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
