//! For the tools whose command lines are in a C compiler's style: the manual page's options and
//! the shell completions come from the tool's own table.

use coprthr_tools_common::command::{ANY_ENDING, Flag, Tool};
use std::path::Path;

/// Fails unless the files in the crate's `folder` are current. With `UPDATE=1` it rewrites them.
pub fn check(tool: &Tool, folder: &Path, targets: &[&str]) {
    let documents = Documents { tool, folder, targets };
    documents.manual_pages_list_every_option();
    documents.bash_completes_every_option();
    documents.zsh_completes_every_option();
    documents.fish_completes_every_option();
}

struct Documents<'a> {
    tool: &'a Tool,
    folder: &'a Path,
    targets: &'a [&'a str],
}

impl Documents<'_> {
    fn read(&self, file: &str) -> String {
        std::fs::read_to_string(self.folder.join(file)).unwrap_or_default()
    }

    fn check(&self, file: &str, expected: &str) {
        if std::env::var_os("UPDATE").is_some() {
            std::fs::write(self.folder.join(file), expected).unwrap();
        }
        assert_eq!(self.read(file), expected, "{file} is stale; run this test with UPDATE=1");
    }

    /// Each name as it is typed, with the words that may follow it.
    fn spellings(&self) -> impl Iterator<Item = (&'static str, &'static Flag, String)> {
        let choices = move |name| match name {
            "-mplatform" | "-mplatform-exclude" => "amd nvidia coprthr intel pocl".into(),
            "-mtarget" | "-mhost" => self.targets.join(" "),
            _ => String::new(),
        };
        self.tool
            .flags()
            .filter(|flag| flag.value != ANY_ENDING)
            .flat_map(move |flag| flag.names.iter().map(move |&name| (name, flag, choices(name))))
    }

    fn manual_pages_list_every_option(&self) {
        let tool = self.tool;
        let file = format!("man/{}.1", tool.name);
        let page = self.read(&file);
        let (before, rest) = page.split_once(".SH OPTIONS\n").unwrap();
        let entry = |flag: &Flag| {
            format!(".TP\n.B {}\n{}\n", flag.synopsis(), flag.help).replace('-', "\\-")
        };
        let options: String = tool.flags().map(entry).collect();
        self.check(
            &file,
            &format!("{before}.SH OPTIONS\n{options}{}", &rest[rest.find(".SH").unwrap()..]),
        );
    }

    fn bash_completes_every_option(&self) {
        let tool = self.tool;
        let name = tool.name;
        let options = self.spellings().map(|(name, ..)| name).collect::<Vec<_>>().join(" ");
        let values = self.spellings().filter(|(.., choices)| !choices.is_empty());
        let cases: String = values
            .map(|(name, _, choices)| format!("        {name}) words='{choices}' ;;\n"))
            .collect();
        let script = format!(
            r#"_{name}() {{
    local word=${{2#=}} option=$3 words=
    [[ $option == = ]] && option=${{COMP_WORDS[COMP_CWORD - 2]}}
    case $option in
{cases}        *) [[ $word == -* ]] && words='{options}' ;;
    esac
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}}
complete -o default -F _{name} {name}
"#
        );
        self.check(&format!("completions/bash-completion/completions/{name}"), &script);
    }

    fn zsh_completes_every_option(&self) {
        let tool = self.tool;
        let line = |(name, flag, choices): (&str, &Flag, String)| {
            let help = flag.help.replace('\'', r"'\''").replace(':', r"\:");
            let (joined, action) = match flag.value {
                "" => return format!("    '{name}[{help}]' \\\n"),
                "FILE" => ("+", "_files".into()),
                "DIR" => ("+", "_files -/".into()),
                _ => (
                    if flag.synopsis().starts_with(&format!("{name}=")) { "=" } else { "+" },
                    format!("({choices})"),
                ),
            };
            format!("    '*{name}{joined}[{help}]:value:{action}' \\\n")
        };
        let lines: String =
            self.spellings().filter(|(name, ..)| !name.ends_with('-')).map(line).collect();
        let rest = if tool.runs_a_command() { "*::command:_normal" } else { "*:file:_files" };
        self.check(
            &format!("completions/zsh/site-functions/_{}", tool.name),
            &format!("#compdef {}\n_arguments \\\n{lines}    '{rest}'\n", tool.name),
        );
    }

    fn fish_completes_every_option(&self) {
        let tool = self.tool;
        let line = |(name, flag, choices): (&str, &Flag, String)| {
            let option = name
                .strip_prefix("--")
                .map_or_else(|| format!("-o {}", &name[1..]), |long| format!("-l {long}"));
            let value = match flag.value {
                "" => String::new(),
                _ if choices.is_empty() => " -r".into(),
                _ => format!(" -x -a '{choices}'"),
            };
            format!(
                "complete -c {} {option}{value} -d '{}'\n",
                tool.name,
                flag.help.replace('\'', r"\'")
            )
        };
        self.check(
            &format!("completions/fish/vendor_completions.d/{}.fish", tool.name),
            &self.spellings().map(line).collect::<String>(),
        );
    }
}
