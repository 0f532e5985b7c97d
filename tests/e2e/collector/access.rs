//! No token is taken in the clear, while scrapers and a port-forward need no certificate.

use std::process::{Command, Stdio};

use super::installation::{HOST, Installation, ROOT};
use crate::pods::fixture::*;
use crate::support::{self, Running, failure, stdout};

pub fn check(jetlag: &Installation) {
    let status = |url: &str| {
        let mut command = support::jetlag();
        command.env("JETLAG_TOKEN", &jetlag.token).args(["status", "--server", url]);
        command
    };
    assert_says(&failure(&mut status(&format!("http://{HOST}:4040"))), &["only over TLS", "allowHttp"]);
    assert_says(&failure(&mut status(&format!("https://{HOST}:4040"))), &["--ca-file"]);
    let metrics =
        ureq::get(format!("http://{HOST}:4040/metrics")).call().unwrap().into_body().read_to_string();
    assert_says(&metrics.unwrap(), &["jetlag_"]);

    let mut forward =
        Running::start(kubectl(&["port-forward", "service/jetlag-server", ":4040"]).stdout(Stdio::piped()));
    let line = forward.line_with("Forwarding from 127.0.0.1:");
    let url = format!("http://{}", line.split(' ').find(|word| word.starts_with("127.")).unwrap());
    assert_says(&stdout(&mut status(&url)), &["steady"]);

    let mut browser = Command::new("npm");
    browser.args(["--prefix", &format!("{ROOT}/web"), "run", "test:cluster"]);
    assert!(browser.env("JETLAG_URL", url).env("JETLAG_TOKEN", &jetlag.token).status().unwrap().success());
}
