//! Finds a socket in FreeBSD's `net.inet.tcp.pcblist`, which any user may read.
//!
//! The list is a `xinpgen`, a `xtcpcb` for each socket, and a `xinpgen`. Each starts with its
//! length. The offsets are those of FreeBSD 12 and later, at every word size.

use std::net::{IpAddr, SocketAddr};

const XSOCKET_AT: usize = 16;
const XSOCKET_BYTES: u64 = 240;
const USER_AT: usize = 136;
const STATE_AT: usize = 178;
const SS_ISCONNECTED: u16 = 2;
/// An `in_endpoints`: the foreign and the local port, then the two addresses.
const ENDPOINTS_AT: usize = 260;

/// The user who holds the TCP socket that has these addresses.
#[cfg(target_os = "freebsd")]
pub fn owner(local: SocketAddr, remote: SocketAddr) -> std::io::Result<Option<u32>> {
    let ask = |place: *mut u8, bytes: &mut usize| {
        let name = c"net.inet.tcp.pcblist".as_ptr();
        // SAFETY: the place is null, or has the room that is stated.
        match unsafe { libc::sysctlbyname(name, place.cast(), bytes, std::ptr::null(), 0) } {
            0 => Ok(()),
            _ => Err(std::io::Error::last_os_error()),
        }
    };
    let mut bytes = 0;
    ask(std::ptr::null_mut(), &mut bytes)?;
    // Sockets may be opened between the two calls.
    bytes *= 2;
    let mut list = vec![0; bytes];
    ask(list.as_mut_ptr(), &mut bytes)?;
    Ok(owner_in(&list[..bytes], local, remote))
}

fn owner_in(mut list: &[u8], local: SocketAddr, remote: SocketAddr) -> Option<u32> {
    let octets = |address: SocketAddr| match address.ip() {
        IpAddr::V4(address) => address.to_ipv6_compatible().octets(),
        IpAddr::V6(address) => address.octets(),
    };
    let ports = [remote.port(), local.port()].map(u16::to_be_bytes);
    let endpoints = [ports.as_flattened(), &octets(remote), &octets(local)].concat();
    let records = std::iter::from_fn(|| {
        let length =
            u64::from_ne_bytes(field(list, 0)?).try_into().ok().filter(|&bytes| bytes > 0)?;
        list.split_off(..length)
    });
    let mut found = records.filter(|record| {
        record.get(ENDPOINTS_AT..).is_some_and(|rest| rest.starts_with(&endpoints))
            && field(record, XSOCKET_AT) == Some(XSOCKET_BYTES.to_ne_bytes())
            && field(record, STATE_AT)
                .is_some_and(|state| u16::from_ne_bytes(state) & SS_ISCONNECTED != 0)
    });
    field(found.next()?, USER_AT).map(u32::from_ne_bytes)
}

fn field<const BYTES: usize>(record: &[u8], at: usize) -> Option<[u8; BYTES]> {
    record.get(at..)?.first_chunk().copied()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A `xtcpcb` on 127.0.0.1, field by field as `<netinet/in_pcb.h>` and `<sys/socketvar.h>` have it.
    fn record(user: u32, state: u16, local_port: u16, foreign_port: u16) -> Vec<u8> {
        let xsocket = [
            &240u64.to_ne_bytes()[..],
            &[0; 3 * 8 + 8 * 8 + 6 * 4],
            &user.to_ne_bytes(),
            &[0; 8 * 4 + 3 * 2],
            &state.to_ne_bytes(),
            &[0; 2 * 2 + 2 * 36],
        ];
        let address = [&[0; 12][..], &[127, 0, 0, 1]].concat();
        let ports = [foreign_port, local_port].map(u16::to_be_bytes);
        let connection = [&[0; 4], ports.as_flattened(), &address, &address];
        let lengths = [744u64, 400].map(u64::to_ne_bytes);
        let mut record = [lengths.concat(), xsocket.concat(), connection.concat()].concat();
        record.resize(744, 0);
        record
    }

    #[test]
    fn only_the_connected_socket_with_those_addresses_counts() {
        let generation = [&64u64.to_ne_bytes()[..], &[0; 56]].concat();
        let records =
            [record(1001, 2, 2112, 5000), record(1002, 2, 5000, 2112), record(0, 0, 5001, 2112)];
        let list = [generation.clone(), records.concat(), generation].concat();
        let at = |port| SocketAddr::from(([127, 0, 0, 1], port));
        assert_eq!(owner_in(&list, at(2112), at(5000)), Some(1001));
        assert_eq!(owner_in(&list, at(5000), at(2112)), Some(1002));
        assert_eq!(owner_in(&list, at(5001), at(2112)), None);
        assert_eq!(owner_in(&list[..1000], at(5000), at(2112)), None);
    }
}
