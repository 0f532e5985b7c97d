//! An ephemeral container, which lends its shell to a container that has none.

use std::time::Duration;

use k8s_openapi::api::core::v1::{EphemeralContainer, Pod, SecurityContext};
use kube::ResourceExt;
use kube::api::{Patch, PatchParams};
use serde_json::json;
use tokio::time::{Instant, sleep};

use super::site::Site;
use super::survey::User;
use super::{Capture, Progress};
use crate::cluster::Right;
use crate::error::{Error, Result};
use crate::exec::Container;
use crate::pod;

/// It includes pulling the image.
const START_DEADLINE: Duration = Duration::from_secs(90);
const NOBODY: i64 = 65534;

impl Capture<'_> {
    /// `lack` says why the target cannot be entered itself.
    pub(super) async fn enter_beside(
        &self,
        pod: &Pod,
        target: &str,
        user: Option<User>,
        lack: String,
    ) -> Result<Site> {
        let image = self.request.image.clone().ok_or(Error::NeedsImage(lack))?;
        let name = format!("jetlag-{:08x}", fastrand::u32(..));
        let specification = EphemeralContainer {
            name: name.clone(),
            image: Some(image),
            // It ends with the lease.
            command: Some(self.footprint.lease_holder().words().to_vec()),
            target_container_name: Some(target.to_owned()),
            security_context: Some(security_context(pod, target, user)),
            ..EphemeralContainer::default()
        };
        let patch = Patch::Strategic(json!({"spec": {"ephemeralContainers": [specification]}}));
        let (pods, pod_name, parameters) =
            (self.cluster.api::<Pod>(), pod.name_any(), PatchParams::default());
        let right = Right { verbs: "patch", resource: "pods/ephemeralcontainers" };
        self.cluster.request(right, pods.patch_ephemeral_containers(&pod_name, &parameters, &patch)).await?;
        (self.report)(Progress::Note(format!(
            "Added the ephemeral container {name}. It ends with the capture, but its entry stays in the Pod's \
             spec until the Pod is deleted."
        )));
        self.wait_until_running(&pod_name, &name).await?;
        let container = Container::new(&self.cluster, pod, &name);
        self.footprint.adopt(&container);
        Site::enter(pod, target, container).await.map_err(|error| match error {
            Error::NeedsImage(lack) => Error::Ephemeral(lack),
            error => error,
        })
    }

    async fn wait_until_running(&self, pod_name: &str, name: &str) -> Result<()> {
        let deadline = Instant::now() + START_DEADLINE;
        while Instant::now() < deadline {
            let pod = self.cluster.pod(pod_name).await?;
            let state = pod::status(&pod, name).and_then(|status| status.state.clone()).unwrap_or_default();
            match pod::reason(&state) {
                _ if state.running.is_some() => return Ok(()),
                None | Some("ContainerCreating" | "PodInitializing") => {
                    sleep(Duration::from_millis(250)).await
                }
                Some(reason) => {
                    let waiting = state.waiting.as_ref().and_then(|waiting| waiting.message.as_deref());
                    let ended = state.terminated.as_ref().and_then(|ended| ended.message.as_deref());
                    let message = waiting.or(ended).unwrap_or("it ended at once");
                    return Err(Error::Ephemeral(format!("{reason}: {message}")));
                }
            }
        }
        Err(Error::Ephemeral(format!("it did not start in {} s", START_DEADLINE.as_secs())))
    }
}

/// The target's own, which the Pod's policy has admitted, and which lets one process read the other.
fn security_context(pod: &Pod, target: &str, user: Option<User>) -> SecurityContext {
    let mut context =
        SecurityContext { read_only_root_filesystem: None, ..pod::security_context(pod, target) };
    let inherited = pod.spec.as_ref().and_then(|spec| spec.security_context.clone()).unwrap_or_default();
    // Newer runtimes tell the user that the image chose.
    let reported = pod::status(pod, target).and_then(|status| status.user.as_ref()?.linux.as_ref());
    let ids =
        user.map(|user| (user.uid.into(), user.gid.into())).or(reported.map(|user| (user.uid, user.gid)));
    if let Some((uid, gid)) = ids {
        (context.run_as_user, context.run_as_group) = (Some(uid), Some(gid));
    } else if context.run_as_user.or(inherited.run_as_user).is_none()
        && context.run_as_non_root.or(inherited.run_as_non_root) == Some(true)
    {
        // Any user can find out who the JVM's user is.
        context.run_as_user = Some(NOBODY);
    }
    context
}
