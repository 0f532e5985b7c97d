//! What one of the program's descriptors leads to.

use std::fs;
use std::mem::ManuallyDrop;
use std::net::{SocketAddr, TcpStream};
use std::os::fd::{FromRawFd, RawFd};
use std::os::unix::net::UnixStream;

/// A file's path, or a socket's remote `address:port`.
pub fn place(descriptor: RawFd) -> Option<String> {
    let target = fs::read_link(format!("/proc/self/fd/{descriptor}")).ok()?.to_string_lossy().into_owned();
    if !target.starts_with("socket:") {
        return Some(if target.starts_with("pipe:") { "[pipe]".to_owned() } else { target });
    }
    // SAFETY: the descriptor stays the program's, as these are never dropped. They only ask for the peer, which
    // fails harmlessly if it has been closed or is another kind of socket.
    let (internet, local) = unsafe {
        (
            ManuallyDrop::new(TcpStream::from_raw_fd(descriptor)),
            ManuallyDrop::new(UnixStream::from_raw_fd(descriptor)),
        )
    };
    match internet.peer_addr() {
        Ok(peer) => Some(SocketAddr::new(peer.ip().to_canonical(), peer.port()).to_string()),
        Err(_) => Some(local.peer_addr().ok()?.as_pathname()?.to_string_lossy().into_owned()),
    }
}
