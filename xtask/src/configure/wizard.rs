//! `configure -i`: asks for the options that most people change, and can save them as a profile.

use super::{Report, Request};
use crate::options::{self, Kind, Opt, TABLE, Value};
use crate::problem::Problem;
use crate::settings::{Origin, Settings};
use crate::{files, profile, ui, workspace};
use anyhow::Result;
use dialoguer::theme::ColorfulTheme;
use dialoguer::{Confirm, Input, MultiSelect, Select};
use std::path::{Path, PathBuf};

/// Returns `request` with the answers added.
pub fn ask(mut request: Request) -> Result<Request> {
    if !ui::is_interactive() {
        let problem = Problem::new("the wizard needs a terminal");
        return Err(problem.fix("give the options on the command line, or in a profile").into());
    }
    let theme = ColorfulTheme::default();
    request.profile = choose_profile(&theme, &request.profile)?;
    let mut report = Report::default();
    let (current, _) = request.read_options(&mut report)?;
    report.problems.into_result()?;

    let mut answers = vec![ask_value(&theme, options::named("prefix"), &current)?];
    let user_install = options::named("enable-user-install");
    let is_at_home = std::env::home_dir()
        .is_some_and(|home| Path::new(&answers[0].1.to_string()).starts_with(home));
    let is_private = Confirm::with_theme(&theme)
        .with_prompt(
            "Write nothing outside that folder? (Otherwise the driver is registered in /etc)",
        )
        .default(is_at_home || current.is_on(user_install.name))
        .interact()?;
    answers.push((user_install, Value::Switch(is_private)));
    answers.extend(choose_switches(&theme, &current)?);
    while let Some(option) = choose_setting(&theme)? {
        answers.push(ask_value(&theme, option, &current)?);
    }
    let changed =
        answers.iter().filter(|(option, value)| current.get(option.name).as_ref() != Some(value));
    request.words.extend(changed.map(|(option, value)| option.spelled(value)));
    offer_to_save(&theme, &request)?;
    Ok(request)
}

fn choose_profile(theme: &ColorfulTheme, current: &str) -> Result<String> {
    let mut names = profile::names();
    names.retain(|name| name != current);
    names.insert(0, current.into());
    let here = std::env::current_dir()?;
    let rows =
        names.iter().map(|name| format!("{name:<15}{}", profile::load(name, &here).description));
    let chosen =
        Select::with_theme(theme).with_prompt("Start from").items(rows).default(0).interact()?;
    Ok(names.swap_remove(chosen))
}

fn choose_switches(
    theme: &ColorfulTheme,
    current: &Settings,
) -> Result<Vec<(&'static Opt, Value)>> {
    let asked_elsewhere = ["enable-user-install", "enable-option-checking"];
    let mut switches = effective(|kind| kind == Kind::Switch);
    switches.retain(|option| !asked_elsewhere.contains(&option.name));
    let rows = switches.iter().map(|option| (describe(option), current.is_on(option.name)));
    let chosen = MultiSelect::with_theme(theme)
        .with_prompt("Components and switches (space changes one, enter goes on)")
        .items_checked(rows)
        .report(false)
        .interact()?;
    let answer = |(index, option)| (option, Value::Switch(chosen.contains(&index)));
    Ok(switches.into_iter().enumerate().map(answer).collect())
}

fn choose_setting(theme: &ColorfulTheme) -> Result<Option<&'static Opt>> {
    let settings = effective(|kind| kind != Kind::Switch);
    let chosen = Select::with_theme(theme)
        .with_prompt("Change another setting?")
        .item("No, that is all")
        .items(settings.iter().map(|option| describe(option)))
        .default(0)
        .max_length(12)
        .report(false)
        .interact()?;
    Ok(chosen.checked_sub(1).map(|index| settings[index]))
}

fn effective(is_wanted: fn(Kind) -> bool) -> Vec<&'static Opt> {
    TABLE.iter().filter(|option| option.is_effective() && is_wanted(option.kind)).collect()
}

/// One line of a menu. A line that wraps would be redrawn wrongly.
fn describe(option: &Opt) -> String {
    let width = usize::from(console::Term::stderr().size().1).saturating_sub(5);
    let line = format!("{:<22}{}", options::words::subject(option.name), option.help);
    console::truncate_str(&line, width, "...").into_owned()
}

fn ask_value(
    theme: &ColorfulTheme,
    option: &'static Opt,
    current: &Settings,
) -> Result<(&'static Opt, Value)> {
    let here = std::env::current_dir()?;
    let parse =
        |text: &str| option.parse(text, &here).map_err(|expected| format!("give {expected}"));
    let mut input = Input::with_theme(theme)
        .with_prompt(format!("{}: {}", option.flag(), option.help))
        .validate_with(|text: &String| parse(text).map(drop));
    if let Some(text) = current.text(option.name) {
        input = input.default(text);
    }
    Ok((option, parse(&input.interact_text()?).map_err(anyhow::Error::msg)?))
}

fn offer_to_save(theme: &ColorfulTheme, request: &Request) -> Result<()> {
    let is_new = |name: &String| {
        if !name.is_empty() && profile_path(name).exists() {
            Err("that profile exists; choose another name")
        } else {
            Ok(())
        }
    };
    let name: String = Input::with_theme(theme)
        .with_prompt("Save as a profile (a name or a path; nothing to skip)")
        .allow_empty(true)
        .validate_with(is_new)
        .interact_text()?;
    if !name.is_empty() {
        let path = profile_path(&name);
        files::write(&path, as_profile(request)?)?;
        let (file, name) = (workspace::shown(&path), crate::process::quote(&name));
        ui::status("Saved", format!("{file}; use it with --profile {name}"));
    }
    Ok(())
}

fn profile_path(name: &str) -> PathBuf {
    if profile::is_path(name) {
        name.into()
    } else {
        profile::folder().join(format!("{name}.toml"))
    }
}

/// A profile that gives the same plan as `request`.
pub fn as_profile(request: &Request) -> Result<String> {
    let (settings, _) = request.read_options(&mut Report::default())?;
    let mut values = toml::Table::new();
    for Opt { name, .. } in TABLE {
        if let Some(Origin::CommandLine(_)) = settings.origin(name) {
            values.insert(name.to_string(), toml::Value::try_from(settings.get(name))?);
        }
    }
    let parent = if profile::is_path(&request.profile) {
        std::path::absolute(&request.profile)?.to_string_lossy().into_owned()
    } else {
        request.profile.clone()
    };
    let (version, parent) = (profile::FORMAT_VERSION, toml::Value::from(parent));
    Ok(format!(
        "version = {version}\ndescription = \"Saved by the wizard\"\nextends = {parent}\n\n[options]\n{values}"
    ))
}
