//! Runs a command in a container, through the exec API.

use std::sync::Arc;
use std::time::Duration;

use k8s_openapi::api::core::v1::Pod;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Status;
use kube::ResourceExt;
use kube::api::AttachParams;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::sync::Notify;
use tokio::time::timeout;

use crate::cluster::{Cluster, Right};
use crate::error::{Error, Result};

const BUFFER_BYTES: usize = 256 << 10;
/// A container is not trusted to stop talking.
const ANSWER_LIMIT_BYTES: usize = 64 << 20;
const COMPLAINT_LIMIT_BYTES: u64 = 4 << 10;
const SILENCE: Duration = Duration::from_secs(20);

#[derive(Clone)]
pub struct Container {
    pub cluster: Cluster,
    pub pod: String,
    pub name: String,
    /// Goes before every command, to run it as another user.
    pub wrapper: Vec<String>,
}

pub struct Command {
    words: Vec<String>,
    input: Vec<u8>,
    silence: Duration,
}

impl Command {
    pub fn new(words: &[&str]) -> Self {
        let words = words.iter().map(|word| (*word).to_owned()).collect();
        Self { words, input: Vec::new(), silence: SILENCE }
    }

    /// The script is a constant, and all else reaches it as `$1` and so on: never as code.
    pub fn script(script: &'static str, arguments: &[&str]) -> Self {
        Self::new(&[&["sh", "-c", &Self::minified(script), "jetlag"], arguments].concat())
    }

    /// A command travels in a URL, whose length proxies limit.
    pub fn minified(script: &str) -> String {
        script.lines().map(str::trim).filter(|line| !line.starts_with('#')).collect::<Vec<&str>>().join("\n")
    }

    pub fn words(&self) -> &[String] {
        &self.words
    }

    /// The command must stop reading by itself: before Kubernetes 1.30, closing its input closes its output.
    pub fn input(self, input: &[u8]) -> Self {
        Self { input: input.to_vec(), ..self }
    }

    /// How long it may go without output.
    pub fn silence(self, silence: Duration) -> Self {
        Self { silence, ..self }
    }
}

impl Container {
    pub fn new(cluster: &Cluster, pod: &Pod, name: &str) -> Self {
        Self { cluster: cluster.clone(), pod: pod.name_any(), name: name.to_owned(), wrapper: Vec::new() }
    }

    pub async fn bytes(&self, command: &Command) -> Result<Vec<u8>> {
        let mut output = Vec::new();
        self.stream(command, |bytes| {
            output.extend_from_slice(bytes);
            match output.len() {
                ..ANSWER_LIMIT_BYTES => Ok(()),
                _ => Err(Error::Unexpected("an answer without end".to_owned())),
            }
        })
        .await?;
        Ok(output)
    }

    pub async fn text(&self, command: &Command) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes(command).await?).into_owned())
    }

    /// Waits for a command's first output, and leaves it running. It is not made a daemon, because a
    /// JVM that is process 1 would never reap it.
    pub async fn launch(&self, command: Command) -> Result<()> {
        let has_spoken = Arc::new(Notify::new());
        let (container, speaker) = (self.clone(), Arc::clone(&has_spoken));
        let running = tokio::spawn(async move {
            let listen = |_: &[u8]| {
                speaker.notify_one();
                Ok(())
            };
            container.stream(&command.silence(Duration::MAX), listen).await
        });
        tokio::select! {
            Ok(ended) = running => ended,
            spoken = timeout(SILENCE, has_spoken.notified()) => spoken.map_err(|_| self.cluster.silent(SILENCE)),
        }
    }

    pub async fn stream(&self, command: &Command, mut sink: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let parameters = AttachParams::default()
            .container(&self.name)
            .stdin(!command.input.is_empty())
            .max_stdin_buf_size(BUFFER_BYTES)
            .max_stdout_buf_size(BUFFER_BYTES);
        let right = Right { verbs: "get,create", resource: "pods/exec" };
        let pods = self.cluster.api::<Pod>();
        let words = [&self.wrapper[..], &command.words].concat();
        let mut process = self.cluster.request(right, pods.exec(&self.pod, &words, &parameters)).await?;
        let cut = || self.cluster.broken("it was cut while a command ran");
        let (Some(mut stdout), Some(stderr), Some(status)) =
            (process.stdout(), process.stderr(), process.take_status())
        else {
            return Err(cut());
        };
        let stdin = process.stdin();
        let feed = async {
            if let Some(mut stdin) = stdin {
                // A command that did not get all of its input says so itself.
                let _ = stdin.write_all(&command.input).await;
            }
            std::future::pending().await
        };
        let drain = async {
            let mut buffer = vec![0; BUFFER_BYTES];
            loop {
                let read = timeout(command.silence, stdout.read(&mut buffer)).await;
                match read.map_err(|_| self.cluster.silent(command.silence))?.map_err(|_| cut())? {
                    0 => return Ok(()),
                    count => sink(&buffer[..count])?,
                }
            }
        };
        let ((), complaint) = tokio::select! {
            outputs = async { tokio::try_join!(drain, async { first_words(stderr).await.map_err(|_| cut()) }) } => outputs?,
            never = feed => never,
        };
        outcome(status.await.ok_or_else(cut)?, complaint)
    }
}

async fn first_words(mut stream: impl AsyncRead + Unpin) -> std::io::Result<String> {
    let mut start = Vec::new();
    (&mut stream).take(COMPLAINT_LIMIT_BYTES).read_to_end(&mut start).await?;
    tokio::io::copy(&mut stream, &mut tokio::io::sink()).await?;
    Ok(String::from_utf8_lossy(&start).trim().to_owned())
}

fn outcome(status: Status, complaint: String) -> Result<()> {
    if status.status.as_deref() == Some("Success") {
        return Ok(());
    }
    let mut causes = status.details.into_iter().flat_map(|details| details.causes).flatten();
    let exit_code = causes.find(|cause| cause.reason.as_deref() == Some("ExitCode"));
    let status_text = status.message.unwrap_or_default();
    Err(Error::Command {
        status: exit_code.and_then(|cause| cause.message?.parse().ok()),
        complaint: if complaint.is_empty() { status_text } else { complaint },
    })
}
