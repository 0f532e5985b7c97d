//! Whatever the image has or lacks, the capture works and leaves nothing.

use serde_json::json;

use super::fixture::*;
use crate::support::{self, failure, is_long_form, jdks, number};

#[test]
#[ignore = "needs the cluster"]
fn a_hardened_pod_is_recorded_with_its_jcmd() {
    let mut app = container("app", "jdk");
    // A jcmd that took this would not start.
    app["env"] = json!([{"name": "_JAVA_OPTIONS", "value": "-Xms40m"}]);
    let pod = Pod::start("with-jcmd", spec(&[app]));
    let said = progress(&mut pod.capture("--duration 3s --engine jfr"));
    assert_says(&said, &["workloads.Service (pid 1)", "container app", "the image's jcmd", "Most CPU: "]);
    assert_has_service_samples(&pod.output());
    assert_eq!(support::json("deadlocks", pod.output())["checked"], true);
    assert!(support::json("summary", pod.output())["events"]["jdk.InitialEnvironmentVariable"].is_null());
    pod.assert_untouched();
    assert_says(&pod.jcmd("JFR.configure"), &["Stack depth: 2048"]);

    // It writes a lot.
    pod.jcmd("JFR.start name=theirs jdk.ThreadDump#period=20ms");
    for client in ["jcmd", "copy"] {
        let said = progress(&mut pod.capture(&format!("--duration 1h --max-size 1MiB --attach {client}")));
        assert_says(&said, &["another recording is running", "size limit of 1.0 MiB"]);
        let recordings = pod.jcmd("JFR.check");
        assert!(recordings.contains("name=theirs") && !recordings.contains("jetlag"), "{recordings}");
    }
}

#[test]
#[ignore = "needs the cluster"]
fn an_image_without_jcmd_tar_or_gzip_gets_our_own_client() {
    let pod = Pod::of_image("without-jcmd", "jre");
    assert_says(&failure(&mut pod.capture("--attach jcmd")), &["no jcmd"]);
    assert_says(&progress(&mut pod.capture("--duration 3s")), &["Jetlag's attach client"]);
    assert_has_service_samples(&pod.output());
    pod.assert_untouched();
}

#[test]
#[ignore = "needs the cluster"]
fn an_image_without_a_shell_is_reached_from_an_ephemeral_container() {
    let pod = Pod::of_image("without-shell", "bare");
    assert_says(&failure(&mut pod.capture("")), &["has no shell", "--image"]);
    assert_eq!(pod.get("{.spec.ephemeralContainers}"), "");

    let said = progress(&mut pod.capture("--duration 3s --image test/busybox:1"));
    assert_says(&said, &["ephemeral container", "stays in the Pod's spec"]);
    assert_has_service_samples(&pod.output());
    let state = || pod.get("{.status.ephemeralContainerStatuses[*].state.terminated.reason}");
    eventually("the ephemeral container has ended", || state() == "Completed");
    let volume =
        format!("/var/lib/kubelet/pods/{}/volumes/kubernetes.io~empty-dir", pod.get("{.metadata.uid}"));
    let files = on_node(&["find", &volume]);
    assert!(files.contains(".java_pid1") && !files.contains("jetlag") && !files.contains(".jfr"), "{files}");

    on_node(&["cp", pod.output().to_str().unwrap(), &format!("{volume}/tmp/app/earlier.jfr")]);
    let earlier = std::fs::read(pod.output()).unwrap();
    std::fs::remove_file(pod.output()).unwrap();
    progress(&mut pod.capture("--fetch /tmp/earlier.jfr --image test/busybox:1"));
    assert!(std::fs::read(pod.output()).unwrap() == earlier);
}

#[test]
#[ignore = "needs the cluster"]
fn a_user_that_only_the_image_names_is_found_out() {
    for (name, context) in [("as-root", json!({})), ("as-nobody", json!({"runAsNonRoot": true}))] {
        let mut app = container("app", "bare");
        app["securityContext"] = context;
        let pod = Pod::start(name, spec(&[app]));
        progress(&mut pod.capture("--duration 1s --image test/busybox:1"));
        assert_eq!(support::json("summary", pod.output())["jvms"][0]["main"], "workloads.Service");
    }
}

#[test]
#[ignore = "needs the cluster"]
fn a_jvm_that_its_entry_point_started_as_another_user_is_recorded() {
    let script = format!("nsenter --setuid 1234 --setgid 1234 {JAVA} workloads.Service; exit");
    let mut app = running_script(container("app", "jdk"), &script);
    app["securityContext"] = json!({});
    let pod = Pod::start("other-user", spec(&[app]));
    progress(&mut pod.capture("--duration 3s --jvm Service"));
    assert_has_service_samples(&pod.output());
    pod.assert_untouched();
}

#[test]
#[ignore = "needs the cluster"]
fn a_tmp_that_runs_no_programs_needs_an_ephemeral_container() {
    // A volume cannot be given this option.
    let script = format!("mount -t tmpfs -o noexec tmpfs /tmp && exec {JAVA} workloads.Service");
    let mut app = running_script(container("app", "jre"), &script);
    app["securityContext"] = json!({"capabilities": {"add": ["SYS_ADMIN"]}});
    let pod = Pod::start("noexec", spec(&[app]));
    assert_says(&failure(&mut pod.capture("--duration 1s")), &["mounted noexec", "--image"]);
    let said = progress(&mut pod.capture("--duration 1s --image test/busybox:1"));
    assert_says(&said, &["using the JDK's sampler", "mounted noexec"]);
    pod.assert_untouched();
}

#[test]
#[ignore = "needs the cluster"]
fn every_jdk_is_recorded_with_either_client() {
    // The short form takes the oldest and the newest.
    for jdk in jdks().filter(|jdk| is_long_form() || [8, 25].contains(&jdk.version)) {
        // The JDK's libraries may lie beside its home.
        let prefix = jdk.home.to_str().unwrap().trim_end_matches("/lib/jvm");
        let script =
            format!("exec /jdk{}/bin/{JAVA} workloads.Service", &jdk.home.to_str().unwrap()[prefix.len()..]);
        let app = running_script(container("app", "jdk"), &script);
        let spec = with_host_folder(spec(&[app]), prefix, "/jdk");
        let pod = Pod::start(&format!("jdk-{}", jdk.version), spec);
        for client in ["jcmd", "copy"] {
            let said = progress(&mut pod.capture(&format!("--duration 3s --attach {client}")));
            assert_has_service_samples(&pod.output());
            let source = &support::json("top", pod.output())["source"];
            let has_agent = source == "Jetlag's agent";
            assert_eq!(
                [has_agent, !said.contains("this capture uses jcmd")],
                [client == "copy"; 2],
                "{source}: {said}"
            );
            assert!(number(&support::json("summary", pod.output())["events"]["jdk.ThreadDump"]) >= 1.0);
            pod.assert_untouched();
        }
    }
}
