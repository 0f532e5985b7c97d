//! A recording gives the same numbers uploaded as opened.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::fixture::*;
use crate::public::readable_recordings;
use crate::record::target::newest_jdk;
use crate::support::*;

pub const VIEWS: [&str; 12] = [
    "explain",
    "top --kind cpu --view expert",
    "top --kind wall",
    "top --kind io",
    "top --kind alloc",
    "top --kind lock",
    "locks",
    "gc",
    "threads",
    "deadlocks",
    "fidelity",
    "flow",
];

/// Without what says where a view comes from, and how its range was named.
fn figures(view: Value) -> Value {
    let is_place =
        |key: &str| ["from", "to", "start_ns", "target", "gaps", "notes", "next_check"].contains(&key);
    match view {
        Value::Object(fields) => fields
            .into_iter()
            .filter(|(key, _)| !is_place(key))
            .map(|(key, value)| (key, figures(value)))
            .collect(),
        Value::Array(items) => items.into_iter().map(figures).collect(),
        other => other,
    }
}

pub fn assert_same(server: &FleetServer, service: &str, files: &[PathBuf], views: &[&str]) {
    stdout(server.command("upload", service).args(files));
    assert_served(server, service, files, views);
}

pub fn assert_served(server: &FleetServer, service: &str, files: &[PathBuf], views: &[&str]) {
    let local = |command: &str| stdout(jetlag().args(command.split(' ')).args(files));
    let served = |command: &str| server.text(&format!("{command} --from 2000-01-01T00:00:00Z"), service);
    for view in views.iter().map(|view| format!("{view} --json")) {
        let [local, served] =
            [local(&view), served(&view)].map(|text| figures(serde_json::from_str(&text).unwrap()));
        for (key, value) in local.as_object().unwrap() {
            if served[key] != *value {
                let texts = [&served[key], value].map(|value| format!("{value:#}"));
                let first = texts[0].lines().zip(texts[1].lines()).find(|(served, local)| served != local);
                panic!("{service}, {view}, {key}: served and local first differ in {first:?}");
            }
        }
    }
    let [local_events, served_events] = [local("summary --json"), served("summary --json")]
        .map(|text| serde_json::from_str::<Value>(&text).unwrap()["events"].take());
    assert_eq!(served_events, local_events);
    for export in [
        "export --format collapsed --kind wall --idle --view machine",
        "export --format collapsed --kind alloc --count",
        "export --format collapsed --kind cpu --view machine",
        "export --format collapsed --kind io",
    ] {
        let [mut local, mut served] =
            [local(export), served(export)].map(|text| Vec::from_iter(text.lines().map(str::to_owned)));
        [&mut local, &mut served].into_iter().for_each(|lines| lines.sort());
        assert!(local == served, "{service}, {export}");
    }
}

#[test]
#[ignore = "needs JETLAG_RECORDINGS"]
fn other_projects_recordings_give_the_same_views() {
    let server = FleetServer::start(&FOREVER);
    for file in readable_recordings() {
        let name = file.file_name().unwrap().to_str().unwrap();
        // These have several chunks, several recorders, or settings in their first chunk alone.
        let is_intricate = ["multichunk", "ddtrace", "dd-trace", "allocation_sample", "overlap"]
            .iter()
            .any(|part| name.contains(part));
        if is_long_form() || is_intricate {
            assert_same(&server, name, std::slice::from_ref(&file), &VIEWS);
        }
    }
}

pub fn traced_recording() -> crate::record::target::Target {
    let mut target = crate::record::target::Target::start(newest_jdk(), &[]);
    target.tell("work");
    target.tell("deadlock");
    stdout(target.record("3s").args(["--engine", "agent", "--trace", "workloads.Resident.allocate"]));
    target
}

#[test]
fn a_recording_with_the_agent_and_a_trace_gives_the_same_views_and_counts_once() {
    let target = traced_recording();
    let (server, files) = (FleetServer::start(&FOREVER), [target.recording()]);
    assert_same(&server, "resident", &files, &VIEWS);
    assert!(number(&server.json("top --kind io", "resident")["total"]) > 0.0);
    assert_eq!(server.json("deadlocks", "resident")["cycles"][0]["target"], "shop/resident");

    let packed = target.folder.path().join("packed");
    fs::write(&packed, zstd::encode_all(fs::read(&files[0]).unwrap().as_slice(), 1).unwrap()).unwrap();
    let again = server.upload(&packed, "resident");
    assert_eq!(again["batches"], json!({"duplicate": json("summary", &files[0])["chunks"]}));

    let local = Server::open(&files[0]);
    for route in ["timeline/threads?", "lines?method=workloads.Resident.descend&", "dumps?"] {
        let keyless = |mut view: Value| {
            view.as_object_mut().unwrap().retain(|key, _| key != "pools");
            figures(view)
        };
        let served = server.get(&format!("/api/{route}namespace=shop"));
        assert_eq!(keyless(served), keyless(local.get(&format!("/api/{route}"))), "{route}");
    }
}

fn write(folder: &Path, name: &str, chunks: &[&[u8]]) -> PathBuf {
    fs::write(folder.join(name), chunks.concat()).unwrap();
    folder.join(name)
}

#[test]
fn what_one_chunk_says_of_another_holds_across_batches() {
    let allocation = |chunk: Synthetic, millis: i64, bytes: i64| {
        let fields = [Extra::Class("objectClass", "byte[]"), Extra::Number("weight", bytes)];
        chunk.event("jdk.ObjectAllocationSample", millis, "main", "com.acme.Cart.add", &fields)
    };
    // The first sample is history, which only the second chunk shows. The heavy one that opens the third is real.
    let first = allocation(Synthetic::sampled(), 1, 9_000_000_000).bytes();
    let later = |start: i64, weights: [i64; 2]| {
        let chunk = Synthetic::new(start, 10_000).jvm(7, "com.acme.Main").setting(
            "jdk.ExecutionSample",
            "period",
            "10 ms",
        );
        allocation(
            allocation(chunk.sample(start, "main", "com.acme.Cart.add"), start + 1, weights[0]),
            start + 2,
            weights[1],
        )
        .bytes()
    };
    let (second, third) = (later(10_000, [500_000, 500_000]), later(20_000, [90_000_000, 500_000]));
    let other_jvm = Synthetic::new(5_000, 10_000)
        .jvm(8, "com.acme.Main")
        .sample(6_000, "main", "com.acme.Till.open")
        .bytes();
    let server = FleetServer::start(&FOREVER);
    let folder = server.folder.path();

    let whole = write(folder, "whole", &[&first, &second, &third, &third, &other_jvm]);
    assert_same(&server, "repeats", std::slice::from_ref(&whole), &VIEWS[..4]);
    assert!((91e6..93e6).contains(&number(&json("top --kind alloc", &whole)["total"])));
    let overlapping =
        [write(folder, "earlier", &[&first, &second]), write(folder, "later", &[&second, &third])];
    assert_same(&server, "overlap", &overlapping, &VIEWS[..4]);
    assert_eq!(server.upload(&overlapping[1], "overlap")["batches"], json!({"duplicate": 2}));
}

#[test]
fn a_file_beyond_a_batchs_limit_goes_whole_and_a_damaged_one_says_what_it_lost() {
    let server = FleetServer::start(&["--max-batch-size", "1MiB", "--max-decompressed-size", "1MiB"]);
    let (start, name) = (ago(600), "x".repeat(200_000));
    let chunks = (0..12).map(|number| {
        chunk(start.plus(jetlag_profile::Nanos::SECOND.times(10 * number)), &[&format!("a.B.{name}")]).bytes()
    });
    let bytes = chunks.collect::<Vec<Vec<u8>>>().concat();
    let file = write(server.folder.path(), "cut-off", &[&bytes[..bytes.len() - 10]]);
    let mut upload = server.command("upload --json -", "large");
    let sent: Value = serde_json::from_str(&stdout(upload.stdin(fs::File::open(&file).unwrap()))).unwrap();
    assert_eq!(sent["batches"], json!({"accepted": 12}));
    let top = server.json("top", "large");
    assert_eq!(top["samples"], 11);
    assert!(
        string(&top["gaps"]).contains("(truncated): the uploaded file was damaged in 1 place"),
        "{}",
        top["gaps"]
    );
}

#[test]
fn a_dropped_file_is_analysed_whatever_its_age_and_is_not_stored() {
    let server = FleetServer::start(&[]);
    let old = Synthetic::sampled().sample(1, "main", "com.acme.Cart.add").bytes();
    let id = server.request("POST", "/api/recordings?name=old.jfr", &[], &old).json()["id"].take();
    assert_eq!(server.get(&format!("/api/top?recording={}", string(&id)))["total"], 10 * MILLISECOND);
    assert_eq!(server.get("/api/status?since=-3000d")["targets"], json!([]));
    assert_eq!(server.request("GET", "/api/top?recording=other", &[], &[]).status, 404);
    let refusal =
        server.request("POST", "/api/recordings?name=notes.txt", &[], "notes\n".repeat(500_000).as_bytes());
    assert!(refusal.status == 400 && refusal.text.contains("notes.txt: this is text"), "{}", refusal.text);

    let message = failure(server.command("upload", "cart").arg(write(server.folder.path(), "old", &[&old])));
    assert!(
        message.contains("older than the server's retention") && message.contains("jetlag open"),
        "{message}"
    );
}

#[test]
fn a_flag_that_only_a_server_heeds_is_not_ignored_for_a_file() {
    for command in [
        "top a.jfr --namespace shop",
        "summary a.jfr --from -1h",
        "top --server http://127.0.0.1:4040",
        "top --server localhost --namespace shop",
        "upload a.jfr --server http://127.0.0.1:4040 --namespace shop",
        "upload a.jfr --server http://127.0.0.1:4040 --namespace shop --service cart --label version",
    ] {
        assert_eq!(jetlag().args(command.split(' ')).output().unwrap().status.code(), Some(2), "{command}");
    }
}
