//! Runs `jetlag`, and reads its answers.

use std::ffi::OsStr;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use serde_json::Value;

pub fn jetlag() -> Command {
    Command::new(env!("CARGO_BIN_EXE_jetlag"))
}

/// The standard output of a command that must succeed.
pub fn stdout(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    assert!(output.status.success(), "{command:?}: {}\n{stdout}\n{stderr}", output.status);
    stdout
}

/// The message of a command that must fail with status 1 and no result.
pub fn failure(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let message = String::from_utf8(output.stderr).unwrap();
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(1), &[][..]), "{command:?}: {message}");
    message
}

pub fn file_with(bytes: &[u8]) -> tempfile::NamedTempFile {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    file
}

/// Runs a command such as `top --kind lock`.
pub fn text(command: &str, recording: impl AsRef<OsStr>) -> String {
    stdout(jetlag().args(command.split(' ')).arg(recording))
}

pub fn json(command: &str, recording: impl AsRef<OsStr>) -> Value {
    serde_json::from_str(&text(&format!("{command} --json"), recording)).unwrap()
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap_or_else(|| panic!("not a list: {value}"))
}

pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("not a number: {value}"))
}

pub fn string(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("not a string: {value}"))
}

pub fn named<'a>(rows: &'a Value, name: &str) -> &'a Value {
    list(rows).iter().find(|row| row["name"] == name).unwrap_or_else(|| panic!("no {name} in {rows}"))
}

/// The rows of the threads view, out of their pools.
pub fn thread_rows(recording: &Path) -> Value {
    let view = json("threads --limit 1000", recording);
    list(&view["pools"]).iter().flat_map(|pool| list(&pool["threads"])).cloned().collect()
}

/// A process that ends with the test, even one that fails.
pub struct Running(pub Child);

impl Running {
    pub fn start(command: &mut Command) -> Self {
        Self(command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap())
    }

    /// Waits for a line of output that holds `text`.
    pub fn line_with(&mut self, text: &str) -> String {
        let mut lines = BufReader::new(self.0.stdout.as_mut().unwrap()).lines().map(Result::unwrap);
        lines.find(|line| line.contains(text)).unwrap_or_else(|| panic!("it ended before printing {text}"))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        // Both fail only when it has ended already.
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// `jetlag open` on a free port.
pub struct Server {
    address: String,
    _process: Running,
}

impl Server {
    pub fn open(recording: &Path) -> Self {
        Self::start(jetlag().arg("open").arg(recording))
    }

    /// For a command that has `open` and its arguments already.
    pub fn start(command: &mut Command) -> Self {
        let mut process = Running::start(command.args(["--no-browser", "--listen", "127.0.0.1:0"]));
        let line = process.line_with("http://");
        let address = line.split("http://").nth(1).unwrap().split(['/', ' ']).next().unwrap().to_owned();
        Self { address, _process: process }
    }

    /// The whole response to a request with this `Host` header.
    pub fn request(&self, path: &str, host: &str) -> String {
        let mut connection = TcpStream::connect(&self.address).unwrap();
        write!(connection, "GET {path} HTTP/1.0\r\nHost: {host}\r\n\r\n").unwrap();
        let mut response = String::new();
        connection.read_to_string(&mut response).unwrap();
        response
    }

    pub fn get(&self, path: &str) -> Value {
        let response = self.request(path, &self.address);
        let (head, body) = response.split_once("\r\n\r\n").unwrap();
        assert_eq!(head.split(' ').nth(1), Some("200"), "{path}: {response}");
        serde_json::from_str(body).unwrap()
    }
}
