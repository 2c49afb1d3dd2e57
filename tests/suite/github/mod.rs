//! Issues and pull requests, against the stand-in `support/gh.sh`.

mod issues;
mod pull_requests;
mod stacking;
mod workflow;

use crate::support::{Ran, Sandbox, WORKER};

/// A project that is on GitHub.
fn project() -> Sandbox {
    let sandbox = Sandbox::project(&[("README", "Hello\n")], "test ! -f broken");
    sandbox.install("claude", WORKER);
    sandbox.write("../calls", "");
    sandbox.sign_in_to_github();
    sandbox.push_to_github();
    sandbox
}

/// Puts a task on the board that has `name` as its id, its title and the file to make.
fn task(sandbox: &Sandbox, name: &str, after: &str) {
    let fields = format!("verify: test -f {name}\nafter: {after}");
    sandbox.write(&crate::board::file_of(name), &format!("---\n{fields}\n---\n# {name}\n"));
    implement(sandbox, name);
}

/// The implementer of the task with this title makes a file of that name.
fn implement(sandbox: &Sandbox, title: &str) {
    let script = format!("run='echo {title} > {title}' file={title}");
    sandbox.write(&format!("../implementer-{title}"), &script);
}

fn push_board(sandbox: &Sandbox) {
    sandbox.sh("git add -A; git commit -qm tasks; git push -q");
}

fn work(sandbox: &Sandbox, arguments: &[&str]) -> Ran {
    sandbox.tenter(&[&["work", "--pr"], arguments].concat())
}

/// `work` in a fresh clone.
fn work_elsewhere(sandbox: &Sandbox) -> Ran {
    let clone = sandbox.sh("cd \"$(mktemp -d)\"; git clone -q ~/remote.git .; pwd");
    let mut tenter = sandbox.command("tenter");
    crate::support::run(tenter.args(["work", "--pr"]).current_dir(clone.trim()), "")
}

/// What git says in the remote.
fn remote(sandbox: &Sandbox, arguments: &str) -> String {
    sandbox.sh(&format!("git -C ~/remote.git {arguments}"))
}

/// The subjects of the commits that a branch would bring into `base`, newest first.
fn commits(sandbox: &Sandbox, base: &str, head: &str) -> Vec<String> {
    let log = remote(sandbox, &format!("log --topo-order --format=%s {base}..{head}"));
    log.lines().map(String::from).collect()
}

/// The titles of the tasks that an implementer was paid for, sorted.
fn implemented(sandbox: &Sandbox) -> Vec<String> {
    let calls = sandbox.read("../calls");
    let titles = calls.lines().filter_map(|call| call.strip_prefix("implementer "));
    let mut titles: Vec<_> = titles.map(String::from).collect();
    titles.sort();
    titles
}
