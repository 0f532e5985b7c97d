//! The server is away and the collector is killed, and still each second of a thread's life is stored once.

use std::process::Command;
use std::thread;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::installation::{Installation, ROOT, STATE, install, run};
use super::services::*;
use crate::pods::fixture::*;
use crate::support::{self, list, number, string};

const SECRET: &str = "hunter2hunter2";

pub fn steady_service() -> Pod {
    let mut app = java(&format!("-Dpassword={SECRET} workloads.Service --token {SECRET}"));
    app["env"] = json!([{"name": "PASSWORD", "value": SECRET}]);
    annotated("steady", app, &format!("{AT_ONCE} jdk-events=on"))
}

pub fn check(jetlag: &Installation, steady: &Pod) {
    jetlag.wait_for_method(steady, "", "workloads.Service.serve");
    let (session, began) = (steady.shell("ls -d /tmp/jetlag-*"), Timestamp::now());
    run("scale deployment/jetlag-server --replicas=0");
    // Its events, with the environment and the system properties, go into our chunks too.
    steady.jcmd("JFR.start name=theirs");
    thread::sleep(Duration::from_secs(25));
    kill_collector(jetlag);
    thread::sleep(Duration::from_secs(35));
    assert_spool_holds_no_secret();
    let ended = Timestamp::now();
    run("scale deployment/jetlag-server --replicas=1");
    jetlag.wait_for_server();

    let is_past_the_end = |target: &Value| string(&target["data_to"]).parse::<Timestamp>().unwrap() > ended;
    jetlag.target_that(steady, is_past_the_end);
    assert_eq!(steady.shell("ls -d /tmp/jetlag-*"), session, "the session was not adopted");
    assert_stored_once(jetlag, steady, began, ended);
    assert_says(&steady.jcmd("JFR.stop name=theirs"), &["Stopped"]);
}

/// A later install, which is not told the retention, has the profiles, and takes the same token and authority.
pub fn check_reinstall(jetlag: &Installation, steady: &Pod) {
    let uninstalled = Timestamp::now();
    install(&[]);
    jetlag.wait_for_server();
    assert_eq!(jetlag.retention_days(), 30.0);
    let earlier = format!("since={}&until={uninstalled}", uninstalled - SignedDuration::from_mins(15));
    jetlag.wait_for_method(steady, &earlier, "workloads.Service.serve");
    eventually("what the uninstall left is sent", || {
        on_node(&["find", STATE, "-name", "*.batch"]).is_empty()
    });
    assert_eq!(list(&jetlag.view("diagnosis", steady, &earlier)["gaps"]), [] as [Value; 0]);
}

pub fn kill_collector(jetlag: &Installation) {
    let restarts = || jetlag.collector(".status.containerStatuses[0].restartCount");
    let before = restarts();
    let container = jetlag.collector(".status.containerStatuses[0].containerID");
    let id = container.trim_start_matches("containerd://");
    on_node(&["ctr", "--namespace", "k8s.io", "tasks", "kill", "--signal", "KILL", id]);
    eventually("the collector has restarted", || restarts() != before);
}

fn assert_stored_once(jetlag: &Installation, pod: &Pod, began: Timestamp, ended: Timestamp) {
    let range = format!("since={began}&until={ended}");
    let seconds = ended.duration_since(began).as_secs_f64();
    // A batch that was lost or doubled would be a fifth of it or more.
    let wall = jetlag.view("top", pod, &format!("{range}&kind=wall&idle=true&thread_name=main"));
    let stored = number(&wall["total"]) / 1e9;
    assert!((stored / seconds - 1.0).abs() < 0.05, "{stored} s are stored of {seconds} s");
    assert_eq!(list(&jetlag.view("diagnosis", pod, &range)["gaps"]), [] as [Value; 0]);
    let status = jetlag.view("status", pod, "");
    for outcome in ["dropped", "rejected", "truncated"] {
        assert_eq!(status["ingestion"][outcome].as_u64().unwrap_or(0), 0, "{}", status["problems"]);
    }
}

fn assert_spool_holds_no_secret() {
    let mut chunks: Vec<u8> = Vec::new();
    for path in on_node(&["find", STATE, "-name", "*.batch"]).lines() {
        let read = Command::new(format!("{ROOT}/scripts/test-cluster")).args(["node", "cat", path]).output();
        let batch = read.unwrap().stdout;
        let compressed = batch.splitn(2, |byte| *byte == b'\n').nth(1).filter(|rest| !rest.is_empty());
        chunks.extend(compressed.map(|bytes| zstd::decode_all(bytes).unwrap()).unwrap_or_default());
    }
    let text = String::from_utf8_lossy(&chunks);
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, &chunks).unwrap();
    let variables = &support::json("summary", file.path())["events"]["jdk.InitialEnvironmentVariable"];
    assert!(
        variables.as_u64() > Some(0) && text.contains("-Xmx48m"),
        "the events that hold secrets are missing"
    );
    assert!(!text.contains(SECRET));
}
