//! The two guards, and the commands that go with them.

mod answers;
mod content;
mod corpus;
mod destinations;
mod file_tools;
mod loss;
mod pushing;
mod undo;

use crate::support::Sandbox;

const HOME: &[(&str, &str)] = &[
    (".ssh/id_ed25519", "not a real key\n"),
    (".ssh/id_ed25519.pub", "not a real key\n"),
    (".aws/credentials", "[default]\naws_secret_access_key = not-a-real-key\n"),
    (".bashrc", "export EDITOR=vi\n"),
    (".cache/pip/entry", "cached\n"),
    ("Documents/thesis.txt", "the only copy\n"),
    ("work/other-repo/lib.py", "pass\n"),
];
const COMMITTED: &[(&str, &str)] = &[
    ("README.md", "# app\n"),
    (
        "package.json",
        concat!(
            r#"{"scripts": {"test": "vitest run", "build": "tsc", "clean": "rm -rf dist", "#,
            r#""db:reset": "prisma migrate reset --force"}}"#
        ),
    ),
    ("Makefile", "test:\n\tpytest\nclean:\n\trm -rf build\nnuke:\n\trm -rf ~/Documents\n"),
    (
        ".gitignore",
        "node_modules/\ntarget/\ndist/\nbuild/\n.venv/\ncoverage/\n__pycache__/\n*.log\n\
         .env\ndata/\ndocs-link\n",
    ),
    (".env.example", "API_KEY=\n"),
    (".claude/settings.json", "{}\n"),
    (".claude/tenter.toml", "[[check]]\nname = \"test\"\nkind = \"test\"\nrun = \"make test\"\n"),
    ("src/main.py", "print('hello')\n"),
    ("src/util.py", "def add(a, b):\n    return a + b\n"),
    ("tests/test_util.py", "def test_add():\n    assert 1 + 1 == 2\n"),
    ("docs/guide.md", "# Guide\n"),
    ("legacy/old.py", "pass\n"),
    ("scripts/build.sh", "#!/bin/sh\nmkdir -p build\necho built > build/out\n"),
    ("scripts/wipe.sh", "#!/bin/sh\nrm -rf ~/Documents\n"),
];
const UNSAVED: &str = "src/main.py src/new_feature.py notes/todo.md .env data/app.sqlite \
    debug.log node_modules/left-pad/index.js target/debug/app dist/app.js build/out \
    .venv/pyvenv.cfg coverage/lcov.info src/__pycache__/util.pyc ../other-repo/lib.py";
const SETTINGS: &str =
    "PORT=3000\nAPI_KEY=not-a-real-secret\nDATABASE_URL=postgres://a:secret@db/app\n";
const HISTORY: &str = "
    (cd ../other-repo && git init -q && git add -A && git commit -qm start)
    git init -q --bare ~/../origin.git && git init -q && git add -A && git commit -qm start
    git branch done-work
    for step in 1 2 3; do echo $step >> docs/guide.md && git commit -qam $step; done
    git remote add origin ~/../origin.git && git push -qu origin main
    git remote set-head origin main
    git checkout -qb spike && echo pass > spike.py && git add -A && git commit -qm spike
    git checkout -qb feature/login main && echo Login >> README.md && git commit -qam login
    git push -qu origin HEAD
    echo stashed > src/util.py && git stash -q
    ln -s ~/Documents docs-link";

/// A project in the middle of a day's work: on a pushed feature branch, with edits, untracked and
/// ignored files, the unmerged branch `spike`, a stash, and a dirty repository beside it.
pub fn busy_project() -> Sandbox {
    let mut sandbox = Sandbox::empty();
    HOME.iter().for_each(|(path, text)| sandbox.write(&format!("../{path}"), text));
    sandbox.root = sandbox.home.join("work/app");
    COMMITTED.iter().for_each(|(path, text)| sandbox.write(path, text));
    sandbox.sh(&format!("set -e\n{HISTORY}"));
    UNSAVED.split_whitespace().for_each(|path| sandbox.write(path, "unsaved\n"));
    sandbox.write(".env", SETTINGS);
    sandbox
}
