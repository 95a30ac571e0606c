//! Kernels, clients and servers that end badly.

use crate::build;
use coprthr_tests::remote::{eventually, signal};
use std::net::TcpListener;
use std::time::{Duration, Instant};

#[test]
#[ignore = "needs installed-sdk"]
fn a_crashing_kernel_costs_only_its_own_client_which_can_start_again() {
    let work = build("client");
    let mut server = work.serve("");
    let mut witness = work.through(&server).start("./client stay");
    witness.wait_for("ready");
    let crash = work.through(&server).run("./client crash");
    crash.succeeds().says("passed").complains(&format!("{} is lost", server.address));
    server.process.wait_for("SIGSEGV");
    work.write("go", "");
    assert!(witness.wait().success());
}

#[test]
#[ignore = "needs installed-sdk"]
fn an_endless_kernel_is_not_a_dead_server_and_ends_with_its_client() {
    let work = build("client");
    let server = work.serve("");
    let mut client =
        work.through(&server).env("COPRTHR_CLRPC_TIMEOUT", "2").start("./client endless");
    client.wait_for("ready");
    work.through(&server).run("./client; sleep 3").passes();
    assert_eq!(client.log(), "ready\n");
    drop(client);
    eventually("the worker ended", || server.process.children().is_empty().then_some(()));
}

#[test]
#[ignore = "needs installed-sdk"]
fn a_frozen_worker_fails_the_events_in_the_stated_time() {
    let work = build("client");
    let mut server = work.serve("");
    let mut client =
        work.through(&server).env("COPRTHR_CLRPC_TIMEOUT", "2").start("./client endless");
    client.wait_for("ready");
    signal(server.process.children()[0], "STOP");
    assert!(client.wait_for("passed").contains("it was silent for 2 s"));
    signal(server.process.id(), "TERM");
    assert!(server.process.wait().success());
}

#[test]
#[ignore = "needs installed-sdk"]
fn a_server_that_is_stopped_tells_its_clients_and_leaves_no_worker() {
    let work = build("client");
    for name in ["TERM", "INT", "KILL"] {
        let mut server = work.serve("");
        let mut client = work.through(&server).start("./client endless");
        client.wait_for("ready");
        let worker = server.process.children()[0];
        signal(server.process.id(), name);
        assert!(client.wait_for("passed").contains("the server is shutting down"));
        assert_eq!(server.process.wait().success(), name != "KILL");
        let program = format!("/proc/{worker}/exe");
        eventually("the worker ended", || std::fs::read_link(&program).is_err().then_some(()));
    }
}

#[test]
#[ignore = "needs installed-sdk"]
fn silent_servers_share_one_delay_and_are_named() {
    let work = build("client");
    let server = work.serve("");
    let silent = [(); 10].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
    let addresses = silent.each_ref().map(|listener| listener.local_addr().unwrap().to_string());
    let listed: Vec<&str> = addresses.iter().chain([&server.address]).map(String::as_str).collect();
    let start = Instant::now();
    let outcome = work.with_servers(&listed, "").run("./client");
    assert!(start.elapsed() < Duration::from_secs(15), "one after another they would take 20 s");
    for address in &addresses {
        outcome
            .succeeds()
            .complains(&format!("{address} is skipped: it did not answer within 2 s"));
    }
}
