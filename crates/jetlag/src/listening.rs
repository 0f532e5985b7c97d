//! The port that `open` and `server` listen on.

use std::fmt;
use std::net::{Ipv4Addr, SocketAddr, TcpListener, ToSocketAddrs};

use anyhow::Context;

/// A mistake in the arguments that shows only once they are used.
#[derive(Debug)]
pub struct BadUsage(pub String);

impl fmt::Display for BadUsage {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for BadUsage {}

/// `refusal` says why an address that other machines can reach is not allowed.
pub fn bind(
    address: &str,
    allows_remote: bool,
    refusal: impl Fn(&SocketAddr) -> String,
) -> anyhow::Result<TcpListener> {
    let advice =
        || format!("cannot listen on {address}. Give --listen a free ADDRESS:PORT, such as 127.0.0.1:0");
    let addresses: Vec<SocketAddr> = address.to_socket_addrs().with_context(advice)?.collect();
    match addresses.iter().find(|address| !address.ip().is_loopback()) {
        Some(address) if !allows_remote => Err(BadUsage(refusal(address)).into()),
        _ => TcpListener::bind(addresses.as_slice()).with_context(advice),
    }
}

/// As this machine reaches it.
pub fn url(listener: &TcpListener, scheme: &str) -> std::io::Result<String> {
    let mut address = listener.local_addr()?;
    if address.ip().is_unspecified() {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    Ok(format!("{scheme}://{address}/"))
}
