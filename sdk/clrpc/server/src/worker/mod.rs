//! The process that serves one connection.
//!
//! Its first thread does the network's work and never calls a driver, so that it answers pings,
//! and sees its client leave, whatever a kernel does.

mod lane;
mod outbox;
mod service;
mod session;

use crate::setup::{Setup, swap};
use anyhow::Result;
use coprthr_clrpc_protocol::Transport;
use coprthr_clrpc_protocol::credentials::Credentials;
use coprthr_clrpc_protocol::framing::SESSION_PATH;
use coprthr_clrpc_protocol::limits::{
    HTTP_FRAME, HTTP_WINDOW, MAX_MESSAGE_BYTES, let_allocator_keep_chunks,
};
use coprthr_clrpc_protocol::v1::Description;
use coprthr_clrpc_protocol::v1::devices_server::{DevicesServer, SERVICE_NAME};
use hyper::body::Incoming;
use hyper_util::rt::{TokioExecutor, TokioIo};
use outbox::Outbox;
use prost::Message;
use service::Client;
use socket2::{SockRef, TcpKeepalive};
use std::fs::File;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::time::Duration;
use tokio::io::AsyncReadExt;
use tokio::net::TcpStream;
use tokio::sync::watch;
use tokio::time::sleep;
use tonic::Status;
use tonic::codegen::Service;
use tonic_health::ServingStatus;
use tracing::{info, info_span, warn};

/// How long a connection may last without becoming a client.
const STRANGER_TIME: Duration = Duration::from_secs(10);
/// After this long without a sign of life from its machine, a client is taken to have left.
const SILENCE: Duration = Duration::from_secs(60);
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
    tune(&socket)?;
    let_allocator_keep_chunks();
    control.set_nonblocking(true)?;

    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(async {
        let (mut from_listener, to_listener) = tokio::net::UnixStream::from_std(control)?.into_split();
        let (answer, answers) = watch::channel(None);
        let credentials = setup.credentials.map(|text| Credentials::parse(text.as_bytes())).transpose()?;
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
        tokio::select! {
            () = stop => {}
            () = linger => {}
            result = serve(TcpStream::from_std(socket)?, credentials, client.clone()) => match result {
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

fn tune(socket: &std::net::TcpStream) -> std::io::Result<()> {
    socket.set_nodelay(true)?;
    // The system's probes, unlike pings, are answered for a program that a debugger has stopped.
    let probes = TcpKeepalive::new().with_time(SILENCE / 2).with_interval(SILENCE / 6);
    SockRef::from(socket).set_tcp_keepalive(&probes.with_retries(3))?;
    #[cfg(any(target_os = "linux", target_os = "android"))]
    SockRef::from(socket).set_tcp_user_timeout(Some(SILENCE))?;
    Ok(())
}

async fn serve(
    socket: TcpStream,
    credentials: Option<Credentials>,
    client: Arc<Client>,
) -> Result<()> {
    let transport: Box<dyn Transport> = match &credentials {
        Some(credentials) => Box::new(credentials.acceptor()?.accept(socket).await?),
        None => Box::new(socket),
    };
    let devices = DevicesServer::from_arc(client.clone())
        .max_decoding_message_size(MAX_MESSAGE_BYTES)
        .max_encoding_message_size(MAX_MESSAGE_BYTES);
    let (reporter, health) = tonic_health::server::health_reporter();
    reporter.set_service_status(SERVICE_NAME, ServingStatus::Serving).await;
    let route = hyper::service::service_fn(move |request: hyper::Request<Incoming>| {
        let (mut devices, mut health, client) = (devices.clone(), health.clone(), client.clone());
        let is_allowed = credentials
            .as_ref()
            .is_none_or(|credentials| credentials.has_signed(request.headers()));
        async move {
            match request.uri().path() {
                path if path.starts_with("/grpc.health.v1.") => health.call(request).await,
                _ if !is_allowed => {
                    warn!(reason = "wrong or missing token", "refused");
                    let reason = "the token is wrong or missing; use this server's client.pem";
                    Ok(Status::unauthenticated(reason).into_http())
                }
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
