use crate::runner::Message::*;
use crate::runner::Rule::*;
use crate::runner::{Runner, Shape};

/// The Test Anything Protocol, as bats, Node, tape and mocha's `tap` reporter print it.
pub const RUNNER: Runner = Runner {
    name: "tap",
    commands: &["bats", "tape", "tap"],
    idle: &["--count", "-c", "-v"],
    by_name: &["-f", "--filter"],
    choosers: &["--filter-tags", "--filter-status"],
    shape: Shape::Single(&["1..", "\n# fail"]),
    marks: &["^{not ok|ok} {{n}|-} {}", "^1..{n}{}", "^TAP version {n}", "^# fail {n}"],
    prepare: |output| {
        numbered(output).map_or_else(|| sum_up(output), |output| sum_up(&output).or(Some(output)))
    },
    rules: &[
        ("^# pass {passed}", Summary),
        ("^# {fail|cancelled} {failed}", Count),
        ("^# {skipped|skip|todo} {skipped}", Count),
        ("^1..0{ {}|}", NoTests),
        ("# Subtest: {id}", Heading),
        ("^ok {n} - {}{/|test|spec}{}.{js|mjs|cjs|ts|mts}", Hollow),
        ("^not ok {n} - {id}{/|test|spec}{}.{js|mjs|cjs|ts|mts}{/id}", Unloaded(Above)),
        ("^not ok {n} {setup_file failed|bats-gather-tests}", Unloaded(Below)),
        ("{ok|not ok} {{n} - |{n} |- }{id} # {skip|SKIP|todo|TODO}{}", Skip),
        ("ok {{n} - |{n} |- }{id}", Pass),
        ("not ok {n} {- |}{id} # timeout after {}", Timeout),
        ("not ok {{n} - {id}|{n} {id}|{n}|- {id}}", Fail(Below)),
        ("^{Bail out!{}|Node.js v{n}{}}", Stopped),
        ("^# Tests were run but {}", Stumble),
        ("^# {Looks like|bats warning: Executed} {}", Failed),
        ("{duration_ms|location|type|failureType}: {}", Noise),
        ("error: '{text}'", Say),
        ("error: |-", Noise),
        ("{stack: {}|...|1..{n}}", Close),
        ("^# {text}", Say),
    ],
    ..Runner::DEFAULT
};

/// The numbers are optional. Adds them where a plan shows that `ok - name` is TAP.
fn numbered(output: &str) -> Option<String> {
    let is_bare = |line: &str| line.strip_prefix("not ").unwrap_or(line).starts_with("ok - ");
    let mut count = 0;
    let number = |line: &str| {
        count += usize::from(is_bare(line));
        if is_bare(line) { line.replacen("ok", &format!("ok {count}"), 1) } else { line.into() }
    };
    let applies = output.lines().any(|line| line.starts_with("1..")) && output.lines().any(is_bare);
    applies.then(|| output.split_inclusive('\n').map(number).collect())
}

/// Plain TAP has no summary. Adds one if the tests are all there: as many as the plan says, or,
/// where `tail` took the plan, numbered from the first line to the last.
fn sum_up(output: &str) -> Option<String> {
    let number = |text: &str| text.split(' ').next()?.parse::<usize>().ok();
    let test = |line: &str| {
        let rest = line.strip_prefix("not ").unwrap_or(line).strip_prefix("ok ")?;
        if rest.starts_with("- ") { Some(0) } else { number(rest) }
    };
    let tests: Vec<&str> = output.lines().filter(|line| test(line).is_some()).collect();
    let plans: Vec<usize> =
        output.lines().filter_map(|line| number(line.strip_prefix("1..")?)).collect();
    let whole = match plans[..] {
        [] => output.lines().enumerate().all(|(at, line)| test(line) == Some(at + 1)),
        _ => plans.iter().sum::<usize>() == tests.len(),
    };
    let set_aside = |line: &str| {
        ["# skip", "# SKIP", "# todo", "# TODO"].iter().any(|mark| line.contains(mark))
    };
    let count = |start: &str| {
        tests.iter().filter(|line| line.starts_with(start) && !set_aside(line)).count()
    };
    let (passed, failed) = (count("ok"), count("not"));
    let skipped = tests.len() - passed - failed;
    (whole && !tests.is_empty() && !output.contains("\n# pass ") && !output.contains("duration_ms"))
        .then(|| format!("{output}\n# pass {passed}\n# fail {failed}\n# skipped {skipped}"))
}
