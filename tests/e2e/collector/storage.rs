//! The collector stops before the kubelet would evict a Pod for its files.

use serde_json::json;

use super::installation::Installation;
use super::services::*;
use crate::pods::fixture::*;
use crate::support::string;

/// Only the sidecar has a limit, which binds the whole Pod.
pub fn limited_service() -> Pod {
    let mut side = running_script(container("side", "busybox"), "sleep 9999");
    // Its /tmp is in its writable layer.
    side["securityContext"] = json!({"runAsUser": 20002});
    side["volumeMounts"][0]["mountPath"] = json!("/volume");
    side["resources"]["limits"]["ephemeral-storage"] = json!("100Mi");
    let pod = Pod::create("limited", spec(&[java("workloads.Leak"), side]));
    annotate(&pod, AT_ONCE);
    pod
}

pub fn check(jetlag: &Installation, pod: &Pod) {
    jetlag.target_that(pod, |jvm| jvm["reason"] == "accepted" && !jvm["data_to"].is_null());
    // No two of the log, the volume and the layer are enough. The folders are closed to the JVM's user.
    let fill = "yes $(seq 200) | head -c 6000000 >/proc/1/fd/1; umask 077; mkdir /tmp/own /volume/own; \
                fallocate -l 40M /tmp/own/fill; fallocate -l 40M /volume/own/fill";
    assert!(kubectl(&["exec", &pod.name, "-c", "side", "--", "sh", "-ec", fill]).status().unwrap().success());
    let refused = jetlag.target_that(pod, |jvm| string(&jvm["cause"]).contains("recording needs 48 MiB"));
    assert_says(string(&refused["cause"]), &["evicted past the sum", "100 MiB only 13 are left, and"]);
    assert_eq!(refused["reason"], "attach_failed");
    assert_left_alone(pod);
}
