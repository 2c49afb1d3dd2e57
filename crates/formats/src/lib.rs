//! The files that people and agents write for each other: what one role hands the next, and tasks.
//! Each is read from text and written back to text; nothing here touches the disk.

pub mod artifacts;
pub mod task_file;
