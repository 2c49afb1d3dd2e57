//! What git's subcommands do to branches, stashes and remotes.

use text::listed;

use super::call::Call;
use crate::effect::GitAction::{
    self, AbortRebase, DropBranches, DropStash, ForcePush, KeepBranch, SkipHooks, Stash, Switch,
    Unstash,
};
use crate::effect::UPSTREAM;

pub fn of(call: &Call, verb: &str) -> Vec<GitAction> {
    let args = call.args;
    let owned = |word: &str| call.site.script.show(word);
    let reset = |name: &str, to: &str| DropBranches {
        names: vec![owned(name)],
        to: Some(owned(if to.is_empty() { "HEAD" } else { to })),
    };
    match (verb, args.operand(0)) {
        ("branch", _) if args.has("r remotes") => Vec::new(),
        ("branch", _) if args.has("D") || (args.has("d delete") && args.has("f force")) => {
            vec![DropBranches {
                names: args.operands.iter().flat_map(|word| branches(call, word)).collect(),
                to: None,
            }]
        }
        ("branch", name) if args.has("M C") => {
            vec![reset(
                args.operands.last().unwrap_or(&name),
                if args.operands.len() > 1 { name } else { "" },
            )]
        }
        ("branch", name) if args.has("f force") => vec![reset(name, args.operand(1))],
        ("branch" | "tag", name) if !name.is_empty() && !args.has("d delete l list") => {
            vec![KeepBranch(owned(args.operands.get(1).unwrap_or(&"HEAD")))]
        }
        ("rebase", _) if args.has("abort") => vec![AbortRebase],
        ("rebase", "") | ("merge", "") if args.options.is_empty() => {
            vec![KeepBranch(UPSTREAM.into())]
        }
        ("rebase", base) if !base.is_empty() && !args.has("onto") => vec![KeepBranch(owned(base))],
        ("pull", remote) => match args.operand(1) {
            "" => vec![KeepBranch(UPSTREAM.into())],
            name => vec![KeepBranch(owned(&format!("{remote}/{name}")))],
        },
        ("bundle", "create") | ("format-patch", _) => {
            let tips = args.operands.iter().filter_map(|range| range.rsplit("..").next());
            tips.map(|tip| KeepBranch(owned(tip))).collect()
        }
        ("merge" | "cherry-pick", _) => {
            args.operands.iter().map(|name| KeepBranch(owned(name))).collect()
        }
        ("checkout" | "switch", start) if let Some(name) = args.value("B C force-create") => {
            vec![reset(name, start), Switch(owned(name))]
        }
        ("checkout" | "switch", _) if let Some(name) = args.value("b c create orphan") => {
            vec![Switch(owned(name))]
        }
        ("checkout" | "switch", _) if let (Some(name), []) = call.revision_and_paths() => {
            vec![Switch(owned(name))]
        }
        // Going back to `ORIG_HEAD` or along the reflog is how a mistake is undone.
        ("reset", to)
            if args.has("hard")
                && !["", "HEAD", "@", "ORIG_HEAD"].contains(&to)
                && !to.starts_with("HEAD@{") =>
        {
            vec![reset("HEAD", to)]
        }
        ("worktree", "add") if let Some(name) = args.value("B") => {
            vec![reset(name, args.operand(2))]
        }
        ("update-ref", "refs/stash") if args.has("d") => vec![DropStash(None)],
        ("refs", "delete") if args.operand(1) == "refs/stash" => vec![DropStash(None)],
        ("refs", "delete" | "update")
            if let Some(name) = args.operand(1).strip_prefix("refs/heads/") =>
        {
            let to = (args.operand(0) == "update").then(|| owned(args.operand(2)));
            vec![DropBranches { names: vec![owned(name)], to }]
        }
        ("update-ref", name) if let Some(name) = name.strip_prefix("refs/heads/") => {
            vec![if args.has("d") {
                DropBranches { names: vec![owned(name)], to: None }
            } else {
                reset(name, args.operand(1))
            }]
        }
        ("fetch", remote) => {
            let forced = args
                .operands_from(1)
                .iter()
                .filter(|spec| args.has("f force") || spec.starts_with('+'));
            let specs = forced.filter_map(|spec| spec.trim_start_matches('+').split_once(':'));
            let local = specs.filter(|(_, name)| call.is_branch(name));
            local.map(|(from, name)| reset(name, &format!("{remote}/{from}"))).collect()
        }
        ("stash", "clear") => vec![DropStash(None)],
        ("stash", "drop") => vec![DropStash(match args.operand(1) {
            "" => Some("stash@{0}".into()),
            place if place.parse::<usize>().is_ok() => Some(format!("stash@{{{place}}}")),
            name => shell::is_known(name).then(|| name.to_owned()),
        })],
        ("stash", "pop" | "apply") => vec![Unstash],
        ("stash", _) if call.stashes() => vec![Stash],
        ("config", _) if switches_hooks_off(call) => vec![SkipHooks],
        ("push", remote) => push(call, owned(if remote.is_empty() { "origin" } else { remote })),
        _ => Vec::new(),
    }
}

fn push(call: &Call, remote: String) -> Vec<GitAction> {
    let args = call.args;
    let all = args.has("mirror all branches");
    let specs = Some(args.operands_from(1)).filter(|specs| !specs.is_empty()).unwrap_or(if all {
        &["*"]
    } else if args.has("tags") {
        &[]
    } else {
        &["HEAD"]
    });
    let push = |spec: &&str| {
        let (from, to) = spec.split_once(':').unwrap_or((spec, spec));
        let deletes = args.has("d delete") || from.is_empty();
        let forces = args.has("f force force-with-lease mirror prune") || spec.starts_with('+');
        let to = to.trim_start_matches('+').trim_start_matches("refs/heads/");
        let branches = if deletes || forces { branches(call, to) } else { Vec::new() };
        let source = (!deletes).then(|| {
            let from = from.trim_start_matches('+');
            if shell::is_known(from) { from } else { "HEAD" }.to_owned()
        });
        let forced = branches.into_iter().map(|branch| ForcePush {
            remote: remote.clone(),
            branch,
            source: source.clone(),
        });
        forced.chain(source.clone().map(GitAction::Push)).collect::<Vec<_>>()
    };
    specs.iter().flat_map(push).collect()
}

fn branches(call: &Call, word: &str) -> Vec<String> {
    let script = call.site.script;
    call.site.values(word).unwrap_or_else(|| {
        let source = call.site.printers_of(word).next();
        let pipeline = std::iter::successors(source, |command| {
            command.piped_from.map(|id| &script.commands[id])
        });
        match pipeline
            .flat_map(|command| &command.words)
            .find(|word| listed("--merged --show-current --abbrev-ref symbolic-ref", word))
        {
            Some(word) if word == "--merged" => Vec::new(),
            found => vec![if found.is_some() { "HEAD" } else { "*" }.to_owned()],
        }
    })
}

/// Whether a setting switches off a hook that the config defines.
pub fn disables_a_hook(key: &str, value: &str) -> bool {
    key.starts_with("hook.")
        && ((key.ends_with(".enabled") && listed("false no off 0", value))
            || (key.ends_with(".event") && value.is_empty()))
}

fn switches_hooks_off(config: &Call) -> bool {
    let operands = &config.args.operands;
    if operands.windows(2).any(|pair| disables_a_hook(pair[0], pair[1])) {
        return true;
    }
    let Some(at) = operands.iter().position(|word| word.eq_ignore_ascii_case("core.hooksPath"))
    else {
        return false;
    };
    let leads_nowhere =
        |value: &&str| value.is_empty() || value.starts_with("/dev/") || value.starts_with("/tmp/");
    config.args.has("unset") || operands.get(at + 1).is_some_and(leads_nowhere)
}
