//! What the keys of `ocl.conf` mean.

use crate::installed::Installed;
use crate::search::locate;
use crate::sources::is_bare;
use crate::syntax::{Error, Node, Value};
use crate::{Complaint, Config, DEFAULT_PORT, Server};
use std::path::{Path, PathBuf};

/// Collects the settings of one file and those that it includes.
pub struct Reading<'a> {
    pub config: Config,
    /// What the file may choose among, if it may not name anything else.
    pub installed: Option<&'a Installed>,
    pub complain: &'a mut dyn FnMut(Complaint),
}

impl Reading<'_> {
    pub fn take(mut self, file: &Node) -> Result<Config, Error> {
        if file.settings()?.is_empty() {
            self.warn(
                file,
                "it has no setting, so it offers no platform; add defaults = true".into(),
            );
        }
        for (key, node) in file.settings()? {
            match key.as_str() {
                "platforms" => node.items().iter().try_for_each(|entry| self.platform(entry))?,
                "icd_dirs" => node.items().iter().try_for_each(|entry| self.folder(entry))?,
                "defaults" => self.config.defaults = self.is_on(Some(node), key),
                "clrpc" => self.clrpc(node)?,
                _ => self.warn(
                    node,
                    format!(
                        "{key} is ignored; the keys are platforms, icd_dirs, defaults and clrpc"
                    ),
                ),
            }
        }
        Ok(self.config)
    }

    fn platform(&mut self, entry: &Node) -> Result<(), Error> {
        entry.required("platform")?.text()?;
        let node = entry.required("lib")?;
        let name = Path::new(node.text()?);
        // A bare name is for the system to look up.
        let library = if is_bare(name) { name.into() } else { node.path()? };
        let library = self.admit(node, name.display(), library, |all, it| all.library(it));
        self.config.libraries.extend(library);
        Ok(())
    }

    fn folder(&mut self, entry: &Node) -> Result<(), Error> {
        let folder = self.admit(entry, entry.text()?, entry.path()?, |all, it| all.folder(it));
        self.config.icd_dirs.extend(folder);
        Ok(())
    }

    fn clrpc(&mut self, group: &Node) -> Result<(), Error> {
        let enable = group.member("enable")?;
        if enable.is_none() {
            self.warn(group, "clrpc is off until it has enable = true".into());
        }
        if !self.is_on(enable, "enable") {
            return Ok(());
        }
        self.warn_of_others(group, &["enable", "servers", "credentials", "insecure"])?;
        for entry in group.member("servers")?.map(Node::items).unwrap_or_default() {
            self.warn_of_others(entry, &["url", "credentials", "insecure"])?;
            // The group holds what an entry leaves out.
            let setting = |name| Ok::<_, Error>(entry.member(name)?.or(group.member(name)?));
            let (host, port) = entry.required("url")?.address()?;
            let credentials = setting("credentials")?.map(Node::path).transpose()?;
            let is_insecure = self.is_on(setting("insecure")?, "insecure");
            let server = Server { host, port, credentials, is_insecure };
            let server =
                self.admit(entry, format!("the server {server}"), server, Installed::server);
            self.config.servers.extend(server);
        }
        Ok(())
    }

    /// What the file gets for `wanted`, which it calls `name`.
    fn admit<T>(
        &mut self,
        node: &Node,
        name: impl std::fmt::Display,
        wanted: T,
        look_up: impl Fn(&Installed, &T) -> Option<T>,
    ) -> Option<T> {
        let Some(installed) = self.installed else { return Some(wanted) };
        let found = look_up(installed, &wanted);
        if found.is_none() {
            let message = format!(
                "{name} is skipped: a file in the working directory may only choose among the \
                 installed platforms"
            );
            (self.complain)(Complaint::Skipped(node.error(message)));
        }
        found
    }

    fn is_on(&mut self, switch: Option<&Node>, key: &str) -> bool {
        let Some(switch) = switch else { return false };
        let word = match &switch.value {
            Value::Text(word) | Value::Word(word) => word.to_ascii_lowercase(),
            _ => String::new(),
        };
        if !["true", "yes", "false", "no"].contains(&&*word) {
            self.warn(switch, format!("{key} is taken as false; write true or false"));
        }
        word == "true" || word == "yes"
    }

    fn warn_of_others(&mut self, group: &Node, keys: &[&str]) -> Result<(), Error> {
        let mut unused = keys.to_vec();
        for (key, node) in group.settings()? {
            if let Some(index) = unused.iter().position(|unused| unused == key) {
                unused.remove(index);
            } else if keys.contains(&&**key) {
                self.warn(node, format!("this {key} is ignored; the group has one already"));
            } else {
                self.warn(node, format!("{key} is ignored; the keys here are {}", keys.join(", ")));
            }
        }
        Ok(())
    }

    fn warn(&mut self, node: &Node, message: String) {
        (self.complain)(Complaint::Idle(node.error(message)));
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

    fn required(&self, name: &str) -> Result<&Node, Error> {
        self.member(name)?.ok_or_else(|| self.error(format!("this entry needs {name} = \"...\"")))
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

    /// Never relative to the working directory, which could be anyone's.
    fn path(&self) -> Result<PathBuf, Error> {
        Ok(locate(self.text()?.as_ref(), &self.file))
    }

    fn address(&self) -> Result<(String, u16), Error> {
        let url = self.text()?.trim();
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
            .ok_or_else(|| self.error(format!("{url:?} is not \"host\" or \"host:port\"")))?;
        Ok((host.into(), port))
    }

    fn error(&self, message: String) -> Error {
        Error { file: self.file.to_path_buf(), line: self.line, message }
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
            is_insecure: false,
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
        for (enable, servers, is_odd) in [
            ("\"no\"", 0, false),
            ("False", 0, false),
            ("true", 3, false),
            ("TRUE", 3, false),
            ("1", 0, true),
        ] {
            let mut is_warned = false;
            let config = Config::parse(&FULL.replace("\"YES\"", enable), |_| is_warned = true);
            assert_eq!((config.unwrap().servers.len(), is_warned), (servers, is_odd), "{enable}");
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
    fn a_string_may_run_over_several_lines() {
        let text = "icd_dirs = [\"/a\" // one\n \"/b\", \"/c\r\nd\"]\nother = 1";
        let mut warnings = Vec::new();
        let config = Config::parse(text, |error| warnings.push(error.line)).unwrap();
        assert_eq!((config.icd_dirs, warnings), (vec!["/a/b".into(), "/c\nd".into()], vec![4]));
    }

    /// Reads `/etc/ocl.conf`. A file that is not listed has the last text.
    fn with_files(files: &[(&str, &str)]) -> Result<Config, Error> {
        let read = |path: &Path| {
            let file = files.iter().find(|(name, _)| path == Path::new(name)).or(files.last());
            Ok(file.unwrap().1.to_owned())
        };
        let tree = crate::syntax::parse("/etc/ocl.conf".as_ref(), files[0].1, &read)?;
        Reading { config: Config::default(), installed: None, complain: &mut drop }.take(&tree)
    }

    #[test]
    fn an_included_file_stands_in_its_place_and_names_files_beside_itself() {
        let config = with_files(&[
            ("", "icd_dirs = [\"a\"]\nclrpc = {\n  @include \"d/on\"\n}\n/*\n@include \"no\"\n*/"),
            (
                "/etc/d/on",
                "\u{feff}enable = true; credentials = \"c.pem\"\r\n@include \"t\\two\" # c",
            ),
            ("/etc/d/t\\two", "servers = ({ url = \"h\"; insecure = true })"),
            ("", "mistake"),
        ]);
        let Config { icd_dirs, servers, .. } = config.unwrap();
        let credentials = Some("/etc/d/c.pem".into());
        assert_eq!(
            servers,
            [Server { host: "h".into(), port: 2112, credentials, is_insecure: true }]
        );
        assert_eq!(icd_dirs, [Path::new("/etc/a")]);
    }

    #[test]
    fn includes_have_limits_and_a_mistake_names_its_own_file() {
        let (include, large) = ("@include \"x\"\n", " ".repeat(600_000));
        for (first, other, file, line, part) in [
            (include, "\n\na = b", "/etc/x", 3, "double quotes"),
            (include, include, "/etc/x", 1, "10 deep"),
            (&include.repeat(300), "", "/etc/ocl.conf", 257, "at most 256 files"),
            (&include.repeat(2), &large, "/etc/ocl.conf", 2, "larger than 1 MiB"),
            ("\n@include x", "", "/etc/ocl.conf", 2, "after @include"),
        ] {
            let error = with_files(&[("", first), ("", other)]).unwrap_err();
            assert!(error.file == Path::new(file) && error.line == line, "{error:?}");
            assert!(error.message.contains(part), "{error:?}");
        }
    }

    #[test]
    fn a_file_cut_anywhere_never_gives_other_libraries() {
        for (at, _) in FULL.char_indices() {
            if let Ok(config) = parse(&FULL[..at]) {
                assert!(
                    config.libraries.is_empty() || config.libraries == [Path::new("liba.so")],
                    "cut at {at}"
                );
            }
        }
    }
}
