//! Asks Linux about one socket, as `sock_diag(7)` describes.

use std::fs::File;
use std::io::{self, Read, Write};
use std::net::{IpAddr, SocketAddr};
use std::os::fd::FromRawFd;

const SOCK_DIAG_BY_FAMILY: u16 = 20;
const TCP_LISTEN: u8 = 10;
const NO_COOKIE: [u8; 8] = [0xff; 8];

/// Of a `nlmsghdr`; the offsets are those in the `inet_diag_msg` that follows it.
const HEADER_BYTES: usize = 16;
const STATE_AT: usize = 1;
const USER_AT: usize = 64;
const INODE_AT: usize = 68;

/// The user who holds the TCP socket that has these addresses.
pub fn owner(local: SocketAddr, remote: SocketAddr) -> io::Result<Option<u32>> {
    let (kind, mut reply) = (libc::SOCK_DGRAM | libc::SOCK_CLOEXEC, [0; 1024]);
    // SAFETY: the descriptor is new, and checked.
    let mut kernel = match unsafe { libc::socket(libc::AF_NETLINK, kind, libc::NETLINK_SOCK_DIAG) }
    {
        -1 => return Err(io::Error::last_os_error()),
        // SAFETY: as above.
        descriptor => unsafe { File::from_raw_fd(descriptor) },
    };
    kernel.write_all(&request(local, remote))?;
    let length = kernel.read(&mut reply)?;
    let body = reply[..length].get(HEADER_BYTES..).unwrap_or_default();
    let word = |at| {
        let bytes = body.get(at..).and_then(<[u8]>::first_chunk);
        bytes.copied().map(u32::from_ne_bytes).ok_or(io::ErrorKind::UnexpectedEof)
    };
    if u16::from_ne_bytes([reply[4], reply[5]]) != SOCK_DIAG_BY_FAMILY {
        return match -word(0)?.cast_signed() {
            libc::ENOENT => Ok(None),
            code => Err(io::Error::from_raw_os_error(code)),
        };
    }
    // Without such a connection the kernel gives its listener. Without an inode, the user reads 0.
    if word(INODE_AT)? == 0 || body[STATE_AT] == TCP_LISTEN {
        return Ok(None);
    }
    let user = word(USER_AT)?;
    if stands_for_many(user) {
        return Err(io::Error::other(format!("this user namespace shows other users as {user}")));
    }
    Ok(Some(user))
}

/// A `nlmsghdr` and an `inet_diag_req_v2`.
fn request(local: SocketAddr, remote: SocketAddr) -> Vec<u8> {
    let octets = |address: SocketAddr| match address.ip() {
        IpAddr::V4(address) => [&address.octets()[..], &[0; 12]].concat(),
        IpAddr::V6(address) => address.octets().into(),
    };
    let family = if local.is_ipv4() { libc::AF_INET } else { libc::AF_INET6 };
    let (every_state, any_interface) = ([0xff; 4], [0; 4]);
    let body = [
        &[family as u8, libc::IPPROTO_TCP as u8, 0, 0][..],
        &every_state,
        &local.port().to_be_bytes(),
        &remote.port().to_be_bytes(),
        &octets(local),
        &octets(remote),
        &any_interface,
        &NO_COOKIE,
    ]
    .concat();
    let length = ((HEADER_BYTES + body.len()) as u32).to_ne_bytes();
    let flags = (libc::NLM_F_REQUEST as u16).to_ne_bytes();
    [&length[..], &SOCK_DIAG_BY_FAMILY.to_ne_bytes(), &flags, &[0; 8], &body].concat()
}

/// A user namespace gives one id to all the users that it does not map.
fn stands_for_many(user: u32) -> bool {
    let read = |path| std::fs::read_to_string(path).unwrap_or_default();
    let maps_all = || read("/proc/self/uid_map").split_whitespace().eq(["0", "0", "4294967295"]);
    user == read("/proc/sys/kernel/overflowuid").trim().parse().unwrap_or(65534) && !maps_all()
}
