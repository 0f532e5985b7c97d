//! Every failure, with its cause and its remedy.

use std::io;
use std::path::PathBuf;

pub type Result<T, Failure = Error> = std::result::Result<T, Failure>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the kubeconfig cannot be used: {0}. Log in as for kubectl, or name a file with --kubeconfig")]
    Kubeconfig(String),
    #[error("the cluster does not accept your credentials: {0}. Log in again, as for kubectl")]
    LoggedOut(String),
    #[error(
        "{answer}\nAsk an administrator for the right, which they can grant with:\n\
         kubectl create role jetlag -n {namespace} --verb={verbs} --resource={resource}\n\
         kubectl create rolebinding jetlag -n {namespace} --role=jetlag --user=YOU"
    )]
    Forbidden { verbs: String, resource: String, namespace: String, answer: String },
    #[error(
        "{answer} in namespace {namespace}. Check the name with `kubectl get pods`, and -n and --context"
    )]
    NotFound { answer: String, namespace: String },
    #[error("the cluster refused: {0}")]
    Rejected(String),
    #[error("the connection to {server} failed: {cause}. Check your network, and that kubectl works")]
    Connection { server: String, cause: String },
    #[error("{0} has no Pod. Scale it up, or see why with `kubectl describe`")]
    NoPod(String),
    #[error("{pod} is not running ({state}). See why with `kubectl describe pod {pod}`, or name another Pod")]
    NotRunning { pod: String, state: String },
    #[error("{problem}. Choose one:\n{}", choices.join("\n"))]
    Choose { problem: String, choices: Vec<String> },
    #[error("no JVM runs in {0}. Check the Pod's name, or wait until its application has started")]
    NoJvm(String),
    #[error(
        "{0}. Add --image busybox:1.37, or another image with a shell, to work from an ephemeral container. \
         Its entry stays in the Pod's spec"
    )]
    NeedsImage(String),
    #[error(
        "the ephemeral container is of no use: {0}. Give --image one that the node can pull and that has a shell"
    )]
    Ephemeral(String),
    #[error(
        "the JVM runs as user {0}, and its process is closed even to that user, as when its `java` has a file \
         capability such as cap_net_bind_service. Use the node collector, or `jetlag record` as root on the node"
    )]
    Hidden(u32),
    #[error(
        "the Pod runs on {pod}, and this build of Jetlag has {ours}. \
         Use an image that has jcmd, or Jetlag built on Linux for {pod}"
    )]
    Architecture { pod: String, ours: String },
    #[error("there is no jcmd in the container. Leave out --attach, so that Jetlag copies in its own client")]
    NoJcmd,
    #[error(
        "/tmp in the container cannot be written: {0}. Free some space there, or mount an emptyDir on it"
    )]
    CannotWrite(String),
    /// Too little is left below a limit on the Pod's files.
    #[error("{0}")]
    Storage(String),
    #[error("{0} is not a readable file in {1}. Give --fetch the recording's full path")]
    NoFile(String, String),
    #[error(
        "{0} changed while it was copied, or was damaged on the way. Fetch it again once nothing writes to it"
    )]
    Checksum(String),
    #[error("a command in the container failed: {complaint}")]
    Command { status: Option<i32>, complaint: String },
    #[error("the container sent {0}. Check that its shell prints nothing of its own")]
    Unexpected(String),
    /// The courier's own error, which has its remedy already.
    #[error("{0}")]
    Courier(String),
    #[error(transparent)]
    Attach(#[from] jetlag_attach::Error),
    #[error("{0} during the capture")]
    Died(String),
    #[error("the JVM ended during the capture. Its log may say why")]
    JvmEnded,
    #[error("the capture was interrupted")]
    Interrupted,
    #[error("{} cannot be written: {cause}. Check the folder, your permissions and the free space", path.display())]
    Output { path: PathBuf, cause: io::Error },
}

impl Error {
    pub fn is_end_of_jvm(&self) -> bool {
        matches!(self, Self::Died(_) | Self::JvmEnded | Self::Attach(jetlag_attach::Error::Ended))
    }
}

/// An error with its causes. Libraries often repeat a cause in their own message.
pub(crate) fn causes(error: &dyn std::error::Error) -> String {
    std::iter::successors(Some(error), |error| error.source()).fold(String::new(), |text, cause| match cause
        .to_string()
    {
        cause if text.is_empty() => cause,
        cause if text.contains(&cause) => text,
        cause => format!("{text}: {cause}"),
    })
}
