//! The files that an effect falls on.

use std::path::{Path, PathBuf};

use shell::is_gap;

use crate::disk::Disk;
use crate::places::Places;
use crate::search::{Search, Test};

#[derive(Clone, Debug)]
pub enum Target {
    Path(PathBuf),
    Found(Box<Search>),
    /// As written or why it is unknown, with a search that is known to cover it, if there is one.
    Unknown(String, Option<Box<Search>>),
    /// On another machine, or in a running container.
    Remote(String, PathBuf),
}

impl Target {
    /// The path at and below which it lies, if that is known.
    pub fn root(&self) -> Option<&Path> {
        match self {
            Self::Path(path) => Some(path),
            Self::Found(search) => Some(&search.root),
            Self::Unknown(..) | Self::Remote(..) => None,
        }
    }

    /// Like [`Self::root`], but also for unknown files that some search covers.
    pub fn bound(&self) -> Option<&Path> {
        self.root().or(self.search().map(|search| search.root.as_path()))
    }

    pub fn search(&self) -> Option<&Search> {
        match self {
            Self::Found(search) | Self::Unknown(_, Some(search)) => Some(search),
            _ => None,
        }
    }

    pub fn narrowed(self, narrow: impl FnOnce(Search) -> Search) -> Self {
        match self {
            Self::Path(path) => Self::Found(Box::new(narrow(Search::below(path)))),
            Self::Found(search) => Self::Found(Box::new(narrow(*search))),
            Self::Unknown(shown, search) => {
                Self::Unknown(shown, search.map(|search| Box::new(narrow(*search))))
            }
            remote @ Self::Remote(..) => remote,
        }
    }

    pub fn only(self, test: Test) -> Self {
        self.narrowed(|search| search.only(test))
    }

    pub fn show(&self, places: &Places, disk: &dyn Disk) -> String {
        match self {
            Self::Path(path) => places.show(path),
            Self::Found(search) if disk.is_file(&search.root) => places.show(&search.root),
            Self::Found(search) => format!("files in {}", places.show(&search.root)),
            Self::Unknown(shown, _) => shown.clone(),
            Self::Remote(host, path) => {
                format!(
                    "{} on {host}",
                    path.to_string_lossy().replacen("/~", "~", 1).replace(is_gap, "*")
                )
            }
        }
    }
}
