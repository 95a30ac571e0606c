//! The command line.

use clap::{Parser, ValueHint};
use coprthr_libcltrace::session::Settings;
use std::ffi::OsString;
use std::path::PathBuf;

/// Shows the OpenCL and STDCL calls of a command, and of the processes that it starts.
#[derive(Debug, Parser)]
#[command(name = "cltrace", version = concat!("(coprthr) ", env!("CARGO_PKG_VERSION")), args_override_self = true)]
pub struct Options {
    /// Trace OpenCL calls (the default)
    #[arg(short = '1', long, overrides_with = "no_opencl")]
    opencl: bool,
    /// Leave OpenCL calls out
    #[arg(long)]
    no_opencl: bool,
    /// Trace STDCL calls too
    #[arg(short = '2', long, overrides_with = "no_stdcl")]
    stdcl: bool,
    /// Leave STDCL calls out (the default)
    #[arg(long)]
    no_stdcl: bool,
    /// No effect, since AMD CAL is obsolete
    #[arg(short = '0', long, overrides_with = "no_cal")]
    cal: bool,
    /// No effect
    #[arg(long)]
    no_cal: bool,
    /// Show when each call began
    #[arg(short = 't', long)]
    timestamps: bool,
    /// Show how long each call took
    #[arg(short = 'T', long)]
    durations: bool,
    /// Show the process and thread of each call
    #[arg(short = 'p', long)]
    ids: bool,
    /// Print only a summary, at the end
    #[arg(short = 'c', long)]
    summary: bool,
    /// Write the lines or the summary to FILE instead of standard output
    #[arg(short, long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub output: Option<PathBuf>,
    /// Write calls and device commands to FILE for Perfetto, and no lines without -o
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub timeline: Option<PathBuf>,
    /// The program and its arguments, which cltrace does not read
    #[arg(required = true, trailing_var_arg = true, value_hint = ValueHint::CommandWithArguments)]
    pub command: Vec<OsString>,
}

impl Options {
    pub fn wants_summary(&self) -> bool {
        self.summary || is_set("CLTRACE_REPORT")
    }

    pub fn settings(&self) -> Settings {
        Settings {
            opencl: !self.no_opencl,
            stdcl: self.stdcl,
            lines: !self.wants_summary() && (self.timeline.is_none() || self.output.is_some()),
            timestamps: self.timestamps || is_set("CLTRACE_TIMESTAMP"),
            durations: self.durations || is_set("CLTRACE_TIMER"),
            ids: self.ids,
        }
    }
}

fn is_set(variable: &str) -> bool {
    std::env::var_os(variable).is_some_and(|value| !value.is_empty() && value != "0")
}

#[cfg(test)]
mod tests {
    use super::*;
    use clap::CommandFactory;

    #[test]
    fn the_last_flag_wins_and_the_commands_own_are_left_alone() {
        let line = "cltrace --no-opencl -12 --no-stdcl -0 -tt prog -c -T -- --help";
        let options = Options::parse_from(line.split(' '));
        assert_eq!(options.command, ["prog", "-c", "-T", "--", "--help"]);
        assert!(!options.no_opencl && !options.stdcl && options.timestamps);
        assert!(!options.summary && !options.durations);
    }

    #[test]
    fn the_manual_page_and_completions_have_every_option() {
        coprthr_tool_docs::check(Options::command(), env!("CARGO_MANIFEST_DIR"));
    }
}
