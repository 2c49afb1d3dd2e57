//! Git's aliases, from `-c`, from an earlier `git config`, and from the repository's and the user's
//! config files.

use std::path::{Path, PathBuf};

use text::listed;

use crate::args::Args;
use crate::files::{join, normalize};
use crate::machine::{Machine, Outcome};
use crate::script::{Command, Place};
use crate::words::quote_all;

/// No alias can replace one of git's own subcommands, so these cost no look at a config file.
const OWN_SUBCOMMANDS: &str = "add am apply archive bisect blame branch cat-file check-ignore \
    checkout cherry-pick clean clone commit config describe diff fetch for-each-ref gc grep init \
    log ls-files ls-remote ls-tree merge merge-base mv pull push rebase reflog remote reset \
    restore rev-list rev-parse revert rm show stash status submodule switch tag worktree";

pub fn git_alias(machine: &mut Machine, command: &Command) -> Option<Outcome> {
    let (options, rest) = Args::leading(command.args(), "C c git-dir work-tree namespace");
    let (name, arguments) =
        rest.split_first().filter(|(name, _)| !listed(OWN_SUBCOMMANDS, name))?;
    let cwd =
        options.values("C").fold(command.cwd.clone(), |cwd, folder| normalize(&join(&cwd, folder)));
    let top = cwd.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(&cwd);
    let key = format!("alias.{name}");
    let given = options
        .values("c")
        .filter_map(|setting| setting.strip_prefix(&key)?.strip_prefix('='))
        .last();
    let set_earlier = || {
        machine.listing.script.commands[..command.id].iter().rev().take(32).find_map(|earlier| {
            match earlier.args() {
                [verb, .., setting, value] if verb == "config" && *setting == key => {
                    Some(value.as_str())
                }
                _ => None,
            }
        })
    };
    let typed = given.or_else(set_earlier).map(str::to_owned);
    let at = Command { from_file: command.from_file || typed.is_none(), ..command.inside() };
    let value = typed
        .or_else(|| saved_alias(machine, name, top).filter(|_| command.place == Place::Here))?;
    if machine.listing.runs_itself(command) {
        return None;
    }
    Some(match value.strip_prefix('!') {
        Some(code) => machine.in_folder(top.to_owned(), command, |machine| {
            let code = format!("{code} {}", quote_all(arguments));
            machine.new_shell(&code, &[], rest, &at)
        }),
        None => {
            let start = &command.words[..command.words.len() - rest.len()];
            machine.run([start, &shlex::split(&value)?, arguments].concat(), at)
        }
    })
}

fn saved_alias(machine: &mut Machine, name: &str, top: &Path) -> Option<String> {
    let home = PathBuf::from((machine.env)("HOME").unwrap_or_default());
    let files = [top.join(".git/config"), home.join(".gitconfig"), home.join(".config/git/config")];
    files.iter().find_map(|file| alias_in(&machine.contents().text_of(file)?, name))
}

fn alias_in(config: &str, name: &str) -> Option<String> {
    let (mut is_alias, mut found) = (false, None);
    for line in config.replace("\\\n", "").lines().map(str::trim) {
        match line.split_once('=') {
            _ if line.starts_with('[') => is_alias = line.starts_with("[alias]"),
            Some((key, value)) if is_alias && key.trim().eq_ignore_ascii_case(name) => {
                // Double quotes belong to the file's syntax, unless they are escaped.
                found =
                    Some(value.trim().replace("\\\"", "\0").replace('"', "").replace('\0', "\""));
            }
            _ => {}
        }
    }
    found
}
