//! clrpcd's options, credentials and limits.

use crate::{build, wire};
use coprthr_tests::Work;
use coprthr_tests::remote::{eventually, memory_of};
use std::io::Write;
use std::net::TcpStream;

const SERVICE: &str = "/coprthr.clrpc.v1.Devices";

#[test]
#[ignore = "needs installed-sdk"]
fn a_wrong_command_line_names_its_fix() {
    let work = Work::with(&[]);
    work.run("clrpcd --help").succeeds().says("--make-credentials");
    for options in ["-x", "-a 127.0.0.1 -i lo", "-p 70000", "--max-memory lots", "--max-clients 0"]
    {
        work.run(&format!("clrpcd {options}")).exits(255);
    }
    work.run("clrpcd -p 0 -i absent0").exits(1).complains("no interface `absent0`");
    work.run("OCL_ICD_VENDORS=home clrpcd -p 0").exits(1).complains("no OpenCL device");
    work.run("trap '' XFSZ; ulimit -f 0; clrpcd --make-credentials k")
        .exits(1)
        .complains("cannot write");
    work.run("clrpcd --make-credentials k; stat -c %a k/*").succeeds().says("600\n600\n");
    work.run("clrpcd --make-credentials k").exits(1).complains("server.pem exists");
    work.run("clrpcd -p 0 --credentials k/client.pem").exits(1).complains("no PRIVATE KEY");
    work.run("chmod o+r k/*; clrpcd -p 0 --credentials k/server.pem")
        .exits(1)
        .complains("chmod o=");
    let server = work.serve("-i lo");
    let port = server.address.strip_prefix("127.0.0.1:").unwrap();
    work.run(&format!("clrpcd -p {port}")).exits(1).complains("cannot listen on");
}

#[test]
#[ignore = "needs installed-sdk"]
fn only_the_right_token_is_served_and_it_is_never_shown() {
    let work = build("client");
    let line = "clrpcd --make-credentials 'my é'; clrpcd --make-credentials other
        token='/BEGIN CLRPC/,$'; sed \"${token}d\" 'my é/client.pem' >none.pem
        { cat none.pem; sed -n \"${token}p\" other/client.pem; } >wrong.pem";
    work.run(line).succeeds();
    let server = work.serve("-d --credentials \"$HERE/my é/server.pem\"");
    let with = |file: &str| {
        work.with_servers(&[&server.address], &format!("credentials = \"../{file}\";"))
    };
    for (client, reason) in [
        (with("wrong.pem"), "the token is wrong or missing"),
        (with("none.pem"), "it has no CLRPC TOKEN V1 block"),
        (with("absent.pem"), "absent.pem: No such file"),
        (with("other/client.pem"), "TLS failed"),
        (work.through(&server), "name its client.pem"),
    ] {
        client.run("./client").exits(1).complains(&server.address).complains(reason);
        with("my é/client.pem").run("./client").passes();
    }
    work.through(&server).run("COPRTHR_CLRPC_CREDENTIALS='my é/client.pem' ./client").passes();

    let mut client =
        with("my é/client.pem").env("COPRTHR_CLMESG_LEVEL", "7").start("./client stay");
    let mut shown = client.wait_for("ready") + &server.process.log();
    for (process, file) in
        server.process.children().into_iter().flat_map(|id| [(id, "cmdline"), (id, "environ")])
    {
        shown += &std::fs::read_to_string(format!("/proc/{process}/{file}")).unwrap_or_default();
    }
    assert!(shown.contains("--role") && shown.contains("wrong or missing token"));
    let forms = work.run("t=$(tail -n 2 'my é/client.pem' | head -n 1); echo $t; echo $t | base64 -d | od -An -tx1 -w32 | tr -d ' '");
    assert_eq!(
        forms.stdout.lines().filter(|secret| secret.len() > 40 && !shown.contains(secret)).count(),
        2
    );
}

#[test]
#[ignore = "needs installed-sdk"]
fn junk_and_oversized_messages_leave_it_serving() {
    let work = build("client");
    let server = work.serve("");
    let mut witness = work.through(&server).start("./client stay");
    witness.wait_for("ready");
    let noise: Vec<u8> =
        (0..1u32 << 18).map(|n| (n.wrapping_mul(2_654_435_761) >> 24) as u8).collect();
    let after_preface = [b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", &noise[..]].concat();
    for junk in [&b""[..], b"GET / HTTP/1.1\r\n\r\n", &noise, &after_preface] {
        let _ = TcpStream::connect(&server.address).unwrap().write_all(junk);
    }
    for method in ["Describe", "Session", "Build", "Absent"] {
        // Each is refused without waiting for the rest.
        for body in [wire::prefix((64 << 20) + 1), [wire::prefix(99), vec![0xff; 99]].concat()] {
            assert_eq!(
                wire::call(&server.address, &format!("{SERVICE}/{method}"), &body, true),
                None
            );
        }
    }
    work.through(&server).run("./client long").passes();
    work.write("go", "");
    assert!(witness.wait().success() && !server.process.log().contains("died"));
}

#[test]
#[ignore = "needs installed-sdk"]
fn it_answers_health_checks_and_logs_json() {
    let work = Work::with(&[]);
    let log = work.start("clrpcd -p 0 --log-json").wait_for("listening");
    assert!(
        log.lines().all(|line| line.starts_with("{\"")) && log.contains(r#""max_clients":64"#),
        "{log}"
    );
    let server = work.serve("");
    let serving = [wire::prefix(2), vec![8, 1]].concat();
    let answer =
        wire::call(&server.address, "/grpc.health.v1.Health/Check", &wire::prefix(0), false);
    assert_eq!(answer, Some(serving));
}

#[test]
#[ignore = "needs installed-sdk"]
fn the_limits_on_clients_and_memory_hold() {
    use wire::field;
    let work = build("client");
    let server = work.serve("--max-clients 1 --max-memory 8MiB");
    let client = work.through(&server);
    let mut first = client.start("./client stay");
    first.wait_for("ready");
    client.run("./client").exits(1).complains("its limit of 1 clients (--max-clients)");
    work.write("go", "");
    assert!(first.wait().success());
    client.run("./client greedy").passes();

    // A client that does not keep count itself: it opens a lane, asks for 16 MiB, and reads them.
    let (allocate, read) = ([8, 1, 24, 0x80, 0x80, 0x80, 8], field(1, &[8, 1]));
    let requests = [field(2, &[]), field(3, &allocate), field(7, &read)]
        .map(|action| field(1, &action))
        .concat();
    let body = [wire::prefix(requests.len()), requests].concat();
    let answer = wire::call(&server.address, &format!("{SERVICE}/Session"), &body, true).unwrap();
    assert!(String::from_utf8_lossy(&answer).contains("8388608 bytes (--max-memory)"));
}

#[test]
#[ignore = "needs installed-sdk"]
fn a_large_transfer_needs_little_memory_beyond_its_buffer() {
    let work = build("client");
    let server = work.serve("");
    let mut client = work.through(&server).start("./client stream");
    client.wait_for("ready");
    for process in [client.id(), server.process.children()[0]] {
        let peak = memory_of(process, "VmHWM") >> 10;
        assert!((128..128 + 48).contains(&peak), "{peak} MiB");
    }
}

#[test]
#[ignore = "needs installed-sdk"]
fn fifty_clients_at_once_are_right_and_leave_nothing_behind() {
    let work = build("client");
    let server = work.serve("");
    // Fifty processes that start at once on a small machine can outlast the time for discovery.
    let join = |_| {
        let mut client = work.through(&server).start("./client stay");
        client.wait_for("ready");
        client
    };
    let listener = server.process.id();
    let level = || {
        eventually("the workers ended", || server.process.children().is_empty().then_some(()));
        (
            memory_of(listener, "RssAnon"),
            std::fs::read_dir(format!("/proc/{listener}/fd")).unwrap().count(),
        )
    };
    let before = level();
    let clients: Vec<_> = (0..50).map(join).collect();
    assert_eq!(server.process.children().len(), 50);
    work.write("go", "");
    for mut client in clients {
        assert!(client.wait().success() && client.log() == "ready\npassed\n", "{}", client.log());
    }
    let after = level();
    assert!(after.0 < before.0 + 512 && after.1 == before.1, "{before:?} {after:?}");
}
