//! Which folders a look enters.

use std::time::{Duration, Instant};

use effects::names;

use crate::file::Standing;
use crate::location::Location;
use crate::name::Name;
use crate::table::Table;
use crate::{mirror, worth};

/// No further folder is entered once the table has this many rows.
const MAX_ROWS: u64 = 1_000_000;
/// Ignored folders must not make every look slow, so they share this many.
pub const MAX_IGNORED_ROWS: u64 = 100_000;
/// For entering ignored folders, and any in a home folder. A later look goes on from there.
const TIME_FOR_EXTRAS: Duration = Duration::from_secs(2);
/// Folders in a home folder that hold the state of tools.
const TOOLS_AT_HOME: &str = ".local .cargo .rustup .pyenv .nvm .vscode-server .claude Library snap";

pub struct Limits<'a> {
    place: &'a Location,
    began: Instant,
    rows: u64,
    ignored_rows: u64,
}

impl<'a> Limits<'a> {
    pub fn new(place: &'a Location, table: &Table) -> Self {
        let ignored = table.folders().filter(|(_, folder)| folder.ignored);
        Self {
            place,
            began: Instant::now(),
            rows: table.total(|totals| totals.rows),
            ignored_rows: ignored.map(|(_, folder)| folder.totals.rows).sum(),
        }
    }

    pub fn count(&mut self, new_rows: u64, are_ignored: bool) {
        self.rows += new_rows;
        if are_ignored {
            self.ignored_rows += new_rows;
        }
    }

    pub fn has_room_for(&self, standing: Standing) -> bool {
        let is_late = self.began.elapsed() > TIME_FOR_EXTRAS;
        match standing {
            _ if self.rows >= MAX_ROWS => false,
            Standing::Ignored => !is_late && self.ignored_rows < MAX_IGNORED_ROWS,
            _ => !is_late || !state::is_home(&self.place.root),
        }
    }

    pub fn is_never_entered(&self, name: &Name, standing: Standing) -> bool {
        let path = self.place.path(name);
        if path == self.place.state.path("") || path.ends_with(mirror::PARTIAL) {
            return true;
        }
        if standing == Standing::Committed {
            return false;
        }
        let is_tools = || {
            let is_listed = text::listed(TOOLS_AT_HOME, &name.to_string());
            (is_listed || names::is_home_cache(name.path())) && state::is_home(&self.place.root)
        };
        // Another session's checkout has a timeline of its own.
        let is_worktree = || git::is_linked_worktree(&path);
        worth::is_rebuildable(&path, standing) || is_tools() || is_worktree()
    }
}
