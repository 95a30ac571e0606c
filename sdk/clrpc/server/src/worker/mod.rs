//! The process that serves one connection.
//!
//! Its first thread does the network's work and never calls a driver, so that it answers pings,
//! and sees its client leave, whatever a kernel does.

mod liveness;
mod outbox;
mod recordings;
mod service;
mod session;
mod stream;

use crate::access::Gate;
use crate::setup::{Setup, swap};
use anyhow::Result;
use coprthr_clrpc_protocol::Transport;
use coprthr_clrpc_protocol::framing::SESSION_PATH;
use coprthr_clrpc_protocol::limits::{
    HTTP_FRAME, HTTP_WINDOW, MAX_MESSAGE_BYTES, STRANGER_TIME, let_allocator_keep_chunks,
};
use coprthr_clrpc_protocol::v1::Description;
use coprthr_clrpc_protocol::v1::devices_server::{DevicesServer, SERVICE_NAME};
use hyper::body::Incoming;
use hyper_util::rt::{TokioExecutor, TokioIo};
use outbox::Outbox;
use prost::Message;
use service::Client;
use std::fs::File;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::time::Duration;
use tokio::io::AsyncReadExt;
use tokio::net::TcpStream;
use tokio::sync::watch;
use tokio::time::sleep;
use tokio_util::io::InspectReader;
use tonic::Status;
use tonic::codegen::Service;
use tonic_health::ServingStatus;
use tracing::{info, info_span, warn};

/// Time for a last message to leave.
const FAREWELL: Duration = Duration::from_millis(200);
const MAX_CALLS: u32 = 32;

pub fn run() -> Result<()> {
    let control = UnixStream::from(swap(std::io::stdin(), File::open("/dev/null")?.as_fd())?);
    let (printed, printer) = std::io::pipe()?;
    let socket = std::net::TcpStream::from(swap(std::io::stdout(), printer.as_fd())?);
    let setup = Setup::read(&control)?;
    // A port scan has gone by now.
    let Ok(peer) = socket.peer_addr() else { return Ok(()) };
    let _span = info_span!("client", %peer, pid = std::process::id()).entered();
    let gate = setup.access.gate(&socket)?;
    socket.set_nodelay(true)?;
    liveness::probe_when_idle(&socket)?;
    let_allocator_keep_chunks();
    control.set_nonblocking(true)?;

    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(async {
        let (mut from_listener, to_listener) = tokio::net::UnixStream::from_std(control)?.into_split();
        let (answer, answers) = watch::channel(None);
        let outbox = Arc::new(Outbox::new(printed)?);
        let description = Description::decode(&setup.description[..])?;
        let client =
            Arc::new(Client::new(description, outbox.clone(), to_listener, answers, setup.max_clients));
        let stop = async {
            while let Ok(byte) = from_listener.read_u8().await {
                answer.send_replace(Some(byte));
            }
            outbox.close(Status::unavailable("the server is shutting down"));
            sleep(FAREWELL).await;
        };
        let linger = async {
            sleep(STRANGER_TIME).await;
            if client.is_admitted() {
                std::future::pending().await
            }
        };
        let hearer = outbox.clone();
        let stream = TcpStream::from_std(socket.try_clone()?)?;
        let stream = InspectReader::new(stream, move |_: &[u8]| hearer.acknowledge());
        tokio::select! {
            () = stop => {}
            () = linger => {}
            () = liveness::vanished(&socket) => warn!(reason = "its machine does not answer", "dropped"),
            result = serve(stream, gate, client.clone()) => match result {
                Err(error) if !client.is_admitted() => warn!(error = format!("{error:#}"), "dropped"),
                _ => {}
            }
        }
        if client.is_admitted() {
            info!("left");
        }
        // SAFETY: the call has no preconditions. Exit handlers could wait for an endless kernel.
        unsafe { libc::_exit(0) }
    })
}

async fn serve(socket: impl Transport + 'static, gate: Gate, client: Arc<Client>) -> Result<()> {
    let transport: Box<dyn Transport> = match &gate {
        Gate::Token(credentials) => Box::new(credentials.acceptor()?.accept(socket).await?),
        Gate::Open | Gate::Shut(_) => Box::new(socket),
    };
    let devices = DevicesServer::from_arc(client.clone())
        .max_decoding_message_size(MAX_MESSAGE_BYTES)
        .max_encoding_message_size(MAX_MESSAGE_BYTES);
    let (reporter, health) = tonic_health::server::health_reporter();
    reporter.set_service_status(SERVICE_NAME, ServingStatus::Serving).await;
    let route = hyper::service::service_fn(move |request: hyper::Request<Incoming>| {
        let (mut devices, mut health, client) = (devices.clone(), health.clone(), client.clone());
        let is_health_check = request.uri().path().starts_with("/grpc.health.v1.");
        let refusal = if is_health_check { None } else { gate.refusal(request.headers()) };
        async move {
            if let Some(refusal) = refusal {
                return Ok(refusal.into_http());
            }
            match request.uri().path() {
                _ if is_health_check => health.call(request).await,
                SESSION_PATH => Ok(client
                    .open_session(request.into_body())
                    .await
                    .unwrap_or_else(Status::into_http)),
                _ => devices.call(request).await,
            }
        }
    });
    let mut http = hyper::server::conn::http2::Builder::new(TokioExecutor::new());
    http.initial_stream_window_size(HTTP_WINDOW)
        .initial_connection_window_size(HTTP_WINDOW)
        .max_frame_size(HTTP_FRAME)
        .max_concurrent_streams(MAX_CALLS);
    Ok(http.serve_connection(TokioIo::new(transport), route).await?)
}
