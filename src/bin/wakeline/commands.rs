//! The entry point of the command line: parsing it, running the command, and the exit status.

use std::process::ExitCode;

use clap::Parser;

use crate::cli::{Cli, Command};
use crate::failure::{Failure, Outcome};
use crate::{bench, compare, console, demo, picture, profile, run, scenes};

pub fn main() -> ExitCode {
    let outcome = match Cli::try_parse() {
        Ok(cli) => {
            execute(cli.command.unwrap_or_else(|| Command::Demo(Parser::parse_from(["demo"]))))
        }
        Err(usage) if usage.use_stderr() => usage.exit(),
        Err(help) => {
            console::note_failure(help.print());
            Ok(())
        }
    };
    match console::finish().map_err(Failure::running).and(outcome) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => {
            console::print_error("error", failure.message());
            failure.exit_code()
        }
    }
}

fn execute(command: Command) -> Outcome {
    match command {
        Command::Demo(args) => demo::run(args),
        Command::Render(args) => picture::run(&args),
        Command::Run(args) => run::run(&args),
        Command::Bench(args) => bench::run(&args),
        Command::Compare(args) => compare::run(&args),
        Command::Profile(args) => profile::run(&args),
        Command::Scenes(args) => scenes::run(&args),
    }
}
