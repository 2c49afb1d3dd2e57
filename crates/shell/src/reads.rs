//! Which commands are known to change no file.

use text::listed;

use crate::{Access, Args, Command, Script};

const READERS: &str = "cat ls cd echo grep head tail wc pwd rg printf test [ [[ true false : which type command file stat du df \
    tree egrep fgrep ag ack less more nl cut tr rev tac paste join comm column fold diff cmp jq basename dirname realpath \
    readlink date whoami id hostname uname env printenv ps pgrep lsof top free uptime sleep wait seq expr bc od hexdump xxd \
    strings nm objdump readelf ldd md5sum sha1sum sha256sum shasum cksum base64 man bat zcat nproc pushd popd set unset export \
    local declare read mapfile shift exit return break continue trap jobs kill netstat ss dig ping history mktemp uniq";

/// (programs, options with which they write)
const READERS_UNLESS: &[(&str, &str)] = &[
    ("sed gsed yq awk gawk", "i in-place inplace"),
    ("sort", "o output"),
    ("find fd", "delete fprint fprintf fls"),
    ("curl", "o O output remote-name c cookie-jar D dump-header"),
];

/// (programs, subcommands that only read)
const SUBCOMMANDS: &[(&str, &str)] = &[
    (
        "git",
        "status diff log show blame grep ls-files ls-tree ls-remote rev-parse rev-list cat-file describe shortlog \
      branch tag remote fetch reflog merge-base check-ignore for-each-ref show-ref",
    ),
    ("docker podman kubectl", "ps images logs inspect get describe top version"),
    ("npm pnpm pip pip3 brew", "ls list view show info outdated freeze why"),
    ("tenter", "status log rules explain costs"),
];

impl Command {
    /// Whether this command is known to change no file. What it runs is listed, and asked, separately.
    pub fn only_reads(&self) -> bool {
        let discarded = |path: &str| path.starts_with("/dev/");
        self.redirects
            .iter()
            .all(|redirect| redirect.access == Access::Read || discarded(&redirect.path))
            && self.program_only_reads()
    }

    /// Like [`Self::only_reads`], but leaving out the command's redirections.
    pub fn program_only_reads(&self) -> bool {
        let program = self.program();
        if self.followed {
            // These may do more than we follow: build by implicit rules, or install first.
            return !listed("make gmake just uv npx pnpx bunx docker", program);
        }
        if program.is_empty()
            || listed(READERS, program)
            || matches!(self.args(), [flag] if listed("--version --help", flag))
        {
            return true;
        }
        if let Some((_, writing)) =
            READERS_UNLESS.iter().find(|(programs, _)| listed(programs, program))
        {
            let args =
                Args::parse(self.args(), "name iname path type regex mtime size maxdepth mindepth");
            let awk_writes = program.ends_with("awk")
                && args.operands.iter().any(|code| {
                    code.contains("> \"") || code.contains(">\"") || code.contains("system(")
                });
            return !args.has(writing) && !awk_writes;
        }
        let subcommand = Args::leading(self.args(), "C c n").1;
        let reading = SUBCOMMANDS.iter().find(|(programs, _)| listed(programs, program));
        reading.zip(subcommand.first()).is_some_and(|((_, reading), name)| listed(reading, name))
            || matches!((program, subcommand), ("git", [_, verb, ..]) if verb == "list" && listed("stash worktree", &subcommand[0]))
    }
}

impl Script {
    /// Whether the whole text is known to change no file.
    pub fn only_reads(&self) -> bool {
        self.limit.is_none() && self.commands.iter().all(Command::only_reads)
    }
}
