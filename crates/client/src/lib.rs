//! Sends batches to a server, and asks it for views.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use jetlag_batch::{Outcome, Receipt};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use thiserror::Error;
use ureq::http::{Response, StatusCode, Uri, header};
use ureq::tls::{PemItem, RootCerts, TlsConfig};
use ureq::{Agent, Body, RequestBuilder};

pub const TOKEN_VARIABLE: &str = "JETLAG_TOKEN";

const CONNECT_PATIENCE: Duration = Duration::from_secs(10);
const ANSWER_PATIENCE: Duration = Duration::from_secs(300);
const USUAL_RETRY: Duration = Duration::from_secs(2);

#[derive(Debug, Error)]
pub enum ClientError {
    #[error("{0:?} is not a server's URL. Write it as the server prints it, such as http://127.0.0.1:4040")]
    Url(String),
    #[error("{0}: it holds no PEM certificate that can be read ({1}). Check the path and the file")]
    Authority(PathBuf, String),
    #[error("{TOKEN_VARIABLE} holds characters that no token has. Set it to the token alone")]
    Token,
    #[error(
        "no answer came from {0} ({1}). Check that the server runs there. For a certificate of your own \
         authority, give --ca-file"
    )]
    Unreachable(String, ureq::Error),
    #[error("{0} answered with status {1}, and not as Jetlag does. Check the URL")]
    Foreign(String, u16),
    /// The request itself is at fault.
    #[error("{0}")]
    BadRequest(String),
    #[error("{0}. The token is taken from {TOKEN_VARIABLE}")]
    Denied(String),
    #[error("{0}")]
    Refused(String),
}

/// What became of a batch.
#[derive(Debug)]
pub struct Delivery {
    pub receipt: Receipt,
    /// How long to wait before a `retryable` batch is sent again.
    pub retry_after: Duration,
}

#[derive(Clone)]
pub struct Client {
    agent: Agent,
    url: String,
    authorization: Option<header::HeaderValue>,
    authority: Option<PathBuf>,
}

impl Client {
    /// Without `authority`, a certificate must be one that the system trusts.
    pub fn new(url: &str, token: Option<&str>, authority: Option<&Path>) -> Result<Self, ClientError> {
        let is_http = |uri: Uri| matches!(uri.scheme_str(), Some("http" | "https")) && uri.query().is_none();
        if !url.parse().is_ok_and(is_http) {
            return Err(ClientError::Url(url.to_owned()));
        }
        let token = token.map(str::trim).filter(|token| !token.is_empty());
        let authorization = token.map(|token| format!("Bearer {token}").parse()).transpose();
        Ok(Self {
            agent: agent(authority)?,
            authority: authority.map(Path::to_owned),
            url: url.trim_end_matches('/').to_owned(),
            authorization: authorization.map_err(|_| ClientError::Token)?,
        })
    }

    /// Its file may have been replaced. One that cannot be read changes nothing.
    pub fn reread_authority(&mut self) {
        if let Some(Ok(agent)) = self.authority.as_deref().map(|path| agent(Some(path))) {
            self.agent = agent;
        }
    }

    /// One attempt. After an error the batch may or may not be stored, and can safely be sent again.
    pub fn send(&self, batch: &[u8]) -> Result<Delivery, ClientError> {
        let request = self.authorized(self.agent.post(format!("{}/api/batches", self.url)));
        // A server that is busy then says so before the body is sent.
        let request = request.header(header::EXPECT, "100-continue").content_type("application/octet-stream");
        let response = request.send(batch).map_err(|cause| self.unreachable(cause))?;
        let seconds =
            response.headers().get(header::RETRY_AFTER).and_then(|text| text.to_str().ok()?.parse().ok());
        let receipt = match response.status() {
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => return Err(self.refusal(response)),
            status => match self.json(response) {
                // A proxy speaks for a server that is away.
                Err(error) if status.is_server_error() => {
                    Receipt { outcome: Outcome::Retryable, reason: Some(error.to_string()) }
                }
                receipt => receipt?,
            },
        };
        Ok(Delivery { receipt, retry_after: seconds.map_or(USUAL_RETRY, Duration::from_secs) })
    }

    /// `query` is encoded already.
    pub fn view<View: DeserializeOwned>(&self, route: &str, query: &str) -> Result<View, ClientError> {
        self.json(self.get(route, query)?)
    }

    pub fn download(&self, route: &str, query: &str) -> Result<impl Read + use<>, ClientError> {
        Ok(self.get(route, query)?.into_body().into_reader())
    }

    fn get(&self, route: &str, query: &str) -> Result<Response<Body>, ClientError> {
        let request = self.authorized(self.agent.get(format!("{}/api/{route}?{query}", self.url)));
        let response = request.call().map_err(|cause| self.unreachable(cause))?;
        if response.status().is_success() { Ok(response) } else { Err(self.refusal(response)) }
    }

    fn authorized<Kind>(&self, request: RequestBuilder<Kind>) -> RequestBuilder<Kind> {
        self.authorization.iter().fold(request, |request, token| request.header(header::AUTHORIZATION, token))
    }

    fn json<T: DeserializeOwned>(&self, response: Response<Body>) -> Result<T, ClientError> {
        let status = response.status().as_u16();
        let bytes =
            response.into_body().into_with_config().read_to_vec().map_err(|cause| self.unreachable(cause))?;
        serde_json::from_slice(&bytes).map_err(|_| ClientError::Foreign(self.url.clone(), status))
    }

    fn refusal(&self, response: Response<Body>) -> ClientError {
        #[derive(Deserialize)]
        struct Refusal {
            error: String,
        }
        match (response.status(), self.json(response)) {
            (_, Err(error)) => error,
            (StatusCode::BAD_REQUEST, Ok(Refusal { error })) => ClientError::BadRequest(error),
            (StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN, Ok(Refusal { error })) => {
                ClientError::Denied(error.trim_end_matches('.').to_owned())
            }
            (_, Ok(Refusal { error })) => ClientError::Refused(error),
        }
    }

    fn unreachable(&self, cause: ureq::Error) -> ClientError {
        ClientError::Unreachable(self.url.clone(), cause)
    }
}

fn agent(authority: Option<&Path>) -> Result<Agent, ClientError> {
    #[expect(deprecated, reason = "`kube` uses this provider too, and the other needs a C build of minutes")]
    let tls = TlsConfig::builder()
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()))
        .root_certs(authority.map_or(Ok(RootCerts::PlatformVerifier), roots)?);
    let agent = Agent::config_builder()
        .tls_config(tls.build())
        .http_status_as_error(false)
        .max_redirects(0)
        .timeout_connect(Some(CONNECT_PATIENCE))
        .timeout_global(Some(ANSWER_PATIENCE));
    Ok(agent.build().into())
}

fn roots(path: &Path) -> Result<RootCerts, ClientError> {
    let unreadable = |cause: String| ClientError::Authority(path.to_owned(), cause);
    let text = std::fs::read(path).map_err(|cause| unreadable(cause.to_string()))?;
    let certificates = ureq::tls::parse_pem(&text).filter_map(|item| {
        if let Ok(PemItem::Certificate(certificate)) = item { Some(certificate) } else { None }
    });
    match certificates.collect::<Vec<_>>() {
        none if none.is_empty() => Err(unreadable("none was found".into())),
        certificates => Ok(certificates.into()),
    }
}
