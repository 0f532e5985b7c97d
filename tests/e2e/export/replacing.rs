//! A file that is there stays until the new one is whole.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::Path;
use std::process::Command;

use crate::support::*;

const COLLAPSED: &str = "a.A.run 1\n";

/// Runs a shell script in `folder`. `stacks FILE` writes a stack there, and `page FILE` a page of 100 kB and more.
fn run(mut shell: Command, folder: &Path, script: &str) -> String {
    const FUNCTIONS: &str = r#"
        stacks() { "$JETLAG" export "$RECORDING" --format collapsed --count -o "$1"; }
        page() { "$JETLAG" export "$RECORDING" --format html -o "$1"; }
        exec 2>&1"#;
    let recording = file_with(&Synthetic::sampled().sample(1, "main", "a.A.run").bytes());
    shell.env("JETLAG", jetlag().get_program()).env("RECORDING", recording.path());
    stdout(shell.current_dir(folder).args(["-ec", &format!("{FUNCTIONS}\n{script}")]))
}

fn with_own_mounts(script: &str) -> String {
    let (mut shell, folder) = (Command::new("unshare"), tempfile::tempdir().unwrap());
    shell.args(["--mount", "sh"]);
    run(shell, folder.path(), &format!("mkdir disk; mount -t tmpfs -o size=32k none disk\n{script}"))
}

#[test]
#[ignore = "needs root"]
fn a_full_disk_spares_the_old_file() {
    // The disk has room as each command starts, and not for all that it writes.
    let said = with_own_mounts(
        r#"
        echo old | tee disk/old.html disk/old.jfr disk/libjetlag-agent.so >/dev/null
        page disk/old.html || echo failed
        "$JETLAG" agent disk || echo failed
        for copy in $(seq 100); do cat "$RECORDING"; done >large
        mkdir tmp
        TMPDIR=$PWD/tmp "$JETLAG" record --engine jfr -o disk/old.jfr -- \
            sh -c 'rest=${JAVA_TOOL_OPTIONS#*filename=}; cp large "${rest%%,*}/left.jfr"' || echo failed
        cat disk/*; ls -A disk"#,
    );
    assert_eq!(said.matches("failed\n").count(), 3, "{said}");
    assert!(said.matches("No space left").count() >= 2, "{said}");
    assert!(said.ends_with("old\nold\nold\nlibjetlag-agent.so\nold.html\nold.jfr\n"), "{said}");
}

#[test]
#[ignore = "needs root"]
fn a_mounted_file_is_overwritten_only_once_there_is_room() {
    let said = with_own_mounts(
        "echo an old and longer text >disk/file; touch mounted; mount --bind disk/file mounted
         page mounted || cat disk/file
         stacks mounted; cat disk/file; ls -A",
    );
    assert!(said.ends_with(&format!("\nan old and longer text\n{COLLAPSED}disk\nmounted\n")), "{said}");
}

#[test]
fn a_link_is_followed_and_the_permissions_stay() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    fs::write(path("old"), "old").unwrap();
    fs::set_permissions(path("old"), PermissionsExt::from_mode(0o640)).unwrap();
    // Only root may give a file away.
    _ = std::os::unix::fs::chown(path("old"), Some(1_234), Some(1_235));
    let access =
        |name| path(name).metadata().map(|file| (file.mode() & 0o777, file.uid(), file.gid())).unwrap();
    let before = access("old");
    symlink("old", path("link")).unwrap();
    symlink("new", path("dangling")).unwrap();
    run(Command::new("sh"), folder.path(), "umask 022; stacks link; stacks dangling");
    assert_eq!(["old", "new"].map(|name| fs::read_to_string(path(name)).unwrap()), [COLLAPSED; 2]);
    assert_eq!((access("old"), access("new").0), (before, 0o644));
    assert!(path("link").is_symlink() && path("dangling").is_symlink());
}

#[test]
fn pipes_and_descriptors_are_written_to_and_not_replaced() {
    let script = "mkfifo pipe; cat pipe & stacks pipe; wait
                  stacks /dev/stdout; stacks /dev/null
                  { echo before; stacks /dev/stdout; echo after; } >>log; cat log; test -p pipe";
    let said = run(Command::new("sh"), tempfile::tempdir().unwrap().path(), script);
    assert_eq!(said, format!("{COLLAPSED}{COLLAPSED}before\n{COLLAPSED}after\n"));
}
