//! From a name such as `deployment/shop` to a running Pod.

use std::fmt::Debug;
use std::str::FromStr;

use k8s_openapi::NamespaceResourceScope;
use k8s_openapi::api::apps::v1::{DaemonSet, Deployment, StatefulSet};
use k8s_openapi::api::core::v1::Pod;
use k8s_openapi::serde::de::DeserializeOwned;
use kube::Resource;
use kube::api::ListParams;
use kube::core::Selector;

use crate::cluster::{Cluster, Right};
use crate::error::{Error, Result};
use crate::pod;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Workload {
    Pod(String),
    Deployment(String),
    StatefulSet(String),
    DaemonSet(String),
}

impl FromStr for Workload {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const EXPECTED: &str = "name a Pod, deployment/NAME, statefulset/NAME or daemonset/NAME";
        let (kind, name) = text.split_once('/').unwrap_or(("pod", text));
        if !is_name(name) {
            return Err(EXPECTED);
        }
        match kind.to_lowercase().trim_end_matches(".apps") {
            "pod" | "pods" | "po" => Ok(Self::Pod(name.to_owned())),
            "deployment" | "deployments" | "deploy" => Ok(Self::Deployment(name.to_owned())),
            "statefulset" | "statefulsets" | "sts" => Ok(Self::StatefulSet(name.to_owned())),
            "daemonset" | "daemonsets" | "ds" => Ok(Self::DaemonSet(name.to_owned())),
            _ => Err(EXPECTED),
        }
    }
}

/// Names become part of a URL.
pub(crate) fn is_name(name: &str) -> bool {
    let is_allowed = |letter: char| letter.is_ascii_alphanumeric() || "-.".contains(letter);
    name.starts_with(|first: char| first.is_ascii_alphanumeric()) && name.chars().all(is_allowed)
}

impl Cluster {
    pub(crate) async fn pod(&self, name: &str) -> Result<Pod> {
        self.get(name).await
    }

    pub(crate) async fn running_pod(&self, workload: &Workload) -> Result<Pod> {
        let (name, selector) = match workload {
            Workload::Pod(name) => return self.pod(name).await.and_then(pod::require_running),
            Workload::Deployment(name) => {
                (name, self.get::<Deployment>(name).await?.spec.map(|spec| spec.selector))
            }
            Workload::StatefulSet(name) => {
                (name, self.get::<StatefulSet>(name).await?.spec.map(|spec| spec.selector))
            }
            Workload::DaemonSet(name) => {
                (name, self.get::<DaemonSet>(name).await?.spec.map(|spec| spec.selector))
            }
        };
        let selector = selector.and_then(|selector| Selector::try_from(selector).ok());
        let labels = ListParams::default().labels_from(&selector.ok_or_else(|| Error::NoPod(name.clone()))?);
        let right = Right { verbs: "list", resource: "pods" };
        let pods = self.request(right, self.api::<Pod>().list(&labels)).await?;
        // A JVM in trouble is often not ready, so any running Pod will do when none is.
        let best = pods.into_iter().min_by_key(|pod| {
            let is_leaving = pod.metadata.deletion_timestamp.is_some();
            (!pod::is_running(pod), is_leaving, !pod::is_ready(pod), pod.metadata.creation_timestamp.clone())
        });
        pod::require_running(best.ok_or_else(|| Error::NoPod(name.clone()))?)
    }

    async fn get<Kind>(&self, name: &str) -> Result<Kind>
    where
        Kind: Resource<Scope = NamespaceResourceScope, DynamicType = ()> + Clone + Debug + DeserializeOwned,
    {
        self.request(Right { verbs: "get", resource: &Kind::plural(&()) }, self.api().get(name)).await
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_the_names_that_kubectl_reads() {
        assert_eq!("shop-1".parse(), Ok(Workload::Pod("shop-1".into())));
        assert_eq!("deployment.apps/shop".parse(), Ok(Workload::Deployment("shop".into())));
        assert_eq!("sts/kafka".parse(), Ok(Workload::StatefulSet("kafka".into())));
        for bad in ["", "service/shop", "pod/", "pod/..", "pod/a/b", "shop?watch=1"] {
            assert!(bad.parse::<Workload>().is_err(), "{bad}");
        }
    }
}
