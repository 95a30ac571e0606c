fn main() -> std::process::ExitCode {
    coprthr_tools::clld::TOOL.main(coprthr_tools::clld::run)
}
