//! Accepts connections, starts a worker for each, and counts the clients.

use crate::access::Access;
use crate::options::Options;
use crate::setup::{ADMITTED, FULL, Setup};
use anyhow::{Context, Result, ensure};
use coprthr_clrpc_protocol::v1::Description;
use opencl_sys::CL_DEVICE_GLOBAL_MEM_SIZE;
use prost::Message;
use std::net::SocketAddr;
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::time::Duration;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream, UnixStream};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, watch};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use tracing::{debug, info, warn};

/// Connections that are not yet clients. More wait in the system's backlog.
const MAX_UNADMITTED: usize = 128;
/// A client that has just left may still hold its place.
const WAIT_FOR_PLACE: Duration = Duration::from_secs(1);
const WAIT_FOR_WORKER: Duration = Duration::from_secs(2);

struct Shared {
    starter: Starter,
    setup: Vec<u8>,
    places: Semaphore,
    is_stopping: watch::Sender<bool>,
}

struct Starter {
    program: PathBuf,
    debug: bool,
    log_json: bool,
}

pub fn run(options: &Options) -> Result<()> {
    let address = options.socket_address()?;
    let access = options.access()?;
    let starter = Starter {
        program: std::env::current_exe()?,
        debug: options.debug,
        log_json: options.log_json,
    };
    let description = describe(&starter, options.max_memory)?;
    let setup = Setup {
        access,
        description: description.encode_to_vec(),
        max_clients: options.max_clients,
    };
    let shared = Arc::new(Shared {
        starter,
        setup: setup.encode()?,
        places: Semaphore::new(options.max_clients.into()),
        is_stopping: watch::Sender::new(false),
    });
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let listener = (TcpListener::bind(address).await)
            .with_context(|| format!("cannot listen on {address}"))?;
        setup.access.check_possible(address.ip())?;
        let stop = stop_signal()?;
        info!(
            address = %listener.local_addr()?,
            tls = matches!(setup.access, Access::Credentials(_)),
            serves = setup.access.whom(),
            max_clients = options.max_clients,
            max_memory = description.max_memory_bytes,
            "listening"
        );
        let mut workers = JoinSet::new();
        tokio::select! {
            () = stop => {}
            () = accept(listener, &shared, &mut workers) => {}
        }
        shared.is_stopping.send_replace(true);
        workers.join_all().await;
        info!("stopped");
        Ok(())
    })
}

/// Asked once, so that discovery never waits for a driver to start.
fn describe(starter: &Starter, max_memory: Option<u64>) -> Result<Description> {
    let output =
        starter.command("describer").stdin(Stdio::null()).stderr(Stdio::inherit()).output()?;
    ensure!(
        output.status.success(),
        "an OpenCL driver failed while it was loaded ({})",
        output.status
    );
    let mut description = Description::decode(&output.stdout[..])?;
    let devices = || description.platforms.iter().flat_map(|platform| &platform.devices);
    ensure!(
        devices().count() > 0,
        "there is no OpenCL device to offer; `clrpcd -d` shows where it looks"
    );
    for platform in &description.platforms {
        info!(name = platform.name, devices = platform.devices.len(), "platform");
    }
    let sizes = devices().filter_map(|device| device.number(CL_DEVICE_GLOBAL_MEM_SIZE));
    description.max_memory_bytes = max_memory.unwrap_or(sizes.fold(0, u64::saturating_add));
    Ok(description)
}

fn stop_signal() -> Result<impl Future<Output = ()>> {
    let (mut term, mut interrupt) =
        (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! {
            _ = term.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

async fn accept(listener: TcpListener, shared: &Arc<Shared>, workers: &mut JoinSet<()>) {
    let unadmitted = Arc::new(Semaphore::new(MAX_UNADMITTED));
    while let Ok(unadmitted_slot) = unadmitted.clone().acquire_owned().await {
        match listener.accept().await {
            Ok((socket, peer)) => {
                drop(workers.spawn(oversee(shared.clone(), socket, peer, unadmitted_slot)))
            }
            Err(error) => {
                warn!(%error, "cannot accept");
                sleep(Duration::from_millis(100)).await;
            }
        }
        while workers.try_join_next().is_some() {}
    }
}

async fn oversee(
    shared: Arc<Shared>,
    socket: TcpStream,
    peer: SocketAddr,
    unadmitted_slot: OwnedSemaphorePermit,
) {
    match shared.run_worker(socket, unadmitted_slot).await {
        Ok(status) if status.success() => debug!(%peer, "connection closed"),
        Ok(status) => warn!(%peer, status = status.to_string(), "worker died"),
        Err(error) => warn!(%peer, error = error.to_string(), "cannot run a worker"),
    }
}

impl Shared {
    async fn run_worker(
        &self,
        socket: TcpStream,
        unadmitted_slot: OwnedSemaphorePermit,
    ) -> std::io::Result<ExitStatus> {
        let (mut control, theirs) = UnixStream::pair()?;
        let theirs = theirs.into_std()?;
        theirs.set_nonblocking(false)?;
        let mut command = self.starter.command("worker");
        command.stdin(OwnedFd::from(theirs)).stdout(OwnedFd::from(socket.into_std()?));
        command.process_group(0);
        // The command goes at once, and with it this process's copy of the socket.
        let mut worker = tokio::process::Command::from(command).spawn()?;
        let group = worker.id().expect("it has not been waited for") as libc::pid_t;

        let mut is_stopping = self.is_stopping.subscribe();
        tokio::select! {
            _ = self.converse(&mut control, unadmitted_slot) => {}
            _ = is_stopping.wait_for(|&is_stopping| is_stopping) => {}
        }
        drop(control);
        let ended = timeout(WAIT_FOR_WORKER, worker.wait()).await;
        // SAFETY: the call has no preconditions. The group also holds the worker's compilers.
        unsafe { libc::killpg(group, libc::SIGKILL) };
        match ended {
            Ok(status) => status,
            Err(_) => worker.wait().await,
        }
    }

    /// Ends when the worker does.
    async fn converse(
        &self,
        control: &mut UnixStream,
        unadmitted_slot: OwnedSemaphorePermit,
    ) -> std::io::Result<u8> {
        control.write_all(&self.setup).await?;
        control.read_u8().await?;
        let place = timeout(WAIT_FOR_PLACE, self.places.acquire()).await;
        let _unadmitted_slot = place.is_err().then_some(unadmitted_slot);
        control.write_u8(if place.is_ok() { ADMITTED } else { FULL }).await?;
        control.read_u8().await
    }
}

impl Starter {
    fn command(&self, role: &str) -> Command {
        let mut command = Command::new(&self.program);
        // Machines that share an ocl.conf would otherwise offer each other's devices without end.
        command.args(["--role", role]).env("COPRTHR_CLRPC", "0");
        command.args(self.log_json.then_some("--log-json"));
        if self.debug {
            command.arg("--debug").env("COPRTHR_CLMESG_LEVEL", "7");
        }
        command
    }
}
