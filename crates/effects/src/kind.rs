//! The ways in which a file can be unsaved.

/// Why a file could not be had back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Edited,
    /// Edited, with all of the edits in the index.
    Staged,
    /// Edited to settle a conflict, in a merge or a rebase that is still under way.
    Resolved,
    Untracked,
    /// In a folder of which git tracks nothing.
    UntrackedInFolder,
    Ignored,
    /// Unsaved in a submodule or another repository below the one asked about.
    Nested,
    Precious,
    History,
    Outside,
}

impl Kind {
    pub fn is_unstaged(self) -> bool {
        matches!(self, Self::Edited | Self::Resolved)
    }

    pub fn is_tracked(self) -> bool {
        matches!(self, Self::Edited | Self::Staged | Self::Resolved)
    }

    pub fn is_unignored(self) -> bool {
        self.is_tracked() || self.is_untracked()
    }

    pub fn is_untracked_or_ignored(self) -> bool {
        self.is_untracked() || self == Self::Ignored
    }

    pub fn is_untracked(self) -> bool {
        matches!(self, Self::Untracked | Self::UntrackedInFolder)
    }
}
