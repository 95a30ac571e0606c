fn main() -> std::process::ExitCode {
    coprthr_tools::clcc::TOOL.main(coprthr_tools::clcc::run)
}
