//! What the files of a working tree were before and after every call, and who changed them.
//!
//! Start with [`Tree`]. A *look* compares a `table` of stamps with the disk, copies what git could
//! not bring back into the `store`, and adds what changed to the log, as [`Record`]s. Whichever
//! [`Call`]s are open at the time are the changes' [`Cause`]. All else reads those: [`History`]
//! says who wrote a file, a [`Plan`] takes an [`Entry`] back, and a [`Snapshot`] is a look as git
//! would see it. Only an undo touches the user's files, index or refs.

mod baseline;
mod call;
mod calls;
mod carried;
mod changes;
mod checkpoints;
mod choice;
mod coverage;
mod file;
mod history;
mod kept;
mod location;
mod look;
mod mirror;
mod name;
mod neighbours;
mod objects;
mod prune;
mod question;
mod record;
mod rescue;
mod scratch;
mod session;
mod snapshot;
mod store;
mod table;
mod tree;
mod undo;
mod vigil;
mod worth;

pub use baseline::Baseline;
pub use call::{Actor, Call, Purpose, Reach, Turn};
pub use calls::{Closed, Ending};
pub use changes::{Loss, Texts};
pub use choice::Choice;
pub use file::{File, Id, Kind, Standing};
pub use history::{Authors, Entry, History};
pub use name::Name;
pub use record::{Cause, FileChange, GitChange, GitPart, KEPT_FOR as LOG_KEPT_FOR, Record};
pub use session::{Session, WritingCall};
pub use snapshot::{Change, Snapshot};
pub use store::LARGEST_COPY;
pub use tree::{Reverted, Tree};
pub use undo::{FileStep, GitStep, LeftAlone, Plan, Reason};
