//! The `wakeline` program. It uses only the library's public API.

#![deny(unsafe_code)]

mod bench;
mod cli;
mod compare;
mod console;
mod demo;
mod eye;
mod failure;
mod interrupt;
mod machine;
mod onlooker;
mod output;
mod picture;
mod profile;
mod run;
mod scenes;
mod screen;
mod setup;
mod timing;

use std::process::ExitCode;

use clap::Parser;

use cli::{Cli, Command};
use failure::{Failure, Outcome};

fn main() -> ExitCode {
    let outcome = match Cli::try_parse() {
        Ok(cli) => {
            carry_out(cli.command.unwrap_or_else(|| Command::Demo(Parser::parse_from(["demo"]))))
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
            console::complain("error", failure.message());
            failure.exit_code()
        }
    }
}

fn carry_out(command: Command) -> Outcome {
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
