//! A file of the user's as it was before we first wrote to it, so that `uninstall` can restore it
//! to the byte.

use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use state::{Notices, State};

#[derive(Serialize, Deserialize)]
pub struct Original {
    pub text: Option<String>,
}

impl Original {
    fn name(path: &Path) -> String {
        format!("originals/{}", text::digest(path.as_os_str().as_encoded_bytes()))
    }

    pub fn of(path: &Path, notices: &Notices) -> Option<Self> {
        State::of_user(notices).ok()?.read_json(&Self::name(path)).ok()?
    }

    pub fn save(&self, path: &Path, notices: &Notices) -> Result<()> {
        State::of_user(notices)?.write_json(&Self::name(path), self)
    }

    pub fn forget(path: &Path, notices: &Notices) -> Result<()> {
        State::of_user(notices)?.remove(&Self::name(path))
    }
}
