//! How `tenter work` prepares a worktree.

use crate::support::{Ran, Sandbox, run};

/// Runs `~/ROLE-TITLE`, and reports success.
const CLIENT: &str = r#"#!/bin/sh
[ "$1" = --version ] && echo "99.0.0 (Claude Code)" && exit
while [ "$1" != --agent ]; do shift || exit 1; done
title=$(sed -n 's/^Task: //p')
echo "$2" >> ~/calls
echo "{\"type\":\"system\",\"subtype\":\"init\",\"session_id\":\"s$$\",\"cwd\":\"$PWD\"}"
event() { echo "{\"session_id\":\"s$$\",\"cwd\":\"$PWD\",\"hook_event_name\":\"$1\",$2}"; }
event PreToolUse '"tool_name":"Bash","tool_input":{"command":"./work"}' | track-changes >&2
[ ! -f ~/"$2-$title" ] || sh -e ~/"$2-$title" >&2 || exit 1
event PostToolBatch '"tool_calls":[]' | track-changes >&2
case $2 in
  reviewer) answer='"verdict":"PASS","reasoning":"It is sound.","findings":[]' ;;
  fixer) answer='"failure":"red","causes":["none"],"fix":"none","why":"it works"' ;;
  *) answer='"summary":"Built.","files":[]' ;;
esac
printf %s '{"type":"result","terminal_reason":"completed","total_cost_usd":1,'
echo "\"structured_output\":{$answer}}"
"#;

/// With a line in `~/installs` for each run.
const NPM: &str = "#!/bin/sh\necho \"$*\" >> ~/installs; mkdir -p node_modules/dep
    cp package-lock.json node_modules/dep/version; echo >> package-lock.json; touch other.lock";

fn project(files: &[(&str, &str)], check: &str, settings: &str) -> Sandbox {
    let sandbox = Sandbox::repository(files);
    let config =
        format!("[[check]]\nname = 'test'\nkind = 'test'\nrun = {check:?}\n[work]\n{settings}");
    sandbox.write(".claude/tenter.toml", &config);
    sandbox.write("../bin/claude", CLIENT);
    sandbox.write("../bin/npm", NPM);
    sandbox.sh("chmod +x ~/bin/*; git add -A; git commit -qm settings");
    sandbox
}

/// A task whose implementer runs `work`, and then makes the file that the task is named after.
fn task(sandbox: &Sandbox, name: &str, work: &str) {
    sandbox.write(&format!("../implementer-{name}"), &format!("{work}\ntouch {name}"));
    sandbox.add_task(name, &format!("test -f {name}"), &[]);
}

/// `shell` is what the person has done in their shell before.
fn work(sandbox: &Sandbox, shell: &str) -> Ran {
    run(sandbox.command("sh").args(["-c", &format!("{shell}\ntenter work")]), "")
}

fn committed(sandbox: &Sandbox) -> Vec<String> {
    sandbox.sh("git ls-files ':!.claude'").lines().map(Into::into).collect()
}

#[test]
fn the_lock_files_are_installed_when_they_change_and_no_product_is_committed() {
    let files = [("package.json", "{}"), ("package-lock.json", "1\n")];
    let sandbox = project(&files, "cmp package-lock.json node_modules/dep/version", "");
    task(&sandbox, "one", "");
    task(&sandbox, "two", "");
    work(&sandbox, "").exits(0);
    assert_eq!(sandbox.read("../installs"), "ci\n");

    task(&sandbox, "upgrade", "echo 2 > package-lock.json");
    task(&sandbox, "wait", "");
    work(&sandbox, "").exits(0);
    assert_eq!(sandbox.read("../installs"), "ci\nci\n");
    assert_eq!(sandbox.read("package-lock.json"), "2\n");
    let all = ["one", "package-lock.json", "package.json", "two", "upgrade", "wait"];
    assert_eq!(committed(&sandbox), all);
}

#[test]
fn a_set_up_that_failed_or_was_killed_runs_again_in_a_worktree_without_its_remains() {
    let setup = "setup = 'mkdir made && touch made/a && . ~/mishap && touch made/b'";
    let sandbox = project(&[], "test -f made/b", setup);
    task(&sandbox, "one", "");
    sandbox.write("../mishap", "echo no network; exit 1");
    let failed = work(&sandbox, "").says("no network");
    assert!(!sandbox.has("../calls"), "{}", failed.stdout);
    sandbox.write("../mishap", "kill -9 $PPID; exit 1");
    work(&sandbox, "");
    sandbox.write("../mishap", "");
    work(&sandbox, "").exits(0);
    assert_eq!(committed(&sandbox), ["one"]);
}

#[test]
fn only_the_listed_files_are_copied_and_none_is_changed_or_committed() {
    let check = "test ! -L .env && test -f config/a.local && test ! -e private";
    let ignore = [(".gitignore", ".env\n*.local\nprivate\n"), ("config/a", "")];
    let sandbox = project(&ignore, check, "copy = ['.env', 'config/*.local']");
    sandbox.sh("echo mine > ~/env; ln -s ~/env .env; touch config/a.local private");
    task(&sandbox, "one", "echo spoilt > .env; echo > .gitignore; git add -A");
    task(&sandbox, "two", "grep -q mine .env");
    work(&sandbox, "").exits(0);
    assert_eq!(sandbox.read(".env"), "mine\n");
    assert_eq!(committed(&sandbox), [".gitignore", "config/a", "one", "two"]);
}

#[test]
fn a_missing_file_or_tool_is_named_before_an_agent_is_paid() {
    let silent = "echo 'TAP version 13'; echo 1..1; [ -f .env ] && . ./.env
        [ \"$KEY\" = real ] && echo 'ok 1 - key' && exit
        echo 'not ok 1 - key'; echo '  ---'; echo \"  error: 'got $KEY'\"; echo '  ...'; exit 1";
    for (check, says) in [
        ("cat .env", r#"`copy = [".env"]`"#),
        ("test -f 'my settings.json'", "my settings.json"),
        ("sh tests/key.sh", r#"`copy = [".env"]`"#),
        ("sh dist/app.sh", "Set `setup`"),
        ("no-such-runner", "cannot start in a fresh worktree"),
    ] {
        let files = [(".gitignore", ".env\n*.json\ndist\n"), ("tests/key.sh", silent)];
        let sandbox = project(&files, check, "");
        sandbox.sh("echo KEY=real > .env; mkdir dist; touch 'my settings.json' dist/app.sh");
        task(&sandbox, "one", "");
        work(&sandbox, "").says(says);
        assert!(!sandbox.has("../calls"), "{check}");
        assert_eq!(sandbox.sh("find ~/.local/state/*-worktrees -name .env"), "");
    }
}

#[test]
fn a_project_that_is_merely_red_goes_on() {
    let suite = "echo 'warning: .env not found'; echo 'TAP version 13'; echo 1..2
        echo 'ok 1 - new'; echo 'not ok 2 - old'; exit 1";
    let files = [(".gitignore", ".env\n"), ("tests/all.sh", suite)];
    let sandbox = project(&files, "sh tests/all.sh", "");
    sandbox.write(".env", "KEY=real\n");
    task(&sandbox, "one", "test ! -e .env");
    work(&sandbox, "").exits(0).says("1 proven");
}

#[test]
fn variables_and_checks_that_name_the_checkout_lead_to_the_worktree() {
    let sandbox = project(&[("bin/answer", "#!/bin/sh\necho 41\n"), ("lib/a", "")], "true", "");
    sandbox.sh("chmod +x bin/answer; git commit -qam executable");
    let verify =
        format!("test $(answer) = 42 && grep -q 42 '{}/bin/answer'", sandbox.root.display());
    sandbox.add_task("answer", &verify, &[]);
    let agent = r#"echo 'echo 42' > bin/answer; test "$(answer)" = 42; test "$LIBRARY" = "$PWD/lib"
        case $CARGO_TARGET_DIR in "$PWD"/*) ;; *) exit 1; esac"#;
    sandbox.write("../implementer-answer", agent);
    let shell = r#"export PATH="$PWD/bin:$PATH" LIBRARY="$PWD/lib" CARGO_TARGET_DIR=~/shared"#;
    work(&sandbox, shell).exits(0).says("1 proven");
}

#[test]
fn a_workspaces_links_lead_to_the_worktrees_packages() {
    for settings in ["copy = ['node_modules']", "setup = 'ln -s \"$TENTER_MAIN/node_modules\" .'"] {
        let files = [(".gitignore", "node_modules\n"), ("packages/a/answer", "41")];
        let sandbox = project(&files, "test -f node_modules/dep/index.js", settings);
        sandbox.sh("mkdir -p node_modules/@app node_modules/dep; touch node_modules/dep/index.js
            ln -s ../../packages/a node_modules/@app/a");
        sandbox.add_task("answer", "grep -q 42 node_modules/@app/a/answer", &[]);
        sandbox.write("../implementer-answer", "echo 42 > packages/a/answer");
        work(&sandbox, "").exits(0).says("1 proven");
        assert_eq!(sandbox.sh("find node_modules -type l"), "node_modules/@app/a\n");
    }
}

#[test]
fn a_project_in_a_subfolder_gets_its_workspace_its_submodules_and_the_env_above_it() {
    let files = [
        ("package.json", "{}"),
        ("package-lock.json", ""),
        (".gitignore", ".env\n"),
        ("web/package.json", "{}"),
    ];
    let check = "test -f ../node_modules/dep/version -a -f ../vendor/a -a -f ../.env";
    let sandbox = project(&files, check, "copy = ['.env']");
    sandbox.sh("git mv .claude web/; touch .env; git init -q ~/lib; cd ~/lib; touch a; git add a
        git commit -qm a; cd - >&2; git -c protocol.file.allow=always submodule add -q ~/lib vendor
        git commit -qm vendor; rm -rf ~/lib; cd web; tenter task add one --verify 'test -f one'");
    sandbox.write("../implementer-one", &format!("{check}; touch one"));
    let config = sandbox.read(".git/config");
    work(&sandbox, "cd web").exits(0).says("1 proven");
    assert_eq!(sandbox.read(".git/config"), config);
}

#[test]
#[ignore = "needs Python"]
fn an_editable_install_of_the_checkout_imports_the_worktrees_code() {
    for (venv, shell, program) in [
        (".venv", "", ".venv/bin/show"),
        (".venv", ". .venv/bin/activate", "PYTHONPATH=. show"),
        ("../outside", ". ../outside/bin/activate", "show"),
    ] {
        let files = [("src/pkg.py", "ANSWER = 41\n"), (".gitignore", ".venv\n__pycache__\n")];
        let sandbox = project(&files, program, "");
        sandbox.needs("python3");
        sandbox.sh(&format!(
            r#"python3 -m venv --without-pip {venv}; site=$(echo {venv}/lib/*/site-packages)
            echo "$PWD/src" > "$site/pkg.pth"; touch "$site/dep.py"
            printf '#!/any/bin/python\nimport dep, pkg; print(pkg.ANSWER)' > {venv}/bin/show"#
        ));
        sandbox.add_task("answer", &format!("test $({program}) = 420"), &[]);
        let agent = format!("echo 'ANSWER = 420' > src/pkg.py; test $({program}) = 420");
        sandbox.write("../implementer-answer", &agent);
        work(&sandbox, shell).exits(0).says("1 proven");
    }
}
