//! Tells a client whose machine has vanished from one that is only stopped or slow.
//!
//! It goes by the system's probes, which, unlike pings, are answered for a program that a debugger
//! has stopped. `TCP_USER_TIMEOUT` cannot serve: it also ends a connection whose peer answers
//! every probe, but has had no room for data for that long.

use socket2::{SockRef, TcpKeepalive};
use std::net::TcpStream;
use std::time::Duration;

/// After this long without a sign of life from its machine, a client is taken to have left.
const SILENCE: Duration = Duration::from_secs(60);

/// For a connection with nothing on its way.
pub fn probe_when_idle(socket: &TcpStream) -> std::io::Result<()> {
    let probes = TcpKeepalive::new().with_time(SILENCE / 2).with_interval(SILENCE / 6);
    SockRef::from(socket).set_tcp_keepalive(&probes.with_retries(3))
}

/// Ends when data has gone unanswered. Linux itself would try for a quarter of an hour.
#[cfg(target_os = "linux")]
pub async fn vanished(socket: &TcpStream) {
    /// Probes for room come up to two minutes apart, so silence alone says nothing.
    const TRIES: u8 = 3;
    loop {
        tokio::time::sleep(SILENCE / 30).await;
        // SAFETY: it is all integers, and the call is told its size.
        let info = unsafe {
            let mut info: libc::tcp_info = std::mem::zeroed();
            let (place, mut room) = ((&raw mut info).cast(), size_of_val(&info) as libc::socklen_t);
            let socket = std::os::fd::AsRawFd::as_raw_fd(socket);
            libc::getsockopt(socket, libc::IPPROTO_TCP, libc::TCP_INFO, place, &mut room);
            info
        };
        let silence = Duration::from_millis(info.tcpi_last_ack_recv.into());
        if silence >= SILENCE && info.tcpi_retransmits.max(info.tcpi_probes) >= TRIES {
            return;
        }
    }
}

/// The system's own limit on retransmissions ends the connection.
#[cfg(not(target_os = "linux"))]
pub async fn vanished(_: &TcpStream) {
    std::future::pending().await
}
