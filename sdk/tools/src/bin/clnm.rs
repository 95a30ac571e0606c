fn main() -> std::process::ExitCode {
    coprthr_tools::clnm::TOOL.main(coprthr_tools::clnm::run)
}
