//! What a plan leaves alone, and why.

use std::fmt;
use std::path::PathBuf;

use clients::Client;
use clients::layout::Scope;
use serde::{Serialize, Serializer};
use state::STATE_FOLDER;

use crate::advice;

#[derive(Debug)]
pub enum Note {
    InsideProject(PathBuf),
    BehindSymlink(PathBuf),
    Tracked(PathBuf),
    SubfoldersUnguarded(String),
    ShownByGit(PathBuf),
    TemplateLeftOut(PathBuf),
    HooksShared { settings: PathBuf, with: PathBuf },
    FileNotRefreshed(String),
    FileNotRemoved(String),
    SectionNotRefreshed(&'static str),
    SectionNotRemoved(&'static str),
    HooksStay(Client, Scope, PathBuf),
    SectionOverridden(Client, &'static str),
    ClientFound(Client, Scope),
    PluginRunsHooks,
    PluginStays,
    RecordsStay,
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::InsideProject(outer) => write!(
                f,
                "this makes a project of its own inside {}; to refresh that one, run this there",
                outer.display()
            ),
            Self::BehindSymlink(path) => {
                write!(f, "{} is reached through a symlink, and is left as it is", path.display())
            }
            Self::Tracked(name) => {
                write!(f, "git tracks {}, so `--local` leaves it as it is", name.display())
            }
            Self::ShownByGit(path) => {
                write!(
                    f,
                    "a `!` line in .gitignore has git show {}; do not commit it",
                    path.display()
                )
            }
            Self::TemplateLeftOut(path) => {
                write!(
                    f,
                    "{} is not written, since .gitignore would have git show it",
                    path.display()
                )
            }
            Self::SubfoldersUnguarded(why) => {
                write!(f, "a session that starts in a subfolder stays unguarded: {why}")
            }
            Self::HooksShared { settings, with } => {
                write!(f, "the hooks in {} stay for {}", settings.display(), with.display())
            }
            Self::FileNotRefreshed(name) => write!(f, "{name} is yours, and is kept as it is"),
            Self::FileNotRemoved(name) => write!(f, "{name} is yours, and is kept"),
            Self::SectionNotRefreshed(page) => {
                write!(f, "you edited our section of {page}, so it is kept as it is")
            }
            Self::SectionNotRemoved(page) => {
                write!(f, "you edited our section of {page}, so it is kept")
            }
            Self::HooksStay(client, scope, file) => {
                let command = advice::command_line("uninstall", *client, *scope);
                write!(f, "the hooks in {} stay; `{command}` takes them out", file.display())
            }
            Self::SectionOverridden(client, page) => write!(
                f,
                "{} reads {page} in place of {}, so copy our section there",
                client.name(),
                client.layout().pages.shared
            ),
            Self::ClientFound(client, scope) => {
                let command = advice::command_line("init", *client, *scope);
                write!(f, "found {}; `{command}` wires it too", client.name())
            }
            Self::PluginRunsHooks => {
                write!(f, "the plugin runs the hooks, so your own settings need none")
            }
            Self::PluginStays => {
                write!(f, "the plugin stays; `claude plugin uninstall tenterhooks` removes it")
            }
            Self::RecordsStay => write!(
                f,
                "{STATE_FOLDER}/ holds logs and run records, which git ignores; \
                 delete it when you like"
            ),
        }
    }
}

impl Serialize for Note {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
