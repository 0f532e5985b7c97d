//! `jetlag certify`, which the chart runs before its server.

use std::path::PathBuf;

use clap::Args;
use jetlag_kubernetes::certify::{self, Request};

#[derive(Args)]
pub struct Certify {
    /// The Secret that holds the authority. If it is empty, one is made
    #[arg(long, value_name = "NAME")]
    secret: String,
    /// Where that Secret is mounted
    #[arg(long, value_name = "DIR")]
    mounted: PathBuf,
    /// A host name or an address of the server. May be repeated
    #[arg(long, value_name = "HOST", required = true)]
    name: Vec<String>,
    /// The folder to write tls.crt and tls.key into
    #[arg(long, value_name = "DIR")]
    output: PathBuf,
}

pub fn run(Certify { secret, mounted, name, output }: Certify) -> anyhow::Result<()> {
    Ok(certify::run(&Request { secret, mounted, names: name, output })?)
}
