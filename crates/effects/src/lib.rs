//! What commands read, write and destroy, and what kind of file a path names.

pub mod names;
