//! The command line.

use std::path::PathBuf;

/// Says why an OpenCL platform does not appear or does not work, and how to fix it.
#[derive(Debug, clap::Parser)]
#[command(name = "cldoctor", version, after_help = "It exits with 1 if it finds a fault.")]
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

#[cfg(test)]
mod tests {
    use super::*;
    use clap::CommandFactory;
    use clap_complete::Shell;
    use std::path::Path;

    #[test]
    fn the_manual_names_every_option() {
        let page = include_str!("../man/cldoctor.1");
        for option in Options::command().get_arguments().filter_map(|option| option.get_long()) {
            assert!(page.contains(&format!("\\-\\-{option}")), "--{option}");
        }
    }

    #[test]
    fn the_completions_are_current() {
        for (shell, file) in [
            (Shell::Bash, "bash-completion/completions/cldoctor"),
            (Shell::Fish, "fish/vendor_completions.d/cldoctor.fish"),
            (Shell::Zsh, "zsh/site-functions/_cldoctor"),
        ] {
            let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("completions").join(file);
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Options::command(), "cldoctor", &mut script);
            if std::env::var_os("UPDATE").is_some() {
                std::fs::write(&path, &script).unwrap();
            }
            let is_current = std::fs::read(&path).is_ok_and(|stored| stored == script);
            assert!(is_current, "{file} is stale; run `UPDATE=1 cargo test -p coprthr-doctor`");
        }
    }
}
