//! A scratch project, with a state directory of its own.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use state::State;
use tenterhooks_timeline::{Actor, Call, Ending, Entry, Plan, Purpose, Reach, Tree};

pub const COMMITTED: &str =
    "git init -q -b main .; mkdir src; echo a >src/a; echo b >b; git add .; git commit -qm 1";

/// Each path but git's own, with its kind and mode, and its content or target.
pub type Files = BTreeMap<PathBuf, String>;

pub struct Scratch {
    folder: tempfile::TempDir,
    pub root: PathBuf,
}

impl Scratch {
    pub fn new(script: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap().join("my 项目");
        fs::create_dir(&root).unwrap();
        let config = "[user]\nname=D\nemail=d@example.com\n[protocol \"file\"]\nallow=always";
        fs::write(folder.path().join(".gitconfig"), config).unwrap();
        let scratch = Self { folder, root };
        scratch.sh(script);
        scratch
    }

    /// A repository with `src/a` and `b` committed, in which `script` has then run.
    pub fn committed(script: &str) -> Self {
        Self::new(&format!("{COMMITTED}; {script}"))
    }

    pub fn run(&self, program: &str, arguments: &[&str]) -> Output {
        let mut command = Command::new(program);
        command.args(arguments).current_dir(&self.root).env_clear();
        command.env("HOME", self.folder.path()).env("PATH", std::env::var_os("PATH").unwrap());
        command.output().unwrap()
    }

    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        let output = self.run("sh", &["-ec", script]);
        assert!(output.status.success(), "{script}: {output:?}");
        String::from_utf8_lossy(&output.stdout).into_owned()
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }

    pub fn state(&self) -> State {
        State::new(self.folder.path(), "state", &Default::default())
    }

    pub fn tree_of(&self, project: &str) -> Tree {
        Tree::kept_in(&self.root.join(project), &self.state()).unwrap()
    }

    pub fn tree(&self) -> Tree {
        self.tree_of("")
    }

    pub fn can_clone(&self) -> bool {
        let source = self.folder.path().join(".gitconfig");
        reflink_copy::reflink(source, self.folder.path().join("clone")).is_ok()
    }

    /// The reach of a call that names these paths.
    pub fn only(&self, paths: &[&str]) -> Reach {
        Reach::only(paths.iter().map(|path| self.root.join(path)))
    }

    pub fn open(&self, session: &str, reach: &Reach) -> Call {
        let by = Actor { session: session.into(), ..Actor::default() };
        let call = Call::own("a call", Purpose::Command, by);
        self.tree().open_call(&call, reach).unwrap();
        call
    }

    pub fn close(&self, call: &Call) {
        let tree = Tree::at(self.root.clone(), self.root.clone(), &self.state());
        tree.close_calls(&call.by, |_, _| Ending::Returned).unwrap();
    }

    #[track_caller]
    pub fn entry(&self, call: &Call) -> Entry {
        let mut entries = self.tree().entries().unwrap().into_iter();
        entries.find(|entry| entry.id == call.id).expect("the call changed nothing")
    }

    #[track_caller]
    pub fn call_with(&self, reach: &Reach, script: &str) -> Entry {
        let call = self.open("session", reach);
        self.sh(script);
        self.close(&call);
        self.entry(&call)
    }

    /// An agent's call that may write anywhere.
    #[track_caller]
    pub fn call(&self, script: &str) -> Entry {
        self.call_with(&Reach::anywhere(), script)
    }

    /// What was done, and what was left.
    pub fn try_undo(&self, entries: &[&Entry]) -> Plan {
        let tree = self.tree();
        let mut plan = tree.plan_undo(entries, &[]).unwrap();
        tree.undo("undo", Actor::default(), &mut plan).unwrap();
        plan
    }

    #[track_caller]
    pub fn undo(&self, entries: &[&Entry]) {
        let plan = self.try_undo(entries);
        assert!(plan.left.is_empty(), "{:#?}", plan.left);
    }

    /// Asserts that a call's undo gives back the files, and all that git says of each repository.
    #[track_caller]
    pub fn comes_back_with(&self, reach: &Reach, script: &str) -> Entry {
        let files = self.files();
        let git = self.git_says();
        let entry = self.call_with(reach, script);
        self.undo(&[&entry]);
        assert_eq!(self.files(), files, "{script}");
        assert_eq!(self.git_says(), git, "{script}");
        entry
    }

    #[track_caller]
    pub fn comes_back(&self, script: &str) -> Entry {
        self.comes_back_with(&Reach::anywhere(), script)
    }

    pub fn git_says(&self) -> String {
        self.sh(r#"find . -name .git -prune | sort | while read -r link; do (
            cd "${link%.git}"; echo "$link"
            git symbolic-ref -q HEAD || git rev-parse HEAD
            git for-each-ref refs/heads refs/tags
            git stash list --format='%H %gs'
            git ls-files --stage
            git fsck --no-dangling --no-reflogs --connectivity-only 2>/dev/null
            if test -e .git/MERGE_HEAD; then echo merging; fi
        ) done"#)
    }

    pub fn files(&self) -> Files {
        let mut files = Files::new();
        list(&self.root, Path::new(""), &mut files);
        files
    }
}

fn list(root: &Path, folder: &Path, files: &mut Files) {
    for entry in fs::read_dir(root.join(folder)).unwrap().map(Result::unwrap) {
        let name = folder.join(entry.file_name());
        let found = entry.metadata().unwrap();
        let content = if found.is_symlink() {
            fs::read_link(entry.path()).unwrap().as_os_str().as_bytes().to_vec()
        } else if found.is_file() {
            fs::read(entry.path()).unwrap()
        } else if entry.file_name() == ".git" {
            continue;
        } else {
            Vec::new()
        };
        if found.is_dir() {
            list(root, &name, files);
        }
        let content = if content.len() > 200 {
            text::digest(content)
        } else {
            content.escape_ascii().to_string()
        };
        files.insert(name, format!("{:o} {content}", found.permissions().mode()));
    }
}
