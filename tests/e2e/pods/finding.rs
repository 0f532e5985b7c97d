//! From a name to one JVM.

use serde_json::json;

use super::fixture::*;
use crate::support::{self, failure};

#[test]
#[ignore = "needs the cluster"]
fn of_two_jvms_one_is_chosen_by_its_main_class_or_pid() {
    let script = format!("{JAVA} 'workloads.Service$Worker' & exec {JAVA} workloads.Service");
    let pod = Pod::create("two-jvms", spec(&[running_script(container("app", "jre"), &script)]));
    pod.wait_for_services(2);
    assert_says(
        &failure(&mut pod.capture("")),
        &["several JVMs", "-c app --jvm 1  (workloads.Service)", "$Worker)"],
    );
    assert_says(&failure(&mut pod.capture("--jvm Absent")), &["no JVM is Absent", "--jvm 1"]);
    assert_says(&failure(&mut pod.capture("-c absent")), &["no container absent", "-c app"]);

    for (choice, main) in [("Service$Worker", "workloads.Service$Worker"), ("1", "workloads.Service")] {
        progress(&mut pod.capture(&format!("--duration 1s --jvm {choice}")));
        assert_eq!(support::json("summary", pod.output())["jvms"][0]["main"], main);
    }
}

#[test]
#[ignore = "needs the cluster"]
fn a_deployment_leads_past_a_sidecar_to_its_jvm() {
    let sidecar = running_script(container("proxy", "busybox"), "exec sleep 100000");
    let mut spec = spec(&[sidecar, container("app", "jdk")]);
    // The sidecar sees the JVM too, with the same user.
    spec["shareProcessNamespace"] = json!(true);
    let labels = json!({"app": "shop"});
    apply(&json!({
        "apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "shop"},
        "spec": {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": spec}},
    }));
    let deployment = Pod::adopt("deployment/shop");
    deployment.wait_for_services(1);
    support::stdout(&mut kubectl(&["rollout", "status", "deployment/shop"]));
    assert_says(&failure(&mut deployment.capture("-c proxy")), &["no JVM runs in container proxy"]);

    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_jetlag"), deployment.path("kubectl-jetlag")).unwrap();
    let path = format!("{}:{}", deployment.path("").display(), std::env::var("PATH").unwrap());
    let mut plugin = kubectl(&["jetlag", "deployment/shop", "--duration", "3s", "-o"]);
    assert_says(&progress(plugin.arg(deployment.output()).env("PATH", path)), &["container app of shop-"]);
    assert_has_service_samples(&deployment.output());
}
