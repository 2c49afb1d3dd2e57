//! Which commands are typed in order to read. Where a mistake would lose work, `sure` decides.

use shell::{Access, Args, Command, Script};
use text::listed;

use crate::edits::edits_in_place;

const READERS: &str = "cat ls cd echo grep head tail wc pwd rg printf test [ [[ true false : which \
    type command file stat du df tree egrep fgrep ag ack less more nl cut tr rev tac paste join \
    comm column fold diff cmp jq basename dirname realpath readlink date whoami id hostname uname \
    env printenv ps pgrep lsof top free uptime sleep wait seq expr bc od hexdump xxd strings nm \
    objdump readelf ldd md5sum sha1sum sha256sum shasum cksum base64 man bat zcat nproc pushd popd \
    set unset export local declare read mapfile shift exit return break continue trap jobs kill \
    netstat ss dig ping history mktemp uniq";

/// (programs, options with which they write)
const READERS_UNLESS: &[(&str, &str)] = &[
    ("awk gawk", "i in-place inplace"),
    ("sort", "o output"),
    ("find fd", "delete fprint fprintf fls"),
    ("curl", "o O output remote-name c cookie-jar D dump-header"),
];

/// (programs, subcommands that only read)
const SUBCOMMANDS: &[(&str, &str)] = &[
    (
        "git",
        "status diff log show blame grep ls-files ls-tree ls-remote rev-parse rev-list cat-file \
            describe shortlog branch tag remote fetch reflog merge-base check-ignore for-each-ref \
            show-ref",
    ),
    ("docker podman kubectl", "ps images logs inspect get describe top version"),
    ("npm pnpm pip pip3 brew", "ls list view show info outdated freeze why"),
    ("tenter", "status log rules explain costs"),
];

/// Whether the whole text is likely to change no file.
pub fn script_only_reads(script: &Script) -> bool {
    script.limit.is_none() && script.commands.iter().all(only_reads)
}

/// Whether a command is likely to change no file. What it runs is listed, and asked, separately.
pub fn only_reads(command: &Command) -> bool {
    let writes = |redirect: &shell::Redirect| {
        redirect.access != Access::Read && !redirect.path.starts_with("/dev/")
    };
    !command.redirects.iter().any(writes) && program_only_reads(command)
}

/// Like [`only_reads`], but leaving out the command's redirections.
fn program_only_reads(command: &Command) -> bool {
    let program = command.program();
    if command.followed {
        // These may do more than we follow: build by implicit rules, or install first.
        return !listed("make gmake just uv npx pnpx bunx docker", program);
    }
    let describes_itself = matches!(command.args(), [flag] if listed("--version --help", flag));
    if program.is_empty() || listed(READERS, program) || describes_itself {
        return true;
    }
    if listed("sed gsed yq", program) {
        return !edits_in_place(command);
    }
    match READERS_UNLESS.iter().find(|(programs, _)| listed(programs, program)) {
        Some((_, writing_options)) => !is_told_to_write(command, writing_options),
        None => subcommand_only_reads(command),
    }
}

fn is_told_to_write(command: &Command, writing_options: &str) -> bool {
    let args =
        Args::parse(command.args(), "name iname path type regex mtime size maxdepth mindepth");
    let writes = |code: &&str| ["> \"", ">\"", "system("].iter().any(|sign| code.contains(sign));
    args.has(writing_options)
        || (command.program().ends_with("awk") && args.operands.iter().any(writes))
}

fn subcommand_only_reads(command: &Command) -> bool {
    let program = command.program();
    match Args::leading(command.args(), "C c n").1 {
        [group, verb, ..] if program == "git" && listed("stash worktree", group) => verb == "list",
        [name, ..] => SUBCOMMANDS
            .iter()
            .any(|(programs, reading)| listed(programs, program) && listed(reading, name)),
        [] => false,
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;

    #[test]
    fn only_known_readers_only_read() {
        let only_reads = |text| script_only_reads(&shell::read(text, Path::new("/")));
        for text in [
            "ls | head 2>/dev/null",
            "sudo sed -n 1p a",
            "git -C a status",
            "git stash list",
            "find . -name a",
            "x --version",
        ] {
            assert!(only_reads(text), "{text}");
        }
        for text in [
            "x",
            "ls > a",
            "sed -i.bak s/a/b/ c",
            "git stash",
            "find . -delete",
            "find . -exec x {} +",
            "ls $(x)",
        ] {
            assert!(!only_reads(text), "{text}");
        }
    }
}
