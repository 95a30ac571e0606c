//! Clients that are stopped, and links that are slow, are not dead.

use crate::build;
use coprthr_tests::remote::{Server, signal};
use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::thread::{sleep, spawn};
use std::time::Duration;

/// The address of a relay to the server, which passes at most 100 KB each second in each direction.
fn slow_link_to(server: &Server) -> String {
    let (listener, far) = (TcpListener::bind("127.0.0.1:0").unwrap(), server.address.clone());
    let address = listener.local_addr().unwrap().to_string();
    let relay = |mut from: TcpStream, mut to: TcpStream| {
        let mut bytes = [0; 5000];
        while let Ok(count @ 1..) = from.read(&mut bytes)
            && to.write_all(&bytes[..count]).is_ok()
        {
            sleep(Duration::from_micros(10 * count as u64));
        }
        let _ = to.shutdown(Shutdown::Both);
    };
    spawn(move || {
        for near in listener.incoming().flatten() {
            let far = TcpStream::connect(&far).unwrap();
            let (near_too, far_too) = (near.try_clone().unwrap(), far.try_clone().unwrap());
            spawn(move || relay(near, far));
            spawn(move || relay(far_too, near_too));
        }
    });
    address
}

#[test]
#[ignore = "needs installed-sdk"]
fn a_slow_link_is_not_silence_in_either_direction() {
    let work = build("client");
    let server = work.serve("");
    let client = work.with_servers(&[&slow_link_to(&server)], "");
    client.run("COPRTHR_CLRPC_TIMEOUT=3 ./client heavy").passes();
}

#[test]
#[ignore = "needs installed-sdk"]
fn time_in_which_the_client_is_stopped_is_not_the_servers_silence() {
    let work = build("client");
    let mut server = work.serve("");
    let mut client = work.through(&server).env("COPRTHR_CLRPC_TIMEOUT", "5").start("./client stay");
    client.wait_for("ready");
    let log = server.process.wait_for("joined");
    let worker = log.rsplit("pid=").next().unwrap().split('}').next().unwrap().parse().unwrap();
    // The client is stopped with a ping unanswered, and runs again before the answer can come.
    signal(worker, "STOP");
    sleep(Duration::from_millis(1500));
    signal(client.id(), "STOP");
    sleep(Duration::from_secs(6));
    signal(client.id(), "CONT");
    signal(worker, "CONT");
    work.write("go", "");
    assert!(client.wait().success() && client.log() == "ready\npassed\n", "{}", client.log());
}

#[test]
#[ignore = "needs installed-sdk, slow-tier"]
fn a_client_may_be_stopped_for_minutes_with_reads_on_their_way() {
    let work = build("client");
    let server = work.serve("");
    let mut client = work.through(&server).start("./client pause");
    client.wait_for("ready");
    sleep(Duration::from_secs(150));
    signal(client.id(), "CONT");
    assert!(client.wait().success() && client.log() == "ready\npassed\n", "{}", client.log());
}

#[test]
#[ignore = "needs installed-sdk, slow-tier"]
fn a_client_that_is_stopped_before_its_session_opens_gets_one_later() {
    let work = build("client");
    work.run("clrpcd --make-credentials .").succeeds();
    let server = work.serve("--credentials \"$HERE/server.pem\"");
    let client = work.with_servers(&[&server.address], "credentials = \"../client.pem\";");
    let mut client = client.start("./client late");
    client.wait_for("ready");
    // The system takes the connection, and the client waits in the TLS handshake.
    signal(server.process.id(), "STOP");
    work.write("go", "");
    sleep(Duration::from_secs(2));
    signal(client.id(), "STOP");
    signal(server.process.id(), "CONT");
    sleep(Duration::from_secs(13));
    signal(client.id(), "CONT");
    assert!(client.wait().success() && client.log() == "ready\npassed\n", "{}", client.log());
}
