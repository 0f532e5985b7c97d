//! The longer cases, which run only under JETLAG_FULL.

use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use super::installation::{Installation, STATE, helm, run};
use super::memory::restarted;
use super::services::*;
use crate::pods::fixture::*;
use crate::support::{Jdk, jdks, list, stdout, string};

const SERVE: &str = "workloads.Service.serve";

#[test]
#[ignore = "needs the cluster, --full"]
fn every_jdk_and_every_misfortune_is_handled() {
    let jetlag = Installation::with_tls();
    let frozen = frozen_jvm(&jetlag);
    check_jdks(&jetlag);
    check_kills(&jetlag);
    check_several_jvms(&jetlag);
    check_crash(&jetlag);
    check_room_is_awaited(&jetlag);
    assert_says(string(&jetlag.target_with(&frozen, "attach_failed")["cause"]), &["did not answer"]);
    frozen.shell("kill -CONT $(cat /tmp/pid)");
    jetlag.target_with(&frozen, "accepted");
    check_upgrade(&jetlag);
    jetlag.uninstall();
}

/// It stays frozen while the others are checked.
fn frozen_jvm(jetlag: &Installation) -> Pod {
    let app = script(&format!("{JAVA} workloads.Service & echo $! >/tmp/pid; wait"));
    let pod = annotated("frozen", app, AT_ONCE);
    jetlag.target_with(&pod, "accepted");
    pod.shell("kill -STOP $(cat /tmp/pid)");
    pod
}

fn on_jdk(jdk: &Jdk, name: &str, arguments: &str) -> Pod {
    // The JDK's libraries may lie beside its home.
    let home = jdk.home.to_str().unwrap();
    let prefix = home.trim_end_matches("/lib/jvm");
    let start = format!("exec /jdk{}/bin/{JAVA} {arguments}", &home[prefix.len()..]);
    let pod = Pod::create(
        &format!("{name}-{}", jdk.version),
        with_host_folder(spec(&[script(&start)]), prefix, "/jdk"),
    );
    annotate(&pod, AT_ONCE);
    pod
}

/// JDK 8's recorder, which the collector needs there, does not write its events as it goes. That must be said.
fn check_kills(jetlag: &Installation) {
    let pods: Vec<(&Jdk, Pod)> =
        jdks().map(|jdk| (jdk, on_jdk(jdk, "killed", "-Xmx1g workloads.Leak"))).collect();
    for (jdk, pod) in &pods {
        let started = jetlag.target_that(pod, |jvm| !jvm["data_to"].is_null())["jvm_started"].take();
        pod.shell("touch /tmp/leak");
        restarted(jetlag, pod, &started);
        let found = jetlag.view("memory", pod, "")["investigation"].take();
        let verdict = &found["suspect"]["verdict"];
        assert_eq!(verdict["trouble"], "oom_kill");
        // An older JDK's end is whole by chance, when the kill comes just after a batch.
        let is_whole = found["missing_end"].is_null();
        assert!(is_whole || jdk.version == 8, "{found}");
        assert!(verdict["place"] == "heap" || (!is_whole && verdict["place"].is_null()), "{found}");
    }
}

fn check_room_is_awaited(jetlag: &Installation) {
    let hog = "dd if=/dev/zero bs=265M count=1 | sleep 9999 & echo $! >/tmp/hog";
    let pod = annotated("cramped", script(&format!("{hog}; exec {JAVA} workloads.Leak")), AT_ONCE);
    jetlag.target_with(&pod, "low_memory_headroom");
    pod.shell("kill $(cat /tmp/hog)");
    jetlag.target_with(&pod, "accepted");
}

fn check_jdks(jetlag: &Installation) {
    let pods: Vec<Pod> = jdks().map(|jdk| on_jdk(jdk, "collected", "workloads.Service")).collect();
    for pod in &pods {
        assert_eq!(jetlag.wait_for_method(pod, "", SERVE)["source"], "Jetlag's agent");
        assert!(!list(&jetlag.view("deadlocks", pod, "")["checked_at"]).is_empty());
        annotate(pod, "engine=jfr snapshot-interval=5s");
    }
    thread::sleep(Duration::from_secs(10));
    let since = format!("since={}", jiff::Timestamp::now());
    for pod in &pods {
        assert_ne!(jetlag.wait_for_method(pod, &since, SERVE)["source"], "Jetlag's agent");
        jetlag.view_that("dumps", pod, &since, |view| list(&view["dumps"]).len() >= 3);
        annotate(pod, "profile-disabled=true");
    }
    for pod in &pods {
        jetlag.target_with(pod, "disabled_by_metadata");
        assert_left_alone(pod);
        assert_eq!(jetlag.view("status", pod, "")["problems"], json!([]));
    }
}

fn check_several_jvms(jetlag: &Installation) {
    let two = format!("{JAVA} workloads.Service & {JAVA} workloads.Leak");
    let pod = Pod::create("several", spec(&[script(&two), container("side", "bare")]));
    annotate(&pod, AT_ONCE);
    let has_data = |target: &&Value| target["reason"] == "accepted" && !target["data_to"].is_null();
    let status = jetlag.view_that("status", &pod, "", |status| {
        list(&status["targets"]).iter().filter(has_data).count() == 3
    });
    assert_eq!(list(&status["targets"]).iter().filter(|target| target["container"] == "app").count(), 2);
}

/// The JVM's report names the thread that crashed.
fn check_crash(jetlag: &Installation) {
    let pod = annotated("crashing", java("workloads.Service"), AT_ONCE);
    // Gives the JVM's successor.
    let crash = |jvm: Value, thread: &str| {
        let started = &jvm["jvm_started"];
        pod.shell(&format!(
            "kill -SEGV $(grep -lx {thread} /proc/1/task/*/comm | head -n 1 | cut -d / -f 5)"
        ));
        jetlag.target_that(&pod, |jvm| {
            jvm["jvm_started"] == *started && string(&jvm["cause"]).contains("crashed")
        });
        let is_successor =
            |jvm: &Value| jvm["jvm_started"].as_str() > started.as_str() && jvm["reason"] == "accepted";
        jetlag.target_that(&pod, is_successor)
    };
    let second = crash(jetlag.target_with(&pod, "accepted"), "java");
    assert!(pod.shell("cat /proc/1/maps").contains("jetlag"));
    assert_says(
        string(&crash(second, "jetlag-namer")["cause"]),
        &["JDK's sampler", "crashed in the agent's code"],
    );
    assert!(!pod.shell("cat /proc/1/maps").contains("jetlag"));
}

/// A new collector Pod keeps the state and the tokens.
fn check_upgrade(jetlag: &Installation) {
    let pod = annotated("upgraded", java("workloads.Service"), AT_ONCE);
    jetlag.target_with(&pod, "accepted");
    let upgrade = ["--reuse-values", "--set", "collector.interval=20ms"];
    stdout(helm("upgrade").args(upgrade));
    run("rollout status daemonset/jetlag-collector --timeout=240s");
    jetlag.wait_for_method(&pod, &format!("since={}", jiff::Timestamp::now()), SERVE);
    assert_eq!(pod.shell("ls -d /tmp/jetlag-*").lines().count(), 1);
    let state = on_node(&["ls", STATE]);
    assert_says(&state, &["without-agent.json"]);
}
