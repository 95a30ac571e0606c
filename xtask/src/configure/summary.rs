//! What `configure` prints.

use super::Report;
use crate::component::{self, COMPONENTS};
use crate::options::TABLE;
use crate::plan::Plan;
use crate::probe;
use crate::workspace::VERSION;
use console::style;

pub fn text(plan: &Plan, report: &Report) -> String {
    let kind = if plan.is_cross { ", cross-compiled" } else { "" };
    let title = format!("coprthr {VERSION} for {}{kind}", plan.target.rust_triple());
    let mut lines = vec![format!("{} (profile {})", style(title).bold(), plan.profile)];
    let mut section = |heading: &str, rows: Vec<String>| {
        lines.push(format!("\n{}", style(heading).bold()));
        lines.extend(rows);
    };
    section("Found", report.findings.iter().map(probe::report::line).collect());
    section("Components", components(plan));
    section("Settings", settings(plan));
    section("Installs to", folders(plan));
    lines.join("\n")
}

fn row(name: &str, value: impl std::fmt::Display) -> String {
    format!("  {name:<18}{value}")
}

fn components(plan: &Plan) -> Vec<String> {
    let names = |is_on: bool| {
        let chosen = COMPONENTS.iter().filter(|row| row.is_on(plan) == is_on);
        chosen.map(|row| row.name).collect::<Vec<_>>().join(", ")
    };
    let rows = [("built", names(true)), ("left out", names(false))];
    rows.iter()
        .filter(|(_, names)| !names.is_empty())
        .map(|(label, names)| row(label, names))
        .collect()
}

fn settings(plan: &Plan) -> Vec<String> {
    let changed: Vec<String> = TABLE
        .iter()
        .filter(|option| option.is_effective() && !component::is_switched_by(option.name))
        .filter(|option| option.name.contains('-') || option.is_variable())
        .filter_map(|option| {
            let value = plan
                .options
                .get(option.name)
                .filter(|value| Some(value) != option.default_value().as_ref())?;
            Some(crate::process::quote(option.spelled(&value)))
        })
        .collect();
    let platforms =
        if plan.platforms.is_empty() { "any".into() } else { plan.platforms.join(", ") };
    let mut rows = vec![
        row("platform order", platforms),
        row("STDCL links", format!("lib{}", plan.opencl_link_name())),
    ];
    if !changed.is_empty() {
        rows.push(row("not the default", changed.join(" ")));
    }
    rows
}

fn folders(plan: &Plan) -> Vec<String> {
    let layout = &plan.layout;
    let is_used = |name| match name {
        "sysconfdir" => plan.is_on("enable-libocl"),
        "with-opencl-icd-path" => component::registers_driver(plan),
        _ => true,
    };
    let is_notable = |name, folder: &std::path::Path| {
        name == "prefix"
            || plan.options.origin(name).is_some()
            || !folder.starts_with(&layout.prefix)
    };
    let shown = layout
        .named_dirs()
        .into_iter()
        .filter(|&(name, folder)| is_used(name) && is_notable(name, folder));
    let label = |name| match name {
        "sysconfdir" => "ocl.conf",
        "with-opencl-icd-path" => "coprthr.icd",
        other => other,
    };
    shown.map(|(name, folder)| row(label(name), folder.display())).collect()
}
