//! Reaching a server: TCP, perhaps TLS, and HTTP/2.

use crate::watchdog::{TIMEOUT, Watchdog};
use coprthr_clrpc_protocol::Transport;
use coprthr_clrpc_protocol::credentials::Credentials;
use coprthr_clrpc_protocol::framing::{CONTENT_TYPE, Receiver, SESSION_PATH, check_status};
use coprthr_clrpc_protocol::limits::{HTTP_FRAME, HTTP_WINDOW, MAX_MESSAGE_BYTES};
use coprthr_clrpc_protocol::peer::{self, Peer};
use coprthr_clrpc_protocol::v1::devices_client::DevicesClient;
use coprthr_opencl_config::Server;
use coprthr_support::trust::{open_regular, variable};
use hyper::body::Incoming;
use hyper::client::conn::http2::{Builder, SendRequest};
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use std::io;
use std::net::{SocketAddr, ToSocketAddrs};
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;
use tokio::io::BufWriter;
use tokio::net::TcpStream;
use tokio::task::JoinSet;
use tokio_util::io::InspectReader;
use tonic::body::Body;
use tonic::codegen::{BoxFuture, Service};
use tonic::{Code, Status};

pub type Stub = DevicesClient<Channel>;

/// A ping may wait behind data for any time, so [`Watchdog`] judges the silence, not HTTP/2.
const PING_TIME: Duration = Duration::from_secs(365 * 86_400);
/// How long to wait before looking again for the process that accepts a connection.
const ACCEPT_TIME: Duration = Duration::from_millis(1);

const HOW_TO_INSIST: &str = "name its client.pem as `credentials` in ocl.conf, or, if you trust \
    every user of this machine, set `insecure = true` there or COPRTHR_CLRPC_INSECURE=1";

#[derive(Clone)]
pub struct Endpoint {
    /// As the user wrote it.
    pub name: String,
    addresses: Vec<SocketAddr>,
    credentials: Option<Arc<Credentials>>,
    /// Whether a server on loopback must be this user's own.
    checks_owner: bool,
}

#[derive(Clone)]
pub struct Channel {
    sender: SendRequest<Body>,
    credentials: Option<Arc<Credentials>>,
}

impl Endpoint {
    pub fn resolve(server: &Server) -> Result<Self, String> {
        let file = server
            .credentials
            .clone()
            .or_else(|| variable("COPRTHR_CLRPC_CREDENTIALS").map(Into::into));
        let credentials = file.map(|file| {
            (open_regular(&file).map_err(Into::into).and_then(Credentials::read))
                .map_err(|error| format!("cannot use {}: {error}", file.display()))
        });
        let credentials = credentials.transpose()?.map(Arc::new);
        let addresses =
            (&*server.host, server.port).to_socket_addrs().map_err(|error| error.to_string())?;
        let is_insecure = server.is_insecure
            || variable("COPRTHR_CLRPC_INSECURE").is_some_and(|value| value == "1");
        Ok(Self {
            name: server.to_string(),
            addresses: addresses.collect(),
            checks_owner: credentials.is_none() && !is_insecure,
            credentials,
        })
    }

    /// Also returns the address that answered, which later connections must use: a name may stand
    /// for several machines.
    pub async fn connect(&self, watchdog: Watchdog) -> Result<(Channel, Self), String> {
        let socket = self.first_to_answer().await?;
        let address = socket.peer_addr().map_err(|error| error.to_string())?;
        // Small writes then go through `send`, which raises no SIGPIPE on the program's thread.
        let socket = BufWriter::new(socket);
        let socket = InspectReader::new(socket, move |_: &[u8]| watchdog.reset());
        let transport: Box<dyn Transport> = match &self.credentials {
            Some(credentials) => Box::new(credentials.secure(socket).await.map_err(|error| {
                format!("TLS failed ({error}); does the server run with the server.pem that belongs to these credentials?")
            })?),
            None => Box::new(socket),
        };
        let mut http = Builder::new(TokioExecutor::new());
        http.timer(TokioTimer::new())
            .keep_alive_interval(*TIMEOUT / 5)
            .keep_alive_timeout(PING_TIME)
            .initial_stream_window_size(HTTP_WINDOW)
            .initial_connection_window_size(HTTP_WINDOW)
            .max_frame_size(HTTP_FRAME);
        let (sender, connection) =
            http.handshake(TokioIo::new(transport)).await.map_err(|error| causes(&error))?;
        tokio::spawn(connection);
        let channel = Channel { sender, credentials: self.credentials.clone() };
        Ok((channel, Self { addresses: vec![address], ..self.clone() }))
    }

    /// Why the first call on a connection failed.
    pub fn explain_refusal(&self, status: &Status) -> String {
        match status.code() {
            Code::Unimplemented => "it does not speak version 1 of CLRPC".into(),
            _ if is_from_transport(status) && self.credentials.is_none() => format!(
                "it hung up ({}); if it has credentials, name its client.pem as `credentials` in ocl.conf",
                explain(status)
            ),
            _ => explain(status),
        }
    }

    async fn first_to_answer(&self) -> Result<TcpStream, String> {
        let attempt = |&address| reach(address, self.checks_owner);
        let mut attempts: JoinSet<_> = self.addresses.iter().map(attempt).collect();
        let mut failure = io::Error::from(io::ErrorKind::AddrNotAvailable);
        while let Some(attempt) = attempts.join_next().await {
            match attempt.unwrap_or_else(|error| Err(error.into())) {
                Ok(socket) => return Ok(socket),
                // A server of the wrong user says more than an address that has none.
                Err(_) if failure.kind() == io::ErrorKind::PermissionDenied => {}
                Err(error) => failure = error,
            }
        }
        Err(failure.to_string())
    }
}

async fn reach(address: SocketAddr, checks_owner: bool) -> io::Result<TcpStream> {
    let socket = TcpStream::connect(address).await?;
    socket.set_nodelay(true)?;
    if checks_owner && peer::is_loopback(socket.peer_addr()?) {
        check_owner(&socket).await?;
    }
    Ok(socket)
}

/// Any user can listen on a free port of loopback, and would get the program's data and sources.
async fn check_owner(socket: &TcpStream) -> io::Result<()> {
    let mut pause = ACCEPT_TIME;
    let reason = loop {
        match peer::identify(socket.local_addr()?, socket.peer_addr()?) {
            Ok(Peer::SameUser) => return Ok(()),
            Ok(Peer::OtherUser(user)) => break format!("it belongs to another user ({user})"),
            Ok(Peer::Nobody) => tokio::time::sleep(pause).await,
            Err(error) => break format!("this system does not tell which user runs it ({error})"),
        }
        pause = (2 * pause).min(50 * ACCEPT_TIME);
    };
    Err(io::Error::new(io::ErrorKind::PermissionDenied, format!("{reason}; {HOW_TO_INSIST}")))
}

impl Channel {
    pub fn stub(&self) -> Stub {
        DevicesClient::with_origin(self.clone(), self.uri(""))
            .max_decoding_message_size(MAX_MESSAGE_BYTES)
            .max_encoding_message_size(MAX_MESSAGE_BYTES)
    }

    pub async fn open_session(&mut self, requests: Body) -> Result<Receiver, Status> {
        let request = hyper::Request::post(self.uri(SESSION_PATH));
        let request = request.header("content-type", CONTENT_TYPE).header("te", "trailers");
        let response = self.call(request.body(requests).expect("the headers are fixed")).await;
        let response = response.map_err(|error| Status::from_error(error.into()))?;
        check_status(response.headers())?;
        Ok(Receiver::new(response.into_body()))
    }

    fn uri(&self, path: &str) -> hyper::Uri {
        let scheme = if self.credentials.is_some() { "https" } else { "http" };
        format!("{scheme}://clrpcd{path}").parse().expect("the address is fixed")
    }
}

impl Service<hyper::Request<Body>> for Channel {
    type Response = hyper::Response<Incoming>;
    type Error = hyper::Error;
    type Future = BoxFuture<Self::Response, Self::Error>;

    fn poll_ready(&mut self, context: &mut Context) -> Poll<Result<(), Self::Error>> {
        self.sender.poll_ready(context)
    }

    fn call(&mut self, mut request: hyper::Request<Body>) -> Self::Future {
        if let Some(credentials) = &self.credentials {
            credentials.sign(request.headers_mut());
        }
        Box::pin(self.sender.send_request(request))
    }
}

/// As opposed to something that the server said.
pub fn is_from_transport(status: &Status) -> bool {
    std::error::Error::source(status).is_some()
}

pub fn explain(status: &Status) -> String {
    std::error::Error::source(status).map_or_else(|| status.message().into(), causes)
}

/// The innermost, which is the one that says something.
fn causes(error: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error).to_string()
}
