//! A test for the tools whose options clap reads.

pub mod compiler_style;

use clap_complete::Shell;
use std::path::Path;

/// Fails unless the manual page in the crate's `folder` names every option, and the committed
/// completions are current. With `UPDATE=1` it rewrites those.
pub fn check(mut tool: clap::Command, folder: &str) {
    tool.build();
    let (name, folder) = (tool.get_name().to_owned(), Path::new(folder));
    let page = std::fs::read_to_string(folder.join(format!("man/{name}.1"))).unwrap();
    let page = page.replace("\\-", "-");
    for option in tool.get_arguments().filter(|option| !option.is_hide_set()) {
        let short = option.get_short().map(|short| format!("-{short}"));
        for flag in option.get_long().map(|long| format!("--{long}")).into_iter().chain(short) {
            assert!(page.contains(&format!(" {flag}")), "{name}.1 lacks {flag}");
        }
    }
    for (shell, file) in [
        (Shell::Bash, format!("bash-completion/completions/{name}")),
        (Shell::Fish, format!("fish/vendor_completions.d/{name}.fish")),
        (Shell::Zsh, format!("zsh/site-functions/_{name}")),
    ] {
        let (path, mut script) = (folder.join("completions").join(&file), Vec::new());
        clap_complete::generate(shell, &mut tool, &name, &mut script);
        if std::env::var_os("UPDATE").is_some() {
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(&path, &script).unwrap();
        }
        let is_current = std::fs::read(&path).is_ok_and(|stored| stored == script);
        assert!(is_current, "{file} is stale; run this test with UPDATE=1");
    }
}
