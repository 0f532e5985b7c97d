//! What the collector asks of the Kubernetes API.

use std::pin::pin;
use std::time::Duration;

use futures_util::StreamExt;
use k8s_openapi::api::apps::v1::DaemonSet;
use k8s_openapi::api::core::v1::Pod;
use kube::runtime::{WatchStreamExt, watcher};
use kube::{Api, Client};
use tracing::warn;

use super::{Node, lock};
use crate::error::causes;

/// A page of whole Pods is the most that is ever in memory.
const PAGE_SIZE: u32 = 20;

pub async fn follow_pods(client: Client, node: &Node) {
    let on_node = format!("spec.nodeName={}", node.config.node);
    let options = watcher::Config::default().fields(&on_node).page_size(PAGE_SIZE);
    let mut events = pin!(watcher(Api::<Pod>::all(client), options).default_backoff());
    while let Some(event) = events.next().await {
        match event {
            Ok(event) => lock(&node.pods).apply(event, &node.config),
            Err(error) => warn!(
                cause = causes(&error),
                "the node's Pods cannot be watched. The collector needs to list and watch Pods in all namespaces"
            ),
        }
    }
}

/// The collector's rights are deleted with its DaemonSet, so a refusal also means yes. No answer means no.
pub async fn is_uninstalled(client: Client, daemon_set: &str) -> bool {
    let api = Api::<DaemonSet>::default_namespaced(client);
    match tokio::time::timeout(Duration::from_secs(3), api.get_metadata(daemon_set)).await {
        Ok(Ok(found)) => found.metadata.deletion_timestamp.is_some(),
        Ok(Err(kube::Error::Api(status))) => matches!(status.code, 401 | 403 | 404),
        _ => false,
    }
}
