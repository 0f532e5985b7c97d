//! Whom a batch is about, and which of those a query is about.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use jetlag_profile::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

/// One JVM. Only the namespace and the service must be named.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize, ToSchema)]
pub struct Target {
    pub namespace: String,
    pub service: String,
    #[serde(default)]
    #[schema(required)]
    pub pod: String,
    #[serde(default)]
    #[schema(required)]
    pub container: String,
    #[serde(default)]
    #[schema(required)]
    pub cluster: String,
    #[serde(default)]
    #[schema(required)]
    pub node: String,
    /// It tells a restarted JVM from the one before.
    pub jvm_started: Option<Timestamp>,
    pub pid: Option<u64>,
    #[serde(default)]
    #[schema(required)]
    pub labels: BTreeMap<String, String>,
}

impl Target {
    /// What the collector of its node calls itself.
    pub fn collector_name(&self) -> String {
        if self.cluster.is_empty() { self.node.clone() } else { format!("{}/{}", self.cluster, self.node) }
    }

    /// JVMs that name no Pod may have run anywhere.
    pub fn shares_container(&self, other: &Self) -> bool {
        !self.pod.is_empty()
            && (&self.cluster, &self.namespace, &self.service, &self.pod, &self.container)
                == (&other.cluster, &other.namespace, &other.service, &other.pod, &other.container)
    }
}

impl fmt::Display for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(
            formatter,
            "{}/{}",
            self.namespace,
            if self.pod.is_empty() { &self.service } else { &self.pod }
        )
    }
}

/// Written `NAME=VALUE`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[serde(try_from = "String", into = "String")]
pub struct Label {
    pub name: String,
    pub value: String,
}

impl FromStr for Label {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts = text.split_once('=').filter(|(name, _)| !name.is_empty());
        let (name, value) =
            parts.ok_or(format!("{text:?} is not a label. Write NAME=VALUE, as in version=1.4"))?;
        Ok(Self { name: name.to_owned(), value: value.to_owned() })
    }
}

impl TryFrom<String> for Label {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Label> for String {
    fn from(label: Label) -> Self {
        format!("{}={}", label.name, label.value)
    }
}

/// The targets that have all that is named here.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize, Serialize, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct Scope {
    pub cluster: Option<String>,
    pub namespace: Option<String>,
    pub service: Option<String>,
    pub pod: Option<String>,
    pub container: Option<String>,
    /// `NAME=VALUE`.
    #[param(value_type = Vec<String>)]
    pub label: Vec<Label>,
    /// With `jvm_started`, it tells apart the JVMs that have the same names.
    pub pid: Option<u64>,
    pub jvm_started: Option<Timestamp>,
}

impl Scope {
    pub fn holds(&self, target: &Target) -> bool {
        let parts = [
            (&self.cluster, &target.cluster),
            (&self.namespace, &target.namespace),
            (&self.service, &target.service),
            (&self.pod, &target.pod),
            (&self.container, &target.container),
        ];
        parts.iter().all(|(wanted, name)| wanted.as_ref().is_none_or(|wanted| wanted == *name))
            && self.pid.is_none_or(|pid| target.pid == Some(pid))
            && self.jvm_started.is_none_or(|started| target.jvm_started == Some(started))
            && self.label.iter().all(|label| target.labels.get(&label.name) == Some(&label.value))
    }
}
