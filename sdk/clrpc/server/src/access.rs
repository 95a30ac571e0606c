//! Whom the server serves.

use anyhow::{Context, Result, ensure};
use coprthr_clrpc_protocol::credentials::Credentials;
use coprthr_clrpc_protocol::peer::{self, Peer};
use hyper::HeaderMap;
use serde::{Deserialize, Serialize};
use std::net::{IpAddr, TcpListener, TcpStream};
use tonic::Status;
use tracing::warn;

#[derive(Serialize, Deserialize)]
pub enum Access {
    OwnUser,
    /// As PEM text.
    Credentials(String),
    Anyone,
}

/// What an [`Access`] means for one connection.
pub enum Gate {
    Open,
    Token(Credentials),
    /// With who is at the other end.
    Shut(String),
}

impl Access {
    /// For the log.
    pub fn whom(&self) -> &'static str {
        match self {
            Self::OwnUser => "its own user",
            Self::Credentials(_) => "holders of client.pem",
            Self::Anyone => "anyone",
        }
    }

    /// A server that could not recognise its user would serve nobody, and should say so now.
    pub fn check_possible(&self, address: IpAddr) -> Result<()> {
        let Self::OwnUser = self else { return Ok(()) };
        let recognise_self = || {
            let listener = TcpListener::bind((address, 0))?;
            let _caller = TcpStream::connect(listener.local_addr()?)?;
            ensure!(peer_of(&listener.accept()?.0)? != Peer::Nobody, "it lists no sockets");
            Ok(())
        };
        recognise_self().context(
            "run `clrpcd --make-credentials FOLDER` and give `--credentials FOLDER/server.pem`, \
             since this system does not tell which user a client is",
        )
    }

    pub fn gate(&self, socket: &TcpStream) -> Result<Gate> {
        Ok(match self {
            Self::Anyone => Gate::Open,
            Self::Credentials(text) => Gate::Token(Credentials::parse(text.as_bytes())?),
            Self::OwnUser => match peer_of(socket) {
                Ok(Peer::SameUser) => Gate::Open,
                Ok(Peer::OtherUser(user)) => Gate::Shut(format!("user {user}")),
                Ok(Peer::Nobody) => Gate::Shut("an unknown user".into()),
                Err(error) => Gate::Shut(format!("an unknown user ({error})")),
            },
        })
    }
}

impl Gate {
    /// Why the call that has these headers is not served.
    pub fn refusal(&self, headers: &HeaderMap) -> Option<Status> {
        match self {
            Self::Open => None,
            Self::Token(credentials) if credentials.has_signed(headers) => None,
            Self::Token(_) => {
                warn!(reason = "wrong or missing token", "refused");
                let reason = "the token is wrong or missing; use this server's client.pem";
                Some(Status::unauthenticated(reason))
            }
            Self::Shut(caller) => {
                warn!(reason = "not the server's own user", caller, "refused");
                Some(Status::permission_denied(format!(
                    "it serves only the user who runs it, not {caller}; \
                     start a clrpcd of your own, or start that one with --credentials"
                )))
            }
        }
    }
}

fn peer_of(socket: &TcpStream) -> std::io::Result<Peer> {
    let peer = peer::identify(socket.local_addr()?, socket.peer_addr()?)?;
    // After a reset, another connection could have taken these addresses.
    socket.peer_addr().map(|_| peer)
}
