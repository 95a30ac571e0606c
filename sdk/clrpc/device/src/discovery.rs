//! Asking servers what they have. It starts no thread, since it may run in a constructor.

use crate::connection::Endpoint;
use crate::device::{Remote, RemoteDevice};
use crate::watchdog::Watchdog;
use coprthr_clrpc_protocol::v1::{DescribeRequest, Description};
use coprthr_opencl_config::{Config, Server};
use coprthr_opencl_driver::Platform;
use coprthr_support::clmesg;
use coprthr_support::sync::lock;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use tokio::time::{Instant, timeout_at};

/// For all servers together, with a margin below the two seconds that are promised.
const TIME: Duration = Duration::from_millis(1900);

static KNOWN: Mutex<Known> =
    Mutex::new(Known { servers: Vec::new(), is_by_call: false, is_published: false });

struct Known {
    servers: Vec<(Arc<Remote>, Description)>,
    /// Whether the program has named its own servers, which then replace those of `ocl.conf`.
    is_by_call: bool,
    is_published: bool,
}

/// Returns whether every server answered.
pub fn add(servers: Vec<Server>) -> bool {
    let mut known = lock(&KNOWN);
    if known.is_published {
        clmesg!(Error, "clrpc_connect must come before the first clGetPlatformIDs");
        return false;
    }
    let found = ask_all(&servers);
    let is_complete = found.len() == servers.len();
    known.servers.extend(found);
    known.is_by_call = true;
    is_complete
}

pub fn platforms() -> Vec<Platform> {
    let mut known = lock(&KNOWN);
    known.is_published = true;
    if !known.is_by_call {
        known.servers = ask_all(&Config::load().servers);
    }
    let of_server = |(remote, description): &(Arc<Remote>, Description)| {
        let all =
            (0..).zip(&description.platforms).filter(|(_, platform)| !platform.devices.is_empty());
        all.map(|(index, platform)| RemoteDevice::platform(remote, index, platform))
            .collect::<Vec<_>>()
    };
    known.servers.iter().flat_map(of_server).collect()
}

pub fn hang_up() {
    lock(&KNOWN).servers.iter().for_each(|(remote, _)| remote.hang_up());
}

/// Those that answer in time, in their order.
fn ask_all(servers: &[Server]) -> Vec<(Arc<Remote>, Description)> {
    let deadline = Instant::now() + TIME;
    let late = || "it did not answer within 2 s".to_owned();
    let Ok(runtime) = (tokio::runtime::Builder::new_current_thread().enable_all().build())
        .inspect_err(|error| clmesg!(Warning, "the CLRPC servers are skipped: {error}"))
    else {
        return Vec::new();
    };
    let start = |server| {
        let endpoint =
            if Instant::now() < deadline { Endpoint::resolve(server) } else { Err(late()) };
        runtime.spawn(async move {
            timeout_at(deadline, ask(endpoint?)).await.unwrap_or_else(|_| Err(late()))
        })
    };
    let questions: Vec<_> = servers.iter().map(start).collect();
    let answers = questions
        .into_iter()
        .map(|question| runtime.block_on(question).map_err(|error| error.to_string())?);
    let report = |(answer, server): (Result<_, String>, &Server)| {
        answer
            .inspect_err(|reason| {
                clmesg!(Warning, "the CLRPC server {server} is skipped: {reason}")
            })
            .ok()
    };
    answers.zip(servers).filter_map(report).collect()
}

async fn ask(endpoint: Endpoint) -> Result<(Arc<Remote>, Description), String> {
    let (channel, endpoint) = endpoint.connect(Watchdog::default()).await?;
    let description = channel.stub().describe(DescribeRequest {}).await;
    let description = description.map_err(|status| endpoint.explain_refusal(&status))?.into_inner();
    Ok((Arc::new(Remote::new(endpoint, description.max_memory_bytes)), description))
}
