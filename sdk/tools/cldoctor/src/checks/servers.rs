//! The CLRPC servers of `ocl.conf`, asked through libclrpc as a program would.

use super::drivers::{State, Tried};
use crate::child::{Answered, Runner};
use crate::library;
use crate::probe::{Job, Platform, Refusal};
use crate::report::{Problem, Report, problem};
use coprthr_opencl_config::Server;
use coprthr_opencl_config::sources::{self, Driver, Origin};
use coprthr_support::config::MESSAGE_LEVELS;
use coprthr_support::message::Level;
use std::path::Path;

/// Returns libclrpc with the servers' platforms, if it loads.
pub fn check(servers: &[Server], runner: Runner, report: &mut Report) -> Option<Tried> {
    if servers.is_empty() {
        return None;
    }
    let names = sources::own_library("clrpc");
    let Some(library) = names.first().cloned() else {
        let cause = "ocl.conf lists CLRPC servers, and this installation has no libclrpc";
        let fix = "install an SDK that was configured with --enable-libclrpc";
        report.fault("libclrpc", problem("no-libclrpc", cause, fix));
        return None;
    };
    let asked = ask(&library, runner).map_err(|problem| report.fault("libclrpc", problem));
    let Answered { answer: platforms, log } = asked.ok()?;
    for server in servers {
        let warning = format!("the CLRPC server {server} is skipped: ");
        match log.iter().find_map(|line| line.split_once(&warning)) {
            Some((_, reason)) => report.fault(server, explain(server, reason)),
            None if MESSAGE_LEVELS > Level::Warning as u32 => report.ok(server, "it answers"),
            None => {
                let cause = "this SDK has no messages, so libclrpc cannot say whether it answers";
                let fix = "look for its devices below, or use an SDK without --enable-silent";
                report.warning(server, problem("server-unknown", cause, fix));
            }
        }
    }
    Some(Tried {
        driver: Driver { names, origin: Origin::Servers },
        state: State::Loaded { library, platforms },
        is_for_libocl: true,
        is_for_system: false,
    })
}

fn ask(library: &Path, runner: Runner) -> Result<Answered<Vec<Platform>>, Problem> {
    let fix = "check that the servers' names resolve, or set COPRTHR_CLRPC=0";
    let Answered { answer, log } =
        runner.run(&Job::ListDriver(library.into())).map_err(|death| death.explain(fix))?;
    let explained = match answer {
        Ok(answer) => return Ok(Answered { answer, log }),
        Err(Refusal::Unloadable(error)) => library::explain(library, &error),
        Err(Refusal::NotAnIcd) => None,
    };
    Err(explained
        .unwrap_or_else(|| problem("unloadable", "it is damaged", "install the SDK again")))
}

fn explain(server: &Server, reason: &str) -> Problem {
    if let Some((cause, fix)) = reason.split_once("; ").filter(|(cause, _)| cause.contains(" user"))
    {
        return problem("server-user", cause, fix);
    }
    if ["credentials", "token", "TLS", "cannot use"].iter().any(|word| reason.contains(word)) {
        let fix = "in ocl.conf, set credentials to the client.pem that was made with the server's \
            server.pem; leave it out if the server has none";
        return problem("server-credentials", reason, fix);
    }
    let Server { host, port, .. } = server;
    let fix = format!(
        "check the name {host}, that clrpcd runs there with -a ADDRESS -p {port}, \
        and that no firewall closes the port"
    );
    problem("server-unreachable", reason, fix)
}
