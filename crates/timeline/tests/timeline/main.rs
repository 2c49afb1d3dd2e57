//! The timeline through its public interface, on real folders and real repositories.

mod any_moment;
mod files;
mod repositories;
mod scratch;
mod snapshots;
mod store;
