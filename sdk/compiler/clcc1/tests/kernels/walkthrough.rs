//! The texts in docs/internals/vectoriser.md are what the compiler prints for the kernel there.
//!
//! A block that is labelled `text STAGE` holds that stage's dump, and one that is labelled
//! `text STAGE FIRST END` holds its lines from the label `FIRST` up to the label `END`.

use crate::support::{avx2, clcc1, request, send_to};
use coprthr_abi::binary::ProgramBinary;
use coprthr_abi::request::{Action, DUMP_VARIABLE, LINE_TABLES_FLAG, Request, Source};
use coprthr_support::llvm;
use std::path::Path;
use std::process::Command;

/// The texts differ a little between LLVM's versions, and the page has those of the oldest.
fn compiler() -> Command {
    let mut command = clcc1();
    command.env(llvm::CLANG_VARIABLE, format!("clang-{}", llvm::VERSIONS.start()));
    command
}

fn report(mut request: Request) -> String {
    request.options.clang_flags.push(LINE_TABLES_FLAG.into());
    let Some(ProgramBinary::Executable(images)) = send_to(compiler(), &request).binary else {
        panic!("it fails")
    };
    images[0].kernels[0].info.remarks.join("\n")
}

fn between<'a>(text: &'a str, first: &str, end: &str) -> &'a str {
    let find = |text: &str, start| {
        text.find(&format!("\n{start}")).unwrap_or_else(|| panic!("no {start} in\n{text}")) + 1
    };
    let rest = &text[find(text, first)..];
    &rest[..find(rest, end)]
}

#[test]
fn the_page_shows_what_the_compiler_prints() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../docs/internals/vectoriser.md");
    let page = std::fs::read_to_string(&path).unwrap().replace("\r\n", "\n");
    // Prose and fenced blocks take turns.
    let mut parts = Vec::from_iter(page.split("```").map(String::from));
    let kernel = parts.iter().find_map(|part| part.strip_prefix("opencl\n")).unwrap();
    let action = Action::Build(Source { name: "clip.cl".into(), text: kernel.into() });
    let request = Request { action, targets: vec![avx2()], ..request("") };
    let (folder, mut command) = (tempfile::tempdir().unwrap(), compiler());
    command.env(DUMP_VARIABLE, folder.path().join("clip"));
    send_to(command, &request);
    let dump =
        |stage| std::fs::read_to_string(folder.path().join(format!("clip.{stage}"))).unwrap();

    let mut shown = String::new();
    for block in parts.iter_mut().skip(1).step_by(2) {
        let label = block.lines().next().unwrap().to_owned();
        let text = match label.split(' ').map(String::from).collect::<Vec<_>>().as_slice() {
            [_] => continue,
            [_, stage] if stage == "report" => report(request.clone()),
            [_, stage] if stage == "llvm" => {
                between(&dump(stage.clone()), "define", "}").to_owned() + "}"
            }
            [_, stage] => dump(stage.clone()),
            [_, stage, first, end] => {
                between(&dump(stage.clone()), &format!("{first}:"), &format!("{end}:")).into()
            }
            _ => panic!("the label `{label}` names no text"),
        };
        *block = format!("{label}\n{}\n", text.trim_end());
        shown += &text;
    }
    let current = parts.join("```");
    if std::env::var_os("UPDATE").is_some() {
        std::fs::write(&path, &current).unwrap();
    } else {
        assert!(
            current == page,
            "{path:?} is out of date; run this test with UPDATE=1, and read the prose again"
        );
    }

    let words = Vec::from_iter(shown.split(|letter: char| !letter.is_alphanumeric()));
    let quoted = parts.iter().step_by(2).flat_map(|prose| prose.split('`').skip(1).step_by(2));
    let names = Vec::from_iter(quoted.filter(|word| {
        word.strip_prefix(['v', 'b']).is_some_and(|rest| rest.parse::<u32>().is_ok())
    }));
    assert!(!names.is_empty());
    for name in names {
        assert!(words.contains(&name), "the prose speaks of {name}, which no text shows");
    }
}
