//! The connection to a cluster, made as `kubectl` makes it.

use std::path::PathBuf;
use std::time::Duration;

use k8s_openapi::NamespaceResourceScope;
use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::{Api, Client, Config, Resource};
use tokio::time::timeout;

use crate::error::{Error, Result, causes};
use crate::workload::is_name;

const REQUEST_DEADLINE: Duration = Duration::from_secs(10);

/// What `kubectl`'s flags of the same names say.
#[derive(Default)]
pub struct Login {
    pub kubeconfig: Option<PathBuf>,
    pub context: Option<String>,
    pub namespace: Option<String>,
}

impl Login {
    /// If so, no other cluster may stand in for it.
    fn names_a_cluster(&self) -> bool {
        self.kubeconfig.is_some() || self.context.is_some() || std::env::var_os("KUBECONFIG").is_some()
    }
}

/// One namespace of a cluster.
#[derive(Clone)]
pub struct Cluster {
    client: Client,
    server: String,
    pub(crate) namespace: String,
}

/// What RBAC must allow for a request, so that a refusal can name it.
#[derive(Clone, Copy)]
pub(crate) struct Right<'a> {
    pub verbs: &'a str,
    pub resource: &'a str,
}

impl Cluster {
    pub async fn connect(login: &Login) -> Result<Self> {
        let unusable = |error: &dyn std::error::Error| Error::Kubeconfig(causes(error));
        let kubeconfig = match &login.kubeconfig {
            Some(path) => Kubeconfig::read_from(path),
            None => Kubeconfig::read(),
        };
        let options = KubeConfigOptions { context: login.context.clone(), ..KubeConfigOptions::default() };
        let config = match kubeconfig {
            Ok(kubeconfig) => Config::from_custom_kubeconfig(kubeconfig, &options)
                .await
                .map_err(|error| unusable(&error))?,
            Err(error) if login.names_a_cluster() => return Err(unusable(&error)),
            // In a Pod, kubectl falls back on the service account too.
            Err(error) => Config::incluster().map_err(|_| unusable(&error))?,
        };
        let namespace = login.namespace.clone().unwrap_or_else(|| config.default_namespace.clone());
        if !is_name(&namespace) {
            return Err(Error::NotFound { answer: "nothing can be found".to_owned(), namespace });
        }
        Ok(Self {
            server: config.cluster_url.to_string(),
            namespace,
            client: Client::try_from(config).map_err(|error| unusable(&error))?,
        })
    }

    pub(crate) fn api<Kind>(&self) -> Api<Kind>
    where
        Kind: Resource<Scope = NamespaceResourceScope, DynamicType = ()>,
    {
        Api::namespaced(self.client.clone(), &self.namespace)
    }

    /// Gives a request a deadline, and its failure a remedy.
    pub(crate) async fn request<T>(
        &self,
        right: Right<'_>,
        request: impl Future<Output = kube::Result<T>>,
    ) -> Result<T> {
        let namespace = self.namespace.clone();
        match timeout(REQUEST_DEADLINE, request).await {
            Ok(Ok(answer)) => Ok(answer),
            Ok(Err(kube::Error::Api(status))) => Err(match status.code {
                401 => Error::LoggedOut(status.message),
                403 if status.message.contains(" cannot ") => Error::Forbidden {
                    verbs: right.verbs.to_owned(),
                    resource: right.resource.to_owned(),
                    namespace,
                    answer: status.message,
                },
                404 => Error::NotFound { answer: status.message, namespace },
                429 | 500.. => self.broken(status.message),
                _ => Error::Rejected(status.message),
            }),
            Ok(Err(kube::Error::Auth(error))) => Err(Error::LoggedOut(causes(&error))),
            Ok(Err(kube::Error::BuildRequest(error))) => Err(Error::Rejected(causes(&error))),
            Ok(Err(error)) => Err(self.broken(causes(&error))),
            Err(_) => Err(self.silent(REQUEST_DEADLINE)),
        }
    }

    pub(crate) fn broken(&self, cause: impl Into<String>) -> Error {
        Error::Connection { server: self.server.clone(), cause: cause.into() }
    }

    pub(crate) fn silent(&self, deadline: Duration) -> Error {
        self.broken(format!("no answer came in {} s", deadline.as_secs()))
    }
}
