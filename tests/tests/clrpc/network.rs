//! Servers on other machines, which are network namespaces joined by virtual cables.

use crate::build;
use coprthr_tests::remote::{Background, Server, signal};
use coprthr_tests::{Platform, Work};

/// A network namespace. It lasts as long as the process that holds it.
struct Machine(Background);

/// A client's machine with a cable to each server's. The machine that runs the tests has none.
struct Cluster {
    work: Work,
    client: Machine,
    machines: Vec<Machine>,
}

impl Machine {
    fn new(work: &Work) -> Self {
        let mut holder = work.start("unshare --net sh -c 'echo made; exec sleep 900'");
        holder.wait_for("made");
        Self(holder)
    }

    fn inside(&self, line: &str) -> String {
        format!("nsenter --net --target {} {line}", self.0.id())
    }
}

impl Cluster {
    fn new(work: &Work, servers: usize) -> Self {
        let probe = work.run("unshare --net ip link add name one type veth peer name two");
        assert_eq!(probe.status, 0, "network namespaces cannot be made here: {}", probe.stderr);
        let (client, machines) =
            (Machine::new(work), Vec::from_iter((0..servers).map(|_| Machine::new(work))));
        for (number, machine) in machines.iter().enumerate() {
            let lines = [
                client.inside(&format!(
                    "ip link add name to{number} up type veth peer name cable netns {}",
                    machine.0.id()
                )),
                client.inside(&format!("ip address add 198.18.{number}.1/24 dev to{number}")),
                machine.inside(&format!("ip address add 198.18.{number}.2/24 dev cable")),
                machine.inside("ip link set cable up"),
            ];
            work.run(&lines.join("\n")).succeeds();
        }
        work.run("clrpcd --make-credentials .").succeeds();
        Self { work: work.clone(), client, machines }
    }

    fn serve(&self, machine: &Machine, options: &str) -> Server {
        self.work
            .on(Platform::Ours)
            .start_server(&machine.inside(&format!("clrpcd -i cable {options}")))
    }

    /// Returns what `three.c` said, when its second server was taken away by `harm`.
    fn lose_one(&self, harm: impl FnOnce(&Server)) -> String {
        let serve = |machine| self.serve(machine, "--credentials \"$HERE/server.pem\"");
        let servers: Vec<_> = self.machines.iter().map(serve).collect();
        let hosts: Vec<_> =
            servers.iter().map(|server| server.address.strip_suffix(":2112").unwrap()).collect();
        let client = self.work.with_servers(&hosts, "credentials = \"../client.pem\";");
        let mut program = client.start(&self.client.inside("./three"));
        assert_eq!(program.wait_for("ready"), "ready\n");
        harm(&servers[1]);
        self.work.write("go", "");
        let log = program.wait_for("passed");
        assert_eq!(log.matches("] clmesg ERROR: the CLRPC server").count(), 1, "{log}");
        assert!(log.contains("the CLRPC server 198.18.1.2:2112 is lost"), "{log}");
        log
    }
}

fn seconds_to_error(log: &str) -> u32 {
    log.split("the error took ").nth(1).unwrap().split(' ').next().unwrap().parse().unwrap()
}

#[test]
#[ignore = "needs installed-sdk, root, namespaces"]
fn stdnpu_spans_three_servers_and_goes_on_when_one_is_killed() {
    let cluster = Cluster::new(&build("three"), 3);
    let log = cluster.lose_one(|server| {
        let workers = server.process.children();
        workers.into_iter().chain([server.process.id()]).for_each(|id| signal(id, "KILL"));
    });
    assert!(log.contains("it hung up"), "{log}");
}

#[test]
#[ignore = "needs installed-sdk, root, namespaces"]
fn stdnpu_goes_on_when_one_servers_packets_are_dropped() {
    let cluster = Cluster::new(&build("three"), 3);
    let log = cluster.lose_one(|_| {
        cluster
            .work
            .run(&cluster.machines[1].inside("ip route add blackhole 198.18.1.1"))
            .succeeds();
    });
    // Ten, and a little for whole seconds and a busy machine.
    assert!(log.contains("it was silent for 10 s") && seconds_to_error(&log) <= 13, "{log}");
}

#[test]
#[ignore = "needs installed-sdk, root, namespaces"]
fn another_address_than_loopback_needs_credentials_or_insecure() {
    let cluster = Cluster::new(&build("client"), 1);
    let Cluster { work, client, machines } = &cluster;
    for options in ["-i cable", "-a 0.0.0.0", "-a ::"] {
        let refusal = work.run(&machines[0].inside(&format!("clrpcd {options}")));
        refusal.exits(1).complains("--make-credentials").complains("--insecure");
    }
    let server = cluster.serve(&machines[0], "--insecure");
    let outcome =
        work.with_servers(&["198.18.0.3", &server.address], "").run(&client.inside("./client"));
    outcome.succeeds().complains("198.18.0.3:2112 is skipped");
}

#[test]
#[ignore = "needs installed-sdk, slow-tier, root, namespaces"]
fn a_worker_ends_when_its_clients_machine_vanishes_with_data_on_its_way() {
    let cluster = Cluster::new(&build("client"), 1);
    let Cluster { work, client, machines } = &cluster;
    let mut server = cluster.serve(&machines[0], "--insecure");
    let mut program = work.through(&server).start(&client.inside("./client pause"));
    program.wait_for("ready");
    work.run(&client.inside("ip route add blackhole 198.18.0.2")).succeeds();
    server.process.wait_for("its machine does not answer");
}
