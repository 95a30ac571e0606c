//! The command line.

use crate::configure::Request;
use crate::fetch::Consent;
use crate::options::reference;
use crate::probe::Machine;
use clap::{Args, CommandFactory, Parser, Subcommand};
use std::path::PathBuf;

/// Configures, builds, installs and packages the coprthr SDK.
///
/// New here? `quickstart` does everything once, and installs only below target/.
#[derive(Debug, Parser)]
#[command(
    name = "xtask",
    bin_name = "cargo xtask",
    version,
    arg_required_else_help = true,
    max_term_width = 100
)]
pub struct Cli {
    /// Where the plan and its build are kept [default: target/xtask]
    #[arg(
        long,
        global = true,
        hide_env_values = true,
        env = "COPRTHR_BUILD_DIR",
        value_name = "DIR",
        display_order = 900
    )]
    pub build_dir: Option<PathBuf>,
    #[command(subcommand)]
    pub verb: Verb,
}

#[derive(Debug, Subcommand)]
pub enum Verb {
    /// Get the prerequisites, build, install below target/, and run an example
    Quickstart {
        #[command(flatten)]
        consent: Consent,
        /// Options of `configure`
        #[arg(value_name = "OPTION")]
        words: Vec<String>,
    },
    /// Probe this machine, settle the options, and save the plan
    #[command(after_help = reference::help())]
    Configure {
        #[command(flatten)]
        choice: Choice,
        /// Ask for the options, and offer to save them as a profile
        #[arg(short, long)]
        interactive: bool,
        /// Print the plan as JSON
        #[arg(long)]
        json: bool,
    },
    /// List the profiles
    Profiles,
    /// Show which tools and SDKs were found, and where each search looked
    Probe {
        #[command(flatten)]
        choice: Choice,
        /// Print the findings as JSON
        #[arg(long)]
        json: bool,
    },
    /// Get the prerequisites that a profile lacks
    Fetch {
        #[command(flatten)]
        choice: Choice,
        #[command(flatten)]
        consent: Consent,
    },
    /// Build what the plan names
    Build(CargoFlags),
    /// Build, then install into the plan's prefix
    Install {
        /// Install below this folder instead of /, as packagers do [default: $DESTDIR]
        #[arg(long, value_name = "DIR")]
        destdir: Option<PathBuf>,
        /// Install the last build as it is; this needs no Cargo, so it suits sudo
        #[arg(long)]
        no_build: bool,
        /// Replace files that belong to something else
        #[arg(long)]
        force: bool,
        #[command(flatten)]
        cargo: CargoFlags,
    },
    /// Remove exactly what `install` wrote
    Uninstall {
        /// The install to remove, if not the plan's
        #[arg(long, value_name = "DIR")]
        prefix: Option<PathBuf>,
        /// The --destdir that it was installed with [default: $DESTDIR]
        #[arg(long, value_name = "DIR")]
        destdir: Option<PathBuf>,
    },
    /// Build the examples against what the plan builds
    Examples {
        /// Run them too; each checks its own result
        #[arg(long)]
        run: bool,
    },
    /// Build, then make packages
    Dist {
        /// The formats to make [default: the profile's, or all that its system takes]
        #[arg(long, value_delimiter = ',')]
        format: Vec<crate::dist::Format>,
        /// Where the packages go [default: target/dist]
        #[arg(long, value_name = "DIR")]
        out: Option<PathBuf>,
        /// Number the packages as this release candidate, which the release will upgrade
        #[arg(long, value_name = "N")]
        candidate: Option<u32>,
        #[command(flatten)]
        cargo: CargoFlags,
    },
    /// Make the source archive with its crates, the Debian source package and the source rpm
    Source {
        /// Where they go [default: target/dist/source]
        #[arg(long, value_name = "DIR")]
        out: Option<PathBuf>,
    },
    /// Check the tree, make every package of this version, and tag it
    Release(crate::release::Arguments),
    /// Run the lints and tests, on an SDK installed below target/
    Test(crate::test::Arguments),
    /// Compare the CPU driver with the other OpenCL drivers on this machine
    Bench(crate::bench::Arguments),
    /// Run piglit and the tests of CLBlast on the CPU driver
    Conformance(crate::conformance::Arguments),
    /// Build the manual as HTML, the Rust reference, and xtask's manual pages and completions
    Doc,
    /// Rewrite the option tables of INSTALL.md and the migration page
    Codegen,
}

/// A profile, and options over it.
#[derive(Debug, Args)]
pub struct Choice {
    /// A name that `profiles` lists, or a TOML file
    #[arg(short, long, default_value = "default", value_name = "PROFILE")]
    profile: String,
    /// Probe the tree in this folder instead of this machine
    #[arg(long, value_name = "DIR")]
    probe_root: Option<PathBuf>,
    /// Options as autoconf takes them: --prefix=DIR, --enable-X, --with-X=V, CC=PROG
    #[arg(value_name = "OPTION")]
    words: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, Args)]
pub struct CargoFlags {
    /// Fail rather than change Cargo.lock
    #[arg(long)]
    locked: bool,
    /// Use no network
    #[arg(long)]
    offline: bool,
}

impl Choice {
    pub fn request(self) -> Request {
        let machine = Machine::new(self.probe_root.as_deref());
        Request { profile: self.profile, words: self.words, machine }
    }
}

impl CargoFlags {
    pub fn words(self) -> Vec<&'static str> {
        let locked = self.locked.then_some("--locked");
        locked.into_iter().chain(self.offline.then_some("--offline")).collect()
    }
}

/// Moves configure's options behind a `--`, where clap passes them on untouched. They are read
/// by the option table, which reports all their mistakes at once.
pub fn set_options_aside(words: Vec<String>) -> Vec<String> {
    let mut cli = Cli::command();
    cli.build();
    // The one option that may come before the verb has a value, which may be `build` or `test`.
    let mut candidates = (1..words.len()).filter(|&index| words[index - 1] != "--build-dir");
    let verb = candidates.find_map(|index| Some((index, cli.find_subcommand(&words[index])?)));
    let Some((index, verb)) =
        verb.filter(|(_, verb)| verb.get_positionals().any(|arg| arg.get_id() == "words"))
    else {
        return words;
    };
    let (mut own, mut aside) = (words[..=index].to_vec(), vec!["--".to_owned()]);
    let mut rest = words[index + 1..].iter().filter(|word| *word != "--");
    while let Some(word) = rest.next() {
        let flag = word.split('=').next().unwrap_or_default();
        let is_named = |arg: &&clap::Arg| {
            arg.get_long().is_some_and(|long| flag == format!("--{long}"))
                || arg.get_short().is_some_and(|short| flag == format!("-{short}"))
        };
        let Some(arg) = verb.get_arguments().find(is_named) else {
            aside.push(word.clone());
            continue;
        };
        own.push(word.clone());
        if arg.get_action().takes_values() && flag == word {
            own.extend(rest.next().cloned());
        }
    }
    [own, aside].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_build_folder_may_be_named_like_a_verb() {
        let words = ["xtask", "--build-dir", "build", "configure", "--prefix=/x"];
        let cli = Cli::try_parse_from(set_options_aside(words.map(String::from).into())).unwrap();
        assert_eq!(cli.build_dir, Some("build".into()));
        assert!(matches!(cli.verb, Verb::Configure { choice, .. } if choice.words == words[4..]));
    }
}
