//! What another user of the machine gets from a server that has no tokens.

use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use crate::fleet::FleetServer;
use crate::support::*;

const NOBODY: u32 = 65_534;
const ROOT: u32 = 0;

/// The whole response.
fn fetch(user: u32, method: &str, url: &str) -> String {
    const FETCH: &str = r#"exec 3<>"/dev/tcp/${0/://}"; printf '%s /%s HTTP/1.0\r\nHost: %s\r\n\r\n' "$1" "$2" "$0" >&3; cat <&3"#;
    let (address, path) = url.trim_start_matches("http://").split_once('/').unwrap();
    let mut bash = Command::new("bash");
    stdout(bash.uid(user).gid(user).current_dir("/").args(["--norc", "-c", FETCH, address, method, path]))
}

fn status(user: u32, url: &str) -> u16 {
    fetch(user, "GET", url).split(' ').nth(1).unwrap().parse().unwrap()
}

fn open(command: &mut Command) -> (Running, String, tempfile::NamedTempFile) {
    let file = file_with(&Synthetic::sampled().sample(1, "main", "a.A.run").bytes());
    let mut process = Running::start(command.arg(file.path()).stderr(Stdio::piped()));
    let url = process.line_with("http://");
    (process, url, file)
}

#[test]
#[ignore = "needs root"]
fn another_user_needs_the_key_to_what_is_opened() {
    let (mut process, url, _file) = open(jetlag().args(["open", "--no-browser"]).env_remove("SUDO_UID"));
    let mut said = BufReader::new(process.0.stderr.as_mut().unwrap()).lines().map(Result::unwrap);
    let key = said.find_map(|line| Some(line.split_once(&url)?.1.trim_end_matches('/').to_owned())).unwrap();
    for path in ["", "api/top", "api/export/collapsed", "api/events/types", "metrics"] {
        let (plain, keyed) = (format!("{url}{path}"), format!("{url}{key}/{path}"));
        assert_eq!([status(ROOT, &plain), status(NOBODY, &plain), status(NOBODY, &keyed)], [200, 403, 200]);
    }
    assert_eq!(status(NOBODY, &format!("{url}{}/api/top", "0".repeat(key.len()))), 403);
    assert!(
        fetch(NOBODY, "GET", &format!("{url}{key}/api/export/collapsed?count=true")).contains("a.A.run 1\n")
    );
    assert!(fetch(NOBODY, "GET", &format!("{url}{key}")).contains(&format!("location: /{key}/\r\n")));
}

#[test]
#[ignore = "needs root"]
fn the_user_who_ran_sudo_needs_no_key() {
    let (_process, url, _file) = open(jetlag().args(["open", "--no-browser"]).env("SUDO_UID", "1234"));
    assert_eq!([1_234, NOBODY].map(|user| status(user, &format!("{url}api/top"))), [200, 403]);
}

#[test]
#[ignore = "needs root"]
fn a_remote_address_is_printed_with_its_key() {
    let (_process, url, _file) =
        open(jetlag().args(["open", "--no-browser", "--allow-remote", "--listen", "0.0.0.0:0"]));
    let (plain, _) = url.trim_end_matches('/').rsplit_once('/').unwrap();
    assert_eq!(
        [format!("{url}api/top"), format!("{plain}/api/top")].map(|url| status(NOBODY, &url)),
        [200, 403]
    );
}

#[test]
#[ignore = "needs root"]
fn a_server_without_tokens_takes_from_all_and_shows_only_its_own_user() {
    let (private, shared) = (FleetServer::start(&[]), FleetServer::start(&["--allow-anonymous"]));
    let fleet = |server: &FleetServer| format!("{}/api/fleet", server.url);
    let statuses = [status(ROOT, &fleet(&private)), status(NOBODY, &fleet(&private))];
    assert_eq!((statuses, status(NOBODY, &fleet(&shared))), ([200, 403], 200));
    assert_eq!(status(NOBODY, &format!("{}/healthz", private.url)), 200);
    for route in ["api/batches", "ingest"] {
        let answer = |user| fetch(user, "POST", &format!("{}/{route}", private.url))[..12].to_owned();
        assert_eq!(answer(NOBODY), answer(ROOT));
    }
}
