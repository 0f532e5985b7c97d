//! The cases that no JDK at hand can produce, and the many places that an option can come from.

use crate::{Error, Facts, ProcessText, choose};

const HOTSPOT: &str = "7f00-7f01 r-xp 00000000 fe:00 1 /opt/my jdk/lib/server/libjvm.so";
const OPENJ9: &str = "7f00-7f01 r-xp 00000000 fe:00 1 /opt/my jdk/lib/default/libj9vm29.so";
const RUNNING: &str =
    "java\njava\nVM Thread\nSignal Dispatch\nService Thread\nVM Periodic Tas\nNotification Th\n";

fn process(command: &str) -> ProcessText {
    ProcessText {
        status: "Name:\tjava\nState:\tS (sleeping)\nTgid:\t4242\nUid:\t0\t1000\t0\t0\nGid:\t0\t2000\t0\t0\n\
                 NStgid:\t4242\t7\nSigCgt:\t0000000101005ccf\n"
            .into(),
        maps: HOTSPOT.into(),
        cmdline: command.replace(' ', "\0").into_bytes(),
        thread_names: RUNNING.into(),
        ..ProcessText::default()
    }
}

fn facts(text: &ProcessText, version: &str) -> Facts {
    let mut read = |path: &str| match path {
        "/opt/my jdk/release" => Some(format!("JAVA_VERSION=\"{version}\"").into_bytes()),
        "options" => Some("# -Xrs\n-cp 'a b.jar'\n\"-XX:+DisableAttachMechanism\"".into()),
        "flags" => Some("+DisableAttachMechanism".into()),
        "itself" => Some("@itself".into()),
        _ => None,
    };
    Facts::of(text, &mut read).unwrap()
}

fn attach(text: &ProcessText, version: &str) -> String {
    facts(text, version).check_attach(false, true).map_or_else(|error| error.cause(), |()| "safe".into())
}

#[test]
fn disabled_attach_is_found_wherever_the_option_stands() {
    const DISABLED: &str = "the JVM has attach disabled";
    for (command, environment, expected) in [
        ("java -XX:+DisableAttachMechanism App", "", DISABLED),
        ("java App -XX:+DisableAttachMechanism", "", "safe"),
        ("java -XX:+DisableAttachMechanism -XX:-DisableAttachMechanism App", "", "safe"),
        ("java @options App", "", DISABLED),
        ("java @itself App", "", "safe"),
        ("java -XX:VMOptionsFile=options App", "", DISABLED),
        ("java -XX:Flags=flags App", "", DISABLED),
        ("java -XX:-DisableAttachMechanism -XX:Flags=flags App", "", "safe"),
        ("java App", "JDK_JAVA_OPTIONS=@options", DISABLED),
        ("java App", "JAVA_TOOL_OPTIONS=-Xmx1g -XX:+DisableAttachMechanism", DISABLED),
        ("java -XX:-DisableAttachMechanism App", "JAVA_TOOL_OPTIONS=-XX:+DisableAttachMechanism", "safe"),
        ("java -XX:-DisableAttachMechanism App", "_JAVA_OPTIONS=-XX:+DisableAttachMechanism", DISABLED),
        ("/bin/javac A.java -J-XX:+DisableAttachMechanism", "", DISABLED),
        ("java @gone App", "", "the JVM took options from gone, which cannot be read now"),
    ] {
        let text = ProcessText { environ: format!("A=b\0{environment}\0").into(), ..process(command) };
        assert!(attach(&text, "17.0.1").starts_with(expected), "{environment} {command}");
    }
}

#[test]
fn a_caught_signal_is_not_enough() {
    let with_threads = |names: &str| ProcessText { thread_names: names.into(), ..process("java App") };
    for (version, missing) in [("11", "VM Periodic Tas"), ("25", "Notification Th"), ("25", "VM Thread")] {
        let starting = with_threads(&RUNNING.replace(missing, "GC Thread#0"));
        assert_eq!(attach(&starting, version), "the JVM is still starting");
    }
    assert!(attach(&with_threads(&RUNNING.replace("Signal Dispatch", "host")), "21").contains("-Xrs"));
    let unnamed = with_threads(&"java\n".repeat(12));
    assert_eq!(attach(&unnamed, "1.8.0_275"), "safe");
    assert!(!facts(&unnamed, "1.8.0_275").may_raise_stack_depth());

    let listened = ProcessText { unix_sockets: "0001 01 18486 /tmp/.java_pid7.tmp".into(), ..unnamed };
    assert!(attach(&listened, "1.8.0_275").contains("/tmp/.java_pid7 was deleted"));
}

#[test]
fn names_that_are_shortened_in_the_middle_are_known() {
    let running = "java\nVM Thread\nSignal ..atcher\nService Thread\nVM Peri..Thread\nNotific..Thread\n";
    let with_threads = |names: &str| ProcessText { thread_names: names.into(), ..process("java App") };
    for version in ["26", "31.0.2"] {
        assert_eq!(attach(&with_threads(running), version), "safe");
        assert!(facts(&with_threads(running), version).check_recorder().is_ok());
        let starting = with_threads(&running.replace("VM Peri..Thread", "VM Peri..Worker"));
        assert_eq!(attach(&starting, version), "the JVM is still starting");
    }
    let mut sampled = with_threads(&format!("{running}JFR Rec..Thread\nJFR CPU..Thread\n"));
    sampled.status = sampled.status.replace("0101005ccf", "0105005ccf");
    let sampled = facts(&sampled, "26");
    assert!(sampled.status.catches_profiling_signal && !sampled.has_other_profiler());
    assert!(!sampled.may_raise_stack_depth());
}

#[test]
fn the_stack_depth_is_raised_only_before_any_use() {
    let may_raise = |text: &ProcessText| facts(text, "17").may_raise_stack_depth();
    assert!(may_raise(&process("java App")));
    assert!(!may_raise(&process("java -XX:StartFlightRecording:delay=1m App")));
    assert!(!may_raise(&process("java -XX:FlightRecorderOptions:memorysize=1m,stackdepth=9 App")));
    let used = ProcessText { thread_names: format!("{RUNNING}JFR Recorder Th"), ..process("java App") };
    assert!(!may_raise(&used));
}

#[test]
fn a_jvm_with_many_threads_needs_more_memory() {
    let memory = crate::memory::Memory { limit: 512 << 20, used: 400 << 20 };
    let fits = |threads: usize| {
        let text = ProcessText { thread_names: "worker\n".repeat(threads), ..process("java App") };
        memory.check(&facts(&text, "25")).is_ok()
    };
    assert!(fits(100) && !fits(1000));
}

#[test]
fn versions_without_a_recorder_are_known() {
    for (maps, without, with) in [
        (HOTSPOT, &["1.7.0_80", "1.8.0_252"][..], &["1.8.0_262", "1.8.0-internal", "11"][..]),
        (OPENJ9, &["1.8.0_452", "11.0.26", "17.0.14", "21.0.6"], &["11.0.27", "17.0.15", "21.0.7", "25"]),
    ] {
        let text = ProcessText { maps: format!("{HOTSPOT}\n{maps}"), ..process("java App") };
        let has_recorder = |version: &&str| facts(&text, version).check_recorder().is_ok();
        assert_eq!(without.iter().copied().find(has_recorder), None);
        assert_eq!(with.iter().copied().find(|version| !has_recorder(version)), None);
    }
}

#[test]
fn a_jvm_is_chosen_by_any_form_of_its_name() {
    let jvms = [
        "java -cp lib --add-opens a/b=c com.acme.Shop Billing",
        "java -jar /srv/billing-1.2.jar",
        "java -p mods -m acme.app/org.acme.Shop",
    ]
    .map(|command| facts(&process(command), "17"));
    let chosen = |name: &str| choose(&jvms, Some(name)).map(|jvm| jvm.main.as_deref().unwrap());
    assert_eq!(chosen("com.acme.Shop").unwrap(), "com.acme.Shop");
    assert_eq!(chosen("org.acme.Shop").unwrap(), "acme.app/org.acme.Shop");
    for name in ["billing-1.2", "billing-1.2.jar", "/srv/billing-1.2.jar"] {
        assert_eq!(chosen(name).unwrap(), "/srv/billing-1.2.jar");
    }
    assert!(matches!(chosen("Shop"), Err(Error::Ambiguous { choices }) if choices.lines().count() == 2));
    assert!(["Billing", "jar", "lib"].iter().all(|name| matches!(chosen(name), Err(Error::NoMatch { .. }))));
}
