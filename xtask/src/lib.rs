//! Turns a profile into an installed or packaged SDK. Everything is settled as data, then done:
//!
//! [`options`] and [`profile`] -> [`probe`] -> [`plan`] -> [`build`] -> [`stage`] -> [`install`]
//! or [`dist`]

pub mod bench;
pub mod build;
pub mod cli;
pub mod codegen;
pub mod component;
pub mod configure;
pub mod conformance;
pub mod dist;
pub mod doc;
pub mod examples;
pub mod fetch;
pub mod files;
pub mod install;
pub mod layout;
pub mod options;
pub mod plan;
pub mod prerequisite;
pub mod probe;
pub mod problem;
pub mod process;
pub mod profile;
pub mod quickstart;
pub mod release;
pub mod sdk;
pub mod settings;
pub mod stage;
pub mod tally;
pub mod target;
pub mod test;
pub mod ui;
pub mod verbs;
pub mod workspace;
