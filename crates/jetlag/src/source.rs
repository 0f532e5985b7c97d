//! Where a command's view comes from: files that it reads itself, or a server.

use std::io::Read;
use std::path::PathBuf;

use clap::Args;
use jetlag_analysis::View;
use jetlag_analysis::request::Selection;
use jetlag_batch::{Label, Scope};
use jetlag_client::{Client, ClientError, TOKEN_VARIABLE};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::inputs;

#[derive(Args)]
pub struct Source {
    /// JFR recordings (plain, gzip, zip, lz4 or zstd), repository folders, or - for standard input
    #[arg(value_name = "FILE", required = true, conflicts_with_all = ["server", "ScopeFlags"])]
    pub paths: Vec<PathBuf>,
    /// In place of FILE, ask this server, for its last 15 minutes by default. The token comes from JETLAG_TOKEN
    #[arg(long, value_name = "URL", requires = "namespace", help_heading = "A server")]
    server: Option<String>,
    #[command(flatten)]
    trust: Trust,
    #[command(flatten)]
    scope: ScopeFlags,
}

#[derive(Args)]
pub struct Trust {
    /// Trust the PEM certificates in this file, in place of the system's
    #[arg(long, value_name = "FILE", env = "JETLAG_CA_FILE", help_heading = "A server")]
    ca_file: Option<PathBuf>,
}

impl Trust {
    pub fn client(&self, url: &str) -> Result<Client, ClientError> {
        let token = std::env::var_os(TOKEN_VARIABLE).map(|token| token.to_string_lossy().into_owned());
        Client::new(url, token.as_deref(), self.ca_file.as_deref())
    }
}

#[derive(Args, Clone)]
pub struct ScopeFlags {
    /// The Kubernetes namespace, or any name for a group of services
    #[arg(short, long, value_name = "NAME", requires = "server", help_heading = "A server")]
    namespace: Option<String>,
    /// The service in it
    #[arg(long, value_name = "NAME", requires = "server", help_heading = "A server")]
    service: Option<String>,
    /// The Pod, or any name for an instance of the service
    #[arg(long, value_name = "NAME", requires = "server", help_heading = "A server")]
    pod: Option<String>,
    /// The container in it
    #[arg(long, value_name = "NAME", requires = "server", help_heading = "A server")]
    container: Option<String>,
    /// The cluster
    #[arg(long, value_name = "NAME", requires = "server", help_heading = "A server")]
    cluster: Option<String>,
    /// A label, such as version=1.4. May be repeated
    #[arg(long, value_name = "NAME=VALUE", requires = "server", help_heading = "A server")]
    label: Vec<Label>,
}

impl ScopeFlags {
    pub fn scope(&self) -> Scope {
        let Self { namespace, service, pod, container, cluster, label } = self.clone();
        Scope { cluster, namespace, service, pod, container, label, ..Scope::default() }
    }
}

/// A request's query string.
pub fn parameters(scope: &Scope, selection: &Selection, options: &impl Serialize) -> anyhow::Result<String> {
    use serde_html_form::to_string;
    Ok([to_string(scope)?, to_string(selection)?, to_string(options)?].join("&"))
}

impl Source {
    pub fn view<Options: Serialize, Output: DeserializeOwned>(
        &self,
        view: &View<Options, Output>,
        selection: &Selection,
        options: &Options,
    ) -> anyhow::Result<Output> {
        Ok(match &self.server {
            Some(url) => self
                .trust
                .client(url)?
                .view(view.name, &parameters(&self.scope.scope(), selection, options)?)?,
            None => {
                let analyzer = inputs::load(&self.paths, &view.needs(selection, options).query)?;
                (view.compute)(&analyzer, selection, options)?
            }
        })
    }

    /// None for files.
    pub fn download(
        &self,
        route: &str,
        selection: &Selection,
        options: &impl Serialize,
    ) -> anyhow::Result<Option<impl Read>> {
        let Some(url) = &self.server else { return Ok(None) };
        Ok(Some(
            self.trust.client(url)?.download(route, &parameters(&self.scope.scope(), selection, options)?)?,
        ))
    }
}
