//! The container in which a capture runs its commands, and retries when they fail.

use std::fmt;
use std::time::Duration;

use k8s_openapi::api::core::v1::Pod;
use tokio::time::{Instant, sleep};

use super::survey::Survey;
use super::{Capture, Progress};
use crate::error::{Error, Result};
use crate::exec::Container;
use crate::pod;

/// For how long a connection is tried again.
const RECONNECTION_PATIENCE: Duration = Duration::from_secs(60);
/// The Pod's status tells of a container's end only a while after commands begin to fail.
const STATUS_DELAY: Duration = Duration::from_secs(8);
const RETRY_PERIOD: Duration = Duration::from_millis(500);

#[derive(Clone)]
pub struct Site {
    /// As it was at the start.
    pub pod: Pod,
    /// The name of the application's container.
    pub target: String,
    /// Where commands run: the target, or an ephemeral container beside it.
    pub container: Container,
    pub survey: Survey,
    /// Its path, once it has been copied in.
    pub courier: Option<String>,
}

impl Site {
    pub async fn enter(pod: &Pod, target: &str, container: Container) -> Result<Self> {
        let mut survey = Survey::of(&container).await?;
        if pod::shares_pids(pod) {
            let is_target = |cgroup: &str| pod::runtime_id(pod, target).is_some_and(|id| cgroup.contains(id));
            survey.jvms.retain(|jvm| jvm.cgroup == survey.cgroup || is_target(&jvm.cgroup));
        }
        Ok(Self { pod: pod.clone(), target: target.to_owned(), container, survey, courier: None })
    }

    pub fn is_ephemeral(&self) -> bool {
        self.container.name != self.target
    }

    /// The command that compresses its input as gzip.
    pub fn compressor(&self) -> Option<Vec<&str>> {
        let courier = self.courier.as_deref().map(|courier| vec![courier, "compress"]);
        courier.or(self.survey.has_gzip.then(|| vec!["gzip", "-1"]))
    }

    /// What has ended the target, if the Pod's status says that something has.
    async fn fate(&self) -> Option<Error> {
        let now = match self.container.cluster.pod(&self.container.pod).await {
            Ok(pod) => Some(pod),
            Err(Error::NotFound { .. }) => None,
            Err(_) => return None,
        };
        pod::fate(&self.pod, &self.target, now.as_ref()).map(Error::Died)
    }

    pub async fn require_alive(&self) -> Result<()> {
        self.fate().await.map_or(Ok(()), Err)
    }

    /// If the target has ended, gives that as the error instead.
    pub async fn explain(&self, symptom: Error) -> Error {
        let deadline = Instant::now() + STATUS_DELAY;
        loop {
            match self.fate().await {
                Some(fate) => return fate,
                None if Instant::now() > deadline => return symptom,
                None => sleep(RETRY_PERIOD).await,
            }
        }
    }
}

impl fmt::Display for Site {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "container {} of {}", self.target, self.container.pod)
    }
}

impl Capture<'_> {
    /// Retries an idempotent step while the connection is down and the target lives.
    pub(super) async fn persist<T>(
        &self,
        site: &Site,
        mut step: impl AsyncFnMut() -> Result<T>,
    ) -> Result<T> {
        let mut first_failure: Option<Instant> = None;
        loop {
            let error = match step().await {
                Err(error @ Error::Connection { .. }) => error,
                // A command that could not start or was killed.
                Err(
                    error @ (Error::Command { status: None | Some(126..), .. }
                    | Error::NotFound { .. }
                    | Error::Rejected(_)),
                ) => return Err(site.explain(error).await),
                outcome => return outcome,
            };
            site.require_alive().await?;
            match first_failure {
                Some(time) if time.elapsed() > RECONNECTION_PATIENCE => return Err(error),
                Some(_) => {}
                None => {
                    first_failure = Some(Instant::now());
                    (self.report)(Progress::Note("The container does not answer. Trying again.".to_owned()));
                }
            }
            sleep(RETRY_PERIOD).await;
        }
    }
}
