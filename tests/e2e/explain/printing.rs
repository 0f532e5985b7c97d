//! The findings as text, and the commands that they suggest.

use std::process::Command;

use tempfile::NamedTempFile;

use crate::support::*;

#[test]
fn the_text_has_each_part_and_cannot_drive_the_terminal_or_the_shell() {
    let stack = "com.acme.Main.main:3;com.acme.Search.it's\x1b[2J:17";
    let recording = (0..600).fold(Synthetic::sampled(), |chunk, turn| chunk.sample(turn * 10, "main", stack));
    let output = text("explain", file_with(&recording.bytes()).path());
    assert!(!output.contains('\x1b'), "{output:?}");
    for part in [
        "1. CPU hotspot",
        "From   com.acme.Main.main:3",
        "Trust  ",
        "Try    ",
        "--contains \"com.acme.Search.it's",
    ] {
        assert!(output.contains(part), "{part} in {output}");
    }
}

#[test]
fn the_suggested_command_runs_as_written_on_the_same_selection() {
    let file = NamedTempFile::with_prefix("it's $HOME ").unwrap();
    let drawing = "
        0..6000/10 main  sample com.acme.Main.main:3;com.acme.Search$1.run:17
        0..3000/10 other sample com.acme.Main.main:3;com.acme.Search$1.run:17";
    std::fs::write(&file, Synthetic::sampled().draw(drawing).bytes()).unwrap();
    let findings = text("explain --kind lock --thread ^main$", file.path());
    let suggested = findings.lines().find_map(|line| line.strip_prefix("   See    jetlag")).unwrap();
    let top =
        stdout(Command::new("sh").args(["-c", &format!("\"$0\"{suggested}")]).arg(jetlag().get_program()));
    assert!(top.contains("in 600 samples on 1 thread") && top.contains("Search$1.run"), "{suggested}: {top}");
}
