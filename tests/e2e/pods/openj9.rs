//! OpenJ9, played by the stand-in. This machine's `/usr` lends it Python, and the Pod GNU's tools and dash.

use std::fs;

use serde_json::json;

use super::fixture::*;
use crate::support::{Workload, failure, jdks};

#[test]
#[ignore = "needs the cluster"]
fn openj9_is_held_to_its_size_and_refused_without_a_recorder() {
    let workload = Workload::compile(jdks().next().unwrap(), "Spin");
    let sample = workload.record(&["0"]);
    fs::write(workload.path("stand_in.py"), include_str!("../../fixtures/openj9_stand_in.py")).unwrap();
    let script = r#"
        stand_in() {
          mkdir "/tmp/$1" "/tmp/$1/attach" && cd "/tmp/$1"
          { echo flood; sleep 100000; } | /usr/bin/python3 /data/stand_in.py "$1" /data/recording.jfr \
            "-Dcom.ibm.tools.attach.directory=$PWD/attach" &
          echo $! >pid
        }
        stand_in 17.0.14; stand_in 17.0.15; wait"#;
    let mut app = running_script(container("app", "busybox"), script);
    app["securityContext"] = json!({"readOnlyRootFilesystem": true});
    let spec = with_host_folder(spec(&[app]), "/usr", "/usr");
    let pod = Pod::create("openj9", with_host_folder(spec, workload.path("").to_str().unwrap(), "/data"));
    pod.wait_for_services(2);
    let capture = |version: &str| {
        let pid = pod.shell(&format!("cat /tmp/{version}/pid"));
        pod.capture(&format!("--jvm {pid} --duration 1h --max-size 1MiB --keep-secrets"))
    };

    assert_says(&failure(&mut capture("17.0.14")), &["no Flight Recorder", "17.0.15"]);
    assert_says(&progress(&mut capture("17.0.15")), &["size limit of 1.0 MiB"]);
    assert!(fs::read(pod.output()).unwrap().ends_with(&fs::read(sample).unwrap()));
    assert_eq!(pod.shell("find /tmp -name 'jetlag*'"), "");
}
