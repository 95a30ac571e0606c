//! The command line.

use std::path::PathBuf;

/// Says why an OpenCL platform does not appear or does not work, and how to fix it.
#[derive(Debug, clap::Parser)]
#[command(name = "cldoctor", version = concat!("(coprthr) ", env!("CARGO_PKG_VERSION")))]
#[command(after_help = "It exits with 1 if it finds a fault.")]
pub struct Options {
    /// Print the findings as one JSON object
    #[arg(long)]
    pub json: bool,
    /// Check this library in place of the system's OpenCL loader
    #[arg(long, value_name = "LIBRARY")]
    pub loader: Option<PathBuf>,
    /// How long each driver, loader and device may take
    #[arg(long, value_name = "SECONDS", default_value_t = 30)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=86_400))]
    pub timeout: u64,
}

#[test]
fn the_manual_page_and_completions_have_every_option() {
    use clap::CommandFactory;
    coprthr_tool_docs::check(Options::command(), env!("CARGO_MANIFEST_DIR"));
}
