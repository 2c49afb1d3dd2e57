//! What `read` makes of shell text, in a small project.

use std::fs;
use std::path::Path;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use tenterhooks_shell::{Script, Sink, limits, read_with};

const FILES: &[(&str, &str)] = &[
    ("src/a.py", ""),
    ("src/b.py", ""),
    ("src/.hidden.py", ""),
    (
        "package.json",
        r#"{"scripts": {"pretest": "tsc", "test": "jest", "again": "npm run again"}}"#,
    ),
    (
        "Makefile",
        "OUT := build\nall: lint\n\t@cc -o $(OUT)/x $$HOME\nlint:\n\t-ruff \\\n\t  check\n",
    ),
    ("justfile", "dir := \"out\"\n\nclean: lint\n    rm -r {{ dir }}\n\nlint:\n    @ruff\n"),
    ("run.sh", "#!/bin/sh\ncase \"$1\" in\n  a) one \"$2\";;\n  *) other;;\nesac\n"),
    ("crlf.sh", "\u{FEFF}#!/bin/sh\r\none x\r\n"),
    ("self.sh", "sh self.sh\n"),
    ("root.sh", "[ \"$EUID\" = 0 ] || exec sh root.sh\none\n"),
    ("tool.py", "#!/usr/bin/env python3\nimport os\n"),
];

fn project() -> tempfile::TempDir {
    let project = tempfile::tempdir().unwrap();
    fs::create_dir(project.path().join("src")).unwrap();
    FILES.iter().for_each(|(name, text)| fs::write(project.path().join(name), text).unwrap());
    project
}

fn read(text: &str, cwd: &Path) -> Script {
    let env = [("HOME", "/home/dev"), ("API_TOKEN", "hunter2"), ("OUT_DIR", "out")];
    read_with(text, cwd, &|name| {
        env.iter().find(|(key, _)| *key == name).map(|(_, value)| (*value).to_owned())
    })
}

/// Each case is the text and its leaf commands, with `·` between words and ` ; ` between commands.
fn check(cases: &[(&str, &str)]) {
    let project = project();
    let mut wrong = String::new();
    for (text, expected) in cases {
        let script = read(text, project.path());
        let leaves: Vec<String> =
            script.leaves().map(|command| script.show(&command.words.join("·"))).collect();
        if leaves.join(" ; ") != *expected {
            wrong +=
                &format!("{text:?}\n  expected {expected}\n  found    {}\n", leaves.join(" ; "));
        }
    }
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
fn words_expand_as_in_bash() {
    check(&[
        (r#"r\m -\rf a\ b "c \$d" 'e f' $'g\th' """#, "rm·-rf·a b·c $d·e f·g\th·"),
        ("x ~ ~/a '~' \\~ of=~/b a~", "x·/home/dev·/home/dev/a·~·~·of=/home/dev/b·a~"),
        (
            "x {a,b{c,d}}/e {1..3} {08..10} '{a,b}' {} {a}",
            "x·a/e·bc/e·bd/e·1·2·3·08·09·10·{a,b}·{}·{a}",
        ),
        (
            "x src/*.py 'src/*' src/\\* s*/ *.none src/[a].p?",
            "x·src/a.py·src/b.py·src/*·src/*·src/·*.none·src/a.py",
        ),
        ("x src/!(a.py) !(*.*|src|M*) '!(a)'", "x·src/b.py·justfile·!(a)"),
        (
            "read a b <<< '1 2'; x $b; read a b <<< '1 2 3'; x $b",
            "read·a·b ; x·2 ; read·a·b ; x·$b",
        ),
        ("v='a b'; x $v \"$v\" ${v}c", "x·a·b·a b·a·bc"),
        ("a=(1 '2 3'); a+=(4); x \"${a[@]}\" ${a[0]} $a", "x·1·2 3·4·1·1"),
        (
            "x ${NOPE:-\"a b\"c} \"${NOPE:-a b}\" ${OUT_DIR:-no} ${OUT_DIR:+yes} $NOPE",
            "x·a·bc·a b·out·yes·$NOPE",
        ),
        ("f=a/b.c.d; x ${f%.*} ${f%%.*} ${f#*/} ${f##*.} ${f/b/z}", "x·a/b.c·a/b·b.c.d·d·a/z.c.d"),
        (
            "x $(echo a b) \"$(printf '%s-' c d)\" `basename e/f`",
            "echo·a·b ; printf·%s-·c·d ; basename·e/f ; x·a·b·c-d-·f",
        ),
        ("x $API_TOKEN", "x·$API_TOKEN"),
        (r#"x "a \\\"b\\\" \n""#, r#"x·a \"b\" \n"#),
        ("x a\\\nb \"c\\\nd\"", "x·ab·cd"),
    ]);
}

#[test]
fn control_flow_takes_every_branch_that_may_run() {
    check(&[
        ("if a; then b; elif c; then d; else e; fi", "a ; b ; c ; d ; e"),
        (
            "[ -d src ] || a; [ -f nope ] && b; [[ -e src ]] && c",
            "[·-d·src·] ; [·-f·nope·] ; [[·-e·src·]] ; c",
        ),
        ("make x; [ -f nope ] && b", "make·x ; [·-f·nope·] ; b"),
        ("for f in a b; do x $f; done", "x·a ; x·b"),
        ("f() { x \"$@\"; }; g() { y; }; f 1 '2 3'", "x·1·2 3"),
        ("trap 'x $d' EXIT; d=1; y", "trap·x $d·EXIT ; y ; x·1"),
        ("a || exit 1; b; exit; c", "a ; exit·1 ; b ; exit"),
        ("(v=1); v=2 | y; x $v", "y ; x·$v"),
        ("f() { f | f & }; f", "f ; f"),
    ]);
}

#[test]
fn data_is_not_run() {
    check(&[
        ("cat <<'E'\n$(a) `b`\nE\nc", "cat ; c"),
        ("cat <<E; c\n$(a) \\$(no) `b`\nE", "a ; b ; cat ; c"),
        ("x '$(a)' \"\\$(b)\" # c", "x·$(a)·$(b)"),
        ("x \"$(cat <<'E'\n1) a :(\nE\n)\"", "cat ; x·1) a :("),
    ]);
}

#[test]
fn forms_that_the_parser_library_misreads() {
    check(&[
        ("((a x) && (b y))", "a·x ; b·y"),
        ("v=$((a x) | b)", "a·x ; b"),
        ("v=`a \\`b\\``", "b ; a·$(b)"),
        ("v=$(a; if)", "a"),
        ("find . -exec x \\{} \\;", "find·.·-exec·x·{}·; ; x·{}"),
        ("v=\"$(cat <<EOF\ntext\nEOF)\"; b", "cat ; b"),
        ("v=${a:-${a:-${a:-${a:-${a:-${a:-${a:-${a:-${a:-${a:-${a:-${a:-$(b)}}}}}}}}}}}}", "b"),
        ("v=$(( $(a) + 1 ))", "a"),
        (r#"x "a\$" "\$b\""'c' "$HOME\"d"e"#, r#"x·a$·$b"c·/home/dev"de"#),
        ("for f (a b) x $f", "x·a ; x·b"),
        ("x =(a b)", "a·b ; x·<(...)"),
    ]);
}

#[test]
fn garbled_text_keeps_its_commands() {
    check(&[
        ("a b; c \"d; e", "a·b ; c·d; e"),
        ("if a; then\n b c", "a ; b·c"),
        ("a && (b c", "a ; b·c"),
    ]);
    assert!(read("a \"b", Path::new("/")).garbled);
}

#[test]
fn wrappers_and_scripts_are_followed() {
    check(&[
        ("sudo -u me env A=1 timeout -s KILL 5 nice -n 3 x -y", "x·-y"),
        ("uv run --with z python -m pytest -q", "pytest·-q"),
        ("command -v x", "command·-v·x"),
        ("bash -euo pipefail -c 'x $1' _ a", "x·a"),
        ("echo 'x y' | sh; sh <<< z; eval \"w\" v", "echo·x y ; x·y ; z ; w·v"),
        ("echo a b | xargs -n1 x; echo c | xargs -I% y %/d", "echo·a·b ; x·a·b ; echo·c ; y·c/d"),
        ("ssh -p 2 host 'a; b'; docker exec -u me box c; kubectl exec pod -- d", "a ; b ; c ; d"),
        (
            "npm test -- -t one; yarn prisma x; pnpm install",
            "tsc ; jest·-t·one ; prisma·x ; pnpm·install",
        ),
        ("make -j 4; make -n", "ruff·check ; cc·-o·build/x·/home/dev ; make·-n"),
        ("just clean", "ruff ; rm·-r·out"),
        ("./run.sh a b; sh run.sh; cat run.sh | sh", "one·b ; other ; cat·run.sh ; other"),
        ("./crlf.sh; ./tool.py", "one·x ; ./tool.py"),
        ("echo x > new.sh; echo y >> new.sh; . ./new.sh", "echo·x ; echo·y ; x ; y"),
        ("$(which x) a; $SUDO y", "which·x ; x·a ; y"),
    ]);
}

#[test]
fn inline_code_reads_as_commands() {
    let project = project();
    for (text, expected) in [
        ("python3 -c \"import shutil; shutil.rmtree('a b')\"", "rm·-r·--·a b"),
        (
            "python - <<E\nfrom pathlib import Path\np = Path.home() / 'x'\n# \
             os.remove('no')\np.unlink()\nE",
            "rm·--·/home/dev/x",
        ),
        (
            "python -c \"import glob, os\nfor f in glob.glob('src/*.py'): os.remove(f)\"",
            "rm·--·src/a.py·src/b.py",
        ),
        (
            "python -c \"subprocess.run(['x', 'a b'], check=True); \
             print('os.system(\\\"no\\\")')\"",
            "x·a b",
        ),
        ("python -c \"d = tempfile.mkdtemp(); shutil.rmtree(d); items.remove('a')\"", ""),
        (
            "node -e \"require('fs').rmSync(path.join(os.homedir(), 'x'), {recursive: true})\"",
            "rm·-r·--·/home/dev/x",
        ),
        ("ruby -e 'FileUtils.rm_rf \"a\"'", "rm·-r·--·a"),
    ] {
        let script = read(text, project.path());
        let inner: Vec<String> =
            script.leaves().skip(1).map(|command| command.words.join("·")).collect();
        assert_eq!(inner.join(" ; "), expected, "{text}");
    }
}

#[test]
fn a_cd_that_may_fail_leaves_two_folders() {
    let project = project();
    for (text, cwd, otherwise) in [
        ("cd src; x", "src", None),
        ("cd nope; x", "nope", Some("")),
        ("cd nope && a && x", "nope", None),
        ("cd nope && a; x", "nope", Some("")),
        ("cd nope || exit; x", "nope", None),
        ("cd nope || x", "", None),
        ("set -e; cd nope; x", "nope", None),
        ("mkdir -p a/b; cd a/b; cd ..; x", "a", None),
        ("(cd src); x", "", None),
        ("pushd src; popd; x", "", None),
    ] {
        let script = read(text, project.path());
        let last = script.commands.last().unwrap();
        assert_eq!(last.cwd, project.path().join(cwd), "{text}");
        assert_eq!(last.cwd_if_cd_fails, otherwise.map(|name| project.path().join(name)), "{text}");
    }
}

#[test]
fn a_failure_shows_unless_something_hides_it() {
    let shows = |text| {
        read(text, Path::new("/"))
            .leaves()
            .find(|command| command.program() == "x")
            .unwrap()
            .failure_shows
    };
    for text in
        ["x", "a; x", "x && a", "set -e; x; a", "set -o pipefail; x | a", "sh -c 'a | x'", "a || x"]
    {
        assert!(shows(text), "{text}");
    }
    for text in [
        "x; a",
        "x | a",
        "x || true",
        "x &",
        "! x",
        "v=$(x)",
        "if x; then a; fi",
        "x && a || b",
        "sudo x; a",
    ] {
        assert!(!shows(text), "{text}");
    }
}

#[test]
fn a_shell_without_arguments_still_counts_them_from_one() {
    for text in [
        "bash -c 'set -- a b; x $1'",
        "bash -c 'set -- b a; shift; x $1'",
        "bash -c 'f() { x $1; }; f a b'",
        "su -c 'set -- a; x \"$@\"'",
    ] {
        let script = read(text, Path::new("/"));
        let command = script.leaves().find(|command| command.program() == "x").unwrap();
        assert_eq!(command.args(), ["a"], "{text}");
    }
}

#[test]
fn streams_are_tracked_through_wrappers() {
    let script = read("sudo x 2>&1 | y > out", Path::new("/p"));
    let [x, y] = script.leaves().collect::<Vec<_>>()[..] else { panic!("{script:?}") };
    assert_eq!(
        (&x.stdout, &x.stderr, &y.stdout),
        (&Sink::Pipe, &Sink::Pipe, &Sink::File("/p/out".into()))
    );
    assert_eq!(script.piped_into(x).unwrap().id, y.id);
}

#[test]
fn limits_end_the_reading_and_say_why() {
    let project = project();
    let doubling = format!("a=0123456789; {}", "a=$a$a; ".repeat(60));
    let calls: String = (0..30).map(|n| format!("f{n}() {{ f{0}; f{0}; }}; ", n + 1)).collect();
    for (text, why) in [
        ("x".repeat(limits::TEXT + 1), "longer than"),
        ("$(".repeat(5000) + &")".repeat(5000), "nested"),
        ("( ".repeat(5000), "nested"),
        ("${x%".repeat(200), "nested"),
        ("( =(<<E$((\n".repeat(60), "nested"),
        ("sudo ".repeat(500) + "x", "nests"),
        (doubling, "expands"),
        (calls + "f0", "commands"),
        ("sh self.sh".to_owned(), "runs itself"),
        ("npm run again".to_owned(), "runs itself"),
        ("sh /dev/zero".to_owned(), "device"),
    ] {
        let limit = read(&text, project.path()).limit.unwrap_or_default();
        assert!(limit.contains(why), "{:.40}: {limit:?}", text);
    }
    for text in [
        "sh root.sh",
        "echo {1..99999999}{a,b}",
        "for a in {1..30}; do for b in {1..30}; do for c in {1..30}; do x; done; done; done",
    ] {
        assert_eq!(read(text, project.path()).limit, None, "{text}");
    }
}

/// Each bracket multiplies the parser library's work, so without the limit this never ends.
#[test]
fn unclosed_brackets_in_a_pattern_end_the_parse() {
    for start in ["x ${a%", "[[ a == "] {
        let limit =
            read(&format!("{start}{}", "@(".repeat(50)), Path::new("/")).limit.unwrap_or_default();
        assert!(limit.contains("to parse"), "{start}: {limit:?}");
    }
}

/// Scraps of shell syntax, with a space between one and the next.
const SCRAPS: &str = "$( ) ` \" ' ${ } { , .. <<E\n \nE\n (( )) $(( [[ ]] \\ \n ; && || | & <( \
    =( * ? [ ] ~ 测 \0 \r\n x x= $x ${x:- ${x% \"$@\" > >> # - = if then fi for in do done case \
    esac f() f eval sh -c xargs cd read trap make python open(";

#[test]
fn no_jumble_of_syntax_panics_or_hangs() {
    let project = project();
    let scrap = select(SCRAPS.split(' ').collect::<Vec<_>>());
    let spaced = (scrap, select(&["", " "])).prop_map(|(scrap, gap)| format!("{scrap}{gap}"));
    let jumbles = vec(spaced, 0..24).prop_map(|scraps| scraps.concat());
    // The same cases on every run, and no file of past failures.
    let config = ProptestConfig {
        cases: 5_000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    };
    proptest!(config, |(text in jumbles)| {
        let script = read(&text, project.path());
        for (id, command) in script.commands.iter().enumerate() {
            prop_assert_eq!(command.id, id);
            prop_assert!(command.parent < Some(id));
        }
    });
}
