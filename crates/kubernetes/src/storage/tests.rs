use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use serde_json::{Value, json};

use super::*;

const MIB: u64 = 1 << 20;

fn container(name: &str, limit: Option<&str>) -> Value {
    let mounts = [("tmp", "/tmp"), ("ram", "/tmp/ram"), ("claim", "/data/")];
    json!({
        "name": name,
        "resources": {"limits": limit.map(|limit| json!({"ephemeral-storage": limit}))},
        "volumeMounts": mounts.map(|(name, path)| json!({"name": name, "mountPath": path})),
    })
}

fn limits(containers: &[Value], init_containers: &[Value]) -> Limits {
    let running = |container: &Value| json!({"name": container["name"], "state": {"running": {}}});
    let volumes = json!([
        {"name": "tmp", "emptyDir": {"sizeLimit": "500Mi"}},
        {"name": "ram", "emptyDir": {"medium": "Memory", "sizeLimit": "64Mi"}},
        {"name": "claim", "persistentVolumeClaim": {"claimName": "data"}},
    ]);
    let pod = json!({
        "metadata": {},
        "spec": {"containers": containers, "initContainers": init_containers, "volumes": volumes},
        "status": {"containerStatuses": containers.iter().map(running).collect::<Vec<Value>>()},
    });
    Limits::of(&serde_json::from_value(pod).unwrap())
}

fn on(limits: &Limits, container: &str, folder: &str) -> Vec<(Scope, u64)> {
    limits
        .on([(container, folder)])
        .limits
        .into_iter()
        .map(|limit| (limit.scope, limit.bytes / MIB))
        .collect()
}

#[test]
fn a_size_is_read_in_every_notation() {
    let sizes = ["1Gi", "1536Ki", "500M", "2k", "12e6", "1E", "4096", "1288490188800m", "0", "1X"];
    let bytes =
        [1 << 30, 1536 << 10, 500_000_000, 2000, 12_000_000, 10_u64.pow(18), 4096, 1_288_490_189, 0, 0];
    assert_eq!(sizes.map(|size| quantity::limit(&Quantity(size.into())).unwrap_or(0)), bytes);
}

#[test]
fn each_folder_has_the_limits_that_count_it() {
    let limits = limits(&[container("app", Some("200Mi")), container("side", Some("100Mi"))], &[]);
    assert_eq!(on(&limits, "app", "/tmp/a"), [(Scope::Volume("tmp".into()), 500), (Scope::Pod, 300)]);
    assert_eq!(on(&limits, "app", "/tmp/ram"), [(Scope::Volume("ram".into()), 64)]);
    assert_eq!(on(&limits, "app", "/tmpfiles"), [(Scope::Container("app".into()), 200), (Scope::Pod, 300)]);
    assert_eq!(on(&limits, "app", "/data"), []);
    assert_eq!(on(&limits, "ephemeral", "/tmp"), [(Scope::Pod, 300)]);
}

#[test]
fn any_containers_limit_binds_the_whole_pod() {
    let app = [container("app", None)];
    let pod_limit = |containers: &[Value], init: &[Value]| on(&limits(containers, init), "app", "/work");
    let mut sidecar = container("sidecar", Some("30Mi"));
    sidecar["restartPolicy"] = json!("Always");
    assert_eq!(pod_limit(&app, &[]), []);
    assert_eq!(pod_limit(&[app[0].clone(), container("side", Some("10Mi"))], &[]), [(Scope::Pod, 10)]);
    assert_eq!(pod_limit(&app, &[sidecar.clone(), container("init", Some("5Mi"))]), [(Scope::Pod, 35)]);
    assert_eq!(pod_limit(&app, &[container("init", Some("5Mi")), sidecar]), [(Scope::Pod, 30)]);
}

#[test]
fn what_is_used_counts_and_what_is_unseen_counts_as_full() {
    let limits =
        limits(&[container("app", Some("300Mi")), container("side", None)], &[]).on([("app", "/tmp")]);
    let mut usage =
        BTreeMap::from([(Area::Volume("tmp".into()), 100 * MIB), (Area::Layer("app".into()), 52 * MIB)]);
    let headroom = limits.headroom(&usage, false).unwrap();
    assert_eq!(headroom.budget().unwrap(), 10 * MIB, "48 MiB are left beside the two logs");
    assert_eq!(headroom.uncounted, [Area::Layer("side".into())]);
    assert!(headroom.check(32 * MIB).is_ok() && headroom.check(33 * MIB).is_err());

    usage.insert(Area::Layer("side".into()), MIB);
    assert_eq!(
        limits.headroom(&usage, false).unwrap().budget().unwrap_err().to_string(),
        "the Pod would be evicted past the sum of its containers' ephemeral-storage limits, of whose 300 MiB only 47 \
         are left if what cannot be measured is full (the logs of container app, the logs of container side), and \
         recording needs 48 MiB. Raise that limit, or remove files that count against it"
    );
    assert_eq!(limits.headroom(&usage, true).unwrap().budget().unwrap(), 139 * MIB / 4);
}
