//! Reaching a server: TCP, perhaps TLS, and HTTP/2.

use coprthr_base::clmesg;
use coprthr_clrpc_protocol::Transport;
use coprthr_clrpc_protocol::credentials::Credentials;
use coprthr_clrpc_protocol::framing::{CONTENT_TYPE, Receiver, SESSION_PATH, check_status};
use coprthr_clrpc_protocol::limits::{HTTP_FRAME, HTTP_WINDOW, MAX_MESSAGE_BYTES};
use coprthr_clrpc_protocol::v1::devices_client::DevicesClient;
use coprthr_ocl_common::config::{Server, variable};
use coprthr_runtime::lock;
use hyper::body::Incoming;
use hyper::client::conn::http2::{Builder, SendRequest};
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use std::net::{SocketAddr, ToSocketAddrs};
use std::sync::{Arc, LazyLock, Mutex};
use std::task::{Context, Poll};
use std::time::{Duration, Instant};
use tokio::io::BufWriter;
use tokio::net::TcpStream;
use tokio::task::JoinSet;
use tokio_util::io::InspectReader;
use tonic::body::Body;
use tonic::codegen::{BoxFuture, Service};
use tonic::{Code, Status};

pub type Stub = DevicesClient<Channel>;

/// How long a server may be silent before it counts as lost.
pub static PATIENCE: LazyLock<Duration> = LazyLock::new(|| {
    let seconds = variable("COPRTHR_CLRPC_TIMEOUT").and_then(|text| {
        let seconds = text.to_str().and_then(|text| text.trim().parse().ok());
        let seconds = seconds.filter(|seconds| (1..=86_400).contains(seconds));
        if seconds.is_none() {
            clmesg!(
                Warning,
                "COPRTHR_CLRPC_TIMEOUT={} is ignored: give 1 to 86400 seconds",
                text.display()
            );
        }
        seconds
    });
    Duration::from_secs(seconds.unwrap_or(10))
});

#[derive(Clone)]
pub struct Endpoint {
    /// As the user wrote it.
    pub name: String,
    addresses: Vec<SocketAddr>,
    credentials: Option<Arc<Credentials>>,
    last_heard: Arc<Mutex<Instant>>,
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
            Credentials::read(&file)
                .map_err(|error| format!("cannot use {}: {error}", file.display()))
        });
        let credentials = credentials.transpose()?.map(Arc::new);
        let addresses =
            (&*server.host, server.port).to_socket_addrs().map_err(|error| error.to_string())?;
        Ok(Self {
            name: server.to_string(),
            addresses: addresses.collect(),
            credentials,
            last_heard: Arc::new(Mutex::new(Instant::now())),
        })
    }

    /// Also returns the address that answered, which later connections must use: a name may stand
    /// for several machines.
    pub async fn connect(&self) -> Result<(Channel, Self), String> {
        let socket = self.first_to_answer().await.map_err(|error| error.to_string())?;
        let address = socket.peer_addr().map_err(|error| error.to_string())?;
        // Small writes then go through `send`, which raises no SIGPIPE on the program's thread.
        let socket = BufWriter::new(socket);
        let last_heard = Arc::new(Mutex::new(Instant::now()));
        let heard = last_heard.clone();
        let socket = InspectReader::new(socket, move |_: &[u8]| *lock(&heard) = Instant::now());
        let transport: Box<dyn Transport> = match &self.credentials {
            Some(credentials) => Box::new(credentials.secure(socket).await.map_err(|error| {
                format!("TLS failed ({error}); does the server run with the server.pem that belongs to these credentials?")
            })?),
            None => Box::new(socket),
        };
        let mut http = Builder::new(TokioExecutor::new());
        http.timer(TokioTimer::new())
            .keep_alive_interval(*PATIENCE / 5)
            .keep_alive_timeout(*PATIENCE * 4 / 5)
            .initial_stream_window_size(HTTP_WINDOW)
            .initial_connection_window_size(HTTP_WINDOW)
            .max_frame_size(HTTP_FRAME);
        let (sender, connection) =
            http.handshake(TokioIo::new(transport)).await.map_err(|error| causes(&error))?;
        tokio::spawn(connection);
        let channel = Channel { sender, credentials: self.credentials.clone() };
        Ok((channel, Self { addresses: vec![address], last_heard, ..self.clone() }))
    }

    /// To a call, a connection that was given up looks like one that was closed.
    pub fn has_been_silent(&self) -> bool {
        lock(&self.last_heard).elapsed() >= *PATIENCE * 4 / 5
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

    async fn first_to_answer(&self) -> std::io::Result<TcpStream> {
        let mut attempts: JoinSet<_> =
            self.addresses.iter().copied().map(TcpStream::connect).collect();
        let mut outcome = Err(std::io::ErrorKind::AddrNotAvailable.into());
        while outcome.is_err()
            && let Some(attempt) = attempts.join_next().await
        {
            outcome = attempt?;
        }
        outcome.and_then(|socket: TcpStream| socket.set_nodelay(true).map(|()| socket))
    }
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
