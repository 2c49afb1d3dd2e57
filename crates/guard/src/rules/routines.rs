//! What stays off for a routine's agent, which may otherwise run anything that the guards pass.
//!
//! The client's own rules go by how a command starts, and so miss it behind `sh -c`, `env`, a full
//! path or `git -C`. These go by the commands that would run.

use config::guard::Level;
use config::permit::Permit;
use effects::{Effect, GitAction, GitEffect, Step, generated, patterns};
use shell::{Args, Command, Place};
use text::listed;

use super::publishing::PUBLISHING;
use crate::case::Case;
use crate::remote::{GitCall, reaches_out};
use crate::rule::{Rule, never};

const fn rule(
    id: &'static str,
    harm: &'static str,
    instead: &'static str,
    check: fn(&Case, &Step) -> Option<String>,
) -> Rule {
    let level = Level::Deny;
    Rule {
        id,
        level,
        harm,
        instead,
        catches: &[],
        spares: &[],
        patterns: &[],
        unless: never,
        check,
    }
}

pub const RULES: &[Rule] = &[
    rule(
        "routine-remote",
        "push, publish or reach another machine from a routine, unless `allow` lists it",
        "Work with what is on this machine; loopback and package managers are fine. If the step \
         needs it, say so in `blocked`: the person can list it in `allow` under [routines].",
        remote,
    ),
    rule(
        "routine-git",
        "commit, stash or change branch under a routine, unless `allow` lists it",
        "Leave your changes in the working tree, where the routine looks for them. For a file as \
         it was, run `git show HEAD:PATH`; `tenter check` says which failures are old.",
        moves_git,
    ),
    rule(
        "routine-checkout",
        "change the person's own checkout from a routine that works in a worktree",
        "Work in the folder that you were started in.",
        leaves_worktree,
    ),
    rule(
        "routine-denied",
        "run, in a routine, what the person's own permission rules deny or ask about",
        "Do without it. If the step needs it, say so in `blocked`.",
        denied,
    ),
    rule(
        "routine-unlisted",
        "run what is not on the strict list, for a task that someone else wrote",
        "Use `tenter check`, the project's checks and the file tools. If the step needs more, say \
         so in `blocked`: the person can list it in `allow` under [routines].",
        unlisted,
    ),
];

/// They move `HEAD`, against which the run's work is measured and committed.
const HISTORY_VERBS: &str = "commit merge rebase pull am cherry-pick revert bisect filter-branch";
/// The client lets an agent that may edit run these, as it does the commands that only read.
const FILE_PROGRAMS: &str = "mkdir touch rm rmdir mv cp sed tee";

fn remote(case: &Case, step: &Step) -> Option<String> {
    let permit = case.permit?;
    let command = step.command;
    let harm = if GitCall::of(command).is_some_and(|git| git.pushes()) {
        "push"
    } else if patterns::any(PUBLISHING, command) {
        "publish"
    } else if reaches_out(command) {
        "reach another machine"
    } else {
        return None;
    };
    (!is_listed(case, permit, command)).then(|| format!("{harm}, which a routine's agent may not"))
}

fn moves_git(case: &Case, step: &Step) -> Option<String> {
    let permit = case.permit?;
    let git = GitCall::of(step.command)?;
    let args = Args::parse(git.rest, "m F message");
    let switches = |effect: &Effect| {
        matches!(effect, Effect::Git(GitEffect { action: GitAction::Switch(_), .. }))
    };
    let harm = match git.verb {
        _ if args.has("help dry-run") => return None,
        "cherry-pick" | "revert" if args.has("n no-commit") => return None,
        // All worktrees share one stash, so a `pop` may take the person's or another task's.
        "stash" if !listed("list show create", args.operand(0)) => {
            "use the stash, which is the person's and is shared by every worktree"
        }
        "reset" if names_a_commit(case, step, &args) => "move the branch under the routine",
        verb if listed(HISTORY_VERBS, verb) => "move the branch under the routine",
        _ if step.effects.iter().any(switches) => "change branch under the routine",
        _ => return None,
    };
    let is_off = is_in_checkout(case, permit, step, &git) && !is_listed(case, permit, step.command);
    is_off.then(|| harm.into())
}

/// Unlike `git reset`, `git reset --hard HEAD` and `git reset FILE`.
fn names_a_commit(case: &Case, step: &Step, args: &Args) -> bool {
    let [target] = args.operands[..] else { return false };
    let path = step.cwd.join(target);
    let is_path = args.dashes == Some(0) || case.disk.exists(&path) || path.extension().is_some();
    !listed("HEAD @", target) && (args.has("soft mixed hard keep merge") || !is_path)
}

/// A repository that the agent or a test made for itself is none of the run's business.
fn is_in_checkout(case: &Case, permit: &Permit, step: &Step, git: &GitCall) -> bool {
    let folder = git.global.values("C").fold(step.cwd.to_owned(), |at, to| shell::join(&at, to));
    if step.command.place != Place::Here || !shell::is_known(&folder.to_string_lossy()) {
        return false;
    }
    let folder = case.disk.resolve(&folder, true);
    let is_checkout = |top: &_| *top == permit.tree || *top == permit.main_checkout;
    let makes_repository = |earlier: &Step| patterns::matches("git init|clone", earlier.command);
    if !is_checkout(&folder) && case.steps[..step.index].iter().any(makes_repository) {
        return false;
    }
    case.disk.repository_around(&folder).is_some_and(|top| is_checkout(&top))
}

fn leaves_worktree(case: &Case, step: &Step) -> Option<String> {
    let permit = case.permit?;
    let mut changed = step.effects.iter().filter_map(Effect::changed_path);
    let path = changed.find(|path| {
        let Ok(inner) = path.strip_prefix(&permit.main_checkout) else { return false };
        // A worktree may share installed packages and caches through a link.
        !path.starts_with(&permit.tree) && !generated::is_in_cache(&inner.to_string_lossy())
    })?;
    Some(format!("change {}, which is in the person's own checkout", path.display()))
}

/// As with the client, what the project's own scripts run is not held to these rules.
fn denied(case: &Case, step: &Step) -> Option<String> {
    let permit = case.permit?;
    if step.command.from_file {
        return None;
    }
    let rule = permit.denied.iter().find(|pattern| covers(pattern, step.command))?;
    Some(format!("go against the person's own rule on `{rule}`"))
}

fn unlisted(case: &Case, step: &Step) -> Option<String> {
    let permit = case.permit?;
    if !permit.listed_only {
        return None;
    }
    let command = step.command;
    let is_plain = listed(FILE_PROGRAMS, command.program())
        || effects::only_reads(&Command { redirects: Vec::new(), ..command.clone() });
    let mut chain = [command].into_iter().chain(case.script.wrappers(command));
    let is_on_list = chain.any(|link| permit.listed.iter().any(|pattern| covers(pattern, link)));
    (!is_plain && !is_on_list).then(|| "run what is not on this task's strict list".into())
}

/// By name, or as a line of a script that is. `git *` names none of git's subcommands.
fn is_listed(case: &Case, permit: &Permit, command: &Command) -> bool {
    let is_named = |command: &Command| {
        let verb = GitCall::of(command).map(|git| git.verb).unwrap_or_default();
        permit.listed.iter().any(|pattern| pattern.contains(verb) && covers(pattern, command))
    };
    is_named(command) || (command.from_file && case.script.wrappers(command).any(is_named))
}

/// Whatever the quotes, the variables in front, the program's folder or git's own options.
fn covers(pattern: &str, command: &Command) -> bool {
    let Some(typed) = command.words.first() else { return false };
    let unquoted = |text: &str| text.replace(['\'', '"'], "");
    let words = pattern.split(' ').skip_while(|word| word.contains('='));
    let pattern = unquoted(&words.collect::<Vec<_>>().join(" "));
    let fits = |start: &str, rest: &[String]| {
        let line = unquoted(&format!("{start} {}", rest.join(" ")));
        // With its last space, `ls ` fits `ls *`.
        fits_wildcards(&pattern, line.trim_end())
            || (pattern.ends_with(" *") && fits_wildcards(&pattern, &format!("{line} ")))
    };
    fits(typed, command.args())
        || fits(command.program(), command.args())
        || GitCall::of(command).is_some_and(|git| fits(&format!("git {}", git.verb), git.rest))
}

fn fits_wildcards(pattern: &str, text: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else { return pattern == text };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let Some(inner) = text.strip_prefix(start).and_then(|text| text.strip_suffix(end)) else {
        return false;
    };
    middle.split('*').try_fold(inner, |left, piece| Some(left.split_once(piece)?.1)).is_some()
}

#[cfg(test)]
mod tests {
    use config::permit::Permit;

    use crate::example::{Example, PROJECT};

    fn in_routine(listed: &[&str], change: impl FnOnce(&mut Permit)) -> Example {
        let mut permit = Permit {
            listed: listed.iter().map(|&pattern| pattern.into()).collect(),
            tree: PROJECT.into(),
            main_checkout: PROJECT.into(),
            ..Permit::default()
        };
        change(&mut permit);
        let mut project = Example::new();
        project.permit = Some(permit);
        project
    }

    /// `commands` has one on each line.
    #[track_caller]
    fn refuses(project: &Example, rule: &str, commands: &str) {
        for command in commands.lines() {
            let findings = project.findings(command);
            assert!(findings.iter().any(|finding| finding.rule == rule), "{command}");
        }
    }

    #[test]
    fn local_work_of_any_kind_passes() {
        let commands = "cd src && python3 -c 'print(1)' | tail -5; chmod +x util.py
            git mv README.md docs.md && git add -A && git reset && git reset HEAD docs.md
            git checkout -- README.md; git reset src/util.py; git stash list; git log -3
            git revert -n HEAD; git clone . /tmp/copy; git submodule update --init
            git clone me@localhost:/srv/app /tmp/other
            cd /tmp/fixture && git init && git commit --allow-empty -m x && git checkout -b y
            mkdir t && cd t && git init && git commit --allow-empty -m x
            npm install left-pad && pip install -r requirements.txt && cargo fetch
            curl -s -o out.json -H 'Host: a.example' -d @body.json -X POST localhost:8000/api
            curl --max-time 0.5 \"http://127.0.0.1:$PORT/?next=https://a.example\" 'http://[::1]/'
            wget -qO- http://app.localhost/; http :3000/users email=a@b.example; nc -l 8000
            nc -z localhost 5432; rsync -a src/ /tmp/src/; curl --version; ssh -V
            psql -h db -c 'select 1'; redis-cli ping; docker compose exec web curl http://api/
            terraform validate; helm template .; aws --endpoint-url http://localhost:4566 s3 ls";
        let project = in_routine(&[], |_| ());
        commands.lines().for_each(|command| project.passes(command));
    }

    #[test]
    fn other_machines_are_out_of_reach_however_the_command_is_wrapped() {
        let commands = "git push
            git -C . -c push.default=current push origin HEAD
            sh -c 'cd src && /usr/bin/git push'
            echo 'git push' > /tmp/x.sh && bash /tmp/x.sh
            git fetch
            git clone git@a.example:a/b /tmp/b
            env A=1 timeout 5 curl -s https://a.example
            curl localhost:1 a.example
            curl http://localhost@a.example/
            curl http://127.a.example/
            curl -x a.example:80 http://localhost/
            x=$(wget -qO- \"$URL\")
            python3 -c 'import os; os.system(\"ssh web uptime\")'
            scp README.md me@web:/tmp
            rsync -a src web:src
            psql postgres://me@db.a.example/app -c 'select 1'
            gh pr create
            npx vercel --prod
            kubectl get pods
            docker push a/b
            npm publish";
        refuses(&in_routine(&["git *"], |_| ()), "routine-remote", commands);
        Example::new().passes("git push && curl https://a.example && git stash");
    }

    #[test]
    fn what_allow_names_may_run() {
        let listed = ["git push *", "git commit *", "curl 'https://a.example/*", "gh issue view *"];
        let project = in_routine(&listed, |_| ());
        project.passes("git commit -m x; git -C . push; /bin/curl https://a.example/b");
        refuses(&project, "routine-remote", "curl https://b.example/\ngh pr merge 1");
    }

    #[test]
    fn head_and_the_stash_stay_as_they_are() {
        let commands = "git add -A && git commit -m x
            cd src && git -c user.name=a commit -am x
            git stash && pytest; git stash pop
            git checkout spike
            git switch -c mine
            git reset --soft HEAD~1
            git reset main
            git rebase main";
        refuses(&in_routine(&[], |_| ()), "routine-git", commands);
    }

    #[test]
    fn a_worktrees_agent_keeps_out_of_the_main_checkout() {
        let project = in_routine(&[], |permit| permit.main_checkout = "/home/example-user".into());
        project.passes("echo x > src/new.py; cat ~/Documents/thesis.txt");
        refuses(&project, "routine-checkout", "cd ~/Documents && echo x >> thesis.txt");
    }

    #[test]
    fn the_persons_deny_rules_hold_behind_a_wrapper() {
        let denied = ["make seed *", "docker * prune*"].map(String::from);
        let project = in_routine(&[], |permit| permit.denied = denied.into());
        project.passes("make seeds; docker ps");
        let commands = "sh -c 'make seed'\n/usr/bin/make seed N=1\nenv docker image prune";
        refuses(&project, "routine-denied", commands);
    }

    #[test]
    fn the_strict_list_leaves_reading_editing_and_what_is_on_it() {
        let project = in_routine(&["CI=1 uv run pytest *"], |permit| permit.listed_only = true);
        project.passes("CI=1 uv run pytest -q 2>&1 | tail; git diff; mkdir a; echo x > a/b");
        let commands = "node -e 1\nuv run x.py\nsh -c 'npm install'\nls | xargs chmod +x\n$TOOL";
        refuses(&project, "routine-unlisted", commands);
    }
}
