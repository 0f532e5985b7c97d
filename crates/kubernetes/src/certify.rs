//! The certificate of the chart's server.
//!
//! The chart makes an empty Secret, so that it renders the same each time. The first server to start puts an
//! authority there, which the collectors trust. Each server's Pod then has it sign a key of its own.

use std::path::{Path, PathBuf};
use std::{fs, io};

use k8s_openapi::ByteString;
use k8s_openapi::api::core::v1::Secret;
use kube::api::PostParams;
use kube::{Api, Client};
use rcgen::{
    BasicConstraints, CertificateParams, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair,
    KeyUsagePurpose,
};

use crate::error::causes;

const KEY: &str = "tls.key";
const CERTIFICATE: &str = "tls.crt";
/// The authority's certificate again, under the name that most clients look for.
const TRUSTED: &str = "ca.crt";

pub struct Request {
    /// In the Pod's namespace.
    pub secret: String,
    /// Where that Secret is mounted. Once it is filled, Kubernetes need not be asked.
    pub mounted: PathBuf,
    /// The server's host names and addresses.
    pub names: Vec<String>,
    pub output: PathBuf,
}

#[derive(Debug, thiserror::Error)]
pub enum CertifyError {
    #[error(
        "cannot read or fill the Secret {0} ({1}). Let this Pod reach the Kubernetes API for its first start, \
         or give the chart a certificate of your own in server.tls.secretName"
    )]
    Secret(String, String),
    #[error(
        "cannot make a certificate ({0}). Check the names in server.tls.extraNames, and that nothing else has \
         written to the authority's Secret"
    )]
    Signing(#[from] rcgen::Error),
    #[error("cannot write to {0}: {1}. Mount a writable volume there")]
    Output(PathBuf, io::Error),
}

pub fn run(request: &Request) -> Result<(), CertifyError> {
    let authority = match fs::read_to_string(request.mounted.join(KEY)) {
        Ok(key) => key,
        Err(_) => {
            let failed =
                |error: &dyn std::error::Error| CertifyError::Secret(request.secret.clone(), causes(error));
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
            let runtime = runtime.map_err(|error| failed(&error))?;
            runtime.block_on(shared_key(&request.secret)).map_err(|error| failed(&*error))?
        }
    };
    let (key, mut server) = (KeyPair::generate()?, CertificateParams::new(request.names.clone())?);
    server.distinguished_name.push(DnType::CommonName, "Jetlag server");
    server.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
    server.use_authority_key_identifier_extension = true;
    let certificate =
        server.signed_by(&key, &Issuer::new(authority_terms(), KeyPair::from_pem(&authority)?))?;
    write(&request.output.join(KEY), &key.serialize_pem())?;
    write(&request.output.join(CERTIFICATE), &certificate.pem())
}

/// The authority's key. Of several servers that start at once, Kubernetes lets only one fill the Secret.
async fn shared_key(name: &str) -> Result<String, Box<dyn std::error::Error>> {
    let secrets = Api::<Secret>::default_namespaced(Client::try_from(kube::Config::incluster()?)?);
    loop {
        let mut secret = secrets.get(name).await?;
        let data = secret.data.get_or_insert_default();
        if let Some(ByteString(key)) = data.remove(KEY) {
            return Ok(String::from_utf8(key)?);
        }
        let key = KeyPair::generate()?;
        let certificate = authority_terms().self_signed(&key)?.pem();
        let files = [(KEY, key.serialize_pem()), (CERTIFICATE, certificate.clone()), (TRUSTED, certificate)];
        data.extend(files.map(|(name, text)| (name.to_owned(), ByteString(text.into_bytes()))));
        match secrets.replace(name, &PostParams::default(), &secret).await {
            Ok(_) => return Ok(key.serialize_pem()),
            Err(kube::Error::Api(status)) if status.code == 409 => {}
            Err(error) => return Err(error.into()),
        }
    }
}

/// It does not expire, since nothing would renew it. Its name must stay as it is: kept authorities have it.
fn authority_terms() -> CertificateParams {
    let mut terms = CertificateParams::default();
    terms.distinguished_name.push(DnType::CommonName, "Jetlag authority");
    terms.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
    terms.key_usages = vec![KeyUsagePurpose::KeyCertSign];
    terms
}

fn write(path: &Path, text: &str) -> Result<(), CertifyError> {
    fs::write(path, text).map_err(|cause| CertifyError::Output(path.to_owned(), cause))
}
