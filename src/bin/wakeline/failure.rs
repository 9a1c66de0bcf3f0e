//! The failure of a command: its message and exit status.

use std::fmt::Display;
use std::process::ExitCode;

#[derive(Debug)]
pub struct Failure {
    status: u8,
    message: String,
}

pub type Outcome<T = ()> = Result<T, Failure>;

impl Failure {
    /// A bad argument or file.
    pub fn input(message: impl Display) -> Self {
        Self { status: 2, message: message.to_string() }
    }

    /// A failure while running, or a check that did not pass.
    pub fn running(message: impl Display) -> Self {
        Self { status: 1, message: message.to_string() }
    }

    pub fn message(&self) -> &str {
        &self.message
    }

    pub fn exit_code(&self) -> ExitCode {
        ExitCode::from(self.status)
    }
}

impl From<wakeline::Error> for Failure {
    fn from(error: wakeline::Error) -> Self {
        Self::running(error)
    }
}
