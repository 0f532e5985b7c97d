//! Connections break, users lose patience, and containers die.

use std::fs;

use super::fixture::*;
use super::relay::Relay;
use crate::support::{failure, is_long_form, json, stdout};

#[test]
#[ignore = "needs the cluster"]
fn a_capture_and_a_fetch_outlast_broken_connections() {
    let pod = Pod::of_image("flaky", "jdk");
    // Less than a recording as the courier compresses it.
    let relay = Relay::start(&pod.path("kubeconfig"), 48 << 10);
    let through_relay = |flags: &str| {
        let mut capture = pod.capture(flags);
        capture.env("KUBECONFIG", pod.path("kubeconfig"));
        capture
    };
    let capturing = Capturing::start(&mut through_relay("--duration 4s --attach copy")).until("Recording");
    relay.set_down(true);
    let capturing = capturing.until("Trying again");
    relay.set_down(false);
    assert_says(&capturing.end(0), &["Resuming at byte"]);
    assert_has_service_samples(&pod.output());
    pod.assert_untouched();

    let original = fs::read(pod.output()).unwrap().repeat(5);
    fs::write(pod.output(), &original).unwrap();
    let (path, source) = ("/tmp/it's-$(here).jfr", fs::File::open(pod.output()).unwrap());
    stdout(kubectl(&["exec", "-i", "flaky", "--", "sh", "-c", r#"cat >"$0"; echo"#, path]).stdin(source));
    fs::write(pod.output(), "an earlier file").unwrap();
    assert_says(
        &failure(&mut pod.capture("--fetch /tmp/absent.jfr")),
        &["/tmp/absent.jfr is not a readable file"],
    );
    assert_eq!(fs::read_to_string(pod.output()).unwrap(), "an earlier file");
    assert_says(&progress(&mut through_relay(&format!("--fetch {path}"))), &["Resuming at byte"]);
    assert!(fs::read(pod.output()).unwrap() == original);
    assert_says(&pod.shell("ls /tmp"), &["it's-$(here).jfr"]);
}

#[test]
#[ignore = "needs the cluster"]
fn a_file_that_changes_on_the_way_fails_its_checksum() {
    let script = format!(
        "while true; do echo more >>/tmp/growing.jfr; usleep 5000; done & exec {JAVA} workloads.Service"
    );
    let pod = Pod::start("growing", spec(&[running_script(container("app", "jdk"), &script)]));
    assert_says(&failure(&mut pod.capture("--fetch /tmp/growing.jfr")), &["changed while it was copied"]);
}

#[test]
#[ignore = "needs the cluster"]
fn ctrl_c_keeps_the_data_and_leaves_nothing() {
    let pod = Pod::of_image("impatient", "jdk");
    for client in ["jcmd", "copy"] {
        let capturing = Capturing::start(&mut pod.capture(&format!("--duration 1h --attach {client}")))
            .until_it_follows();
        capturing.press_ctrl_c();
        capturing.end(0);
        assert_has_service_samples(&pod.output());
        assert_says(&pod.jcmd("JFR.check"), &["No available recordings"]);
        pod.assert_untouched();
    }
}

#[test]
#[ignore = "needs the cluster"]
fn the_recording_of_a_killed_client_ends_by_itself() {
    let pods = ["jcmd", "copy"].map(|client| {
        let pod = Pod::of_image(&format!("orphan-{client}"), "jdk");
        drop(
            Capturing::start(&mut pod.capture(&format!("--duration 5s --attach {client}")))
                .until("Recording"),
        );
        assert_says(&pod.shell("ls /tmp"), &["jetlag-"]);
        pod
    });
    for pod in &pods {
        // The recorder keeps no chunk once its last recording has ended.
        eventually("the recording has ended", || pod.shell("find /tmp -name '2*.jfr'").is_empty());
        assert_says(&pod.jcmd("JFR.check"), &["No available recordings"]);
    }
    for pod in pods.iter().filter(|_| is_long_form()) {
        eventually("the lease has run out", || !pod.shell("ls /tmp").contains("jetlag"));
        pod.assert_untouched();
    }
}

#[test]
#[ignore = "needs the cluster"]
fn what_came_before_an_oom_kill_is_kept() {
    let pod = Pod::of_image("greedy", "jre");
    let capturing = Capturing::start(&mut pod.capture("--duration 1h")).until_it_follows();
    // The command may die with the container.
    kubectl(&["exec", "greedy", "--", "touch", "/tmp/grow"]).output().unwrap();
    assert_says(&capturing.end(1), &["container app was killed", "OOMKilled", "out.jfr"]);
    assert_eq!(json("summary", pod.output())["events"]["jetlag.JvmEnd"], 1);
    assert_has_service_samples(&pod.output());
    eventually("it has restarted", || pod.get("{.status.containerStatuses[0].ready}") == "true");
    assert_eq!(pod.shell("find /tmp -name 'jetlag*' -o -name '*.jfr'"), "");
}

#[test]
#[ignore = "needs the cluster"]
fn what_came_before_a_deletion_is_kept_and_the_jdk_reads_it() {
    let pod = Pod::of_image("doomed", "jdk");
    let capturing = Capturing::start(&mut pod.capture("--duration 1h")).until_it_follows();
    stdout(&mut kubectl(&["delete", "pod", "doomed"]));
    assert_says(&capturing.end(1), &["the Pod was deleted", "out.jfr"]);
    assert_has_service_samples(&pod.output());
    for jdk in crate::support::jdks_from(17).take(1) {
        let samples =
            stdout(jdk.tool("jfr").args(["print", "--events", "ExecutionSample"]).arg(pod.output()));
        assert_says(&samples, &["workloads.Service.serve"]);
    }
}

#[test]
#[ignore = "needs the cluster"]
fn a_jvm_that_ends_in_a_living_container_is_told_from_a_dead_container() {
    let script = format!("{JAVA} -Dkey=hunter2 workloads.Service; exec sleep 100000");
    let pod = Pod::start("wrapped", spec(&[running_script(container("app", "jre"), &script)]));
    let capturing = Capturing::start(&mut pod.capture("--duration 1h")).until_it_follows();
    pod.shell("kill $(pidof java)");
    assert_says(&capturing.end(1), &["the JVM ended", "out.jfr"]);
    assert_has_service_samples(&pod.output());
    let saved = String::from_utf8_lossy(&fs::read(pod.output()).unwrap()).into_owned();
    assert!(saved.contains("-Xmx48m") && !saved.contains("hunter2"));
    pod.assert_untouched();
}

#[test]
#[ignore = "needs the cluster"]
fn a_transfer_that_is_given_up_keeps_its_start_and_leaves_no_process() {
    let pod = Pod::of_image("large", "jdk");
    // It takes no room, and far longer to send than the test takes.
    pod.shell("dd if=/dev/urandom of=/tmp/large bs=1M count=60 && truncate -s 500G /tmp/large");
    fs::write(pod.output(), "an earlier file").unwrap();
    let capturing = Capturing::start(&mut pod.capture("--fetch /tmp/large --keep-secrets")).until("Fetching");
    eventually("something has arrived", || capturing.bytes_held() > 1 << 20);
    capturing.press_ctrl_c();
    assert_says(&capturing.end(1), &["interrupted", "is kept in", "out.jfr.part"]);
    let start = kubectl(&["exec", "large", "--", "head", "-c", "100", "/tmp/large"]).output().unwrap().stdout;
    assert_eq!(fs::read(pod.path("out.jfr.part")).unwrap()[..100], start);
    assert_eq!(fs::read_to_string(pod.output()).unwrap(), "an earlier file");
    assert!(!pod.shell("rm /tmp/large; ps").contains("dd if"));
    pod.assert_untouched();
}
