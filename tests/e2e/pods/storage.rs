//! A capture stays below the limits past which the kubelet evicts a Pod.

use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use super::fixture::*;
use crate::support::failure;

fn fill(path: &str, mebibytes: u32) -> String {
    format!("fallocate -l {mebibytes}M {path}")
}

fn limited(mut container: Value, size: &str) -> Value {
    container["resources"]["limits"]["ephemeral-storage"] = json!(size);
    container
}

fn with_size_limit(mut spec: Value, size: &str) -> Value {
    spec["volumes"][0]["emptyDir"]["sizeLimit"] = json!(size);
    spec
}

#[test]
#[ignore = "needs the cluster"]
fn a_volumes_limit_is_kept_before_and_during_a_capture() {
    // Each container has a part of the volume, and the limit is on all of it.
    let side = running_script(container("side", "busybox"), "sleep 9999");
    let pod = Pod::start("small-volume", with_size_limit(spec(&[container("app", "jdk"), side]), "100Mi"));
    eventually("the sidecar runs", || pod.get("{.status.containerStatuses[*].ready}") == "true true");
    let in_sidecar = |script: &str| {
        assert!(
            kubectl(&["exec", &pod.name, "-c", "side", "--", "sh", "-c", script]).status().unwrap().success()
        );
    };
    for client in ["jcmd", "copy"] {
        let flags = format!("--duration 1h --attach {client}");
        let capturing = Capturing::start(&mut pod.capture(&flags)).until_it_follows();
        in_sidecar(&fill("/tmp/fill", 86));
        assert_says(&capturing.end(0), &["stopped early", "sizeLimit of the emptyDir tmp"]);
        assert_has_service_samples(&pod.output());
        assert_says(
            &failure(&mut pod.capture(&flags)),
            &["evicted", "100 MiB only 13 are left", "Raise that limit"],
        );
        pod.assert_untouched();
        in_sidecar("rm /tmp/fill");
    }
}

#[test]
#[ignore = "needs the cluster"]
fn a_containers_limit_counts_its_own_files_and_not_its_images() {
    let mut app = limited(container("app", "jre"), "120Mi");
    (app["volumeMounts"], app["securityContext"]) = (json!([]), json!({}));
    let pod = Pod::start("small-layer", spec(&[app]));
    pod.shell(&fill("/opt/fill", 40));
    let phrases = ["ephemeral-storage limit of container app", "only 29 are left", "the logs", "--force"];
    assert_says(&failure(&mut pod.capture("")), &phrases);
    pod.shell("rm /bin/find");
    assert_says(&failure(&mut pod.capture("")), &phrases);
    assert_says(
        &progress(&mut pod.capture("--force --duration 1s")),
        &["logs of container app cannot be measured"],
    );
}

#[test]
#[ignore = "needs the cluster"]
fn a_sidecars_limit_binds_a_capture_from_an_ephemeral_container() {
    let script = format!("{} && echo ready && sleep 9999", fill("/tmp/fill", 60));
    let side = limited(running_script(container("side", "busybox"), &script), "200Mi");
    let pod = Pod::create("small-pod", spec(&[container("app", "bare"), side]));
    pod.wait_for_services(2);
    eventually("both run", || pod.get("{.status.containerStatuses[*].ready}") == "true true");
    let said = failure(&mut pod.capture("-c app --image test/busybox:1"));
    assert_says(&said, &["sum of its containers' ephemeral-storage limits", "only 39 are left"]);
}

#[test]
#[ignore = "needs the cluster, --full"]
fn the_recording_of_a_killed_client_stays_below_the_limit() {
    let pod = Pod::start("unwatched", with_size_limit(spec(&[container("app", "jdk")]), "50Mi"));
    drop(Capturing::start(&mut pod.capture("--duration 60s --attach jcmd")).until("Recording"));
    // Its events go into our recording too, and it keeps only the last chunk for itself.
    pod.jcmd("JFR.start name=theirs maxsize=1m jdk.ThreadDump#period=1ms");
    let mut most = 0;
    while pod.shell("find /tmp -name 'jetlag-*.jfr' -size +1").is_empty() {
        most = most.max(kibibytes_in_tmp(&pod));
        thread::sleep(Duration::from_millis(500));
    }
    most = most.max(kibibytes_in_tmp(&pod));
    assert!((20 << 10..50 << 10).contains(&most), "{most} KiB");
}

fn kibibytes_in_tmp(pod: &Pod) -> u32 {
    pod.shell("du -sk /tmp 2>/dev/null | cut -f1").trim().parse().unwrap()
}
