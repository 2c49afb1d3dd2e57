//! A caller's own test of success, and what a run and that test tell each other.

use anyhow::Result;
use done::{Correction, Verdict};

/// `None` is proven.
pub type Proof = Box<dyn Fn(&Corrections) -> Result<Option<Disproof>> + Send + Sync>;

/// The changes to tests that the run itself called for.
#[derive(Clone, Debug, Default)]
pub struct Corrections {
    /// The files that are now exactly as such a change left them. A pin on one of them is not
    /// broken: the caller shows the test red again without the work, and pins it anew.
    pub repin: Vec<String>,
    /// For the gate's `Policy::corrected`.
    pub tests: Vec<Correction>,
}

#[derive(Clone, Debug)]
pub enum Disproof {
    /// What fails, for the fixer.
    Fails(String),
    /// The caller's own gate does not pass. Its verdict says who must mend what: lint in a test,
    /// for one, is not for the fixer.
    Gate(Box<Verdict>),
    /// Pinned files changed that are not among `repin`. The reviewer says whether the change was
    /// right. If not, the run puts them back.
    PinsChanged(Vec<String>),
    /// A corrected test passes without the work, or does not run. It is corrected again.
    NotRed(String),
}
