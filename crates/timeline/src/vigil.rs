//! Copying what the person saves while a call waits at a question.
//!
//! The files are polled by their stamps alone. A look is taken only when one has been saved and
//! none is going away, so that it does not catch the approved command halfway.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use anyhow::Result;
use state::time::{self, FILE_CLOCK_LAG, Timestamp};

use crate::file::File;
use crate::location::Location;
use crate::look::{Look, Scope, outside};
use crate::name::Name;
use crate::table::OpenCall;

const SHORTEST_PAUSE: Duration = Duration::from_millis(150);
/// In a large tree, polling takes at most one part in this many of the time.
const SHARE_OF_TIME: u32 = 10;
/// For a client whose end we could not tell.
const LONGEST_WITHOUT_OWNER: Duration = Duration::from_secs(30 * 60);
/// A file whose versions come to more, such as a server's log, calls for no further look.
const MOST_BYTES_OF_A_FILE: u64 = 128 << 20;

type Listing = BTreeMap<Name, File>;

#[derive(Default)]
struct Vigil {
    previous: Listing,
    /// The versions that a look has seen.
    copied: Listing,
    bytes: BTreeMap<Name, u64>,
}

/// Returns once no call waits, or at once if another process keeps this vigil.
pub(crate) fn keep(place: &Location) -> Result<()> {
    let Some(lock) = place.home.try_lock("vigil")? else { return Ok(()) };
    let mut vigil = Vigil::default();
    while place.home.path("").exists() && place.root.exists() {
        let began = Instant::now();
        let look = Look::open(place);
        let waiting = look.table.calls.open.iter().filter(|open| is_waiting(open));
        let waiting: Vec<_> = waiting.cloned().collect();
        let Some(asked) = waiting.iter().map(|open| open.call.time).min() else {
            // While the table is still held, so that the next question finds the vigil free.
            drop(lock);
            break;
        };
        drop(look);
        let is_wide = waiting.iter().any(|open| open.anywhere);
        if vigil.finds_a_save(place, outside::list(place, &at_stake(place, &waiting)), asked) {
            let mut look = Look::open(place);
            look.take(if is_wide { Scope::Everything } else { Scope::Named }, None)?;
            look.save()?;
        }
        std::thread::sleep(SHORTEST_PAUSE.max(began.elapsed() * SHARE_OF_TIME));
    }
    Ok(())
}

fn is_waiting(open: &OpenCall) -> bool {
    let is_overdue = open.owner.is_none() && time::since(open.call.time) > LONGEST_WITHOUT_OWNER;
    let has_run = open.ended || open.in_background;
    open.question.is_some() && !has_run && !is_overdue && !open.is_abandoned()
}

fn at_stake(place: &Location, waiting: &[OpenCall]) -> BTreeSet<Name> {
    let mut names: BTreeSet<_> = waiting.iter().flat_map(|open| open.named.clone()).collect();
    if place.is_watched() && waiting.iter().any(|open| open.anywhere) || names.contains(&b""[..]) {
        let entries = place.root.read_dir().into_iter().flatten().flatten();
        names.extend(entries.map(|entry| Name::new(entry.file_name().as_encoded_bytes())));
    }
    names.retain(|name| ![b".git", state::STATE_FOLDER.as_bytes()].contains(&name.bytes()));
    names
}

impl Vigil {
    fn finds_a_save(&mut self, place: &Location, now: Listing, asked: Timestamp) -> bool {
        let previous = std::mem::replace(&mut self.previous, now);
        let now = &self.previous;
        if previous.keys().any(|name| !now.contains_key(name)) {
            return false;
        }
        let mut is_found = false;
        for (name, file) in now.iter().filter(|(_, file)| !file.is_folder()) {
            let is_at_rest = previous.get(name) == Some(file);
            if !is_at_rest || self.copied.insert(name.clone(), *file) == Some(*file) {
                continue;
            }
            let changed = place.path(name).symlink_metadata().ok().as_ref().and_then(time::changed);
            if changed.is_some_and(|changed| changed + FILE_CLOCK_LAG >= asked) {
                let bytes = self.bytes.entry(name.clone()).or_default();
                is_found |= *bytes < MOST_BYTES_OF_A_FILE;
                *bytes += file.size;
            }
        }
        is_found
    }
}
