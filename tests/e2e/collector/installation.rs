//! One release of the chart, with the binary under test as its image.

use std::fs;
use std::process::Command;

use jetlag_client::Client;
use serde_json::{Value, json};

use crate::pods::fixture::*;
use crate::support::{list, number, stdout};

pub const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
pub const HOST: &str = "jetlag-server.default.svc.cluster.local";
pub const STATE: &str = "/var/lib/jetlag-collector";

pub fn helm(verb: &str) -> Command {
    let mut helm = Command::new("helm");
    helm.env("KUBECONFIG", kubeconfig()).args([verb, "jetlag"]);
    if verb != "uninstall" {
        helm.arg(format!("{ROOT}/deploy/chart"));
    }
    helm
}

pub fn run(words: &str) -> String {
    stdout(&mut kubectl(&words.split(' ').collect::<Vec<&str>>()))
}

/// It is uninstalled with the test.
pub struct Installation {
    /// It keeps the token and the authority of the first install.
    client: Client,
    pub token: String,
}

impl Installation {
    pub fn with_defaults() -> Self {
        Self::new(&["server.retention=30d"], "jetlag-authority")
    }

    pub fn with_tls() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let request = format!(
            "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1 -subj /CN=jetlag -keyout tls.key \
             -out tls.crt -addext subjectAltName=DNS:{HOST},DNS:jetlag-server.default.svc \
             -addext basicConstraints=critical,CA:FALSE"
        );
        stdout(Command::new("openssl").current_dir(&folder).args(request.split_whitespace()));
        run("delete secret own-tls --ignore-not-found");
        let files = ["--from-file=tls.key", "--from-file=tls.crt", "--from-file=ca.crt=tls.crt"];
        stdout(kubectl(&["create", "secret", "generic", "own-tls"]).args(files).current_dir(&folder));
        let values = ["server.tls.secretName=own-tls", "collector.caSecretName=own-tls"];
        Self::new(&values, "own-tls")
    }

    /// `authority` names the Secret whose `ca.crt` signs the server's certificate.
    fn new(values: &[&str], authority: &str) -> Self {
        import_image();
        provide_volume(authority);
        install(values);
        run("rollout status deployment/jetlag-server --timeout=240s");
        let secret = |name: &str, key: &str| {
            let template = format!("go-template={{{{index .data `{key}` | base64decode}}}}");
            stdout(&mut kubectl(&["get", "secret", name, "-o", &template]))
        };
        let (token, file) = (secret("jetlag-tokens", "read"), tempfile::NamedTempFile::new().unwrap());
        fs::write(&file, secret(authority, "ca.crt")).unwrap();
        let client = Client::new(&format!("https://{HOST}:4040"), Some(&token), Some(file.path()));
        let installation = Self { client: client.unwrap(), token };
        installation.wait_for_server();
        installation
    }

    pub fn wait_for_server(&self) {
        run("rollout status deployment/jetlag-server --timeout=240s");
        eventually("the server answers", || self.client.view::<Value>("status", "").is_ok());
    }

    pub fn view(&self, route: &str, pod: &Pod, query: &str) -> Value {
        self.client.view(route, &format!("namespace=default&pod={}&{query}", pod.name)).unwrap()
    }

    /// Waits for a view that passes.
    pub fn view_that(&self, route: &str, pod: &Pod, query: &str, passes: impl Fn(&Value) -> bool) -> Value {
        let mut last = LastSeen(Value::Null);
        eventually(&format!("{route}?{query} of {} is as expected", pod.name), || {
            last.0 = self.view(route, pod, query);
            passes(&last.0)
        });
        last.0.take()
    }

    /// Waits for a JVM of the Pod that passes.
    pub fn target_that(&self, pod: &Pod, passes: impl Fn(&Value) -> bool) -> Value {
        let status = self.view_that("status", pod, "", |status| list(&status["targets"]).iter().any(&passes));
        list(&status["targets"]).iter().find(|target| passes(target)).unwrap().clone()
    }

    pub fn target_with(&self, pod: &Pod, reason: &str) -> Value {
        self.target_that(pod, |target| target["reason"] == reason)
    }

    pub fn wait_for_method(&self, pod: &Pod, query: &str, method: &str) -> Value {
        let leads = |top: &Value| list(&top["rows"]).iter().take(3).any(|row| row["name"] == method);
        self.view_that("top", pod, query, leads)
    }

    pub fn retention_days(&self) -> f64 {
        number(&self.client.view::<Value>("session", "").unwrap()["retention_ns"]) / 86_400e9
    }

    pub fn collector(&self, path: &str) -> String {
        run(&format!("get pods -l app.kubernetes.io/component=collector -o jsonpath={{.items[*]{path}}}"))
    }

    pub fn uninstall(&self) {
        stdout(&mut helm("uninstall"));
        eventually("the Pods have ended", || {
            run("get pods -l app.kubernetes.io/name=jetlag -o name").is_empty()
        });
        let state =
            on_node(&["find", STATE, "-mindepth", "1", "!", "-name", "spool", "!", "-path", "*/spool/*"]);
        assert_eq!(state, "", "only batches that were not sent may stay");
    }
}

impl Drop for Installation {
    fn drop(&mut self) {
        if std::thread::panicking() {
            for object in ["daemonset/jetlag-collector", "deployment/jetlag-server"] {
                let log = kubectl(&["logs", "--tail=60", object]).output().unwrap();
                eprintln!("{}", String::from_utf8_lossy(&log.stdout));
            }
        }
        _ = helm("uninstall").output();
        _ = kubectl(&["delete", "pods,pvc,secrets", "-l", "app.kubernetes.io/name=jetlag"]).output();
        _ = Command::new(format!("{ROOT}/scripts/test-cluster")).args(["node", "rm", "-rf", STATE]).output();
    }
}

pub fn install(values: &[&str]) {
    let image = ["--set", "image.repository=test/jetlag", "--set-string", "image.tag=1"];
    stdout(helm("install").args(image).args(values.iter().flat_map(|value| ["--set", value])));
}

/// Shows what a wait that failed had seen.
struct LastSeen(Value);

impl Drop for LastSeen {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("The last answer: {:.3000}", self.0.to_string());
        }
    }
}

fn import_image() {
    let tree = tempfile::tempdir().unwrap();
    stdout(
        Command::new(format!("{ROOT}/deploy/image-tree")).arg(env!("CARGO_BIN_EXE_jetlag")).arg(tree.path()),
    );
    let mut import = Command::new(format!("{ROOT}/scripts/test-cluster"));
    import.env("TEST_CLUSTER_IMAGE_USER", "65532:65532").args(["import", "test/jetlag:1"]);
    stdout(import.arg(tree.path()).arg("/usr/local/bin/jetlag"));
}

/// The cluster has no provisioner, so this is what the chart's claim binds to.
fn provide_volume(name: &str) {
    let name = format!("{name}-{}", std::process::id());
    let path = format!("/var/lib/volumes/{name}");
    on_node(&["mkdir", "-p", &path]);
    let anywhere = json!({"matchExpressions": [{"key": "kubernetes.io/os", "operator": "Exists"}]});
    apply(&json!({
        "apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": name},
        "spec": {
            "capacity": {"storage": "20Gi"}, "accessModes": ["ReadWriteOnce"], "local": {"path": path},
            "nodeAffinity": {"required": {"nodeSelectorTerms": [anywhere]}},
        },
    }));
}
