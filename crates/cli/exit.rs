//! The exit codes of `tenter`.

use config::Usage;
use config::toml_file::FileError;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Success = 0,
    Failed = 1,
    Usage = 2,
    NeedsPerson = 3,
}

impl Exit {
    pub fn for_error(error: &anyhow::Error) -> Self {
        if error.is::<Usage>() || error.is::<FileError>() { Self::Usage } else { Self::Failed }
    }
}
