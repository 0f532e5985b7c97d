//! JVMs of another user, in namespaces of their own, with little disk or memory.

use std::fs;
use std::process::Command;

use jetlag_attach::cgroup;

use super::target::*;
use crate::support::*;

/// It has no name, so its JVMs keep no counters that `jcmd` would find.
const UID: u32 = 54321;

/// Pid 1 of new namespaces, with its own `/tmp`. `setup` runs there as root, and changes nothing outside.
fn contained(jdk: &Jdk, setup: &str, options: &str) -> Target {
    // A JDK from conda needs the libraries around its home.
    let home = jdk.home.to_str().unwrap();
    let prefix = home.trim_end_matches("/lib/jvm");
    let script = format!(
        "mount -t tmpfs none /mnt; mkdir /mnt/jdk /mnt/classes /mnt/disk; mount --bind \"$0\" /mnt/jdk
         cp -r \"$1\"/. /mnt/classes; chmod -R a+rX /mnt/classes; cd /; mount -t tmpfs none /tmp; {setup}
         exec setpriv --reuid {UID} --regid {UID} --clear-groups --pdeathsig keep \
           /mnt/jdk{}/bin/java -Xmx64m -XX:TieredStopAtLevel=1 -cp /mnt/classes {options} {MAIN}",
        &home[prefix.len()..]
    );
    let mut unshare = Command::new("unshare");
    unshare.args(["--mount", "--pid", "--net", "--ipc", "--kill-child", "--mount-proc", "sh", "-ec"]);
    let mut target = Target::spawn(unshare.args([&script, prefix]).arg(&*CLASSES)).ready();
    let children = fs::read_to_string(format!("/proc/{0}/task/{0}/children", target.pid)).unwrap();
    target.pid = children.trim().parse().unwrap();
    target
}

fn leftovers(target: &Target) -> Vec<String> {
    let names = fs::read_dir(target.path("/tmp")).unwrap().map(|entry| entry.unwrap().file_name());
    let names = names.map(|name| name.into_string().unwrap());
    names.filter(|name| name.contains("jetlag") || name.contains("attach_pid")).collect()
}

#[test]
#[ignore = "needs root"]
fn another_users_jvm_in_other_namespaces_is_recorded_and_nothing_stays_behind() {
    for jdk in jdks() {
        let stale = "jetlag-1-0123456789abcdef";
        let setup = format!("mount -o remount,noexec /tmp; install -d -o {UID} /tmp/{stale}");
        let mut target = contained(jdk, &setup, "");
        let listing = target.listing();
        assert!(
            listing["uid"] == UID && listing["main"] == MAIN && listing["recordable"] == true,
            "{listing}"
        );
        let recorder = Recorder::start(&mut target.record("1h"));
        target.tell("burn");
        assert!(recorder.stop().contains("/tmp is mounted noexec"));
        named(&json("top", target.recording())["rows"], "workloads.Spin.burn");
        assert_eq!(leftovers(&target), [""; 0]);

        let mut target = contained(jdk, "", "");
        let recorder = Recorder::start(target.record("1h").args(["--engine", "agent"]));
        target.tell("burn");
        recorder.stop();
        named(&json("top", target.recording())["rows"], "workloads.Spin.burn");
        assert_eq!(leftovers(&target), [""; 0]);
        target.tell("unharmed");
    }
}

#[test]
#[ignore = "needs root"]
fn a_user_without_rights_is_told_to_use_sudo() {
    let mut target = contained(newest_jdk(), "", "");
    let as_stranger = |arguments: &[&str]| {
        let mut command = Command::new("setpriv");
        // The capability lets it reach the binary, and opens no process.
        command.args(["--reuid=54322", "--regid=54322", "--clear-groups", "--inh-caps=+dac_read_search"]);
        command.args(["--ambient-caps=+dac_read_search", env!("CARGO_BIN_EXE_jetlag")]).args(arguments);
        command
    };
    let pid = target.pid.to_string();
    let listing = stdout(&mut as_stranger(&["ps"]));
    assert!(listing.contains(&format!("{pid}: the JVM runs as uid {UID}")), "{listing}");
    assert!(failure(&mut as_stranger(&["threads", "--pid", &pid])).contains("Use sudo"));
    target.tell("unharmed");
}

#[test]
#[ignore = "needs root"]
fn a_folder_that_is_unwritable_full_or_littered_is_refused() {
    for jdk in some_jdks() {
        // The link's target exists only in the container.
        let elsewhere = "mount -t tmpfs -o size=8m none /mnt/disk; ln -s /mnt/disk /mnt/link";
        for (setup, options, cause) in [
            ("mount -o remount,ro /tmp", "", "cannot write to its /tmp"),
            ("touch /mnt/disk/.attach_pid1; cd /mnt/disk", "", "has left /mnt/disk/.attach_pid1"),
            ("chmod 755 /tmp", "", "cannot write to its /tmp"),
            ("mount -o remount,size=1m /tmp; head -c 1M /dev/zero >/tmp/full", "", "/tmp is nearly full"),
            (elsewhere, "-Djava.io.tmpdir=/mnt/link", "/mnt/link is nearly full: 8 MiB are free"),
        ] {
            let mut target = contained(jdk, setup, &format!("-XX:-UsePerfData {options}"));
            target.assert_refused(cause);
            assert_eq!(leftovers(&target), [""; 0]);
            let dump = jetlag().args(["threads", "--pid", &target.pid.to_string()]).output().unwrap();
            assert_eq!(dump.status.success(), cause.contains("full"), "{dump:?}");
            target.tell("unharmed");
        }
    }
}

#[test]
#[ignore = "needs root"]
fn a_disk_that_fills_up_ends_the_recording_and_not_the_jvm() {
    for jdk in some_jdks() {
        let mut target = contained(jdk, "mount -o remount,size=40m /tmp", "");
        let recorder = Recorder::start(&mut target.record("1h"));
        fs::write(target.path("/tmp/log"), vec![0; 30 << 20]).unwrap();
        assert!(recorder.finish().contains("disk was filling up"));
        assert_eq!(json("summary", target.recording())["events"]["jdk.ThreadDump"], 1);
        target.tell("unharmed");
    }
}

#[test]
#[ignore = "needs root"]
fn a_jvm_near_its_memory_limit_is_recorded_only_by_force() {
    // Plain files cover the container's view of its control group, so no real limit is changed.
    let [group, mounts] =
        ["cgroup", "mountinfo"].map(|file| fs::read_to_string(format!("/proc/self/{file}")));
    let folder = &cgroup::memory_folders(&group.unwrap(), &mounts.unwrap())[0];
    let setup = format!(
        "mount -t tmpfs none {folder}; echo {} >{folder}/memory.max; echo {} >{folder}/memory.current",
        256 << 20,
        240 << 20
    );
    let mut target = contained(newest_jdk(), &setup, "-XX:-UseContainerSupport");
    target.assert_refused("it uses 240 of 256 MiB");
    assert!(!target.path("/tmp/.java_pid1").exists());
    Recorder::start(target.record("100ms").arg("--force")).finish();
    target.tell("unharmed");
}

#[test]
#[ignore = "needs root"]
fn a_socket_of_another_container_with_the_same_tmp_is_not_used() {
    let shared = tempfile::tempdir().unwrap();
    let setup = format!("umount /tmp; mount --bind {} /tmp; chmod 1777 /tmp", shared.path().display());
    let [mut first, mut second] = [(); 2].map(|()| contained(newest_jdk(), &setup, ""));
    text("threads --pid", first.pid.to_string());
    assert!(failure(&mut second.record("1s")).contains("belongs to another process"));
    assert_eq!(first.recordings(), [""; 0]);
    first.tell("unharmed");
    second.tell("unharmed");
}
