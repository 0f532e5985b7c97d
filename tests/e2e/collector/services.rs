//! The Pods that are profiled. All are hardened: not root, and with a read-only root.

use serde_json::{Value, json};

use super::installation::run;
use crate::pods::fixture::*;

pub const AT_ONCE: &str = "profile-mode=continuous startup-delay=0s";

/// `metadata` is `KEY=VALUE` pairs, without our prefix.
pub fn annotate(pod: &Pod, metadata: &str) {
    run(&format!(
        "annotate --overwrite pod {} jetlag.dev/{}",
        pod.name,
        metadata.replace(' ', " jetlag.dev/")
    ));
}

/// The JVM is the container's first process.
pub fn java(arguments: &str) -> Value {
    script(&format!("exec {JAVA} {arguments}"))
}

pub fn script(text: &str) -> Value {
    let mut app = running_script(container("app", "jdk"), text);
    // Without a request, it would starve beside the shop on a busy machine.
    app["resources"]["requests"] = json!({"cpu": "100m"});
    app
}

pub fn annotated(name: &str, container: Value, metadata: &str) -> Pod {
    let pod = Pod::create(name, spec(&[container]));
    annotate(&pod, metadata);
    pod
}

/// The demo's, not yet annotated.
pub fn shop() -> Pod {
    // As `jetlag demo` runs it. Once that loop is inlined, the JVM's own debug information gives it to its caller.
    let apart = "-XX:CompileCommand=dontinline,com.example.shop.search.FuzzyMatcher::editDistance";
    let mut app = java(&format!("-Xmx128m {apart} com.example.shop.Shop --stay-open"));
    app["resources"]["limits"] = json!({"memory": "512Mi", "cpu": "700m"});
    let pod = Pod::create("shop", spec(&[app]));
    run("label pod shop app=storefront version=7");
    pod
}

/// Nothing samples or records, and no file of ours is left.
pub fn assert_left_alone(pod: &Pod) {
    eventually("the session's files are gone", || {
        pod.shell("ls /tmp").lines().all(|name| !name.starts_with("jetlag"))
    });
    assert!(!pod.shell("cat /proc/1/task/*/comm").contains("jetlag"));
    assert_says(&pod.jcmd("JFR.check"), &["No available recordings"]);
    pod.assert_untouched();
}
