//! The error that ends a whole `tenter work`, where any other parks one task.

/// An error for which the task is not to blame, and that the next task would meet too.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Halt(pub String);

impl Halt {
    pub fn on(error: anyhow::Error) -> anyhow::Error {
        Self(format!("{error:#}")).into()
    }
}
