//! The chart's options, as the API server judges them.

use std::io::Write;
use std::process::Stdio;

use super::installation::helm;
use crate::pods::fixture::*;
use crate::support::{failure, stdout};

fn accepted(values: &str) -> String {
    let manifests = stdout(helm("template").args(["--set", "image.repository=test/jetlag", "--set", values]));
    let mut apply = kubectl(&["apply", "--dry-run=server", "-f", "-"]).stdin(Stdio::piped()).spawn().unwrap();
    apply.stdin.take().unwrap().write_all(manifests.as_bytes()).unwrap();
    assert!(apply.wait().unwrap().success(), "{manifests}");
    manifests
}

#[test]
#[ignore = "needs the cluster"]
fn each_option_gives_valid_objects() {
    let secured = accepted(
        "server.tls.secretName=inner,collector.caSecretName=inner,server.ingress.enabled=true,\
         server.ingress.host=jetlag.example,server.ingress.tlsSecretName=outer,image.pullSecrets={registry}",
    );
    assert_says(
        &secured,
        &["kind: Ingress", "--server=https://", "--tls-key=", "--ca-file=", "scheme: HTTPS"],
    );
    let openshift = accepted("openshift=true,server.persistence.enabled=false,collector.hostPath=");
    assert!(openshift.contains("spc_t") && !openshift.contains("65532") && !openshift.contains("hostPath"));
    let scaled = accepted(
        "server.replicas=3,server.clickhouse.urls={https://a:8443,https://b:8443},server.clickhouse.cluster=main,\
         server.clickhouse.existingSecret=login,server.clickhouse.caSecretName=authority",
    );
    assert_says(&scaled, &["replicas: 3", "--clickhouse=https://b:8443", "JETLAG_CLICKHOUSE_PASSWORD"]);
    assert!(!scaled.contains("PersistentVolumeClaim") && !scaled.contains("--data-dir"));
    let remote =
        accepted("server.enabled=false,tokens.existingSecret=theirs,collector.serverUrl=https://a.example");
    assert!(remote.contains("kind: DaemonSet") && !remote.contains("kind: Deployment"));
    for (version, unconfined) in
        [("1.29.0", "kubernetes.io/collector\":\"unconfined"), ("1.30.0", "Unconfined")]
    {
        let options = ["--set", "image.repository=a", "--kube-version", version];
        assert_says(&stdout(helm("template").args(options)), &[unconfined]);
    }
}

#[test]
#[ignore = "needs the cluster"]
fn a_rendering_without_lookups_is_encrypted_and_always_the_same() {
    let values =
        "tokens.existingSecret=theirs,server.ingress.enabled=true,server.ingress.host=jetlag.example";
    let manifests = accepted(values);
    assert_says(
        &manifests,
        &["--server=https://", "--ca-file=", "--allow-http=loopback", "backend-protocol"],
    );
    assert_eq!(manifests, accepted(values));
    // A flag would override what a kept store remembers.
    assert!(!manifests.contains("--retention") && !manifests.contains("--disk-budget"));
    let lenient = accepted(&format!("{values},server.tls.allowHttp=true"));
    assert_says(&lenient, &["--server=https://", "--allow-http=anywhere"]);
    assert!(!lenient.contains("backend-protocol"));
}

#[test]
#[ignore = "needs the cluster"]
fn a_mistake_in_the_values_is_named() {
    for (values, phrase) in [
        ("openshift=false", "image.repository"),
        ("image.repository=a,server.retension=1d", "retension"),
        ("image.repository=a,server.replicas=2", "server.clickhouse.urls"),
        ("image.repository=a,server.clickhouse.urls={http://user:password@a}", "urls"),
        ("image.repository=a,collector.spoolSize=lots", "spoolSize"),
        ("image.repository=a,server.enabled=false,tokens.existingSecret=b", "collector.serverUrl"),
    ] {
        assert_says(&failure(helm("template").args(["--set", values])), &[phrase]);
    }
}
