//! Each way in for another account of the machine is closed.

#![cfg(target_os = "linux")]

use coprthr_tests::accounts::{Accounts, OWNER, STRANGER};
use coprthr_tests::remote::eventually;
use coprthr_tests::{Platform, Work};
use std::io::Read;
use std::net::TcpListener;

fn with_client() -> Accounts {
    let accounts = Accounts::with(&["clrpc"]);
    accounts.owner.run("cc client.c $INC $LIB -locl -o client").prints("");
    accounts
}

fn with_lister() -> Accounts {
    let accounts = Accounts::with(&["loader"]);
    accounts.owner.run("cc platforms.c $LIB -locl -o platforms").prints("");
    accounts.stranger.run("cc -shared -fPIC twins.c -o twins.so").prints("");
    accounts
}

fn home(user: u32, file: &str) -> String {
    format!("home-{user}/{file}")
}

fn assert_serves_only_its_own_user(options: &str) {
    let Accounts { owner, stranger, root } = with_client();
    let mut server = owner.serve(options);
    owner.through(&server).run("./client").passes();
    for (other, user) in [(stranger, STRANGER), (root, 0)] {
        // As a client that does not ask whose the server is.
        let outcome = other.with_servers(&[&server.address], "insecure = true;").run("./client");
        outcome
            .exits(1)
            .complains(&format!("who runs it, not user {user}"))
            .complains("--credentials");
    }
    assert_eq!(server.process.wait_for("refused").matches("joined").count(), 1);
}

#[test]
#[ignore = "needs installed-sdk, root"]
fn a_plain_clrpcd_serves_only_its_own_user() {
    assert_serves_only_its_own_user("");
}

#[test]
#[ignore = "needs installed-sdk, root, ipv6"]
fn it_does_so_over_ipv6_too() {
    TcpListener::bind("[::1]:0").expect("this machine has no IPv6");
    assert_serves_only_its_own_user("-a ::1");
}

#[test]
#[ignore = "needs installed-sdk, root"]
fn credentials_or_insecure_let_another_user_in() {
    let Accounts { owner, stranger, .. } = with_client();
    owner.run("clrpcd --make-credentials keys; chmod o+r keys/client.pem").succeeds();
    let server = owner.serve("--credentials \"$HERE/keys/server.pem\"");
    stranger.through(&server).run("COPRTHR_CLRPC_CREDENTIALS=keys/client.pem ./client").passes();
    let server = owner.serve("--insecure");
    stranger.through(&server).run("./client").exits(1).complains("belongs to another user");
    stranger.through(&server).run("COPRTHR_CLRPC_INSECURE=1 ./client").passes();
    stranger.with_servers(&[&server.address], "insecure = true;").run("./client").passes();
}

#[test]
#[ignore = "needs installed-sdk, root"]
fn clrpcd_takes_no_credentials_that_another_user_could_choose() {
    let Accounts { owner, stranger, .. } = Accounts::with(&[]);
    stranger.run("mkdir -m 777 keys; mkfifo server.pem").succeeds();
    for options in ["--make-credentials keys", "-p 0 --credentials server.pem"] {
        owner.run(&format!("clrpcd {options}")).exits(1).complains("belongs to another user");
    }
}

#[test]
#[ignore = "needs installed-sdk, root"]
fn a_client_sends_nothing_to_another_users_port() {
    let Accounts { owner, .. } = with_client();
    // The test itself is the other user.
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    for host in ["127.0.0.1", "localhost", "0.0.0.0"] {
        let mut client = owner.with_servers(&[&format!("{host}:{port}")], "").start("./client");
        let mut received = Vec::new();
        listener.accept().unwrap().0.read_to_end(&mut received).unwrap();
        assert_eq!(received, [], "{host}");
        assert!(client.wait_for("it belongs to another user (0)").contains("insecure = true"));
    }
}

#[test]
#[ignore = "needs installed-sdk, root"]
fn cldoctor_says_whose_the_server_is() {
    let Accounts { owner, stranger, .. } = Accounts::with(&[]);
    let server = stranger.serve("");
    let outcome = owner.through(&server).run("cldoctor --json");
    outcome.exits(1).says("server-user").says(&format!("another user ({STRANGER})"));
}

#[test]
#[ignore = "needs installed-sdk, root, namespaces"]
fn a_server_that_cannot_tell_users_apart_does_not_start() {
    let Accounts { owner, .. } = Accounts::with(&[]);
    owner.run("unshare --user true").succeeds();
    // There every user, the server's own too, has the same id.
    let outcome = owner.on(Platform::Ours).run("unshare --user clrpcd -p 0");
    outcome.exits(1).complains("does not tell which user").complains("--make-credentials");
}

#[test]
#[ignore = "needs installed-sdk, root"]
fn another_users_ocl_conf_loads_nothing() {
    let Accounts { owner, stranger, root } = with_lister();
    let library = owner.path("twins.so");
    let text = format!("platforms = ({{ platform = \"x\"; lib = \"{}\" }})", library.display());
    let assert_unharmed = |work: &Work, reason: &str| {
        work.run("./platforms")
            .succeeds()
            .says("coprthr;")
            .never_mentions("one;")
            .complains(reason);
    };
    stranger.write("ocl.conf", &text);
    assert_unharmed(&owner, "it must be yours");
    // Services and containers often have a shared folder for a home.
    assert_unharmed(&owner.env("HOME", owner.path("")), "belongs to another user");

    root.run("mv ocl.conf part.conf").succeeds();
    owner.write(&home(OWNER, "ocl.conf"), "@include \"../part.conf\"");
    assert_unharmed(&owner, "belongs to another user");

    // A path in the user's own file does not lead into whatever folder they are in.
    owner.write(&home(OWNER, "ocl.conf"), "defaults = true; icd_dirs = [\"vendors\"]");
    stranger.write("vendors/twins.icd", library.as_os_str().as_encoded_bytes());
    owner.run("./platforms").prints("coprthr;Portable;");
}

#[test]
#[ignore = "needs installed-sdk, root"]
fn another_users_fifo_holds_up_no_loader() {
    let Accounts { owner, stranger, .. } = with_lister();
    stranger.run("mkdir vendors; mkfifo ocl.conf part.conf client.pem vendors/a.icd").succeeds();
    let fifo = "it is not a regular file";
    for (text, complaint) in [
        ("defaults = true", format!("./ocl.conf is ignored: {fifo}")),
        ("@include \"../part.conf\"", format!("part.conf: {fifo}")),
        ("defaults = true; icd_dirs = [\"../vendors\"]", format!("a.icd is skipped: {fifo}")),
        (
            "defaults = true; clrpc = { enable = true; credentials = \"../client.pem\"; servers = { url = \"127.0.0.1:0\" } }",
            format!("client.pem: {fifo}"),
        ),
    ] {
        owner.write(&home(OWNER, "ocl.conf"), text);
        owner.run("./platforms").succeeds().says("coprthr;").complains(&complaint);
    }
}

#[test]
#[ignore = "needs installed-sdk, root"]
fn only_a_file_serves_as_the_device_lock() {
    let Accounts { owner, stranger, .. } = Accounts::with(&[]);
    owner.write(
        "lock.c",
        "#include <coprthr.h>
        int main(void) { return coprthr_dopen(COPRTHR_DEVICE_CPU, COPRTHR_O_EXCLUSIVE) < 0; }",
    );
    owner.run("cc lock.c $INC $LIB -lcoprthr -o lock").prints("");
    let [owner, stranger] =
        [owner, stranger].map(|work| work.env("COPRTHR_LOCK_DIR", work.path("")));
    for plant in ["mkfifo", "mkdir", "ln -s fifo", "ln -s lock.c", "ln -s absent"] {
        stranger
            .run(&format!("rm -rf fifo coprthr-cpu.lock; mkfifo fifo; {plant} coprthr-cpu.lock"))
            .succeeds();
        owner.run("./lock").exits(1).complains("not a regular file").complains("COPRTHR_LOCK_DIR");
    }
    stranger.run("rm coprthr-cpu.lock; umask 077; ./lock").prints("");
    owner.run("./lock; test ! -e absent").prints("");
}

#[test]
#[ignore = "needs installed-sdk, root"]
fn no_tool_writes_through_another_users_link_or_into_their_fifo() {
    let Accounts { owner, stranger, .. } = Accounts::with(&["tools"]);
    let owner = owner.on(Platform::Ours);
    owner.run("echo mine >\"$HOME/notes\"; clcc -s shift.cl").succeeds();
    stranger.run(&format!("ln -s {} link; mkfifo fifo", home(OWNER, "notes"))).succeeds();
    for output in ["link", "fifo"] {
        for (line, status) in [
            (format!("clcc -s shift.cl -o {output}"), 255),
            (format!("clld shift.o -o {output}"), 255),
            (format!("cltrace -o {output} true"), 125),
            (format!("cltrace --timeline {output} true"), 125),
        ] {
            owner.run(&line).exits(status).complains("another user's");
        }
    }
    owner.run("cat \"$HOME/notes\"").prints("mine\n");
}

#[test]
#[ignore = "needs installed-sdk, root"]
fn the_tools_folders_are_private_whatever_the_umask() {
    let Accounts { owner, stranger, root } = Accounts::with(&["tools"]);
    let owner = owner.on(Platform::Ours);
    owner.run("umask 0; cltrace sh -c 'stat -c %a \"$CLTRACE_SESSION\"'").succeeds().says("700\n");
    owner
        .run("umask 0; cldebug -v0 -t . clcc shift.cl >/dev/null; stat -c %a xcl* | uniq")
        .prints("700\n");
    for other in [stranger, root] {
        other.run("cldebug -T . true; test -d xcl*").prints("");
    }
}

#[test]
#[ignore = "needs installed-sdk, root"]
fn a_process_that_outlives_cltrace_joins_no_other_users_session() {
    let Accounts { owner, stranger, .. } = with_lister();
    let [owner, stranger] = [owner, stranger].map(|work| work.env("TMPDIR", work.path("")));
    owner.run("echo mine >notes; cltrace sh -c 'export -p' >left-behind").succeeds();
    // A session that is open to all, under the old name, whose lines go to the owner's file.
    let line = "cltrace sh -c 'cp -R \"$CLTRACE_SESSION\" copy'; folder=$(. ./left-behind; echo \"$CLTRACE_SESSION\")
        mv copy \"$folder\"; chmod -R a+rwX \"$folder\"; ln -s \"$PWD/notes\" \"$folder/lines\"";
    stranger.run(line).succeeds();
    owner.run(". ./left-behind; ./platforms").succeeds().complains("is not its session");
    owner.run("cat notes").prints("mine\n");
}

#[test]
#[ignore = "needs installed-sdk, root"]
fn cltop_shows_no_other_users_process() {
    let Accounts { owner, stranger, .. } = with_client();
    let mut client = owner.on(Platform::Ours).start("./client stay");
    client.wait_for("ready");
    let shows_it = |work: &Work| {
        work.run("cltop --once").succeeds().stdout.contains(&format!("{} ", client.id()))
    };
    eventually("the owner saw it", || shows_it(&owner).then_some(()));
    assert!(!shows_it(&stranger));
}
