//! What git's subcommands do to the files of the working tree.

use shell::Sink;
use text::listed;

use super::call::Call;
use crate::effect::Effect::{self, Delete, Discard, Edit, Overwrite, Read, Save, Send};
use crate::kind::Kind;
use crate::model::Add;
use crate::search::{Search, Test};
use crate::site::Reach;
use crate::target::Target;

/// Options with which `git diff` prints no patch.
const NO_LINES: &str = "stat shortstat numstat name-only name-status summary quiet";

/// Which unsaved files a subcommand touches.
type Kinds = fn(Kind) -> bool;

pub fn effects(call: &Call, verb: &str) -> Vec<Effect> {
    let args = call.args;
    let forces = args.has("f force");
    match verb {
        "checkout" | "restore" if args.has("ours theirs") => {
            discard(call, &args.operands, is_resolved)
        }
        "merge" | "rebase" | "cherry-pick" | "revert" | "am" if args.has("abort skip") => {
            discard(call, &[], is_resolved)
        }
        "reset" if args.has("merge") => discard(call, &[], is_resolved),
        "sparse-checkout" if forces && args.operand(0) == "clean" => {
            discard(call, &[], |kind| kind == Kind::UntrackedInFolder)
        }
        "checkout" | "restore" if args.has("p patch") => Vec::new(),
        "checkout" if let (revision, paths @ [_, ..]) = call.revision_and_paths() => discard(
            call,
            paths,
            if revision.is_some() { Kind::is_tracked } else { Kind::is_unstaged },
        ),
        "checkout" | "switch" if forces || args.has("discard-changes") => discard_all(call),
        "restore" => restore(call),
        "reset" if args.has("hard") => discard_all(call),
        "diff" => diff(call),
        // Forcing an ignored file into a commit is the first half of publishing it.
        "add" if forces => each(call, &args.operands, Reach::Content, Send),
        "rm" if args.has("cached") => Vec::new(),
        "rm" if forces => discard(call, &args.operands, Kind::is_tracked),
        "mv" if forces => {
            let replaced = each(call, &[args.operand(1)], Reach::Name, Overwrite);
            [replaced, each(call, &args.operands, Reach::Tree, Edit)].concat()
        }
        "rm" | "mv" => each(call, &args.operands, Reach::Tree, Edit),
        "clean" => clean(call),
        "worktree" if forces && args.operand(0) == "remove" => {
            each(call, &[args.operand(1)], Reach::Tree, Delete)
        }
        "submodule" => submodule(call),
        "stash" if call.stashes() => stash(call),
        "commit" if !call.site.model.index.is_undone(call.site.command) => commit(call),
        _ => Vec::new(),
    }
}

fn is_resolved(kind: Kind) -> bool {
    kind == Kind::Resolved
}

fn each(call: &Call, words: &[&str], reach: Reach, effect: fn(Target) -> Effect) -> Vec<Effect> {
    words.iter().flat_map(|word| call.site.targets(word, reach)).map(effect).collect()
}

fn discard(call: &Call, specs: &[&str], kinds: Kinds) -> Vec<Effect> {
    call.files(specs, kinds).into_iter().map(Discard).collect()
}

fn save(call: &Call, specs: &[&str], kinds: Kinds) -> Vec<Effect> {
    call.files(specs, kinds).into_iter().map(Save).collect()
}

fn restore(call: &Call) -> Vec<Effect> {
    let args = call.args;
    if args.has("S staged") && !args.has("W worktree") {
        return Vec::new();
    }
    let kinds = if args.has("S staged s source") { Kind::is_tracked } else { Kind::is_unstaged };
    discard(call, &args.operands, kinds)
}

fn diff(call: &Call) -> Vec<Effect> {
    let args = call.args;
    if args.has("no-index") {
        return each(call, &args.operands, Reach::Content, Read);
    }
    match &call.site.command.stdout {
        Sink::File(patch) if !patch.starts_with("/dev") && !args.has(NO_LINES) => {
            let kinds: Kinds = if args.has("cached staged") {
                |kind| kind == Kind::Staged
            } else {
                Kind::is_tracked
            };
            save(call, after_dashes(call), kinds)
        }
        _ => Vec::new(),
    }
}

fn clean(call: &Call) -> Vec<Effect> {
    let args = call.args;
    let needs_no_force =
        call.site.command.words.iter().any(|word| word == "clean.requireForce=false");
    if !args.has("f force") && !needs_no_force {
        return Vec::new();
    }
    let enters_folders = args.has("d") || !args.operands.is_empty();
    let kinds: Kinds = if args.has("X") {
        |kind| kind == Kind::Ignored
    } else if args.has("x") && enters_folders {
        Kind::is_untracked_or_ignored
    } else if args.has("x") {
        |kind| kind == Kind::Untracked || kind == Kind::Ignored
    } else if enters_folders {
        Kind::is_untracked
    } else {
        |kind| kind == Kind::Untracked
    };
    // With `-X`, `-e` adds to what goes.
    let spared: Vec<&str> =
        if args.has("X") { Vec::new() } else { args.values("e exclude").collect() };
    let spare = |search: Search| search.without(spared.iter().copied());
    let found = call.files(if args.operands.is_empty() { &["."] } else { &args.operands }, kinds);
    found.into_iter().map(|target| Discard(target.narrowed(spare))).collect()
}

fn stash(call: &Call) -> Vec<Effect> {
    let args = call.args;
    let paths = if args.operand(0) == "push" { args.operands_from(1) } else { after_dashes(call) };
    let kinds: Kinds = if args.has("a all") {
        |_| true
    } else if args.has("u include-untracked") {
        Kind::is_unignored
    } else {
        Kind::is_tracked
    };
    save(call, paths, kinds)
}

fn commit(call: &Call) -> Vec<Effect> {
    let args = call.args;
    let adds = call.site.model.index.uncommitted(call.site.cwd);
    let added = files_added(call, adds, Kind::is_unignored);
    let named = if args.has("a all") || !args.operands.is_empty() {
        call.files(&args.operands, Kind::is_tracked)
    } else {
        call.files(&[], |kind| matches!(kind, Kind::Staged | Kind::Resolved))
    };
    added.into_iter().chain(named).map(Save).collect()
}

fn submodule(call: &Call) -> Vec<Effect> {
    let args = call.args;
    match args.operand(0) {
        "foreach" => {
            let line = call.site.command.args().join(" ");
            let discards = ["reset --hard", "checkout .", "checkout -- ."]
                .iter()
                .any(|form| line.contains(form));
            if discards { discard_submodules(call, &[]) } else { Vec::new() }
        }
        verb if args.has("f force") && listed("deinit update", verb) => {
            discard_submodules(call, args.operands_from(1))
        }
        _ => Vec::new(),
    }
}

fn discard_all(call: &Call) -> Vec<Effect> {
    let mut effects = discard(call, &[], Kind::is_tracked);
    effects.extend(new_in_index(call).into_iter().map(Discard));
    if call.args.has("recurse-submodules") {
        effects.extend(discard_submodules(call, &[]));
    }
    effects
}

/// No name means every submodule.
fn discard_submodules(call: &Call, names: &[&str]) -> Vec<Effect> {
    let Some(root) = &call.repository else {
        return Vec::new();
    };
    let is_chosen = |path: &String| {
        names.is_empty()
            || names.iter().any(|name| path.starts_with(name.trim_end_matches(['/', '.'])))
    };
    let chosen = call.site.disk.submodules(root).into_iter().filter(is_chosen);
    chosen
        .map(|path| Discard(Target::Path(root.join(path)).only(Test::Git(Kind::is_tracked))))
        .collect()
}

/// The files that are untracked now, and that an earlier command will have put in the index alone.
fn new_in_index(call: &Call) -> Vec<Target> {
    files_added(call, call.site.model.index.new_files(), Kind::is_untracked)
}

/// The files of these kinds that `adds` select, the latest first.
fn files_added(call: &Call, adds: &[Add], kinds: Kinds) -> Vec<Target> {
    let mut files = Vec::new();
    for add in adds.iter().rev() {
        if call.is_outside_repository() || call.site.is_past_limit() {
            break;
        }
        let specs: Vec<&str> = add.pathspecs.iter().map(String::as_str).collect();
        files.extend(call.files(&specs, if add.only_tracked { Kind::is_tracked } else { kinds }));
    }
    files
}

fn after_dashes<'a>(call: &Call<'a>) -> &'a [&'a str] {
    call.args.dashes.map_or(&[], |dashes| call.args.operands_from(dashes))
}
