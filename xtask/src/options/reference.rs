//! The option table as help text and as Markdown.

use super::{Kind, Opt, State, TABLE};

pub fn help() -> String {
    let mut text = String::new();
    for (heading, options) in groups() {
        text += &format!("{heading}:\n");
        for option in options {
            let default = option.default_value().filter(|_| option.is_effective());
            let default = default.map(|value| format!(" [{value}]")).unwrap_or_default();
            text += &format!("  {}\n          {}{default}\n", usage(option), option.help);
        }
        text += "\n";
    }
    text + "--disable-X and --enable-X=no turn a switch off. --without-X goes back to the default."
}

pub fn markdown(is_wanted: fn(&Opt) -> bool) -> String {
    let mut text = String::new();
    for (heading, options) in groups().filter(|(_, options)| is_wanted(options[0])) {
        text += &format!("### {heading}\n\n| Option | Default | Meaning |\n|---|---|---|\n");
        for option in options {
            let default = option.default_value().map(|value| value.to_string()).unwrap_or_default();
            let needs: String =
                option.needs.iter().map(|name| format!("; needs `--{name}`")).collect();
            let help = option.help.replace('<', "&lt;");
            text += &format!("| `{}` | {default} | {help}{needs} |\n", usage(option));
        }
        text += "\n";
    }
    text
}

fn usage(option: &Opt) -> String {
    match option.kind {
        Kind::Switch => option.flag(),
        _ => format!("{}={}", option.flag(), option.placeholder()),
    }
}

fn groups() -> impl Iterator<Item = (&'static str, Vec<&'static Opt>)> {
    const HEADINGS: [&str; 6] = [
        "Folders and machines",
        "Switches",
        "Settings",
        "Variables, also read from the environment",
        "No longer needed, and accepted with a note",
        "Refused",
    ];
    let group = |option: &Opt| match option {
        _ if option.is_retired() => 5,
        _ if option.state == State::Obsolete => 4,
        _ if option.is_variable() => 3,
        _ if option.name.starts_with("with-") => 2,
        _ if option.kind == Kind::Switch => 1,
        _ => 0,
    };
    let members =
        move |index| TABLE.iter().filter(|option| group(option) == index).collect::<Vec<_>>();
    let all =
        HEADINGS.into_iter().enumerate().map(move |(index, heading)| (heading, members(index)));
    all.filter(|(_, options)| !options.is_empty())
}
