//! What a suite needs, and what shows it.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NeedKind {
    Browser,
    Service,
    Database,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Need {
    pub kind: NeedKind,
    /// The program, variable or file that shows it.
    pub sign: String,
}

/// As in "the tests need a database (config/database.yml)".
impl fmt::Display for Need {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} ({})", self.kind, self.sign)
    }
}

impl fmt::Display for NeedKind {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Browser => "a browser",
            Self::Service => "a service",
            Self::Database => "a database",
        })
    }
}
