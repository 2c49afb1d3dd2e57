//! What compilers, linters, formatters and type checkers print about a place in a file.
//!
//! `build` is strict, since it must tell a build error from any other line of a test run.
//! `findings` takes any line that points into a file of the project.

mod build;
mod findings;

pub use build::{build_error, compiler_errors, excerpt, fatal_line};
pub use findings::{Diagnostic, MAX_DIAGNOSTICS, error_line, points_into_source, read_diagnostics};
