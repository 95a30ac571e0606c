fn main() -> std::process::ExitCode {
    xtask::main(xtask::ui::USUAL_NAME, || Ok(xtask::workspace::built_from().into()))
}
