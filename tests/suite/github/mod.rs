//! Issues and pull requests, against the stand-in `support/gh.sh`.

mod issues;
mod pull_requests;
mod stacking;
mod workflow;

use crate::support::{Ran, Sandbox};

/// An implementer makes the file that its task's title names. `~/ROLE-TITLE` may say otherwise.
const CLIENT: &str = r#"#!/bin/sh
[ "$1" = --version ] && echo "99.0.0 (Claude Code)" && exit
while [ "$1" != --agent ]; do shift || exit 1; done
prompt=$(cat)
printf '%s\n' "$prompt" > ~/"prompt-$2"
title=$(printf '%s\n' "$prompt" | sed -n 's/^Task: \([[:alnum:]]*\).*/\1/p' | head -n 1)
echo "$2 $title" >> ~/calls
echo "{\"type\":\"system\",\"subtype\":\"init\",\"session_id\":\"s$$\",\"cwd\":\"$PWD\"}"
answer='"verdict":"PASS","reasoning":"It is sound.","findings":[]'
if [ "$2" = implementer ]; then
  echo "$title" > "$title"
  answer="\"summary\":\"Built it.\",\"files\":[{\"path\":\"$title\",\"change\":\"made\"}]"
fi
[ -f ~/"$2-$title" ] && . ~/"$2-$title"
printf %s '{"type":"result","terminal_reason":"completed","total_cost_usd":0.5,'
printf '"structured_output":{%s}}\n' "$answer"
"#;

/// A project that is on GitHub.
fn project() -> Sandbox {
    let sandbox = Sandbox::project(&[("README", "Hello\n")], "test ! -f broken");
    sandbox.write("../bin/claude", CLIENT);
    sandbox.sh("chmod +x ~/bin/claude; touch ~/calls");
    sandbox.sign_in_to_github();
    sandbox.push_to_github();
    sandbox
}

/// Puts a task on the board that has `name` as its id, its title and the file to make.
fn task(sandbox: &Sandbox, name: &str, after: &str) {
    let fields = format!("verify: test -f {name}\nafter: {after}");
    sandbox.write(&crate::board::file_of(name), &format!("---\n{fields}\n---\n# {name}\n"));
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
