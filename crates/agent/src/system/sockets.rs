//! What one of the program's descriptors leads to.

use std::fs;
use std::mem::ManuallyDrop;
use std::net::{SocketAddr, TcpStream};
use std::os::fd::{FromRawFd, RawFd};
use std::os::unix::net::UnixStream;

use hashbrown::{HashMap, HashSet};

use super::clocks::{self, Nanos};
use super::procfs;

const DESCRIPTORS: &str = "/proc/self/fd";

/// Looking for listening sockets takes at most this part of the time.
const SEARCH_SHARE: f64 = 0.001;

/// Looking into one selector takes at most this part of the time. It halves with each look that finds nothing.
const SELECTOR_SHARE: f64 = 0.005;
const MOST_HALVINGS: i32 = 6;

#[derive(Default)]
pub struct Places {
    /// A connection that the program accepted has its listener's port at this end.
    listening_ports: HashSet<u16>,
    next_search: Nanos,
    /// When each selector may be looked into again, and how many looks in a row have found nothing.
    selectors: HashMap<RawFd, (Nanos, i32)>,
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

    /// The server whose answer a selector has awaited longest: we sent last, over a connection that we made.
    pub fn behind(&mut self, epoll: RawFd) -> Option<String> {
        let (now, before) = (clocks::now(), clocks::own_cpu_time());
        let (next, misses) = self.selectors.get(&epoll).copied().unwrap_or_default();
        if now < next {
            return None;
        }
        let waits =
            procfs::watched_by(epoll).into_iter().filter_map(|each| Some((unanswered_for(each)?, each)));
        let is_outgoing = |(_, each): &(u32, RawFd)| {
            borrow(*each).0.local_addr().is_ok_and(|own| !self.listens_on(own.port()))
        };
        let place = waits.filter(is_outgoing).max().and_then(|(_, descriptor)| self.of(descriptor));
        let misses = if place.is_some() { 0 } else { MOST_HALVINGS.min(misses + 1) };
        let pause = (clocks::own_cpu_time() - before).times(2f64.powi(misses) / SELECTOR_SHARE);
        self.selectors.insert(epoll, (now + pause, misses));
        place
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

/// # Safety
/// Any bytes are a valid `T`.
unsafe fn option<T>(descriptor: RawFd, level: libc::c_int, name: libc::c_int) -> Option<T> {
    let mut size = size_of::<T>() as libc::socklen_t;
    // SAFETY: the call writes at most `size` bytes. It changes nothing, and fails for what is no such socket.
    unsafe {
        let mut value: T = std::mem::zeroed();
        (libc::getsockopt(descriptor, level, name, (&raw mut value).cast(), &raw mut size) == 0)
            .then_some(value)
    }
}

fn is_listening(descriptor: RawFd) -> bool {
    // SAFETY: the option is an integer.
    unsafe { option::<libc::c_int>(descriptor, libc::SOL_SOCKET, libc::SO_ACCEPTCONN) }
        .is_some_and(|listens| listens != 0)
}

/// The milliseconds since a TCP connection sent data, unless it has received some since.
fn unanswered_for(descriptor: RawFd) -> Option<u32> {
    const ESTABLISHED: u8 = 1;
    // SAFETY: the option is a structure of integers.
    let tcp: libc::tcp_info = unsafe { option(descriptor, libc::IPPROTO_TCP, libc::TCP_INFO) }?;
    // The kernel counts in ticks, so an answer and the next request often have the same time.
    (tcp.tcpi_state == ESTABLISHED && tcp.tcpi_last_data_sent <= tcp.tcpi_last_data_recv)
        .then_some(tcp.tcpi_last_data_sent)
}
