//! What `init`, `doctor` and the guards know of a client's files. Each client's `files` module
//! fills in one [`Layout`].

use std::path::{Path, PathBuf};

use serde_json::Value;

/// Whose settings a file holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// Committed, so it names no folder of this machine.
    Project,
    /// One person's, in one project.
    Local,
    User,
}

pub struct Layout {
    /// The client's folder in the user's home.
    pub home_folder: &'static str,
    /// The variable that moves that folder.
    pub home_variable: &'static str,
    /// Every file that bears on our hooks, the weakest first.
    pub files: &'static [File],
    /// What else in a project shows that the client is used there.
    pub signs: &'static [&'static str],
    /// Where an entry names a program that is started without a shell, if the client can do that.
    pub exec_key: Option<&'static str>,
    /// Whether a file of hooks may begin with a byte-order mark.
    pub takes_bom: bool,
    pub mistakes: fn(&Value) -> Vec<Mistake>,
    pub switches: &'static [Switch],
    /// A guard's patterns for the commands that switch the hooks off, or start without them.
    pub switching_off: &'static [&'static str],
    /// Variables under which the client starts without its hooks.
    pub switching_off_variables: &'static [&'static str],
    /// The matcher for a session that starts or resumes. Empty for all.
    pub on_start: &'static str,
    /// The output by which a hook says something as a session starts.
    pub say_on_start: fn(&str) -> Value,
    pub pages: Pages,
    /// Whether our roles and their checklist are for this client.
    pub has_roles: bool,
    /// What the person must still do before the client runs the hooks of this scope.
    pub trust_step: fn(Scope) -> Option<&'static str>,
    /// Whether that approval is of each hook as it is and where it stands, so that any change ends it.
    pub approves_each_hook: bool,
    /// Whether the person has done it, as far as the client keeps a record.
    pub is_approved: fn(&Approval) -> bool,
}

#[derive(Debug, PartialEq, Eq)]
pub struct File {
    pub scope: Scope,
    pub base: Base,
    /// The path from `base`.
    pub name: &'static str,
    pub holds: Holds,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Base {
    /// The client's folder in the user's home.
    Home,
    /// The folder that a session starts in.
    Start,
    /// The top of the working tree, or that folder outside git.
    Top,
    /// The top of the main checkout, also in a linked worktree. There is none outside git.
    MainCheckout,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holds {
    /// `init` writes our hooks there, as JSON.
    Wiring,
    /// Settings that we never write, and that can keep our hooks from running.
    Switches(Format),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Json,
    JsonWithComments,
    Toml,
}

/// Whether a file of this name exists.
pub type HasFile<'a> = &'a dyn Fn(&str) -> bool;

/// The pages of instructions that the client reads, from a project's folder.
pub struct Pages {
    /// For everyone who clones.
    pub shared: &'static str,
    /// A page that is ours alone, and so can be kept out of git.
    pub own: Option<&'static str>,
    /// Whether a project does better with `own`, given a test for a file of some name in one of
    /// its subfolders.
    pub prefers_own: fn(&Path, HasFile) -> bool,
    /// A page that the client reads in the place of `shared`.
    pub overriding: Option<&'static str>,
}

/// What makes the client drop a file, or a hook in it, without a word.
pub struct Mistake {
    pub fix: String,
    /// Whether our hooks are lost with it, and not just the entry itself.
    pub stops_ours: bool,
}

/// A setting that can keep hooks from running.
pub struct Switch {
    /// With dots between its parts, and `*` for any part.
    pub key: &'static str,
    pub off: Off,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Off {
    /// This value stops every hook.
    AllAt(bool),
    /// This value stops one hook, which may be someone else's.
    OneAt(bool),
    /// A list of hooks that are stopped.
    IfListed,
    /// It records the person's approval, without which hooks do not run.
    IfLost,
}

/// A file with our hooks, and where the client records what the person has approved.
pub struct Approval<'a> {
    pub scope: Scope,
    pub path: &'a Path,
    pub wiring: &'a Value,
    /// The folder that a session would start in.
    pub folder: &'a Path,
    /// The content of the user's files that hold switches.
    pub records: &'a [Value],
}

impl Mistake {
    pub fn voiding(fix: String) -> Self {
        Self { fix, stops_ours: true }
    }
}

impl Layout {
    pub fn user_folder(&self) -> Option<PathBuf> {
        match std::env::var_os(self.home_variable) {
            Some(moved) if !moved.is_empty() => Some(moved.into()),
            _ => Some(state::home()?.join(self.home_folder)),
        }
    }

    /// The names of the folders that hold its files, in the user's home and in a project.
    pub fn folders(&self) -> impl Iterator<Item = &'static str> {
        let in_project = self.files.iter().filter(|file| file.base != Base::Home);
        in_project.filter_map(|file| file.name.split('/').next()).chain([self.home_folder])
    }

    fn path(&self, file: &File, folder: &Path) -> Option<PathBuf> {
        let base = match file.base {
            Base::Home => self.user_folder()?,
            Base::Start => folder.to_owned(),
            Base::Top => git::root_around(folder).unwrap_or(folder).to_owned(),
            Base::MainCheckout => git::main_checkout(folder)?,
        };
        Some(base.join(file.name))
    }

    /// The files that a session which starts in `folder` loads, the weakest first, but for an
    /// organisation's.
    pub fn loaded_in(&self, folder: &Path) -> Vec<(&'static File, PathBuf)> {
        let mut loaded: Vec<(&File, PathBuf)> = Vec::new();
        for file in self.files {
            // In the home folder, the project's settings are the user's.
            if let Some(path) = self.path(file, folder)
                && loaded.iter().all(|(_, listed)| *listed != path)
            {
                loaded.push((file, path));
            }
        }
        loaded
    }

    /// Those of them that can hold our hooks.
    pub fn wiring_files(&self, folder: &Path) -> Vec<(Scope, PathBuf)> {
        let loaded = self.loaded_in(folder).into_iter();
        let wiring = loaded.filter(|(file, _)| file.holds == Holds::Wiring);
        wiring.map(|(file, path)| (file.scope, path)).collect()
    }

    /// `None` if the client has no place for hooks of this scope.
    pub fn wiring(&self, scope: Scope) -> Option<&'static File> {
        self.files.iter().find(|file| file.scope == scope && file.holds == Holds::Wiring)
    }

    /// Where the hooks of one person go. A client with no such place has them in the project's
    /// file, which is then kept out of git.
    pub fn private_wiring(&self) -> Option<&'static File> {
        self.wiring(Scope::Local).or(self.wiring(Scope::Project))
    }

    /// Also `None` for the user's if there is no home folder.
    pub fn wiring_file(&self, scope: Scope, project: &Path) -> Option<PathBuf> {
        self.path(self.wiring(scope)?, project)
    }

    /// What is wrong with a file of hooks, given as its text and its value.
    pub fn mistakes_in(&self, text: &str, settings: &Value) -> Vec<Mistake> {
        let mut mistakes = (self.mistakes)(settings);
        if !self.takes_bom && text.starts_with('\u{feff}') {
            mistakes.push(Mistake::voiding("save it without a byte-order mark".into()));
        }
        mistakes
    }

    /// Whether the person has let the client run the hooks of `wiring`, the content of `path`.
    pub fn approves(&self, scope: Scope, path: &Path, wiring: &Value, folder: &Path) -> bool {
        let users = self.loaded_in(folder).into_iter();
        let users =
            users.filter(|(file, _)| file.base == Base::Home && file.holds != Holds::Wiring);
        let records: Vec<_> = users.map(|(file, path)| file.format().load(&path)).collect();
        (self.is_approved)(&Approval { scope, path, wiring, folder, records: &records })
    }

    /// The local settings that every session in the repository around `folder` loads, where the
    /// committed ones hold only for a session that starts beside them.
    pub fn repository_file(&self, folder: &Path) -> Option<PathBuf> {
        self.path(self.files.iter().find(|file| file.base == Base::MainCheckout)?, folder)
    }
}

impl File {
    pub fn format(&self) -> Format {
        match self.holds {
            Holds::Wiring => Format::Json,
            Holds::Switches(format) => format,
        }
    }
}

/// Why the client could not read a file.
#[derive(Debug)]
pub struct Unreadable {
    pub line: usize,
    pub why: String,
}

impl Format {
    /// Null if the file is missing or the client could not read it.
    pub fn load(self, path: &Path) -> Value {
        let text = text::read_through_links(path).ok().flatten();
        text.and_then(|text| self.parse(&text).ok()).unwrap_or_default()
    }

    /// A byte-order mark is passed over, and a file with nothing in it has no settings.
    pub fn parse(self, text: &str) -> Result<Value, Unreadable> {
        let text = text.trim_start_matches('\u{feff}');
        if text.trim().is_empty() {
            return Ok(Value::Object(Default::default()));
        }
        let not_json = |line, error: &dyn std::fmt::Display| Unreadable {
            line,
            why: format!("not valid JSON: {error}"),
        };
        match self {
            Self::Json => {
                serde_json::from_str(text).map_err(|error| not_json(error.line(), &error))
            }
            Self::JsonWithComments => {
                let document = jsonc_parser::cst::CstRootNode::parse(text, &Default::default());
                let document = document.map_err(|error| not_json(error.line_display(), &error))?;
                Ok(document.to_serde_value().unwrap_or_default())
            }
            Self::Toml => toml::from_str(text).map_err(|error| {
                let before = error.span().and_then(|span| text.get(..span.start));
                let line = before.unwrap_or_default().matches('\n').count() + 1;
                Unreadable { line, why: format!("not valid TOML: {}", error.message()) }
            }),
        }
    }
}

impl Switch {
    /// Each setting that this stands for, with its full key.
    pub fn values_in<'a>(&self, settings: &'a Value) -> Vec<(String, &'a Value)> {
        let mut found = vec![(Vec::new(), settings)];
        for part in self.key.split('.') {
            let mut deeper = Vec::new();
            for (path, value) in found {
                let fields = value.as_object().into_iter().flatten();
                for (name, inner) in fields.filter(|(name, _)| part == "*" || *name == part) {
                    deeper.push(([&path[..], &[name.as_str()]].concat(), inner));
                }
            }
            found = deeper;
        }
        found.into_iter().map(|(path, value)| (path.join("."), value)).collect()
    }

    /// How going from `before` to `after` throws it, in words that complete "would …".
    pub fn thrown(&self, before: &Value, after: &Value) -> Option<String> {
        let before = self.settings_in(before);
        let after = self.settings_in(after);
        let mut added = after.iter().filter(|setting| !before.contains(setting));
        match self.off {
            Off::AllAt(off) | Off::OneAt(off) => {
                let (key, _) = added.find(|(_, value)| **value == off)?;
                Some(if off { format!("set `{key}`") } else { format!("turn off `{key}`") })
            }
            Off::IfListed => added.next().map(|(key, _)| format!("add to `{key}`")),
            Off::IfLost => {
                let (key, _) = before.iter().find(|setting| !after.contains(setting))?;
                Some(format!("take back the approval in `{key}`"))
            }
        }
    }

    /// Each item of a list counts as a setting of its own.
    fn settings_in<'a>(&self, settings: &'a Value) -> Vec<(String, &'a Value)> {
        let each = |(key, value): (String, &'a Value)| {
            let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
            items.iter().map(move |item| (key.clone(), item))
        };
        self.values_in(settings).into_iter().flat_map(each).collect()
    }
}
