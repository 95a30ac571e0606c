//! Which user has the other end of a connection over loopback.
//!
//! The system is asked, not the peer. So it takes no set-up, and nothing has to be sent first.

#[cfg(any(target_os = "freebsd", test))]
mod freebsd;
#[cfg(target_os = "linux")]
mod linux;

use std::io;
use std::net::SocketAddr;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Peer {
    SameUser,
    OtherUser(u32),
    /// No process here holds that end. It is not accepted yet, is closed, or is on another machine.
    Nobody,
}

pub fn is_loopback(address: SocketAddr) -> bool {
    address.ip().to_canonical().is_loopback()
}

/// Who holds the end `far` of this process's connection from `near`. An error means that this
/// system does not tell.
#[cfg(any(target_os = "linux", target_os = "freebsd"))]
pub fn identify(near: SocketAddr, far: SocketAddr) -> io::Result<Peer> {
    #[cfg(target_os = "freebsd")]
    use freebsd::owner;
    #[cfg(target_os = "linux")]
    use linux::owner;
    let plain = |address: SocketAddr| SocketAddr::new(address.ip().to_canonical(), address.port());
    Ok(match owner(plain(far), plain(near))? {
        // SAFETY: the call has no preconditions.
        Some(user) if user == unsafe { libc::geteuid() } => Peer::SameUser,
        Some(user) => Peer::OtherUser(user),
        None => Peer::Nobody,
    })
}

#[cfg(not(any(target_os = "linux", target_os = "freebsd")))]
pub fn identify(_: SocketAddr, _: SocketAddr) -> io::Result<Peer> {
    Err(io::Error::other("that takes Linux or FreeBSD"))
}

#[cfg(all(test, any(target_os = "linux", target_os = "freebsd")))]
mod tests {
    use super::*;
    use std::net::{TcpListener, TcpStream};

    #[test]
    fn an_end_has_an_owner_only_while_a_process_holds_it() {
        check_owners("127.0.0.1", "127.0.0.1");
    }

    #[test]
    #[ignore = "needs ipv6"]
    fn so_it_is_over_ipv6_and_with_mapped_addresses() {
        check_owners("::1", "::1");
        check_owners("127.0.0.1", "::ffff:127.0.0.1");
        check_owners("::ffff:127.0.0.1", "127.0.0.1");
    }

    fn check_owners(bound: &str, called: &str) {
        let listener = TcpListener::bind((bound, 0)).expect(bound);
        let client = TcpStream::connect((called, listener.local_addr().unwrap().port())).unwrap();
        let peer_of = |end: &TcpStream| {
            identify(end.local_addr().unwrap(), end.peer_addr().unwrap()).unwrap()
        };
        let (server, _) = listener.accept().unwrap();
        assert_eq!([peer_of(&client), peer_of(&server)], [Peer::SameUser; 2], "{bound}");
        // The listener must not be taken for the other end of a connection that it never had.
        let unused = SocketAddr::new(client.local_addr().unwrap().ip(), 1);
        assert_eq!(identify(unused, client.peer_addr().unwrap()).unwrap(), Peer::Nobody);
        // What remains of a closed socket is listed as root's.
        drop(client);
        assert_eq!(peer_of(&server), Peer::Nobody, "{bound}");
    }
}
