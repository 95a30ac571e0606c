//! What the keys of `ocl.conf` mean.

pub use crate::search::{own_prefix, variable};
pub use crate::syntax::Error;

use crate::search::{candidates, locate, read};
use crate::syntax::{self, Node, Value};
use coprthr_base::clmesg;
use std::path::{Path, PathBuf};

pub const DEFAULT_PORT: u16 = 2112;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Config {
    /// The `lib` of each entry of `platforms`.
    pub libraries: Vec<String>,
    pub icd_dirs: Vec<PathBuf>,
    /// Whether the SDK's own platform and the system's follow, as they do with no file.
    pub defaults: bool,
    /// CLRPC servers, if it is enabled.
    pub servers: Vec<Server>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Server {
    pub host: String,
    pub port: u16,
    /// The file that `clrpcd --make-credentials` wrote for clients.
    pub credentials: Option<PathBuf>,
}

/// Something wrong with an `ocl.conf`.
#[derive(Debug, PartialEq)]
pub enum Complaint {
    /// The file was passed over, for this reason.
    Ignored(String),
    /// The defaults are used in its place.
    Faulty(Error),
    /// One setting has no effect.
    Idle(Error),
}

impl Config {
    /// What a loader does that has no `ocl.conf`.
    pub fn stock() -> Self {
        Self { defaults: true, ..Self::default() }
    }

    /// The first file that exists and is trusted. Without one, or if it is faulty, the defaults.
    pub fn load() -> Self {
        let (config, file) = Self::find(|file, complaint| {
            let file = file.display();
            match complaint {
                Complaint::Ignored(reason) => clmesg!(Warning, "{file} is ignored: {reason}"),
                Complaint::Faulty(Error { line, message }) => {
                    clmesg!(
                        Warning,
                        "{file}:{line}: {message}; using the default platforms instead"
                    )
                }
                Complaint::Idle(Error { line, message }) => {
                    clmesg!(Warning, "{file}:{line}: {message}")
                }
            }
        });
        if let Some(file) = file {
            clmesg!(Info, "read {}", file.display());
        }
        config
    }

    /// As [`Self::load`], with the file that was read, and with complaints going to the caller.
    pub fn find(mut complain: impl FnMut(&Path, Complaint)) -> (Self, Option<PathBuf>) {
        let found = candidates().into_iter().filter(|path| path.is_file()).find_map(|path| {
            let text =
                read(&path).map_err(|why| complain(&path, Complaint::Ignored(why.to_string())));
            Some((path, text.ok()?))
        });
        let Some((path, text)) = found else { return (Self::stock(), None) };
        let parsed = Self::parse(&text, |error| complain(&path, Complaint::Idle(error)));
        let mut config = parsed.unwrap_or_else(|error| {
            complain(&path, Complaint::Faulty(error));
            Self::stock()
        });
        if variable("COPRTHR_CLRPC").is_some_and(|value| value == "0") {
            config.servers.clear();
        }
        for file in config.servers.iter_mut().filter_map(|server| server.credentials.as_mut()) {
            *file = locate(file, &path);
        }
        (config, Some(path))
    }

    pub fn parse(text: &str, mut warn: impl FnMut(Error)) -> Result<Self, Error> {
        let mut config = Self::default();
        for (key, node) in syntax::parse(text)?.settings()? {
            match key.as_str() {
                "platforms" => {
                    for entry in node.items() {
                        entry.required("platform")?;
                        config.libraries.push(entry.required("lib")?.into());
                    }
                }
                "icd_dirs" => {
                    config.icd_dirs = node
                        .items()
                        .iter()
                        .map(|folder| folder.text().map(PathBuf::from))
                        .collect::<Result<_, _>>()?
                }
                "defaults" => config.defaults = node.is_yes(),
                "clrpc"
                    if node.member("enable")?.is_some_and(|enable| {
                        matches!(enable.value, Value::Text(_)) && enable.is_yes()
                    }) =>
                {
                    let servers = node.member("servers")?.map(Node::items).unwrap_or_default();
                    node.warn_of_others(&["enable", "servers", "credentials"], &mut warn)?;
                    for entry in servers {
                        entry.warn_of_others(&["url", "credentials"], &mut warn)?;
                        config.servers.push(Server::of(entry, node)?);
                    }
                }
                "clrpc" => {
                    if node.member("enable")?.is_none_or(Node::is_yes) {
                        warn(node.error("clrpc is off until it has enable = \"yes\"".into()));
                    }
                }
                _ => warn(node.error(format!(
                    "{key} is ignored; the keys are platforms, icd_dirs, defaults and clrpc"
                ))),
            }
        }
        Ok(config)
    }
}

impl Server {
    /// `group` holds what an entry may leave out.
    fn of(entry: &Node, group: &Node) -> Result<Self, Error> {
        let url = entry.required("url")?.trim();
        let credentials = entry.member("credentials")?.or(group.member("credentials")?);
        let credentials = credentials.map(|file| file.text().map(PathBuf::from)).transpose()?;
        // An IPv6 address takes a port only if it is in brackets.
        let (host, port) = match url.rsplit_once(':') {
            Some((host, port)) if !host.contains(':') || host.ends_with(']') => {
                (host, port.parse().ok())
            }
            _ => (url, Some(DEFAULT_PORT)),
        };
        let host = host.strip_prefix('[').and_then(|host| host.strip_suffix(']')).unwrap_or(host);
        let is_in_names = |c: char| c.is_alphanumeric() || ".-_:%".contains(c);
        let port = port
            .filter(|_| !host.is_empty() && host.chars().all(is_in_names))
            .ok_or_else(|| entry.error(format!("{url:?} is not \"host\" or \"host:port\"")))?;
        Ok(Self { host: host.into(), port, credentials })
    }
}

impl std::fmt::Display for Server {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self { host, port, .. } = self;
        if host.contains(':') {
            write!(out, "[{host}]:{port}")
        } else {
            write!(out, "{host}:{port}")
        }
    }
}

impl Node {
    fn settings(&self) -> Result<&[(String, Node)], Error> {
        match &self.value {
            Value::Group(settings) => Ok(settings),
            _ => Err(self.error("expected a group in { }".into())),
        }
    }

    fn member(&self, name: &str) -> Result<Option<&Node>, Error> {
        Ok(self.settings()?.iter().find(|(key, _)| key == name).map(|(_, node)| node))
    }

    fn warn_of_others(&self, keys: &[&str], warn: &mut impl FnMut(Error)) -> Result<(), Error> {
        for (key, node) in self.settings()?.iter().filter(|(key, _)| !keys.contains(&&**key)) {
            warn(node.error(format!("{key} is ignored; the keys here are {}", keys.join(", "))));
        }
        Ok(())
    }

    fn required(&self, name: &str) -> Result<&str, Error> {
        self.member(name)?
            .ok_or_else(|| self.error(format!("this entry needs {name} = \"...\"")))?
            .text()
    }

    /// A lone value counts as a list of one, and `{ }` as a list of none.
    fn items(&self) -> &[Node] {
        match &self.value {
            Value::List(items) => items,
            Value::Group(settings) if settings.is_empty() => &[],
            _ => std::slice::from_ref(self),
        }
    }

    fn text(&self) -> Result<&str, Error> {
        match &self.value {
            Value::Text(text) => Ok(text),
            _ => Err(self.error("expected a string in double quotes".into())),
        }
    }

    fn is_yes(&self) -> bool {
        matches!(&self.value, Value::Text(text) if text.eq_ignore_ascii_case("yes"))
            || self.value == Value::Word("true".into())
    }

    fn error(&self, message: String) -> Error {
        Error { line: self.line, message }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FULL: &str = "\u{feff}# comment\r\nplatforms : ( { platform=\"a\"; lib = \"lib\" \"a.so\"; call_prefix=\"x\" }, // two\r\n\
        /* { platform=\"b\"; lib=\"b.so\" }\n */ );\n\
        icd_dirs = [ \"/é t\\x63\", \"C:\\Program Files\\\\x\", ]\n\
        clrpc = { enable = \"YES\"; servers = { { url=\"one\" }, { url=\"two:9\" }, { url=\"[::1]:8\" } } };";

    fn parse(text: &str) -> Result<Config, Error> {
        Config::parse(text, |_| {})
    }

    #[test]
    fn every_form_of_the_syntax_is_read() {
        let servers = [("one", 2112), ("two", 9), ("::1", 8)].map(|(host, port)| Server {
            host: host.into(),
            port,
            credentials: None,
        });
        let icd_dirs = vec!["/é tc".into(), r"C:\Program Files\x".into()];
        assert_eq!(
            parse(FULL),
            Ok(Config {
                libraries: vec!["liba.so".into()],
                icd_dirs,
                defaults: false,
                servers: servers.into()
            })
        );
    }

    #[test]
    fn any_line_end_ends_a_comment() {
        assert_eq!(parse(&FULL.replace("\r\n", "\r")), parse(FULL));
    }

    #[test]
    fn a_server_has_its_own_credentials_or_the_common_ones() {
        let text = r#"clrpc = { enable = "yes"; credentials = "all.pem";
            servers = ({ url = "a" }, { url = "b"; credentials = "b.pem"; token = "x" }) }"#;
        let mut warnings = Vec::new();
        let servers = Config::parse(text, |error| warnings.push(error.line)).unwrap().servers;
        let files: Vec<_> = servers.into_iter().flat_map(|server| server.credentials).collect();
        assert_eq!(files, ["all.pem", "b.pem"].map(PathBuf::from));
        assert_eq!(warnings, [2]);
        assert_eq!(locate(&files[1], Path::new("etc/ocl.conf")), Path::new("etc/b.pem"));
    }

    #[test]
    fn a_url_that_names_no_host_is_a_mistake() {
        for url in ["[]", "[]:9", "[::1]9", "[a", r"a\x00b", r"a\nb", "tcp://a", "me@a"] {
            let error = parse(&FULL.replace("two:9", url)).unwrap_err();
            assert!(error.message.contains("host:port"), "{url}: {error:?}");
        }
    }

    #[test]
    fn servers_count_only_when_enabled() {
        for enable in ["\"no\"", "true", "1"] {
            let mut is_warned = false;
            let config = Config::parse(&FULL.replace("\"YES\"", enable), |_| is_warned = true);
            assert_eq!((config.unwrap().servers, is_warned), (vec![], enable == "true"));
        }
    }

    #[test]
    fn an_error_names_its_line() {
        for (text, line, part) in [
            ("\n\nplatforms = ( {platform=\"a\"} );", 3, "needs lib"),
            ("a = 1;\nb = \"open\n", 2, "no closing"),
            ("icd_dirs = [\"a\"\n\n 4]", 3, "expected ',' or ']'"),
            ("/* x\n*/ defaults = yes", 2, "double quotes"),
            ("# old\r\r4", 3, "expected '='"),
            ("\u{fffd}\u{fffd}#\0", 1, "save it as UTF-8"),
            ("\n/* open", 2, "no closing */"),
            ("clrpc = {\nenable=\"yes\"; servers=({url=\"h:99999\"})}", 2, "host:port"),
            (&format!("a = {}", "(".repeat(100_000)), 1, "32 deep"),
        ] {
            let error = parse(text).unwrap_err();
            assert!(error.line == line && error.message.contains(part), "{error:?}");
        }
    }

    #[test]
    fn a_file_cut_anywhere_never_gives_other_libraries() {
        for (at, _) in FULL.char_indices() {
            if let Ok(config) = parse(&FULL[..at]) {
                assert!(
                    config.libraries.is_empty() || config.libraries == ["liba.so"],
                    "cut at {at}"
                );
            }
        }
    }
}
