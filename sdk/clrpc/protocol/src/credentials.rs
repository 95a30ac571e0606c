//! The two PEM files of `clrpcd --make-credentials`.
//!
//! A client's has the server's certificate and the token. It trusts that certificate alone, under
//! a fixed name, so one pair of files serves any number of servers at any address. A server's file
//! also has the private key.

use pem::Pem;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName};
use rustls::{ClientConfig, RootCertStore, ServerConfig};
use std::io::{self, Read};
use std::sync::Arc;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_rustls::{TlsAcceptor, TlsConnector, client};
use tonic::codegen::http::{HeaderMap, HeaderValue};

/// The name in every certificate.
pub const SERVER_NAME: &str = "clrpcd";

const TOKEN_BYTES: usize = 32;
const MAX_FILE_BYTES: u64 = 64 << 10;
const CERTIFICATE: &str = "CERTIFICATE";
const KEY: &str = "PRIVATE KEY";
const TOKEN: &str = "CLRPC TOKEN V1";
const HEADER: &str = "authorization";

/// It has no `Debug`, so that it cannot end up in a log.
#[derive(Clone)]
pub struct Credentials {
    certificate: Vec<u8>,
    key: Option<Vec<u8>>,
    token: Vec<u8>,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Io(#[from] io::Error),
    #[error("it is not whole PEM text; copy the file from `clrpcd --make-credentials` again")]
    Damaged,
    #[error(
        "it has no {0} block; give the file that `clrpcd --make-credentials` wrote for this side"
    )]
    Lacks(&'static str),
    #[error("its {0} block is of a version that this release does not know")]
    Version(String),
    #[error("its token is shorter than {TOKEN_BYTES} bytes")]
    WeakToken,
    #[error("its certificate or key cannot be used: {0}")]
    Tls(#[from] rustls::Error),
}

impl Credentials {
    /// With a new random token. The certificate and the PKCS #8 key are DER.
    pub fn new(certificate: Vec<u8>, key: Vec<u8>) -> Result<Self, Error> {
        let mut token = vec![0; TOKEN_BYTES];
        provider().secure_random.fill(&mut token).map_err(rustls::Error::from)?;
        Ok(Self { certificate, key: Some(key), token })
    }

    pub fn read(file: impl Read) -> Result<Self, Error> {
        let mut text = Vec::new();
        file.take(MAX_FILE_BYTES).read_to_end(&mut text)?;
        Self::parse(&text)
    }

    pub fn parse(text: &[u8]) -> Result<Self, Error> {
        // The parser's own errors can quote the file.
        let blocks = pem::parse_many(text).map_err(|_| Error::Damaged)?;
        let find = |tag| Some(blocks.iter().find(|block| block.tag() == tag)?.contents().to_vec());
        let token = find(TOKEN).ok_or_else(|| {
            let other = blocks.iter().find(|block| block.tag().starts_with("CLRPC TOKEN"));
            other.map_or(Error::Lacks(TOKEN), |block| Error::Version(block.tag().into()))
        })?;
        if token.len() < TOKEN_BYTES {
            return Err(Error::WeakToken);
        }
        let certificate = find(CERTIFICATE).ok_or(Error::Lacks(CERTIFICATE))?;
        Ok(Self { certificate, key: find(KEY), token })
    }

    pub fn to_pem(&self) -> String {
        let blocks = [
            (CERTIFICATE, Some(&self.certificate)),
            (KEY, self.key.as_ref()),
            (TOKEN, Some(&self.token)),
        ];
        let blocks = blocks.into_iter().filter_map(|(tag, bytes)| Some(Pem::new(tag, &bytes?[..])));
        let style = pem::EncodeConfig::new().set_line_ending(pem::LineEnding::LF);
        pem::encode_many_config(&blocks.collect::<Vec<_>>(), style)
    }

    pub fn for_clients(&self) -> Self {
        Self { key: None, ..self.clone() }
    }

    pub fn acceptor(&self) -> Result<TlsAcceptor, Error> {
        let key = PrivateKeyDer::Pkcs8(self.key.clone().ok_or(Error::Lacks(KEY))?.into());
        let mut config = ServerConfig::builder_with_provider(provider())
            .with_protocol_versions(&[&rustls::version::TLS13])?
            .with_no_client_auth()
            .with_single_cert(vec![self.certificate.clone().into()], key)?;
        config.alpn_protocols = vec![b"h2".into()];
        // Each connection has a process of its own, so none could be resumed.
        config.send_tls13_tickets = 0;
        Ok(Arc::new(config).into())
    }

    /// Starts TLS, as a client.
    pub async fn secure<S: AsyncRead + AsyncWrite + Unpin>(
        &self,
        socket: S,
    ) -> Result<client::TlsStream<S>, Error> {
        let mut trusted = RootCertStore::empty();
        trusted.add(CertificateDer::from(&self.certificate[..]))?;
        let mut config = ClientConfig::builder_with_provider(provider())
            .with_protocol_versions(&[&rustls::version::TLS13])?
            .with_root_certificates(trusted)
            .with_no_client_auth();
        config.alpn_protocols = vec![b"h2".into()];
        let name = ServerName::try_from(SERVER_NAME).expect("the name is fixed");
        Ok(TlsConnector::from(Arc::new(config)).connect(name, socket).await?)
    }

    pub fn sign(&self, headers: &mut HeaderMap) {
        headers.insert(HEADER, self.bearer());
    }

    /// It takes as long for a nearly right token as for any other.
    pub fn has_signed(&self, headers: &HeaderMap) -> bool {
        use subtle::ConstantTimeEq;
        let given = headers.get(HEADER);
        given.is_some_and(|given| given.as_bytes().ct_eq(self.bearer().as_bytes()).into())
    }

    fn bearer(&self) -> HeaderValue {
        let digits: String = self.token.iter().map(|byte| format!("{byte:02x}")).collect();
        let mut value: HeaderValue =
            format!("Bearer {digits}").parse().expect("hexadecimal digits are ASCII");
        value.set_sensitive(true);
        value
    }
}

/// rustls would rather have aws-lc, for post-quantum key exchange, but that is hard to cross-compile.
#[allow(deprecated)]
fn provider() -> Arc<rustls::crypto::CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fresh() -> Credentials {
        Credentials::new(vec![1; 100], vec![2; 100]).unwrap()
    }

    #[test]
    fn a_clients_file_signs_for_its_own_server_alone_however_it_was_saved() {
        let (server, other) = (fresh(), fresh());
        let text = server.for_clients().to_pem();
        assert!(!text.contains(KEY));
        for text in [format!("\u{feff}{}", text.replace('\n', "\r\n")), format!("# ours\n{text}")] {
            let mut headers = HeaderMap::new();
            assert!(!server.has_signed(&headers));
            Credentials::parse(text.as_bytes()).unwrap().sign(&mut headers);
            assert!(server.has_signed(&headers) && !other.has_signed(&headers));
        }
    }

    #[test]
    fn a_faulty_file_is_refused_with_its_cause() {
        let text = fresh().to_pem();
        let weak = Credentials { token: vec![0; 8], ..fresh() }.to_pem();
        for (text, cause) in [
            (&text.replace("V1", "V9")[..], "TOKEN V9 block is of a version"),
            (&text[..text.len() - 40], "no CLRPC TOKEN V1 block"),
            (&text.replace("AQEB", "A!EB"), "not whole PEM"),
            (&weak, "shorter than 32"),
        ] {
            let error = Credentials::parse(text.as_bytes()).err().unwrap().to_string();
            assert!(error.contains(cause), "{error}");
        }
        let error = fresh().for_clients().acceptor().err().unwrap().to_string();
        assert!(error.contains("no PRIVATE KEY block"), "{error}");
    }
}
