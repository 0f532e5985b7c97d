//! JVMs that run as another user than Jetlag, or that Linux closes to their own.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use super::launched::outcome;
use super::target::*;
use crate::support::*;

/// It has no name, so its JVMs keep no counters.
const NAMELESS: u32 = 54321;
const NOBODY: u32 = 65534;

fn as_user(uid: u32) -> String {
    format!("setpriv --reuid {uid} --regid {uid} --clear-groups --pdeathsig keep")
}

/// Runs `script` as root with mounts of its own, in which every user can run `$java` and `/mnt/jetlag`.
fn with_open_jdk(jdk: &Jdk, script: &str) -> Target {
    // A JDK from conda needs the libraries around its home.
    let home = jdk.home.to_str().unwrap();
    let prefix = home.trim_end_matches("/lib/jvm");
    let script = format!(
        "mount -t tmpfs none /mnt; mkdir /mnt/jdk /mnt/classes; mount --bind \"$0\" /mnt/jdk
         cp -r \"$1\"/. /mnt/classes; chmod -R a+rX /mnt/classes; touch /mnt/jetlag; mount --bind \"$2\" /mnt/jetlag
         home=/mnt/jdk{}; java=\"$home/bin/java -Xmx64m -XX:TieredStopAtLevel=1 -cp /mnt/classes {MAIN}\"
         {script}",
        &home[prefix.len()..]
    );
    let mut unshare = Command::new("unshare");
    unshare.args(["--mount", "sh", "-ec", &script, prefix]).arg(&*CLASSES).arg(env!("CARGO_BIN_EXE_jetlag"));
    Target::spawn(unshare.stderr(Stdio::piped()))
}

fn assert_burn_is_recorded_in_full(recording: &Path) {
    named(&json("top", recording)["rows"], "workloads.Spin.burn");
    let summary = json("summary", recording);
    assert!(summary["thread_dumps"] == 1 && list(&summary["jvms"]).len() == 1, "{summary}");
}

#[test]
#[ignore = "needs root"]
fn a_command_that_changes_its_user_is_recorded_and_closed_to_a_third() {
    for jdk in some_jdks() {
        let change = format!("sh -c 'cd /; umask 0; echo $$; exec \"$@\"' sh {}", as_user(NAMELESS));
        let script =
            format!("chmod 700 .; umask 77; TMPDIR=. exec /mnt/jetlag record -o out.jfr -- {change} $java");
        let mut target = with_open_jdk(jdk, &script);
        let environment = format!("/proc/{}/environ", target.line());
        assert_eq!(target.line(), "ready");
        target.tell("burn");

        let environment = fs::read_to_string(environment).unwrap();
        let library = environment.split_once("-agentpath:").unwrap().1.split('=').next().unwrap();
        let folder = Path::new(library).parent().unwrap();
        let is_allowed = |action: &str, path: &Path| {
            let script = format!("{} sh -c '{action}' \"$0\"", as_user(NOBODY));
            Command::new("sh").args(["-c", &script]).arg(path).output().unwrap().status.success()
        };
        assert!(is_allowed("test -e $0", Path::new(library)), "the third user has learnt the folder's name");
        let entries = |folder: &Path| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
        for path in entries(folder).chain(entries(&folder.join("finished"))).filter(|path| path.is_file()) {
            assert!(!is_allowed("true >>$0 || false", &path) && !is_allowed("rm -f $0", &path), "{path:?}");
            assert!(path.extension() != Some("jfr".as_ref()) || !is_allowed("cat $0", &path), "{path:?}");
        }
        assert!(!is_allowed("ls $0", folder) && !is_allowed("ls $0/..", folder));

        target.send("exit 0");
        let (status, messages) = outcome(&mut target);
        assert!(status == Some(0) && !messages.contains("warning: ") && !folder.exists(), "{messages}");
        assert_burn_is_recorded_in_full(&target.recording());
    }
}

#[test]
#[ignore = "needs root"]
fn a_command_that_also_drops_its_environment_is_attached_to() {
    let change = format!("sh -c 'cd /; echo $$; exec \"$@\"' sh {} --reset-env", as_user(NOBODY));
    let mut target =
        with_open_jdk(newest_jdk(), &format!("exec /mnt/jetlag record -o out.jfr -- {change} $java"));
    let (jvm, mut target) = (target.line(), target.ready());
    let names = || stdout(Command::new("sh").args(["-c", &format!("cat /proc/{jvm}/task/*/comm; true")]));
    wait_until("it is sampled", || names().contains("jetlag-sampler"));
    target.tell("burn");
    target.send("exit 0");
    let (status, messages) = outcome(&mut target);
    assert!(status == Some(0) && messages.contains("It was attached to"), "{messages}");
    assert_burn_is_recorded_in_full(&target.recording());
}

#[test]
#[ignore = "needs root"]
fn a_jvm_with_a_file_capability_is_recorded_by_its_user_and_by_root() {
    for (jdk, uid) in some_jdks().into_iter().zip([NOBODY, NAMELESS].into_iter().cycle()) {
        // The loader takes a privileged program's libraries only from its cache. Only a copy gets the capability.
        let script = format!(
            "cp $home/bin/java /mnt/java; setcap cap_net_bind_service=+ep /mnt/java; mount --bind /mnt/java $home/bin/java
             mount -t tmpfs none /var/cache; ldconfig -X -C /mnt/cache $(dirname $(find $home/ -name libjli.so))
             mount --bind /mnt/cache /etc/ld.so.cache; cd /
             # A killed JVM of root's that had this pid leaves a socket, which this user could not replace.
             rm -f /tmp/.java_pid$$; exec {} env $java",
            as_user(uid)
        );
        let mut target = with_open_jdk(jdk, &script).ready();
        let pid = target.pid.to_string();
        // The second of them meets the agent that the first one loaded.
        for user in [uid, uid, 0] {
            let mut record = Command::new("nsenter");
            record.args(["--mount", "--target", &pid]).args(as_user(user).split(' '));
            let output = format!("/mnt/{user}.jfr");
            let recorder =
                Recorder::start(record.args(["/mnt/jetlag", "record", &pid, "-d", "1h", "-o", &output]));
            target.tell("burn");
            let messages = recorder.stop();
            assert!(!messages.contains("warning"), "{messages}");
            assert_burn_is_recorded_in_full(&target.path(&output));
        }
        let mut outside = Command::new("nsenter");
        outside.args(["--mount", "--target", &pid, "unshare", "--mount"]).args(as_user(uid).split(' '));
        let refusal = failure(outside.args(["/mnt/jetlag", "threads", "--pid", &pid]));
        assert!(refusal.contains("cap_net_bind_service") && refusal.contains("Use sudo"), "{refusal}");
        target.tell("unharmed");
    }
}
