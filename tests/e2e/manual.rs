//! Completions, manual pages and the docs all keep up with the commands.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use crate::record::target::tests_folder;
use crate::support::*;

fn commands() -> Vec<String> {
    let help = stdout(jetlag().arg("--help"));
    let lines =
        help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let names = lines.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let names = Vec::from_iter(names.filter(|name| !["", "help"].contains(name)).map(str::to_owned));
    assert!(names.iter().any(|name| name == "record"), "{help}");
    names
}

fn pages() -> impl Iterator<Item = PathBuf> {
    let root = tests_folder().join("..");
    let pages = root.join("docs").read_dir().unwrap().map(|entry| entry.unwrap().path());
    pages.chain([root.join("README.md")]).filter(|page| page.is_file())
}

#[test]
fn bash_completes_a_command_and_its_options() {
    let script = stdout(jetlag().args(["completions", "bash"]));
    let ask = r#"COMP_WORDS=(jetlag record --dur); COMP_CWORD=2; _jetlag jetlag --dur record; echo "${COMPREPLY[@]}""#;
    let file = file_with(format!("{script}\n{ask}").as_bytes());
    assert_eq!(stdout(Command::new("bash").arg(file.path())), "--duration\n");
}

#[test]
fn each_command_has_a_manual_page_and_a_place_in_the_docs() {
    let folder = tempfile::tempdir().unwrap();
    stdout(jetlag().arg("manual").arg(folder.path()));
    let reference = fs::read_to_string(tests_folder().join("../docs/cli.md")).unwrap();
    for name in commands() {
        assert!(folder.path().join(format!("jetlag-{name}.1")).is_file(), "{name}");
        assert!(reference.contains(&format!("`{name}")), "{name}");
    }
}

#[test]
fn the_docs_examples_use_only_options_that_there_are() {
    let (commands, mut checked) = (commands(), 0);
    for page in pages() {
        for line in fs::read_to_string(&page).unwrap().lines().filter_map(|line| line.strip_prefix("jetlag "))
        {
            let mut words = line.split_whitespace().take_while(|word| !["#", "|", "&&", "--"].contains(word));
            let name = words.next().unwrap();
            assert!(commands.iter().any(|command| command == name), "{page:?}: {line}");
            let help = stdout(jetlag().args([name, "--help"]));
            for option in words.filter(|word| word.starts_with("--")) {
                assert!(
                    help.split([' ', '\n', ',']).any(|word| word == option),
                    "{page:?}: {option} in {line}"
                );
                checked += 1;
            }
        }
    }
    assert!(checked > 50, "{checked}");
}

#[test]
fn the_docs_link_only_to_files_and_headings_that_there_are() {
    let mut checked = 0;
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        let links = text.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));
        for link in links.filter(|link| !link.starts_with("https:")) {
            let (name, anchor) = link.split_once('#').unwrap_or((link, ""));
            let file = if name.is_empty() { page.clone() } else { page.with_file_name(name) };
            assert!(file.exists(), "{page:?}: {link}");
            let is_linked = |line: &str| {
                let heading = line.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
                line.starts_with('#')
                    && heading.replace(|each: char| !each.is_alphanumeric() && each != '-', "") == anchor
            };
            assert!(
                anchor.is_empty() || fs::read_to_string(file).unwrap().lines().any(is_linked),
                "{page:?}: {link}"
            );
            checked += 1;
        }
    }
    assert!(checked > 100, "{checked}");
}

#[test]
fn cargo_run_finds_one_program() {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["metadata", "--no-deps", "--format-version=1"]).current_dir(tests_folder());
    let workspace: serde_json::Value = serde_json::from_str(&stdout(&mut cargo)).unwrap();
    let defaults = workspace["workspace_default_members"].as_array().unwrap();
    let packages =
        workspace["packages"].as_array().unwrap().iter().filter(|each| defaults.contains(&each["id"]));
    let targets = packages.flat_map(|package| package["targets"].as_array().unwrap());
    let programs = targets.filter(|target| target["kind"][0] == "bin").map(|target| &target["name"]);
    assert_eq!(Vec::from_iter(programs), ["jetlag"]);
}
