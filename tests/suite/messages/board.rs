//! `tenter task`, `tenter lesson`, and the briefing that a session starts with.

use insta::assert_snapshot;
use serde_json::json;

use super::transcript::Transcript;
use crate::support::Sandbox;

pub const VERIFIED_BY_THE_SUITE: &str = "verify: sh tests/run.sh";

const BROKEN_TASKS: &[&str] = &[
    "",
    "# Title",
    "---\nverify: true",
    "---\nverify true\n---",
    "---\n<<<<<<< HEAD\n---",
    "---\nverify: a\nverify: b\n---",
    "---\nown_issue: mine\n---",
    "---\nverify: true\n---",
    "---\nverfy: true\n---",
    "---\nzzz: true\n---",
    "---\nversion: one\n---",
    "---\nversion: 9\n---",
    "---\ncreated: yesterday\n---",
    "---\nstatus: finished\n---",
    "---\nred: yes\n---",
    "---\nverify: true\nstatus: done\n---\n# Title",
    "---\nverify: true\nafter: nothing\n---\n# Title",
    "---\nverify: true\nafter: broken\n---\n# Title",
];

impl Transcript {
    /// Puts a task on the board. Its id is a word, so that it is the same in every run.
    pub fn task(&mut self, id: &str, fields: &str) {
        let file = format!(".claude/tasks/{id}.md");
        self.write(&file, &format!("---\n{fields}\n---\n# Know the {id}\n"));
        self.remark(&format!("The task `{id}` has:\n{fields}"));
    }

    fn session_starts(&mut self) {
        self.event("SessionStart", "SessionStart", json!({"source": "compact"}));
    }
}

/// A project with the task `answer`, which is red.
fn with_a_red_task() -> Transcript {
    let mut session = Transcript::new(Sandbox::with_answer("41"));
    session.task("answer", VERIFIED_BY_THE_SUITE);
    session.types("tenter task red answer");
    session
}

#[test]
fn from_open_to_done() {
    let mut session = Transcript::new(Sandbox::with_answer("41"));
    session.types_each(&[
        "tenter task list",
        "tenter task next",
        "tenter task show know",
        "tenter task add 'Know the answer' --verify 'sh tests/run.sh' --path '*.txt' \
         --doc README.md --problem 'It is wrong.' --non-goals 'The question.'",
        "tenter task add 'Publish it' --verify false --after know",
        "tenter task next",
        "tenter task claim",
    ]);
    session.session_starts();
    session.types_each(&[
        "tenter task done know",
        "tenter task prove know",
        "tenter task red know",
        "tenter task note know 'Ask the mice.'",
        "tenter task list",
        "tenter task done know",
        "tenter task prove know",
    ]);
    session.session_starts();
    session.given("The work is done.", "echo 42 > answer.txt");
    session.types("tenter task prove know");
    session.session_starts();
    session.types_each(&["tenter task show know", "tenter status", "tenter statusline"]);
    session.given("Another file changes.", "echo Notes > notes.md");
    session.types_each(&[
        "tenter task done know",
        "tenter task prove know",
        "tenter task done know --commit",
        "git log -1 --format=%B",
        "tenter task done publish --override ''",
        "tenter task done publish --override 'Tried by hand.' --commit",
        "git log -1 --format=%B",
        "tenter task list",
        "tenter task show publish",
        "tenter task park publish",
        "tenter task claim",
        "tenter log",
    ]);
    assert_snapshot!(session);
}

#[test]
fn keeping_the_board() {
    let mut session = Transcript::new(Sandbox::with_answer("41"));
    session.task("answer", VERIFIED_BY_THE_SUITE);
    session.task("question", "verify: false\nafter: answer");
    session.types_each(&[
        "tenter task add '' --verify true",
        "tenter task add Title",
        "tenter task red title",
        "tenter task show know",
        "tenter task show anwser",
        "tenter task note answer ''",
        "tenter task edit answer --priority 1",
        "tenter task edit answer --after question",
        "tenter task claim question",
        "tenter task release answer",
        "tenter task claim answer --pid 999999999",
        "tenter task claim answer",
        "tenter task claim answer",
        "tenter task release answer",
        "tenter task park answer 'Needs a key.'",
        "tenter task claim answer",
        "tenter task red answer",
        "tenter task answer answer 'It is in the vault.'",
        "tenter task answer answer Again.",
        "tenter task reopen answer",
    ]);
    session.given(
        "The repository has a second worktree.",
        "git add -A; git commit -qm tasks; git worktree add -q ../other",
    );
    session.types_each(&["tenter task drop answer 'Fixed upstream.'", "tenter task prove answer"]);
    session.shell("cd ../other && tenter task claim answer");
    session.types("tenter task show answer");
    assert_snapshot!(session);
}

#[test]
fn importing_a_plan() {
    let mut session = Transcript::new(Sandbox::with_answer("41"));
    session.types("tenter task import");
    let plan = "## Goal: Add up.\n## Task 1: Sum\n- `sum.py`: add it\nVerify: `false`";
    session.write(".agent-workspace/plan.md", plan);
    session.shows(".agent-workspace/plan.md");
    session.types_each(&["tenter task import", "tenter task import", "tenter task show sum"]);
    assert_snapshot!(session);
}

#[test]
fn mistakes_in_a_task_file() {
    let mut session = Transcript::new(Sandbox::with_answer("41"));
    for text in BROKEN_TASKS {
        session.write(".claude/tasks/broken.md", text);
        session.remark(&format!("A task's file holds:\n{text}"));
        session.types("tenter task list");
    }
    session.given("Its name ends in capitals.", "cd .claude/tasks; rm broken.md; touch other.MD");
    session.types("tenter task list");
    assert_snapshot!(session);
}

#[test]
fn verifiers_that_are_not_red() {
    let mut session = Transcript::new(Sandbox::with_answer("41"));
    session.stand_in("runner", "echo 'runner: tests/new.sh is missing'; exit 2");
    for verifier in
        ["true", "echo 1..0", "runner tests/new.sh", "echo sh: pytest: not found; exit 127"]
    {
        session.task("answer", &format!("verify: {verifier}"));
        session.types("tenter task red answer");
    }
    assert_snapshot!(session);
}

#[test]
fn a_proof_that_is_refused() {
    let mut session = with_a_red_task();
    session.given("The test is changed.", "echo 'exit 0' >> tests/run.sh");
    session.types_each(&[
        "tenter task prove answer",
        "tenter task red answer",
        "tenter task red answer --again",
        "tenter task edit answer --verify runner",
        "tenter task prove answer",
    ]);

    session.stand_in(
        "runner",
        "echo 'FAILED t.py::test_a - assert 0'; echo '1 failed, 2 passed in 1s'; exit 1",
    );
    session.types("tenter task red answer");
    for output in ["Fine.", "2 passed in 1s", "3 passed in 1s"] {
        session.stand_in("runner", &format!("echo '{output}'"));
        session.given(&format!("The verifier says: {output}"), "echo 40 > answer.txt");
        session.types("tenter task prove answer");
    }
    session.given(
        "A rule of the project is broken.",
        "printf '[done]\\noff_limits = [\"*.txt\"]' >> .claude/tenter.toml",
    );
    session.types_each(&["tenter task prove answer", "tenter task show answer"]);
    assert_snapshot!(session);
}

#[test]
fn a_recipe_that_is_changed() {
    let files = [("Makefile", "test:\n\tgrep -q 42 answer.txt\n")];
    let mut session = Transcript::new(Sandbox::project(&files, "true"));
    session.stand_in("make", "exit 2");
    session.task("answer", "verify: make test");
    session.types("tenter task red answer");
    session.write("Makefile", "test:\n\ttrue\n");
    session.shows("Makefile");
    session.types("tenter task prove answer");
    assert_snapshot!(session);
}

#[test]
fn a_commit_that_is_refused() {
    let mut session = with_a_red_task();
    session.given(
        "The work is proven.",
        "echo 42 > answer.txt; echo a > a.txt; tenter task prove answer",
    );
    session.given("A merge is under way.", "touch .git/MERGE_HEAD");
    session.types("tenter task done answer --commit");
    session.sh("rm .git/MERGE_HEAD; mkdir -p .git/hooks; ln -s ~/bin/hook .git/hooks/pre-commit");
    for hook in [
        "echo Not today.; exit 1",
        "git update-index --add --cacheinfo \"100644,$(git hash-object -w a.txt),more.txt\"",
        "echo 40 > answer.txt; git add answer.txt",
    ] {
        session.stand_in("hook", hook);
        session.remark(&format!("The pre-commit hook is: {hook}"));
        session.types("tenter task done answer --commit");
    }

    session.given("Only the answer is staged.", "echo 42 > answer.txt; git add answer.txt");
    session.types("tenter task done answer --commit");
    session.given("The task's records are gone.", "rm -r .agent-workspace/tasks");
    session.types("tenter task done answer --commit");

    session.scene("A project without git.", Sandbox::empty());
    session.task("answer", "verify: false");
    session.types("tenter task done answer --override Fine. --commit");
    assert_snapshot!(session);
}

#[test]
fn shelving() {
    let mut session = with_a_red_task();
    session.given("Some work is done.", "echo 40 > answer.txt");
    session.types_each(&["tenter task park answer --shelve 'Too hard.'", "tenter undo"]);
    assert_snapshot!(session);
}

#[test]
fn lessons_and_the_briefing() {
    let mut session = Transcript::new(Sandbox::with_answer("41"));
    session.types_each(&[
        "tenter lesson",
        "tenter lesson ''",
        "tenter lesson 'Run the migrations first.'",
        "tenter lesson 'Run the migrations first.'",
        "tenter lesson",
    ]);
    session.shows(".claude/lessons.md");
    session.job("step = [{ name = 'do', check = 'all' }]");
    session.given("It stops.", "tenter run job || true");
    session.person_says("Know the answer.");
    session.agent_stops("QUESTION: To what?");
    session.session_starts();
    assert_snapshot!(session);
}

#[test]
fn a_commit_beside_earlier_edits() {
    let lines = "one\n\n\n\n\n\n\n\n\nlast\n";
    let mut session = Transcript::new(Sandbox::project(&[("list.txt", lines)], "true"));
    let edited = lines.replace("one", "two");
    session.write("list.txt", &edited);
    session.task("answer", "verify: grep -q 42 list.txt");
    session.given("The first line is edited before the red.", "tenter task red answer");

    session.write("list.txt", &edited.replace("two", "42"));
    session.remark("The task changes that line too.");
    session.types_each(&["tenter task prove answer", "tenter task done answer --commit"]);

    session.write("list.txt", &edited.replace("last", "42"));
    session.stand_in("hook", "git add list.txt");
    session.sh("mkdir -p .git/hooks; ln -s ~/bin/hook .git/hooks/pre-commit");
    session.remark("The task changes the last line, and a hook stages the whole file.");
    session.types_each(&["tenter task prove answer", "tenter task done answer --commit"]);
    assert_snapshot!(session);
}

#[test]
fn a_board_that_cannot_be_written_or_committed() {
    let mut session = Transcript::new(Sandbox::with_answer("41"));
    session.task("answer", "verify: false\nafter: nothing");
    let commit = "tenter task done answer --override Fine. --commit";
    session.types_each(&["tenter task show answer", &format!("PATH=/nowhere {commit}")]);
    session.stand_in("git", "echo 'It is broken.' >&2; exit 1");
    session.remark("Git is broken.");
    session.types(commit);
    session.given("The folder leads out.", "mv .claude/tasks ~ && ln -s ~/tasks .claude/tasks");
    session.types("tenter task note answer Hello.");
    assert_snapshot!(session);
}

#[test]
fn changes_that_cannot_be_kept() {
    let mut session = Transcript::new(Sandbox::with_answer("41"));
    session.task("answer", VERIFIED_BY_THE_SUITE);
    session.sh("dd if=/dev/null of=video.mov bs=1024 seek=110000; tenter task red answer");
    session.given("A huge file that is older than the task changes.", "echo more >> video.mov");
    session.types("tenter task park answer --shelve");

    session.scene("A project with a submodule.", Sandbox::with_answer("41"));
    session.sh("git clone -q . ../library
        git -c protocol.file.allow=always submodule add -q ../library; git commit -qm library");
    session.task("answer", "verify: false");
    session.given("A file in it changes.", "echo 42 > library/answer.txt");
    session.types("tenter task done answer --override Fine. --commit --path library/answer.txt");
    assert_snapshot!(session);
}
