//! The store under strain: killed, out of room, and in a home folder.

mod calls;
mod full_disk;
mod home;
mod killed;
