//! What a test needs of the machine, and what it says when that is missing.

use std::io::{Write, stderr};
use std::path::PathBuf;
use std::process::Command;

/// In CI, nothing may be missing.
pub fn skip(need: &str) {
    assert!(std::env::var_os("CI").is_none(), "CI may skip no test, and this one needs {need}");
    announce_skip(need);
}

fn announce_skip(need: &str) {
    let line = format!("Skipped: {} needs {need}.\n", std::thread::current().name().unwrap_or("a test"));
    // The harness would swallow `eprintln!` in a test that passes.
    stderr().write_all(line.as_bytes()).unwrap();
}

pub fn is_long_form() -> bool {
    std::env::var_os("JETLAG_FULL").is_some()
}

/// For a test that has no short form.
pub fn needs_long_form() -> bool {
    if !is_long_form() {
        announce_skip("scripts/test --full");
    }
    is_long_form()
}

/// Root in a chroot or an ordinary container may make no namespaces.
pub fn needs_root() -> bool {
    let probe = Command::new("unshare").args(["--mount", "--net", "true"]).output();
    let is_allowed = probe.is_ok_and(|output| output.status.success());
    if !is_allowed {
        skip("root, with the right to make namespaces");
    }
    is_allowed
}

/// The folder of other projects' recordings.
pub fn public_recordings() -> Option<PathBuf> {
    let folder = std::env::var_os("JETLAG_RECORDINGS").map(PathBuf::from);
    if folder.is_none() {
        skip("JETLAG_RECORDINGS");
    }
    folder
}
