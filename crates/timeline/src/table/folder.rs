//! One folder's part of the table.

use serde::{Deserialize, Serialize};

use crate::file::{File, Id, Stamp, Standing};
use crate::name::Name;
use crate::worth::Worth;

/// One entry of a folder.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Row {
    /// Unused for a subfolder, whose own [`Folder`] has its stamp.
    pub stamp: Stamp,
    pub file: File,
    /// The short id that the file had before it was read.
    pub unread_id: Id,
    pub keeping: Keeping,
}

/// Where a file's content can be had. For a subfolder, whether it has been entered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Keeping {
    /// The look under way found it new or changed, and has yet to read it.
    Unread,
    /// A look ran out of time for it, and a later one goes on.
    Waiting,
    Kept,
    InGit,
    /// It is too large, worth nothing, or cannot be read.
    Skipped,
}

/// A folder's entries, sorted by name.
pub type Rows = Vec<(Vec<u8>, Row)>;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Folder {
    pub stamp: Stamp,
    pub permissions: u16,
    /// Git ignores it, and so all that is new in it.
    pub ignored: bool,
    pub totals: Totals,
    /// Most folders are only compared with the disk, so their rows stay as they are stored.
    #[serde(with = "serde_bytes")]
    encoded: Vec<u8>,
}

/// Sums over a folder's own rows.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Totals {
    pub rows: u64,
    pub bytes: u64,
    pub kept_bytes: u64,
    pub waiting: u64,
    /// Files that are edited or untracked.
    pub unsaved: u64,
}

impl Row {
    /// What is never entered or copied is not part of the record.
    pub fn is_recorded(&self, name: &Name) -> bool {
        match self.keeping {
            Keeping::Skipped if self.file.is_folder() => false,
            Keeping::Skipped => Worth::of(name, self.file.standing) != Worth::Nothing,
            _ => true,
        }
    }
}

impl Folder {
    pub fn rows(&self) -> impl Iterator<Item = (&[u8], Row)> {
        let mut rest = self.encoded.as_slice();
        std::iter::from_fn(move || {
            let (entry, later) = postcard::take_from_bytes(rest).ok()?;
            rest = later;
            Some(entry)
        })
    }

    pub fn to_rows(&self) -> Rows {
        self.rows().map(|(name, row)| (name.to_vec(), row)).collect()
    }

    /// Returns whether that changed anything.
    pub fn set_rows(&mut self, rows: &Rows) -> bool {
        let mut encoded = Vec::with_capacity(self.encoded.len());
        self.totals = Totals::default();
        for (name, row) in rows {
            self.totals.add(row);
            encoded = postcard::to_extend(&(serde_bytes::Bytes::new(name), row), encoded)
                .expect("a row can always be written to memory");
        }
        encoded.shrink_to_fit();
        let changed = encoded != self.encoded;
        self.encoded = encoded;
        changed
    }
}

impl Totals {
    fn add(&mut self, row: &Row) {
        let is_unsaved = matches!(row.file.standing, Standing::Edited | Standing::Untracked);
        self.rows += 1;
        self.bytes += row.file.size;
        self.unsaved += u64::from(is_unsaved && !row.file.is_folder());
        match row.keeping {
            Keeping::Kept => self.kept_bytes += row.file.size,
            Keeping::Unread | Keeping::Waiting => self.waiting += 1,
            Keeping::InGit | Keeping::Skipped => {}
        }
    }
}
