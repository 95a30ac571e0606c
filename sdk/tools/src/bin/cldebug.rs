fn main() -> std::process::ExitCode {
    coprthr_tools::cldebug::TOOL.main(coprthr_tools::cldebug::run)
}
