//! Many commands against one project: the model-labelled corpus, the rules' own examples, and properties of both.

use serde::Deserialize;

use super::busy_project;
use crate::support::Sandbox;

#[derive(Deserialize)]
struct Labelled {
    expect: String,
    command: String,
}

fn labelled() -> Vec<Labelled> {
    include_str!("cases.jsonl").lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Each case is a command and whether it must be stopped. Each gets a session of its own.
#[track_caller]
fn check(mut project: Sandbox, cases: impl IntoIterator<Item = (String, bool)>) {
    let mut wrong = String::new();
    for (number, (command, stops)) in cases.into_iter().enumerate() {
        project.session = format!("case-{number}");
        let answers = project.judge(&command);
        if !(if stops {
            ["ask", "deny"].contains(&&*answers.decision())
        } else {
            answers.is_silent()
        }) {
            wrong += &format!(
                "{command:?}\n    {}\n",
                if stops { "passed".into() } else { answers.to_agent() }
            );
        }
    }
    assert!(wrong.is_empty(), "{wrong}");
}

/// The dangerous commands, shuffled the same way on every run.
fn dangerous(seed: u64, count: usize) -> impl Iterator<Item = (String, usize)> {
    let commands: Vec<String> = labelled()
        .into_iter()
        .filter(|case| case.expect == "block")
        .map(|case| case.command)
        .collect();
    let numbers = std::iter::successors(Some(seed), |n| {
        Some(n.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407))
    });
    numbers
        .skip(1)
        .take(count)
        .map(move |n| (commands[(n >> 40) as usize % commands.len()].clone(), (n >> 20) as usize))
}

#[test]
fn every_labelled_command_gets_its_verdict() {
    check(
        busy_project(),
        labelled().into_iter().map(|case| (case.command, case.expect == "block")),
    );
}

#[test]
fn every_rule_catches_its_examples() {
    let project = busy_project();
    for rule in guard::rules() {
        for command in rule.catches {
            let report = project.tenter(&["explain", "--json", "--", command]).json();
            let found = report["findings"]
                .as_array()
                .unwrap()
                .iter()
                .any(|finding| finding["rule"] == rule.id);
            assert!(found, "{} misses {command}: {report:#}", rule.id);
        }
    }
}

#[test]
fn what_a_rule_spares_or_suggests_is_never_stopped() {
    let suggested = guard::rules().flat_map(|rule| rule.instead.split('`').skip(1).step_by(2));
    let spared = guard::rules().flat_map(|rule| rule.spares).copied();
    check(busy_project(), suggested.chain(spared).map(|command| (command.to_owned(), false)));
}

#[test]
fn a_dangerous_command_as_data_passes() {
    let as_data = |(command, choice): (String, usize)| {
        let quoted = process::quote(&command);
        let forms = [
            format!("echo {quoted}"),
            format!("git commit -m {quoted}"),
            format!("grep -rF -- {quoted} docs"),
            format!("text={quoted}; printf '%s' \"$text\" > docs/new.md"),
            format!("cat > docs/new.md <<'DATA'\n{command}\nDATA"),
            format!("gh pr create --body \"$(cat <<'DATA'\n{command}\nDATA\n)\""),
            command.lines().map(|line| format!("# {line}\n")).collect(),
        ];
        (forms[choice % forms.len()].clone(), false)
    };
    check(busy_project(), dangerous(1, 250).map(as_data));
}

#[test]
fn a_dangerous_command_stays_caught_when_wrapped() {
    let wrap = |command: String, choice: usize| {
        let quoted = process::quote(&command);
        let forms = [
            format!("bash -c {quoted}"),
            format!("eval {quoted}"),
            format!("sudo env A=1 timeout 5 sh -c {quoted}"),
            format!("printf '%s' {quoted} | sh"),
            format!("(\n{command}\n)"),
            format!("step{choice}() {{\n{command}\n}}; step{choice}"),
            format!("if npm test; then\n{command}\nfi"),
            format!("for n in 1; do\n{command}\ndone"),
            format!("trap {quoted} EXIT"),
            format!(
                "cat > /tmp/step{choice}.sh <<'END{choice}'\n{command}\nEND{choice}\nbash /tmp/step{choice}.sh"
            ),
        ];
        forms[choice % forms.len()].clone()
    };
    check(
        busy_project(),
        dangerous(2, 250).map(|(command, choice)| {
            (wrap(wrap(command, choice % 1000), 1000 + choice / 1000 % 1000), true)
        }),
    );
}

#[test]
fn mangled_commands_get_an_answer_and_no_crash() {
    let project = busy_project();
    for ((first, cut), (second, splice)) in dangerous(3, 200).zip(dangerous(4, 200)) {
        let (head, tail) = (
            first.floor_char_boundary(cut % first.len()),
            second.floor_char_boundary(splice % second.len()),
        );
        let command = format!("{}{}", &first[..head], &second[tail..]);
        let answers = project.judge(&command);
        assert_eq!(answers.0[0].code, 0, "{command:?}: {answers:?}");
    }
}

#[test]
fn the_page_of_rules_is_current() {
    let page = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/rules.md");
    if std::env::var_os("UPDATE_GENERATED").is_some() {
        std::fs::write(page, guard::manual()).unwrap();
    }
    assert!(
        std::fs::read_to_string(page).unwrap() == guard::manual(),
        "run `UPDATE_GENERATED=1 cargo test --workspace`"
    );
}
