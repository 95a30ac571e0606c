//! The command line.

use crate::access::Access;
use crate::secrets;
use anyhow::{Context, Result, ensure};
use clap::{Parser, ValueEnum};
use coprthr_clrpc_protocol::peer::is_loopback;
use std::net::{SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

/// Offers this machine's OpenCL devices to other machines.
///
/// A client can run any code as the user that runs clrpcd. So it serves only that user, on
/// loopback, unless it is given --credentials or --insecure.
#[derive(Parser)]
#[command(name = "clrpcd", version, args_override_self = true)]
pub struct Options {
    /// The address to listen on
    #[arg(short, long, default_value = "127.0.0.1")]
    address: String,
    /// The port to listen on; 0 takes a free one
    #[arg(short, long, default_value_t = 2112)]
    port: u16,
    /// Listen on this interface's IPv4 address
    #[arg(short, long, conflicts_with = "address")]
    interface: Option<String>,
    /// Use TLS and demand the token, both from this server.pem
    #[arg(long, value_name = "FILE")]
    credentials: Option<PathBuf>,
    /// Serve whoever reaches the port, without credentials
    #[arg(long, conflicts_with = "credentials")]
    insecure: bool,
    /// Write a new server.pem and client.pem into this folder, and exit
    #[arg(long, value_name = "FOLDER", exclusive = true)]
    pub make_credentials: Option<PathBuf>,
    /// How many clients may use devices at once
    #[arg(long, value_name = "N", default_value_t = 64, value_parser = clap::value_parser!(u16).range(1..))]
    pub max_clients: u16,
    /// The most for one client's buffers and images, such as 8GiB [default: the devices' memory]
    #[arg(long, value_name = "SIZE", value_parser = memory_size)]
    pub max_memory: Option<u64>,
    /// Log one JSON object a line
    #[arg(long)]
    pub log_json: bool,
    /// Log more, and set the drivers' message level to 7
    #[arg(short, long)]
    pub debug: bool,
    #[arg(long, hide = true)]
    pub role: Option<Role>,
}

/// What the listening process starts this program as.
#[derive(Clone, Copy, ValueEnum)]
pub enum Role {
    Describer,
    Worker,
}

impl Options {
    /// Where to listen, if it is safe or the user insists.
    pub fn socket_address(&self) -> Result<SocketAddr> {
        let address = match &self.interface {
            Some(name) => {
                let all = if_addrs::get_if_addrs().context("cannot list the interfaces")?;
                let found = all.iter().find(|found| found.name == *name && found.ip().is_ipv4());
                let found =
                    found.with_context(|| format!("no interface `{name}` has an IPv4 address"))?;
                SocketAddr::new(found.ip(), self.port)
            }
            None => (self.address.trim_matches(['[', ']']), self.port)
                .to_socket_addrs()
                .ok()
                .and_then(|mut found| found.next())
                .with_context(|| format!("`{}` is not an address or a known host", self.address))?,
        };
        ensure!(
            is_loopback(address) || self.credentials.is_some() || self.insecure,
            "whoever reaches {address} could run any code here. Run `clrpcd --make-credentials FOLDER` \
             and give `--credentials FOLDER/server.pem`, or give `--insecure` on a network that you trust"
        );
        Ok(address)
    }

    pub fn access(&self) -> Result<Access> {
        Ok(match &self.credentials {
            Some(file) => Access::Credentials(secrets::read(file)?.to_pem()),
            None if self.insecure => Access::Anyone,
            None => Access::OwnUser,
        })
    }

    pub fn start_log(&self) {
        // Only our own events: the HTTP library's could show a token.
        let level = if self.debug { Level::DEBUG } else { Level::INFO };
        let log = tracing_subscriber::registry().with(Targets::new().with_target("clrpcd", level));
        let lines =
            tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_target(false);
        if self.log_json {
            log.with(lines.json().flatten_event(true).with_span_list(false)).init();
        } else {
            log.with(lines).init();
        }
    }
}

fn memory_size(text: &str) -> Result<u64, String> {
    let bytes = parse_size::Config::new().with_binary().parse_size(text).ok();
    bytes
        .filter(|&bytes| bytes >= 1 << 20)
        .ok_or("give a size of 1MiB or more, such as 8GiB".into())
}
