//! `tenter routine`, the built-in routines, and what is refused before a run starts.

use insta::assert_snapshot;

use super::agents::{APPROVES, DONE, implements};
use super::transcript::Transcript;
use crate::support::Sandbox;

const MISTAKES: &[&str] = &[
    "step = [{ name = 'do' }]",
    "step = [{ name = 'do it', command = 'true' }]",
    "step = [{ name = 'diff', command = 'true' }]",
    "step = [{ name = 'do', command = 'true', agent = 'fixer' }]",
    "step = [{ name = 'do', command = 'true', model = 'haiku' }]",
    "step = [{ name = 'do', command = 'true', strict = true }]",
    "step = [{ name = 'do', command = 'true', back_to = 'do' }]",
    "step = [{ name = 'do', command = 'true', back_to = 'do', heal = true }]",
    "step = [{ name = 'do', expect = [{ otherwise = 'No.' }] }]",
    "step = [{ name = 'do', agent = 'fixr' }]",
    "step = [{ name = 'other', agent = 'fixer' }]",
    "step = [{ name = 'do', agent = 'fixer', reads = ['zzz'] }]",
    "step = [{ name = 'do', agent = 'fixer', answer = 'empty.json' }]",
    "step = [{ name = 'do', command = 'echo {{ tiem }}' }]",
    "step = [{ name = 'do', command = 'echo {{ diff.fiels }}' }]",
    "step = [{ name = 'do', command = 'echo {{ time | zzz }}' }]",
    "step = [{ name = 'do', command = 'echo {{' }]",
    "step = [{ name = 'do', command = \"cat <<'END'\\n{{ time }}\\nEND\" }]",
    "step = [{ name = 'do', command = 'true', for_each = '5' }]",
    "step = [{ name = 'do', command = 'true', for_each = 'range(1001)' }]",
    "step = [{ name = 'do', check = 'lint' }]",
    "step = []",
    "requires = { git = 'new' }\nstep = [{ name = 'do', command = 'true' }]",
    "requires = { no-such-tool = '*' }\nstep = [{ name = 'do', command = 'true' }]",
    "requires = { claude = '99' }\nstep = [{ name = 'do', command = 'true' }]",
];

#[test]
fn routine_command() {
    let mut session = Transcript::new(Sandbox::with_answer("42"));
    session.types_each(&[
        "tenter routine list",
        "tenter routine show review",
        "tenter routine show reveiw",
        "tenter routine new audit",
        "tenter routine new audit",
        "tenter routine new 'my audit'",
    ]);
    assert_snapshot!(session);
}

#[test]
fn mistakes_in_a_routine() {
    let mut session = Transcript::new(Sandbox::with_answer("42"));
    session.agents(&[]);
    session.write(".claude/routines/job/empty.json", "{}");
    for mistake in MISTAKES {
        session.job(mistake);
        session.types("tenter run job");
    }
    assert_snapshot!(session);
}

#[test]
fn runs_that_are_refused() {
    let mut session = Transcript::new(Sandbox::with_answer("42"));
    session.agents(&[]);
    session.sh("git tag unrelated $(git commit-tree -m other 'HEAD^{tree}')");
    session.types_each(&[
        "tenter run feature",
        "tenter run feature more",
        "tenter run feature goal=a goal=b",
        "tenter run feature gaol=a",
        "tenter run fix-lint goal=a",
        "tenter run feature goal=a --model zzz=opus",
        "tenter run add-tests file=nowhere.py",
        "tenter run review base=nowhere",
        "tenter run review base=unrelated",
        "tenter run task",
        "tenter run --resume",
        "tenter run review --resume",
    ]);
    session.shell("cd && tenter run review");
    session.shell("cp \"$(command -v tenter)\" ~/tenter && ~/tenter run review");
    session.given("The hooks are paused.", "tenter pause");
    session.types("tenter run review");

    session.scene("A folder without git or checks.", Sandbox::empty());
    session.stand_in("claude", "exit 1");
    session.types_each(&["tenter run review", "tenter run feature goal=a"]);
    session.job("step = [{ name = 'do', agent = 'fixer' }]");
    session.types("tenter run job");
    assert_snapshot!(session);
}

#[test]
fn runs_that_meet() {
    let mut session = Transcript::new(Sandbox::with_answer("42"));
    session.job("step = [{ name = 'do', command = 'tenter run job' }]");
    session.types("tenter run job");
    session.job("step = [{ name = 'do', command = 'tenter run --resume', writes = 'nothing' }]");
    session.types("tenter run job");
    session.job("step = [{ name = 'other', command = 'true' }]");
    session.types_each(&["tenter run --resume", "tenter run job", "tenter run --resume"]);
    assert_snapshot!(session);
}

#[test]
fn prompts_of_the_built_in_routines() {
    let mut session = Transcript::new(Sandbox::with_answer("42"));
    session.types_each(&[
        "tenter run add-tests file=answer.txt --dry-run",
        "tenter run changelog --dry-run",
        "tenter run feature goal='Know the answer' --dry-run",
        "tenter run fix-lint --dry-run",
        "tenter run refactor path=tests --dry-run",
        "tenter run review --dry-run",
        "tenter run sync-docs --dry-run",
        "tenter run upgrade-deps --dry-run",
    ]);
    assert_snapshot!(session);
}

#[test]
fn reports_of_the_built_in_routines() {
    let mut session = Transcript::new(Sandbox::with_answer("42"));
    session.agents(&[]);
    session.types_each(&["tenter run review", "tenter run changelog since=HEAD"]);

    let entries =
        r#"{\"entries\": [{\"kind\": \"Added\", \"text\": \"Hooks.\", \"commits\": [\"ID\"]}]}"#;
    let entries = |id: &str| format!("answers \"{}\"", entries.replace("ID", id));
    session.agents(&[&entries("nothing"), &entries("$(git rev-parse HEAD)")]);
    session.types("tenter run changelog since=HEAD~1");

    session.agents(&[&implements("README.md", "The answer is 42."), APPROVES]);
    session.types_each(&["tenter run sync-docs", "tenter run review"]);

    session.agents(&[&implements("other.txt", "Tidy.")]);
    session.types("tenter run refactor path=answer.txt");

    let suite = "echo 1..2; for n in 1 2; do echo ok $n - case $n; done; exit 0";
    let more_tests = format!("writes tests/run.sh '{suite}'; {DONE}");

    session.agents(&[DONE, &more_tests]);
    session.types("tenter run add-tests file=answer.txt");

    let upgrade =
        |name| format!(r#"{{"name": "{name}", "from": "1.0", "to": "2.0", "risk": "Low."}}"#);
    let survey = format!(r#"answers '{{"upgrades": [{}, {}]}}'"#, upgrade("left"), upgrade("pad"));
    session.agents(&[&survey, &format!("writes deps.txt 'left 2.0'; {DONE}"), DONE]);
    session.types("tenter run upgrade-deps --retries 0");

    let lint = "[[check]]\nname = 'lint'\nkind = 'lint'\nrun = 'echo answer.txt:1: Bad; exit 1'";
    session.write(".claude/tenter.toml", lint);
    session.agents(&[DONE]);
    session.types("tenter run fix-lint --retries 0");
    assert_snapshot!(session);
}
