//! What one of the program's descriptors leads to.

use std::fs;
use std::mem::ManuallyDrop;
use std::net::{SocketAddr, TcpStream};
use std::os::fd::{FromRawFd, RawFd};
use std::os::unix::net::UnixStream;

use hashbrown::HashSet;

use super::clocks::{self, Nanos};

const DESCRIPTORS: &str = "/proc/self/fd";

/// Looking for listening sockets takes at most this part of the time.
const SEARCH_SHARE: f64 = 0.001;

#[derive(Default)]
pub struct Places {
    /// A connection that the program accepted has its listener's port at this end.
    listening_ports: HashSet<u16>,
    next_search: Nanos,
}

impl Places {
    /// A file's path, or a socket's remote `address:port`, with ` (client)` if that end made the connection.
    pub fn of(&mut self, descriptor: RawFd) -> Option<String> {
        let target =
            fs::read_link(format!("{DESCRIPTORS}/{descriptor}")).ok()?.to_string_lossy().into_owned();
        if !target.starts_with("socket:") {
            return Some(if target.starts_with("pipe:") { "[pipe]".to_owned() } else { target });
        }
        let (internet, local) = borrow(descriptor);
        let Ok(peer) = internet.peer_addr() else {
            return Some(local.peer_addr().ok()?.as_pathname()?.to_string_lossy().into_owned());
        };
        let is_client = internet.local_addr().is_ok_and(|own| self.listens_on(own.port()));
        let peer = SocketAddr::new(peer.ip().to_canonical(), peer.port());
        Some(if is_client { format!("{peer} (client)") } else { peer.to_string() })
    }

    fn listens_on(&mut self, port: u16) -> bool {
        if !self.listening_ports.contains(&port) && clocks::now() >= self.next_search {
            let before = clocks::own_cpu_time();
            let entries = fs::read_dir(DESCRIPTORS).into_iter().flatten().flatten();
            let descriptors = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
            let listeners = descriptors.filter(|descriptor| is_listening(*descriptor));
            // Connections may outlive their listener, so no port is forgotten.
            self.listening_ports
                .extend(listeners.filter_map(|each| Some(borrow(each).0.local_addr().ok()?.port())));
            self.next_search = clocks::now() + (clocks::own_cpu_time() - before).times(1.0 / SEARCH_SHARE);
        }
        self.listening_ports.contains(&port)
    }
}

fn borrow(descriptor: RawFd) -> (ManuallyDrop<TcpStream>, ManuallyDrop<UnixStream>) {
    // SAFETY: the descriptor stays the program's, as these are never dropped. They are only asked for addresses,
    // which fails harmlessly if it has been closed or is another kind of socket.
    unsafe {
        (
            ManuallyDrop::new(TcpStream::from_raw_fd(descriptor)),
            ManuallyDrop::new(UnixStream::from_raw_fd(descriptor)),
        )
    }
}

fn is_listening(descriptor: RawFd) -> bool {
    let (mut listens, mut size) = (0 as libc::c_int, size_of::<libc::c_int>() as libc::socklen_t);
    // SAFETY: the option is an `int`, which is the size given. It changes nothing, and fails for what is no socket.
    let result = unsafe {
        libc::getsockopt(
            descriptor,
            libc::SOL_SOCKET,
            libc::SO_ACCEPTCONN,
            (&raw mut listens).cast(),
            &raw mut size,
        )
    };
    result == 0 && listens != 0
}
