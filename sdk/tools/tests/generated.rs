//! The manual pages' options and the shell completions come from the tools' own tables. This test
//! checks the committed files; with `UPDATE=1` it rewrites them.

use coprthr_tools::command::{Flag, Tool};
use coprthr_tools::{clcc, cldebug, clld, clnm};
use std::path::Path;

const TOOLS: [Tool; 4] = [clcc::TOOL, cldebug::TOOL, clld::TOOL, clnm::TOOL];

fn read(file: &str) -> String {
    std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(file)).unwrap_or_default()
}

fn check(file: &str, expected: &str) {
    if std::env::var_os("UPDATE").is_some() {
        std::fs::write(Path::new(env!("CARGO_MANIFEST_DIR")).join(file), expected).unwrap();
    }
    assert_eq!(read(file), expected, "{file} is stale; run `UPDATE=1 cargo test -p coprthr-tools`");
}

/// Each name as it is typed, with the words that may follow it.
fn spellings(tool: &Tool) -> impl Iterator<Item = (&'static str, &'static Flag, String)> {
    let choices = |name| match name {
        "-mplatform" | "-mplatform-exclude" => "amd nvidia coprthr intel pocl".into(),
        "-mtarget" | "-mhost" => clcc::target_names().collect::<Vec<_>>().join(" "),
        _ => String::new(),
    };
    tool.flags()
        .flat_map(move |flag| flag.names.iter().map(move |&name| (name, flag, choices(name))))
}

#[test]
fn manual_pages_list_every_option() {
    for tool in TOOLS {
        let file = format!("man/{}.1", tool.name);
        let page = read(&file);
        let (before, rest) = page.split_once(".SH OPTIONS\n").unwrap();
        let entry = |flag: &Flag| {
            format!(".TP\n.B {}\n{}\n", flag.synopsis(), flag.help).replace('-', "\\-")
        };
        let options: String = tool.flags().map(entry).collect();
        check(
            &file,
            &format!("{before}.SH OPTIONS\n{options}{}", &rest[rest.find(".SH").unwrap()..]),
        );
    }
}

#[test]
fn bash_completes_every_option() {
    for tool in TOOLS {
        let name = tool.name;
        let options = spellings(&tool).map(|(name, ..)| name).collect::<Vec<_>>().join(" ");
        let values = spellings(&tool).filter(|(.., choices)| !choices.is_empty());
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
        check(&format!("completions/bash-completion/completions/{name}"), &script);
    }
}

#[test]
fn zsh_completes_every_option() {
    for tool in TOOLS {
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
            spellings(&tool).filter(|(name, ..)| !name.ends_with('-')).map(line).collect();
        let rest = if tool.runs_a_command() { "*::command:_normal" } else { "*:file:_files" };
        check(
            &format!("completions/zsh/site-functions/_{}", tool.name),
            &format!("#compdef {}\n_arguments \\\n{lines}    '{rest}'\n", tool.name),
        );
    }
}

#[test]
fn fish_completes_every_option() {
    for tool in TOOLS {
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
        check(
            &format!("completions/fish/vendor_completions.d/{}.fish", tool.name),
            &spellings(&tool).map(line).collect::<String>(),
        );
    }
}
