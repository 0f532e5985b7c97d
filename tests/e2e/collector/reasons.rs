//! Each JVM that is not profiled says why.

use serde_json::{Value, json};

use super::installation::Installation;
use super::services::*;
use crate::pods::fixture::*;
use crate::support::{list, string};

pub struct Refused {
    _disabled: Pod,
    expired: Pod,
    unattachable: Pod,
    mistyped: Pod,
    tight: Pod,
    without_java: Pod,
}

impl Refused {
    pub fn start() -> Self {
        let mut tight = java("workloads.Leak");
        tight["resources"]["limits"]["memory"] = json!("40Mi");
        let window = "profile-mode=temporary profile-duration=30s startup-delay=0s";
        Self {
            _disabled: annotated(
                "disabled",
                java("workloads.Leak"),
                &format!("{AT_ONCE} profile-disabled=true"),
            ),
            expired: annotated("expired", java("workloads.Leak"), window),
            unattachable: annotated(
                "unattachable",
                java("-XX:+DisableAttachMechanism workloads.Leak"),
                AT_ONCE,
            ),
            mistyped: annotated("mistyped", java("workloads.Leak"), "profile-mode=continous"),
            tight: annotated("tight", tight, AT_ONCE),
            without_java: annotated(
                "without-java",
                running_script(container("app", "jdk"), "sleep 9999"),
                AT_ONCE,
            ),
        }
    }

    pub fn check(&self, jetlag: &Installation) {
        for (pod, reason, phrase, evidence) in [
            (
                &self.unattachable,
                "attach_failed",
                "without -XX:+DisableAttachMechanism",
                "unsupported_runtime",
            ),
            (&self.mistyped, "invalid_metadata", "\"continous\"", "profiling_disabled"),
            (&self.tight, "low_memory_headroom", "of 40 MiB", "unsupported_runtime"),
            (&self.without_java, "unsupported_jvm", "No JVM", "unsupported_runtime"),
        ] {
            let says =
                |target: &Value| ["cause", "remedy"].iter().any(|key| string(&target[key]).contains(phrase));
            jetlag.target_that(pod, |target| target["reason"] == reason && says(target));
            assert_eq!(jetlag.view("top", pod, "")["evidence"]["status"], evidence, "{}", pod.name);
            pod.assert_untouched();
        }
        let expired = jetlag.target_with(&self.expired, "temporary_expired");
        assert_left_alone(&self.expired);
        jetlag.wait_for_method(&self.expired, "kind=wall&idle=true", "workloads.Leak.main");
        assert_eq!(evidence_since(jetlag, &self.expired, &expired), "temporary_expired");
    }

    /// After the collector's restart.
    pub fn check_window_was_not_renewed(&self, jetlag: &Installation) {
        let target = jetlag.target_with(&self.expired, "temporary_expired");
        let windows = list(&target["history"]).iter().filter(|status| status["reason"] == "accepted");
        assert_eq!(windows.count(), 1, "{target}");
        assert_left_alone(&self.expired);
    }
}

pub fn check_disabling(jetlag: &Installation, pod: &Pod) {
    annotate(pod, "profile-disabled=true");
    let target = jetlag.target_that(pod, |target| string(&target["cause"]).contains("overrides everything"));
    assert_eq!(target["reason"], "disabled_by_metadata");
    assert_left_alone(pod);
    assert_eq!(evidence_since(jetlag, pod, &target), "profiling_disabled");
}

fn evidence_since(jetlag: &Installation, pod: &Pod, target: &Value) -> Value {
    let query = format!("since={}", string(&target["since"]));
    jetlag.view("top", pod, &query)["evidence"]["status"].clone()
}
