//! The `remote` group: CLRPC beside PoCL's remote driver, on loopback.
//!
//! PoCL's server listens on every address and takes no credentials, so the whole comparison runs
//! in a network namespace of its own.

use crate::driver::{Driver, Role};
use crate::job::{EXACT, check};
use crate::measure::{Sampler, median_time};
use crate::report::Report;
use crate::rows::{Measure, Row};
use crate::session::Session;
use crate::worker;
use anyhow::{Context, Result, ensure};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;
use tempfile::TempDir;

pub const GROUP: &str = "remote";

pub static ROWS: &[Row] = &[
    Row { name: "remote_launch_one", group: GROUP, measure: Measure::TinyLaunches(1) },
    Row { name: "remote_launch_10k", group: GROUP, measure: Measure::TinyLaunches(10_000) },
    Row { name: "remote_read_64_b", group: GROUP, measure: Measure::Read(64) },
    Row { name: "remote_read_1_mib", group: GROUP, measure: Measure::Read(1 << 20) },
    Row { name: "remote_read_64_mib", group: GROUP, measure: Measure::Read(64 << 20) },
    Row { name: "remote_write_1_mib", group: GROUP, measure: Measure::Own(|| write(1 << 20)) },
    Row { name: "remote_write_64_mib", group: GROUP, measure: Measure::Own(|| write(64 << 20)) },
];

/// Set in the copy of this program that runs in the namespace.
const ISOLATED: &str = "COPRTHR_BENCH_ISOLATED";

/// The servers, which end when this does.
struct Servers {
    sdk: PathBuf,
    running: Vec<Child>,
    scratch: TempDir,
}

pub fn compare(rows: &[&Row], sdk: &Path, peers: &[PathBuf], rounds: u32) -> Result<()> {
    if std::env::var_os(ISOLATED).is_none() {
        let mut unshare = Command::new("unshare");
        unshare.args([
            "--map-root-user",
            "--net",
            "sh",
            "-ec",
            r#"ip link set lo up; exec "$@""#,
            "sh",
        ]);
        unshare.arg(std::env::current_exe()?).args(std::env::args_os().skip(1)).env(ISOLATED, "1");
        let status = unshare.status().context("the remote rows need Linux's `unshare`")?;
        ensure!(
            status.success(),
            "the remote rows failed; they need `ip`, and user namespaces or root"
        );
        return Ok(());
    }
    let mut servers =
        Servers { sdk: sdk.canonicalize()?, running: Vec::new(), scratch: tempfile::tempdir()? };
    let own = servers.sdk.join("etc/OpenCL/vendors");
    let mut drivers =
        vec![servers.clrpcd("coprthr", &own, false)?, servers.clrpcd("with TLS", &own, true)?];
    for prefix in peers.iter().filter(|prefix| prefix.join("bin/pocld").exists()) {
        let vendors = prefix.canonicalize()?.join("etc/OpenCL/vendors");
        drivers.extend([
            servers.clrpcd("over pocl", &vendors, false)?,
            servers.pocld(prefix, &vendors)?,
        ]);
    }
    let mut report = Report::new(&drivers);
    for row in rows {
        report.add(row, worker::compare(row, &drivers, rounds));
    }
    report.finish()
}

fn write(bytes: usize) -> Result<Sampler> {
    let session = Session::open()?;
    let host: Vec<u32> = (0..bytes as u32 / 4).collect();
    let buffer = session.buffer(&vec![0u8; bytes])?;
    session.write(buffer, &host)?;
    check(&session.read::<u32>(buffer)?, EXACT, |index| index as u32)?;
    Ok(Box::new(move || median_time(|| session.write(buffer, &host))))
}

impl Servers {
    fn clrpcd(&mut self, name: &str, vendors: &Path, has_tls: bool) -> Result<Driver> {
        let (port, program) = (self.next_port(), self.sdk.join("bin/clrpcd"));
        let home = self.scratch.path().join(port.to_string());
        std::fs::create_dir(&home)?;
        let (mut server, mut credentials) = (Command::new(&program), "");
        if has_tls {
            let made = Command::new(&program).arg("--make-credentials").arg(&home).output()?;
            ensure!(made.status.success(), "clrpcd made no credentials");
            server.arg("--credentials").arg(home.join("server.pem"));
            credentials = r#"credentials = "client.pem";"#;
        }
        let servers = format!(r#"servers = ({{ url = "127.0.0.1:{port}" }})"#);
        std::fs::write(
            home.join("ocl.conf"),
            format!(r#"clrpc = {{ enable = "yes"; {credentials} {servers} }}"#),
        )?;
        self.start(server, port, vendors)?;
        let description = format!("clrpcd, serving the driver in {}", vendors.display());
        let library = self.sdk.join("lib/libclrpc.so");
        Driver::of_library(name, description, Role::Ours, &library, vec![("HOME", home.into())])
    }

    fn pocld(&mut self, prefix: &Path, vendors: &Path) -> Result<Driver> {
        let port = self.next_port();
        let mut server = Command::new(prefix.join("bin/pocld"));
        server.args(["-a", "127.0.0.1"]);
        self.start(server, port, vendors)?;
        let variables: Vec<(_, OsString)> = vec![
            ("POCL_DEVICES", "remote".into()),
            ("POCL_REMOTE0_PARAMETERS", format!("127.0.0.1:{port}/0").into()),
        ];
        let library = std::fs::read_to_string(vendors.join("pocl.icd"))?;
        let description = format!("pocld, serving the driver in {}", vendors.display());
        Driver::of_library("pocld", description, Role::Peer, Path::new(library.trim()), variables)
    }

    /// The namespace is empty, and PoCL takes a few ports after the one that it is given.
    fn next_port(&self) -> u16 {
        10_000 + 10 * self.running.len() as u16
    }

    fn start(&mut self, mut server: Command, port: u16, vendors: &Path) -> Result<()> {
        server
            .args(["-p", &port.to_string()])
            .env("OCL_ICD_VENDORS", vendors)
            .env_remove("OCL_ICD_FILENAMES");
        crate::driver::set_cache(&mut server, self.scratch.path());
        server.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        let program = server.get_program().display().to_string();
        self.running.push(server.spawn().with_context(|| format!("cannot start {program}"))?);
        let is_listening = |_| {
            std::thread::sleep(Duration::from_millis(100));
            std::fs::read_to_string("/proc/net/tcp")
                .is_ok_and(|table| table.contains(&format!(":{port:04X} ")))
        };
        ensure!((0..300).any(is_listening), "{program} did not start to listen");
        Ok(())
    }
}

impl Drop for Servers {
    fn drop(&mut self) {
        for server in &mut self.running {
            let _ = server.kill().and_then(|()| server.wait());
        }
    }
}
