//! The `tailbound` command.

fn main() -> std::process::ExitCode {
    tailbound_cli::main(std::env::args_os()).into()
}
