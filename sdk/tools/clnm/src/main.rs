//! `clnm`: lists the kernels in objects and linked programs.

use coprthr_tools_common::command::{Failure, HELP, Line, Tool, flag, say};
use coprthr_tools_common::objects;

const TOOL: Tool = Tool {
    name: "clnm",
    usage: "file...",
    summary: "Lists the kernels, binaries and sources in objects, libraries and programs.",
    options: &[&[HELP, flag(&["--version", "-V"], "", "print the version")]],
};

fn main() -> std::process::ExitCode {
    TOOL.main(run)
}

fn run(line: &Line) -> Result<(), Failure> {
    if line.files.is_empty() {
        return Err("no input files".into());
    }
    let mut first_status = None;
    for file in &line.files {
        match objects::read(file) {
            Ok(Some(contents)) => contents
                .bundle
                .listing()
                .iter()
                .for_each(|entry| say(format_args!("clnm: {entry}"))),
            Ok(None) => {}
            Err(failure) => first_status = first_status.or(Some(TOOL.report(failure))),
        }
    }
    first_status.map_or(Ok(()), |status| Err(Failure::Reported { status }))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_manual_page_and_completions_are_current() {
        let folder = env!("CARGO_MANIFEST_DIR").as_ref();
        coprthr_tool_docs::compiler_style::check(&super::TOOL, folder, &[]);
    }
}
