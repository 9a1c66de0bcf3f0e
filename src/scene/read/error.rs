//! What is wrong with a scene file, and where.

use std::fmt;

use crate::wording::excerpt;

/// Why a scene file was refused, or a warning about one. It displays as one line that names the line and the key.
///
/// Needs the feature `scene`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SceneError {
    line: Option<usize>,
    message: String,
}

impl SceneError {
    /// The line at fault, from 1, unless the fault is with the whole file.
    pub fn line(&self) -> Option<usize> {
        self.line
    }

    pub(crate) fn of_file(message: impl Into<String>) -> Self {
        Self { line: None, message: message.into() }
    }
}

impl fmt::Display for SceneError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(line) = self.line {
            write!(f, "line {line}: ")?;
        }
        f.write_str(&self.message)
    }
}

impl std::error::Error for SceneError {}

/// A fault at a byte of the text. Lines are counted only once, for the fault that is reported.
#[derive(Debug)]
pub(crate) struct Fault {
    pub offset: usize,
    pub message: String,
}

pub(crate) type ReadResult<T> = Result<T, Fault>;

impl Fault {
    pub fn new(offset: usize, key: &str, problem: impl fmt::Display) -> Self {
        Self { offset, message: format!("`{}` {problem}", excerpt(key)) }
    }

    pub fn located(self, text: &[u8]) -> SceneError {
        SceneError { line: Some(line_of(self.offset, text)), message: self.message }
    }
}

pub(crate) fn line_of(offset: usize, text: &[u8]) -> usize {
    1 + text.iter().take(offset).filter(|&&byte| byte == b'\n').count()
}
