//! What cannot be recorded is refused, with the cause and the remedy, and is left as it was.

use std::fs;

use serde_json::json;

use super::fixture::*;
use crate::support::{failure, stdout};

/// Both clients must refuse.
fn assert_refused(pod: &Pod, flags: &str, phrases: &[&str]) {
    for client in ["jcmd", "copy"] {
        assert_says(&failure(&mut pod.capture(&format!("{flags} --attach {client}"))), phrases);
    }
    assert!(!pod.output().exists() && !pod.path("out.jfr.part").exists());
    pod.assert_untouched();
}

#[test]
#[ignore = "needs the cluster"]
fn a_jvm_that_cannot_take_the_signal_gets_none() {
    let script = format!(
        "{JAVA} -Xrs 'workloads.Service$Worker' & echo $! >/dev/shm/pid; exec {JAVA} -XX:+DisableAttachMechanism workloads.Service"
    );
    let pod = Pod::create("no-attach", spec(&[running_script(container("app", "jdk"), &script)]));
    pod.wait_for_services(2);
    assert_refused(&pod, "--jvm 1", &["attach disabled", "-XX:+DisableAttachMechanism"]);
    pod.shell("rm /tmp/.java_pid*");
    assert_refused(&pod, "--jvm Service$Worker", &["-Xrs"]);
    assert_says(&pod.shell("cat /proc/$(cat /dev/shm/pid)/status"), &["State:\t", "Threads:"]);
}

#[test]
#[ignore = "needs the cluster"]
fn an_unwritable_tmp_is_refused() {
    let mut app = container("app", "jdk");
    app["volumeMounts"] = json!([]);
    assert_refused(&Pod::start("read-only", spec(&[app])), "", &["cannot write to its /tmp", "emptyDir"]);
}

#[test]
#[ignore = "needs the cluster"]
fn a_full_disk_is_refused() {
    let mut spec = spec(&[container("app", "jdk")]);
    spec["volumes"][0]["emptyDir"] = json!({"medium": "Memory", "sizeLimit": "8Mi"});
    assert_refused(&Pod::start("full-disk", spec), "", &["nearly full", "free some space"]);
}

#[test]
#[ignore = "needs the cluster"]
fn a_container_near_its_memory_limit_gets_the_jdks_recorder_only_by_force() {
    let script = format!("exec {JAVA} -Xms48m -XX:+AlwaysPreTouch workloads.Service");
    let mut app = running_script(container("app", "jdk"), &script);
    app["resources"]["limits"]["memory"] = json!("124Mi");
    let pod = Pod::start("tight", spec(&[app]));
    assert_refused(&pod, "--engine jfr", &["near its memory limit", "of 124 MiB", "--force"]);
    assert_says(&progress(&mut pod.capture("--duration 2s")), &["only the agent records"]);
    assert_has_service_samples(&pod.output());
    // A second JVM would not fit.
    assert_says(&progress(&mut pod.capture("--force --duration 1s")), &["Jetlag's attach client"]);
}

#[test]
#[ignore = "needs the cluster"]
fn a_jvm_that_is_short_of_metaspace_is_recorded_only_by_the_agent() {
    let script =
        format!("exec {JAVA} -XX:MaxMetaspaceSize=12m -XX:+ExitOnOutOfMemoryError workloads.Service");
    let pod = Pod::start("short-metaspace", spec(&[running_script(container("app", "jdk"), &script)]));
    assert_refused(&pod, "--engine jfr", &["of its metaspace left", "-XX:MaxMetaspaceSize"]);
    assert_says(&progress(&mut pod.capture("--duration 2s")), &["only the agent records"]);
    assert_has_service_samples(&pod.output());
    pod.assert_untouched();
}

#[test]
#[ignore = "needs the cluster"]
fn another_architecture_needs_jcmd() {
    let script = format!(
        "printf '#!/bin/sh\\necho sparc64\\n' >/tools/uname; chmod +x /tools/uname; exec {JAVA} workloads.Service"
    );
    let mut app = running_script(container("app", "jdk"), &script);
    app["env"] = json!([{"name": "PATH", "value": "/tools:/opt/java/bin:/bin"}]);
    app["volumeMounts"]
        .as_array_mut()
        .unwrap()
        .push(json!({"name": "tmp", "mountPath": "/tools", "subPath": "tools"}));
    let pod = Pod::start("foreign", spec(&[app]));
    assert_says(&failure(&mut pod.capture("--attach copy")), &["runs on sparc64", "image that has jcmd"]);
    progress(&mut pod.capture("--duration 1s"));
}

#[test]
#[ignore = "needs the cluster"]
fn a_pod_that_is_absent_or_not_running_is_named() {
    assert_says(
        &failure(&mut Pod::adopt("absent").capture("")),
        &["\"absent\" not found", "namespace default"],
    );
    let mut spec = spec(&[container("app", "jdk")]);
    spec["nodeSelector"] = json!({"absent": "true"});
    assert_says(
        &failure(&mut Pod::create("pending", spec).capture("")),
        &["not running (Pending)", "kubectl describe"],
    );
}

#[test]
#[ignore = "needs the cluster"]
fn missing_rights_are_named_and_the_documented_ones_suffice() {
    let pod = Pod::of_image("guarded", "jre");
    let run = |words: &str| stdout(&mut kubectl(&words.split(' ').collect::<Vec<&str>>()));
    run("create serviceaccount guest");
    let admin = fs::read_to_string(kubeconfig()).unwrap();
    let cluster = admin.split("    client-certificate-data").next().unwrap();
    fs::write(pod.path("guest"), format!("{cluster}    token: {}", run("create token guest"))).unwrap();
    let as_guest = || {
        let mut capture = pod.capture("--duration 1s");
        capture.env("KUBECONFIG", pod.path("guest"));
        capture
    };
    for (role, right) in
        [("reader", "--verb=get --resource=pods"), ("runner", "--verb=get,create --resource=pods/exec")]
    {
        let is_asked_for = || {
            String::from_utf8(as_guest().output().unwrap().stderr).unwrap().contains(&format!("{right}\n"))
        };
        eventually("the next missing right is named", is_asked_for);
        run(&format!("create role {role} {right}"));
        run(&format!("create rolebinding {role} --role={role} --serviceaccount=default:guest"));
    }
    eventually("the rights suffice", || as_guest().output().unwrap().status.success());
    run("delete serviceaccount/guest role/reader role/runner rolebinding/reader rolebinding/runner");
}
