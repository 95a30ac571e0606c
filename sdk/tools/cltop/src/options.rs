//! The command line.

use crate::columns::Numbers;
use clap::Parser;
use std::time::Duration;

/// Shows the processes that use OpenCL through libocl, with their memory and queues.
#[derive(Debug, Parser)]
#[command(name = "cltop", version = concat!("(coprthr) ", env!("CARGO_PKG_VERSION")))]
pub struct Options {
    /// Print the table once, as when standard output is not a terminal
    #[arg(long)]
    pub once: bool,
    /// With --once, print a row for each queue instead of each process
    #[arg(long, requires = "once")]
    pub queues: bool,
    /// Show whole numbers, without K, M or G
    #[arg(long)]
    exact: bool,
    /// The time between updates, from 0.1 to 3600
    #[arg(short, long, value_name = "SECONDS", default_value = "1", value_parser = delay)]
    pub delay: Duration,
}

impl Options {
    pub fn numbers(&self) -> Numbers {
        if self.exact { Numbers::Exact } else { Numbers::Short }
    }
}

fn delay(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| (0.1..=3600.0).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("give a number of seconds from 0.1 to 3600")
}

#[cfg(test)]
mod tests {
    use super::*;
    use clap::CommandFactory;

    #[test]
    fn a_delay_has_limits() {
        assert_eq!(delay("0.25"), Ok(Duration::from_millis(250)));
        assert!(["0", "-1", "nan", "1e9", "1s"].iter().all(|text| delay(text).is_err()));
    }

    #[test]
    fn the_manual_page_and_completions_have_every_option() {
        coprthr_tool_docs::check(Options::command(), env!("CARGO_MANIFEST_DIR"));
    }
}
