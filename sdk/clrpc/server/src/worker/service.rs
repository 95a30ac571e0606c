//! The gRPC calls.

use super::outbox::{Outbox, Outgoing};
use super::session::Session;
use crate::cl::{self, Host};
use crate::setup::ADMITTED;
use coprthr_clrpc_protocol::framing::{CONTENT_TYPE, Receiver, Sender};
use coprthr_clrpc_protocol::v1::devices_server::Devices;
use coprthr_clrpc_protocol::v1::{
    BuildReply, BuildRequest, DescribeRequest, Description, SubGroupAnswer, SubGroupQuery,
};
use hyper::body::Incoming;
use hyper::header::HeaderValue;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use tokio::io::AsyncWriteExt;
use tokio::net::unix::OwnedWriteHalf;
use tokio::sync::{Mutex, OnceCell, watch};
use tonic::body::Body;
use tonic::{Request, Response, Status};
use tracing::{info, warn};

type Reply<T> = Result<Response<T>, Status>;

pub struct Client {
    description: Description,
    outbox: Arc<Outbox>,
    to_listener: Mutex<OwnedWriteHalf>,
    answers: watch::Receiver<Option<u8>>,
    max_clients: u16,
    has_asked: AtomicBool,
    has_session: AtomicBool,
    host: OnceCell<Arc<Host>>,
}

impl Client {
    pub fn new(
        description: Description,
        outbox: Arc<Outbox>,
        to_listener: OwnedWriteHalf,
        answers: watch::Receiver<Option<u8>>,
        max_clients: u16,
    ) -> Self {
        Self {
            description,
            outbox,
            to_listener: Mutex::new(to_listener),
            answers,
            max_clients,
            has_asked: AtomicBool::new(false),
            has_session: AtomicBool::new(false),
            host: OnceCell::new(),
        }
    }

    pub fn is_admitted(&self) -> bool {
        *self.answers.borrow() == Some(ADMITTED)
    }

    /// The Session call, which has framing of its own.
    pub async fn open_session(&self, requests: Incoming) -> Result<hyper::Response<Body>, Status> {
        let host = self.host().await?;
        if self.has_session.swap(true, Relaxed) {
            return Err(Status::already_exists("a connection has one session"));
        }
        let outbox = self.outbox.clone();
        let session = Session::new(host, outbox.clone(), self.description.max_memory_bytes);
        tokio::spawn(async move {
            let status = session.run(Receiver::new(requests)).await.err();
            status
                .iter()
                .for_each(|status| tracing::debug!(reason = status.message(), "session ended"));
            outbox.close(status.unwrap_or_else(|| Status::ok("")));
        });
        let mut response =
            hyper::Response::new(Body::new(Sender::new(Outgoing::from(self.outbox.clone()))));
        response.headers_mut().insert("content-type", HeaderValue::from_static(CONTENT_TYPE));
        Ok(response)
    }

    /// The first call takes one of the server's places, and loads the drivers.
    async fn host(&self) -> Result<Arc<Host>, Status> {
        let open = || async {
            if !self.has_asked.swap(true, Relaxed) {
                self.to_listener.lock().await.write_u8(0).await?;
            }
            let _ = self.answers.clone().wait_for(Option::is_some).await;
            if !self.is_admitted() {
                warn!(reason = "too many clients", "refused");
                return Err(Status::resource_exhausted(format!(
                    "the server has its limit of {} clients (--max-clients); try later",
                    self.max_clients
                )));
            }
            info!("joined");
            let description = self.description.clone();
            let host = with_driver(move || Host::open(&description)).await?;
            host.map(Arc::new).map_err(|failure| Status::failed_precondition(failure.reason))
        };
        self.host.get_or_try_init(open).await.cloned()
    }
}

#[tonic::async_trait]
impl Devices for Client {
    async fn describe(&self, _: Request<DescribeRequest>) -> Reply<Description> {
        Ok(Response::new(self.description.clone()))
    }

    async fn build(&self, request: Request<BuildRequest>) -> Reply<BuildReply> {
        let host = self.host().await?;
        with_driver(move || cl::build(&host, request.get_ref())).await.map(Response::new)
    }

    async fn query_sub_groups(&self, query: Request<SubGroupQuery>) -> Reply<SubGroupAnswer> {
        let (host, query) = (self.host().await?, query.into_inner());
        let answer = with_driver(move || host.program(query.program)?.sub_groups(&query)).await?;
        Ok(Response::new(match answer {
            Ok(sizes) => SubGroupAnswer { failure: None, sizes },
            Err(failure) => SubGroupAnswer { failure: Some(failure), sizes: Vec::new() },
        }))
    }
}

async fn with_driver<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Status> {
    tokio::task::spawn_blocking(work).await.map_err(|_| Status::internal("the server has a fault"))
}
