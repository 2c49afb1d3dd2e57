//! No step of healing undoes or forbids what another was told to do, and an honest answer is not
//! refused on a formality.

use serde_json::{Value, json};

use super::agents::{APPROVES, DONE, IS_BLOCKED, PLANS, diagnoses, implements, repairs};
use super::transcript::Transcript;
use crate::support::{Ran, Sandbox};

const DECLINES: &str = r#"answers '{"fix": "Nothing: the test is wrong.", "why": "See it."}'"#;
const HEALS: &str = "step = [{ name = 'do', check = 'all', heal = true }]";

fn project(answer: &str, agents: &[&str]) -> Transcript {
    let mut session = Transcript::new(Sandbox::with_answer(answer));
    session.agents(agents);
    session
}

fn feature(session: &Transcript) -> Ran {
    session.tenter(&["run", "feature", "goal=Know the answer", "--json"])
}

fn prompt(session: &Transcript, agent: usize) -> String {
    session.read(&format!("../turns/{agent}.prompt"))
}

/// The steps whose agents ran, in order.
fn steps(session: &Transcript) -> String {
    let folders = session.sh("ls .agent-workspace/runs/*/*/prompt.md");
    let names = folders.lines().map(|path| &path.rsplit('/').nth(1).unwrap()[3..]);
    names.collect::<Vec<_>>().join(" ")
}

fn review(verdict: &str, severity: &str, places: &[(&str, usize)]) -> String {
    let finding = |(file, line): &(&str, usize)| json!({"severity": severity, "file": file, "line": line, "problem": "Terse", "fix": "Say"});
    let findings: Vec<Value> = places.iter().map(finding).collect();
    format!("answers '{}'", json!({"verdict": verdict, "reasoning": "So.", "findings": findings}))
}

fn add_check(session: &Transcript, kind: &str, command: &str) {
    let check = format!("\n[[check]]\nname = '{kind}'\nkind = '{kind}'\nrun = '{command}'\n");
    session.write(".claude/tenter.toml", &(session.read(".claude/tenter.toml") + &check));
    session.sh("git add -A; git commit -qm check");
}

#[test]
fn findings_go_to_the_implementer_and_the_next_review_goes_on_from_them() {
    let places = [("b/answer.txt", 2), ("tests/run.sh", 1), ("tests/missing_test.sh", 1)];
    let reply = r#"answers '{"summary": "Explained.", "replies": ["It is in the book."]}'"#;
    let session = project(
        "41",
        &[
            PLANS,
            &implements("answer.txt", "42"),
            &review("FAIL", "MAJOR", &places),
            &format!("writes why.md Book; writes tests/why.txt Book; {reply}"),
            &review("PASS", "MINOR", &[("why.md", 1)]),
        ],
    );
    let outcome = feature(&session).exits(0).json();
    assert_eq!(steps(&session), "plan implement review repair_review review");
    assert!(!prompt(&session, 3).contains("last review"));
    let second = prompt(&session, 5);
    for fact in ["`answer.txt:2` | Terse", "1. It is in the book.", "tests/why.txt and why.md"] {
        assert!(second.contains(fact), "{fact}: {second}");
    }
    assert_eq!(outcome["open_findings"][0]["file"], "why.md");
    assert_eq!(outcome["open_findings"].as_array().unwrap().len(), 1);
}

#[test]
fn what_a_review_asked_for_outlasts_the_failed_repairs_that_follow_it() {
    let session = project(
        "41",
        &[
            PLANS,
            &implements("answer.txt", "nine"),
            &repairs("42"),
            &review("FAIL", "MAJOR", &[("answer.txt", 1)]),
            &format!("writes why.md Book; writes answer.txt ten; {DONE}"),
            &repairs("a dozen"),
            &diagnoses("code"),
            &repairs("42"),
            APPROVES,
        ],
    );
    feature(&session).exits(0);
    assert!(session.has("why.md"));
}

#[test]
fn a_list_of_files_that_is_slightly_off_is_put_right() {
    let answer = implements("answer.txt", "42").replace("[{", r#"[{"path": "a", "change": ""}, {"#);
    let session = project("41", &[PLANS, &format!("writes why.md Book; {answer}"), APPROVES]);
    feature(&session).exits(0);
    let listed = session.json(".agent-workspace/changes.json");
    let paths: Vec<_> =
        listed["files"].as_array().unwrap().iter().map(|file| &file["path"]).collect();
    assert_eq!(paths, ["answer.txt", "why.md"]);
}

#[test]
fn lint_in_a_test_goes_to_one_who_may_touch_it() {
    let builds = format!("writes tests/more.sh TODO; {}", implements("answer.txt", "42"));
    let tidies = format!("writes tests/more.sh true; {DONE}");
    let session = project("41", &[PLANS, &builds, &tidies, APPROVES]);
    let complain = r#"grep -rl TODO tests | sed "s/$/:1:1: F401 unused/" | grep ."#;
    add_check(&session, "lint", &format!("! {complain}"));
    feature(&session).exits(0);
    assert_eq!(steps(&session), "plan implement repair_lint review");
}

#[test]
fn a_formatter_that_strays_out_of_scope_costs_no_work() {
    let formats = "runs \"sed -i.old 's/^  echo/    echo/' tests/run.sh; rm tests/run.sh.old\"";
    let mut session = project("41", &[&format!("{formats}; {}", repairs("42"))]);
    session.job(HEALS);
    session.tenter(&["run", "job"]).exits(0).says("took back changes to tests/run.sh");
    assert_eq!(session.sh("git diff --name-only -- answer.txt tests"), "answer.txt\n");
}

#[test]
fn a_corrected_test_stays_while_the_code_is_mended() {
    let test = |wanted| format!("writes tests/wanted.txt {wanted}");
    let session = project(
        "41",
        &[
            PLANS,
            &format!("{}; {}", test("nine"), implements("why.md", "Book")),
            DECLINES,
            &diagnoses("test"),
            &format!("{}; {DONE}", test("42")),
            &repairs("42"),
            APPROVES,
        ],
    );
    session.replace("tests/run.sh", "= 42", r#"= "$(cat tests/wanted.txt || echo 41)""#);
    session.sh("git commit -qam test");
    feature(&session).exits(0);
    assert_eq!(steps(&session), "plan implement repair diagnose repair_test repair review");
}

#[test]
fn a_second_failed_repair_moves_up_unless_the_model_was_chosen_or_has_no_known_better() {
    let noting = |answer| format!(r#"printf '%s\n' "$@" >> ~/arguments; {}"#, repairs(answer));
    let agents = [&*noting("nine"), &diagnoses("code"), &noting("nine"), &noting("42")];
    for (flags, config, code, models) in [
        ("", "", 0, "haiku haiku sonnet"),
        ("", "[roles.fixer]\nmodel = 'sonnet'", 0, "sonnet sonnet opus"),
        ("--model=fixer=haiku", "", 3, "haiku haiku"),
        ("", "[roles.fixer]\nmodel = 'team/haiku'", 3, "team/haiku team/haiku"),
    ] {
        let mut session = project("41", &agents);
        session.job(HEALS);
        session.write(".claude/tenter.toml", &(session.read(".claude/tenter.toml") + config));
        let words: Vec<_> = ["run", "job"].into_iter().chain(flags.split_whitespace()).collect();
        session.tenter(&words).exits(code);
        let arguments = session.read("../arguments").replace("--model=", "--model\n");
        let used = arguments.split("--model\n").skip(1).map(|rest| rest.lines().next().unwrap());
        assert_eq!(used.collect::<Vec<_>>().join(" "), models);
    }
}

#[test]
fn the_agents_own_reason_comes_first_whatever_else_happened() {
    let refused = r#"calls Bash '{"command": "make"}'; denied '"decision_reason_type": "other"'"#;
    let gives_up = r#"calls StructuredOutput '{"blocked": "Which answer?"}'"#;
    for agent in [
        format!("{refused}; {IS_BLOCKED}"),
        format!("writes tests/run.sh true; {IS_BLOCKED}"),
        format!("writes tests/run.sh true; echo mine >> tests/run.sh; {IS_BLOCKED}"),
        format!("{gives_up}; ends structured_output_retry_exhausted"),
        format!("{gives_up}; ends max_turns"),
        format!("{gives_up}; ends budget_exhausted"),
    ] {
        let mut session = project("42", &[&agent]);
        session.job("step = [{ name = 'do', agent = 'fixer' }]");
        let ran = session.tenter(&["run", "job", "--json"]).exits(3);
        assert_eq!(ran.json()["stop"]["said"], "Which answer?", "{agent}");
        let story = session.read(".agent-workspace/context.md");
        assert!(story.contains("stopped at `do`. The agent says: Which answer?"), "{story}");
    }
}

/// `pad` breaks the checks once it is installed, which git does not see.
fn upgrading(repair: &str) -> Transcript {
    let upgrade = |name| json!({"name": name, "from": "1.0", "to": "2.0", "risk": "Low."});
    let survey = format!("answers '{}'", json!({"upgrades": [upgrade("pad"), upgrade("trim")]}));
    let breaks = format!("runs 'echo pad 2.0 | tee pnpm-lock.yaml > node_modules/all'; {DONE}");
    let works = format!("writes deps.txt 'trim 2.0'; {DONE}");
    let session = project("42", &[&survey, &breaks, repair, &works]);
    session.stand_in("pnpm", "cp pnpm-lock.yaml node_modules/all; echo noise >> pnpm-lock.yaml");
    session.write(".gitignore", &(session.sh("cat .gitignore || true") + "node_modules\n"));
    session.sh("mkdir node_modules; echo pad 1.0 | tee pnpm-lock.yaml > node_modules/all");
    add_check(&session, "build", r#"grep -q "pad 1.0" node_modules/all"#);
    session
}

#[test]
fn a_broken_upgrade_is_rolled_back_and_reported_however_its_repair_ends() {
    let halt =
        r#"emit system '"subtype": "hook_response", "stdout": "{\"stopReason\": \"Loop.\"}"'"#;
    let refused = r#"calls Bash '{"command": "make"}'; denied '"decision_reason_type": "other"'"#;
    for (repair, told) in [
        (DECLINES.to_owned(), "`build` failed"),
        (IS_BLOCKED.to_owned(), "The agent says: Which answer?"),
        (format!("{refused}; {IS_BLOCKED}"), "The agent says: Which answer?"),
        (format!("{halt}; ends hook_stopped"), "A hook halted"),
        ("ends max_turns".to_owned(), "It used up"),
    ] {
        let session = upgrading(&format!("writes junk.js 1; {repair}"));
        let report = session.tenter(&["run", "upgrade-deps"]).exits(0).stdout;
        for fact in ["- trim: 1.0 to 2.0", "- pad stays at 1.0", told] {
            assert!(report.contains(fact), "{fact}: {report}");
        }
        assert_eq!(
            session.sh("git status --short; cat node_modules/all"),
            "?? deps.txt\npad 1.0\n"
        );
    }
}

#[test]
fn an_upgrade_is_rolled_back_and_reported_when_the_budget_ends_the_run() {
    let mut session = upgrading("ends budget_exhausted");
    let ran = session.tenter(&["run", "upgrade-deps"]).exits(3).says("stopped (budget)");
    assert!(ran.stdout.contains("- pad stays at 1.0") && !ran.stdout.contains("The checks pass."));
    assert_eq!(session.sh("git status --short; cat node_modules/all"), "pad 1.0\n");
    session.agents(&[IS_BLOCKED, &format!("writes deps.txt 'trim 2.0'; {DONE}")]);
    session.tenter(&["run", "--resume"]).exits(0).says("- trim: 1.0 to 2.0");
}
