//! Asks the kernel which of this machine's users has the other end of a TCP connection.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use rustix::net::{AddressFamily, RecvFlags, SendFlags, SocketFlags, SocketType, netlink};

// The messages are those of sock_diag(7).
const SOCK_DIAG_BY_FAMILY: u16 = 20;
const NLM_F_REQUEST: u16 = 1;
const IPPROTO_TCP: u8 = 6;
const REQUEST_BYTES: u32 = 72;
const TYPE_AT: usize = 4;
const PORTS_AT: usize = 20;
const USER_AT: usize = 80;
const INODE_AT: usize = 84;

/// Whether the socket at `peer` belongs to our user, to the one who ran `sudo`, or to root, who can read our
/// memory anyway.
pub fn is_ours(peer: SocketAddr, local: SocketAddr) -> bool {
    let ours = rustix::process::geteuid();
    let before_sudo = || std::env::var("SUDO_UID").ok().filter(|_| ours.is_root())?.parse().ok();
    owner(peer, local).is_some_and(|user| user == ours.as_raw() || user == 0 || Some(user) == before_sudo())
}

/// Some sandboxes' kernels do not answer.
pub fn can_tell(listener: SocketAddr) -> bool {
    let anywhere: IpAddr = if listener.ip().to_canonical().is_ipv4() {
        Ipv4Addr::UNSPECIFIED.into()
    } else {
        Ipv6Addr::UNSPECIFIED.into()
    };
    owner(listener, SocketAddr::new(anywhere, 0)) == Some(rustix::process::geteuid().as_raw())
}

/// The user of the socket that has these addresses, if it is open in this network namespace.
fn owner(own: SocketAddr, remote: SocketAddr) -> Option<u32> {
    let bytes = |address: SocketAddr| match address.ip().to_canonical() {
        IpAddr::V4(address) => [&address.octets()[..], &[0; 12]].concat(),
        IpAddr::V6(address) => address.octets().to_vec(),
    };
    let family = if own.ip().to_canonical().is_ipv4() { AddressFamily::INET } else { AddressFamily::INET6 };
    let ports = [own.port(), remote.port()].map(u16::to_be_bytes);
    let (sequence_and_sender, all_states, any_interface, no_cookie) = ([0; 8], [0xff; 4], [0; 4], [0xff; 8]);
    let request = [
        &REQUEST_BYTES.to_ne_bytes()[..],
        &SOCK_DIAG_BY_FAMILY.to_ne_bytes(),
        &NLM_F_REQUEST.to_ne_bytes(),
        &sequence_and_sender,
        &[family.as_raw() as u8, IPPROTO_TCP, 0, 0],
        &all_states,
        ports.as_flattened(),
        &bytes(own),
        &bytes(remote),
        &any_interface,
        &no_cookie,
    ];
    let (protocol, flags) = (Some(netlink::SOCK_DIAG), SocketFlags::CLOEXEC);
    let kernel = rustix::net::socket_with(AddressFamily::NETLINK, SocketType::DGRAM, flags, protocol).ok()?;
    rustix::net::send(&kernel, &request.concat(), SendFlags::empty()).ok()?;
    // The kernel has answered by the time that the request is sent.
    let mut answer = [0; 512];
    let (length, _) = rustix::net::recv(&kernel, &mut answer[..], RecvFlags::DONTWAIT).ok()?;
    let answer = &answer[..length];
    let number = |at: usize| Some(u32::from_ne_bytes(*answer.get(at..)?.first_chunk()?));
    let has = |at: usize, expected: &[u8]| answer.get(at..).is_some_and(|rest| rest.starts_with(expected));
    // Without such a connection, the answer is about a listener on its port. A closed socket has no inode, and
    // may be said to be root's.
    let is_found = has(TYPE_AT, &SOCK_DIAG_BY_FAMILY.to_ne_bytes()) && has(PORTS_AT, ports.as_flattened());
    number(USER_AT).filter(|_| is_found && number(INODE_AT) != Some(0))
}

#[cfg(test)]
mod tests {
    use std::net::{TcpListener, TcpStream};

    use super::*;

    #[test]
    fn only_an_open_connection_has_an_owner() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        let client = TcpStream::connect(address).unwrap();
        let (_served, peer) = listener.accept().unwrap();
        assert!(can_tell(address) && is_ours(peer, address));
        // A caller on another machine may use a port that one of ours listens on.
        assert_eq!(owner(address, "127.0.0.1:9".parse().unwrap()), None);
        drop(client);
        assert_eq!(owner(peer, address), None);
    }
}
