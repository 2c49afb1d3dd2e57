//! Commands of which we are sure what they write. A wrong yes here means that a change goes unseen,
//! and a wrong no costs only a look, so whatever is not listed is not sure.

use shell::{Access, Args, Command, Origin, Place, Script, is_known};
use text::listed;

use crate::edits::edits_in_place;
use crate::filters::{awk_only_prints, sed_only_prints};

const SYSTEM_FOLDERS: &str = "/bin /sbin /usr/bin /usr/sbin /usr/local/bin /opt/homebrew/bin";
const STREAMS: &str = "/dev/null /dev/stdout /dev/stderr /dev/tty /dev/fd/1 /dev/fd/2";
/// Others, such as `PATH` or `GIT_TRACE`, can make a reader write.
const HARMLESS_VARIABLES: &str = "LANG LC_ALL LC_COLLATE LC_CTYPE TZ TERM COLUMNS NO_COLOR IFS";

/// These write no file, whatever they are given.
const READERS: &str = "cat ls cd echo grep head tail wc pwd printf test [ [[ true false : which \
    type stat du df egrep fgrep nl cut tr rev tac paste join comm column fold diff cmp jq basename \
    dirname realpath readlink date whoami id hostname uname printenv ps pgrep free uptime sleep \
    seq expr od hexdump strings nm objdump readelf md5sum sha1sum sha256sum shasum cksum zcat \
    nproc pushd popd set unset export local declare read shift exit return break continue jobs \
    netstat";
/// These answer `--version` and `--help` and do nothing else.
const WELL_KNOWN: &str = "git node npm python python3 pip pip3 ruby perl php java go rustc cargo \
    gcc g++ cc clang make cmake docker curl bash tenter";

/// (programs, options without a value, options with one)
type Options = (&'static str, &'static str, &'static str);

/// These write no file as long as they keep to these options.
#[rustfmt::skip]
const READERS_WITH: &[Options] = &[
    ("sed gsed", "n E r s u z quiet regexp-extended", "e expression"),
    ("awk gawk mawk", "", "F v"),
    ("sort", "b d f g h M n r R s u V z reverse unique numeric-sort", "k t key"),
    ("uniq", "c d D i u count", "f s w"),
    ("xxd", "a b e i p r u", "c g l s"),
    ("base64", "d D decode", "w wrap"),
    ("tree", "a d f h i p s C F dirsfirst noreport gitignore prune", "L I P"),
    ("file", "b i k L s z brief mime mime-type", ""),
    ("mktemp", "d", ""),
    ("command", "v V", ""),
    ("env", "", ""),
    ("rg", "a c F H i I l L n N o P q s S u U v w x files hidden no-ignore line-number no-heading \
        count files-with-matches fixed-strings ignore-case multiline json",
     "A B C e g m M t T glob type context max-count max-depth color sort"),
    ("fd fdfind", "a F g H i I L p s u hidden no-ignore", "d e E t type extension exclude"),
    ("curl", "f i I k L s S v fail silent show-error location head", "m max-time connect-timeout"),
];
/// The effects of these name all that they write, as long as they keep to these options.
#[rustfmt::skip]
const WRITERS_WITH: &[Options] = &[
    ("rm", "f r R v force recursive", ""),
    ("rmdir unlink touch", "", ""),
    ("mkdir", "p v parents", "m"),
    ("mv", "f n v", ""),
    ("cp", "a f n p r R v", ""),
    ("tee", "a append", ""),
    ("truncate", "", "s"),
    ("chmod", "R v", ""),
    ("sed gsed", "i n E r s z in-place", "e expression"),
];
/// These do nothing but run what follows them.
#[rustfmt::skip]
const WRAPPERS_WITH: &[Options] = &[
    ("sudo", "n", "u"),
    ("env command builtin exec time eval", "", ""),
    ("timeout", "", "k s"),
    ("nice", "", "n"),
    ("xargs", "0 r", "d n I L P"),
    ("sh bash dash zsh", "c e l u x", "o"),
];

const FIND_WORDS: &str = "name iname path ipath wholename regex iregex regextype type size empty \
    perm user group mtime mmin ctime cmin atime newer newermt maxdepth mindepth depth xdev prune \
    not o or a and print print0 printf ls quit readable writable executable L H P";
const GIT_READERS: &str = "status diff log show blame grep ls-files ls-tree rev-parse rev-list \
    cat-file describe shortlog merge-base check-ignore for-each-ref show-ref";
/// How the options begin with which those write a file or run a program. Git takes abbreviations.
const GIT_WRITING: [&str; 4] = ["--ou", "--ext", "--op", "-O"];
/// (programs, subcommands that only read)
const SUBCOMMANDS: &[(&str, &str)] = &[
    ("docker podman", "ps images logs inspect version"),
    ("tenter", "status log rules explain costs"),
];

/// Whether the text is sure to change no file. This does not look at the disk.
pub fn surely_only_reads(script: &Script) -> bool {
    let reads = |command| written_redirects(command).next().is_none() && reads(script, command);
    is_read_in_full(script) && script.commands.iter().all(reads)
}

/// Whether the effects of the text are sure to name all that it writes.
pub(crate) fn names_all_writes(script: &Script) -> bool {
    let names_them = |command: &Command| {
        let is_located = |path: &str| is_known(&command.cwd.join(path).to_string_lossy());
        written_redirects(command).all(is_located)
            && (reads(script, command) || is_plain_writer(command) && is_located(""))
    };
    is_read_in_full(script) && script.commands.iter().all(names_them)
}

fn is_read_in_full(script: &Script) -> bool {
    script.limit.is_none() && !script.garbled && script.commands.iter().all(is_what_it_seems)
}

/// Whether the program is the usual one of its name, in its usual surroundings.
fn is_what_it_seems(command: &Command) -> bool {
    let is_usual = command.words.first().is_none_or(|word| {
        let (folder, name) = word.rsplit_once('/').unwrap_or(("/bin", word));
        listed(SYSTEM_FOLDERS, folder) && name == command.program() && !name.is_empty()
    });
    let is_harmless = |(name, value): &(String, String)| {
        listed(HARMLESS_VARIABLES, name) || name.ends_with("PAGER") && value == "cat"
    };
    let is_in_sight = command.place == Place::Here && command.unread_code.is_none();
    is_usual && is_in_sight && !command.from_file && command.env.iter().all(is_harmless)
}

fn written_redirects(command: &Command) -> impl Iterator<Item = &str> {
    let written = command.redirects.iter().filter(|redirect| redirect.access != Access::Read);
    written.map(|redirect| redirect.path.as_str()).filter(|path| !listed(STREAMS, path))
}

/// Leaves out the command's redirections, and the commands that it runs.
fn reads(script: &Script, command: &Command) -> bool {
    let program = command.program();
    let words = command.args();
    if command.followed {
        return only_wraps(command);
    }
    if command.words.is_empty() || listed(READERS, program) {
        return true;
    }
    if words.iter().any(|word| may_be_an_option(script, word)) {
        return false;
    }
    match (program, words) {
        (_, [flag]) if listed("--version --help", flag) => listed(WELL_KNOWN, program),
        ("git", _) => git_reads(words),
        ("find", _) => find_reads(script, command),
        (_, [verb, ..]) if let Some((_, verbs)) = subcommands(program) => listed(verbs, verb),
        _ => args_within(READERS_WITH, command).is_some_and(|args| operands_read(program, &args)),
    }
}

fn subcommands(program: &str) -> Option<&'static (&'static str, &'static str)> {
    SUBCOMMANDS.iter().find(|(programs, _)| listed(programs, program))
}

fn operands_read(program: &str, args: &Args) -> bool {
    match program {
        "sed" | "gsed" => sed_scripts_only_print(args),
        "awk" | "gawk" | "mawk" => awk_only_prints(args.operand(0)),
        // A second file is their output, and an unknown word may be two.
        "uniq" | "xxd" => args.operands.len() < 2 && is_known(args.operand(0)),
        "mktemp" | "env" => args.operands.is_empty(),
        "command" => args.has("v V"),
        _ => true,
    }
}

fn sed_scripts_only_print(args: &Args) -> bool {
    if args.has("e expression") {
        return args.values("e expression").all(sed_only_prints);
    }
    // BSD sed's `-i ''` comes before the script.
    args.operands.iter().find(|word| !word.is_empty()).is_some_and(|code| sed_only_prints(code))
}

/// Whether the word begins with something unknown that is not a file's name.
fn may_be_an_option(script: &Script, word: &str) -> bool {
    let gap = word.chars().next().and_then(|first| script.gap(first));
    gap.is_some_and(|gap| match &gap.origin {
        Origin::Pattern(_) | Origin::Number | Origin::Stream(_) => false,
        Origin::OneOf(values) => {
            values.iter().any(|value| value.starts_with('-') || !is_known(value))
        }
        _ => true,
    })
}

fn only_wraps(command: &Command) -> bool {
    let Some((_, flags, valued)) = options_of(WRAPPERS_WITH, command) else { return false };
    let words = command.args();
    let (args, rest) = Args::leading(words, valued);
    // What is unknown in shell text may be any command.
    let is_spelt_out = rest.iter().all(|word| is_known(word));
    keeps_to(&args, words, flags, valued)
        && match command.program() {
            "eval" => is_spelt_out,
            "sh" | "bash" | "dash" | "zsh" => is_spelt_out && args.has("c"),
            _ => true,
        }
}

fn is_plain_writer(command: &Command) -> bool {
    let words = command.args();
    let Some(args) = args_within(WRITERS_WITH, command) else { return false };
    // Programs differ in whether they write a symlink or what it leads to.
    let is_link = |word: &&str| command.cwd.join(word).components().as_path().is_symlink();
    let names_a_backup = |word: &String| match word.strip_prefix("--") {
        Some(long) => long.starts_with("in-place="),
        None => word.starts_with('-') && word.find('i').is_some_and(|at| at + 1 < word.len()),
    };
    let is_plain_sed = || {
        edits_in_place(command)
            && sed_scripts_only_print(&args)
            && !words.iter().any(names_a_backup)
    };
    !command.followed
        && words.iter().all(|word| is_known(word))
        && !args.operands.iter().any(is_link)
        && (!command.program().ends_with("sed") || is_plain_sed())
}

fn find_reads(script: &Script, command: &Command) -> bool {
    let mut words = command.args().iter();
    let mut executed = 0;
    while let Some(word) = words.next() {
        match word.strip_prefix('-') {
            Some("exec") => {
                executed += 1;
                words.find(|word| listed("; +", word));
            }
            Some(test) if listed(FIND_WORDS, test) => {}
            Some(amount) if amount.starts_with(|first: char| first.is_ascii_digit()) => {}
            Some(_) => return false,
            None => {}
        }
    }
    // What it runs is asked in its turn, provided that it was listed.
    let listed = || script.commands.iter().filter(|inner| inner.parent == Some(command.id)).count();
    executed == 0 || executed == 1 && listed() > 0
}

fn git_reads(words: &[String]) -> bool {
    let (global, [verb, rest @ ..]) = Args::leading(words, "C") else { return false };
    let writes = |word: &String| GIT_WRITING.iter().any(|start| word.starts_with(start));
    if !keeps_to(&global, words, "P no-pager no-optional-locks", "C") || rest.iter().any(writes) {
        return false;
    }
    let valued = "contains no-contains merged no-merged points-at sort format";
    let args = Args::parse(rest, valued);
    let lists = |flags| {
        keeps_to(&args, rest, flags, valued) && (args.operands.is_empty() || args.has("l list"))
    };
    let first = rest.first().map_or("", String::as_str);
    match verb.as_str() {
        "branch" => lists("a l r v all list remotes verbose show-current no-color"),
        "tag" => lists("l n list"),
        "remote" => args.operands.is_empty() || first == "get-url",
        "reflog" => args.operands.is_empty() || first == "show",
        "config" => listed("-l --list --get --get-all --get-regexp", first),
        "stash" | "worktree" => listed("list show", first),
        verb => listed(GIT_READERS, verb),
    }
}

fn options_of(table: &'static [Options], command: &Command) -> Option<&'static Options> {
    table.iter().find(|(programs, ..)| listed(programs, command.program()))
}

/// The command's arguments, if `table` has its program and all its options.
fn args_within<'a>(table: &'static [Options], command: &'a Command) -> Option<Args<'a>> {
    let (_, flags, valued) = options_of(table, command)?;
    let args = Args::parse(command.args(), valued);
    keeps_to(&args, command.args(), flags, valued).then_some(args)
}

fn keeps_to(args: &Args, words: &[String], flags: &str, valued: &str) -> bool {
    // `-rn` is listed both whole and letter by letter, and it is the letters that count.
    let is_cluster = |name: &str| {
        let mut long = words.iter().filter_map(|word| word.strip_prefix("--"));
        name.len() > 1 && !long.any(|long| long.starts_with(name))
    };
    let is_allowed = |name| listed(flags, name) || listed(valued, name) || is_cluster(name);
    args.options.iter().all(|(name, _)| is_allowed(name))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Writes, may_write};

    fn each(texts: &str, holds: impl Fn(&Script) -> bool) {
        let folder = tempfile::tempdir().unwrap();
        let path = |name| folder.path().join(name);
        std::fs::write(path("a"), "").unwrap();
        std::fs::write(path("ls.sh"), "ls\n").unwrap();
        std::fs::write(path("package.json"), r#"{"scripts": {"x": "ls"}}"#).unwrap();
        std::os::unix::fs::symlink("a", path("link")).unwrap();
        let texts = texts.split(['\n', '¦']).map(str::trim);
        let wrong: Vec<_> =
            texts.filter(|text| !holds(&shell::read(text, folder.path()))).collect();
        assert!(wrong.is_empty(), "{wrong:#?}");
    }

    #[test]
    fn ordinary_reading_is_sure() {
        each(
            r"grep -rn x . | head ¦ sed -n 1,20p f ¦ sed -E 's/a|w/b/g; /x/d' f ¦ git status
            git branch -a ¦ git branch -vv ¦ git -C a log --oneline -5 ¦ git stash list
            find . -name x -mtime -1 ¦ find . -type f -exec grep -l x {} + ¦ cat a 2>/dev/null
            cd a && /bin/ls *.py ¦ awk -F, 'NR>1 {print $1}' a ¦ sort -rn a | uniq -c
            find . | xargs wc -l ¦ bash -c 'ls' ¦ node --version ¦ rg -n x -g '*.rs'",
            surely_only_reads,
        );
    }

    #[test]
    fn what_may_write_more_than_it_names_may_write_anywhere() {
        each(
            r#"git branch -D x ¦ git branch x ¦ git tag -d x ¦ git fetch ¦ git reflog expire --all
            git diff --output=f ¦ git -c core.pager=x log ¦ git remote remove x ¦ uniq a b
            sed -n 'w f' a ¦ sed 's/a/b/w f' a ¦ sed -f x a ¦ sed -i.bak s/a/b/ a ¦ sed -ie p a
            sed -i s/a/b/ link ¦ perl -MFoo -i -pe 1 a ¦ awk '{print > f}' ¦ awk '{print | c}'
            xxd a b ¦ tree -o f ¦ base64 -o f ¦ curl -J x ¦ mktemp x.XXX ¦ sort --out=f a
            find . -exec x {} + ¦ find . -fprint0 f ¦ ./script --help ¦ ./cat a ¦ PATH=. ls
            npm run x ¦ source ls.sh ¦ sh ls.sh ¦ python3 -c 'import os; os.system("ls"); x()'
            ls ) ( ¦ cp --backup a b ¦ ln -s a b ¦ rmdir -p x/y ¦ mv x y; echo > y/z ¦ rg --pre x y
            rm -r "$NOT_SET/node_modules" ¦ echo > "$(x)" ¦ sort $(cat a) ¦ eval "ls $(cat b)"
            /usr/bin/time -o f ls ¦ cp -r x y; rm y/* ¦ sed -i s/a/b/ $(cat b)"#,
            |script| !surely_only_reads(script) && may_write(script) == Writes::Anywhere,
        );
    }

    #[test]
    fn plain_writers_name_their_files() {
        each(
            "sed -i s/a/b/ a ¦ sed -rni p a ¦ rm -f a ¦ echo x | tee a ¦ cat b > a ¦ mv a b
            mkdir -p d && cp b a",
            |script| {
                let names_it = |paths: &std::collections::BTreeSet<std::path::PathBuf>| {
                    paths.iter().any(|path| path.ends_with("a"))
                };
                matches!(may_write(script), Writes::Only(paths) if names_it(&paths))
            },
        );
    }
}
