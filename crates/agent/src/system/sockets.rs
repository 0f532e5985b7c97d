//! What one of the program's descriptors leads to.

use std::fs;
use std::mem::ManuallyDrop;
use std::net::{SocketAddr, TcpStream};
use std::os::fd::{FromRawFd, RawFd};
use std::os::unix::net::UnixStream;

use hashbrown::{HashMap, HashSet};

use super::chore::Chore;
use super::clocks::Nanos;
use super::procfs;

const DESCRIPTORS: &str = "/proc/self/fd";

/// Looking for listening sockets takes at most this part of the time.
const SEARCH_SHARE: f64 = 0.0003;

/// Looking into one selector takes at most this part of the time. It halves with each look that finds nothing.
const SELECTOR_SHARE: f64 = 0.001;
const LEAST_SELECTOR_SHARE: f64 = SELECTOR_SHARE / 16.0;

pub struct Places {
    listeners: Listeners,
    /// With what the last look found.
    selectors: HashMap<RawFd, (Chore, Option<String>)>,
}

struct Listeners {
    /// A connection that the program accepted has its listener's port at this end.
    ports: HashSet<u16>,
    search: Chore,
}

pub struct Behind {
    pub server: Option<String>,
    /// It is what an earlier look found.
    pub is_outdated: bool,
}

impl Default for Places {
    fn default() -> Self {
        let listeners = Listeners { ports: HashSet::new(), search: Chore::new(Nanos::ZERO, SEARCH_SHARE) };
        Self { listeners, selectors: HashMap::new() }
    }
}

impl Places {
    /// A file's path, or a socket's remote `address:port`, with ` (client)` if that end made the connection.
    pub fn of(&mut self, descriptor: RawFd) -> Option<String> {
        place(descriptor, &mut self.listeners)
    }

    /// The server whose answer a selector has awaited longest: we sent last, over a connection that we made.
    pub fn behind(&mut self, epoll: RawFd) -> Behind {
        let listeners = &mut self.listeners;
        let (looks, server) =
            self.selectors.entry(epoll).or_insert_with(|| (Chore::new(Nanos::ZERO, SELECTOR_SHARE), None));
        let found = looks.when_due(|| {
            let waits =
                procfs::watched_by(epoll).into_iter().filter_map(|each| Some((unanswered_for(each)?, each)));
            let is_outgoing = |(_, each): &(u32, RawFd)| {
                borrow(*each).0.local_addr().is_ok_and(|own| !listeners.has(own.port()))
            };
            let (_, descriptor) = waits.filter(is_outgoing).max()?;
            place(descriptor, listeners)
        });
        let Some(found) = found else {
            return Behind { server: server.clone(), is_outdated: server.is_some() };
        };
        looks.share =
            if found.is_some() { SELECTOR_SHARE } else { LEAST_SELECTOR_SHARE.max(looks.share / 2.0) };
        server.clone_from(&found);
        Behind { server: found, is_outdated: false }
    }
}

fn place(descriptor: RawFd, listeners: &mut Listeners) -> Option<String> {
    let target = fs::read_link(format!("{DESCRIPTORS}/{descriptor}")).ok()?.to_string_lossy().into_owned();
    if !target.starts_with("socket:") {
        return Some(if target.starts_with("pipe:") { "[pipe]".to_owned() } else { target });
    }
    let (internet, local) = borrow(descriptor);
    let Ok(peer) = internet.peer_addr() else {
        return Some(local.peer_addr().ok()?.as_pathname()?.to_string_lossy().into_owned());
    };
    let is_client = internet.local_addr().is_ok_and(|own| listeners.has(own.port()));
    let peer = SocketAddr::new(peer.ip().to_canonical(), peer.port());
    Some(if is_client { format!("{peer} (client)") } else { peer.to_string() })
}

impl Listeners {
    fn has(&mut self, port: u16) -> bool {
        if !self.ports.contains(&port) {
            self.search.when_due(|| {
                let entries = fs::read_dir(DESCRIPTORS).into_iter().flatten().flatten();
                let descriptors = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
                let listeners = descriptors.filter(|descriptor| is_listening(*descriptor));
                // Connections may outlive their listener, so no port is forgotten.
                self.ports
                    .extend(listeners.filter_map(|each| Some(borrow(each).0.local_addr().ok()?.port())));
            });
        }
        self.ports.contains(&port)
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
