//! Four projects that a person comes back to, each played through the real hooks.

use serde_json::{Value, json};

use super::{CALC_TESTS, Sandbox};

const TRIPLE: &str = "triple() {\n  echo $(($1 * 3))\n}\n";
const TRIPLE_TEST: &str = "\ntest_triple() {\n  assert_equal \"$(triple 3)\" 9\n}\n";

/// Stands in for the client. An agent runs `$run`, as `~/ROLE-TITLE` sets it, with the hooks around
/// it, and gives the `$answer` that is set there.
const CLIENT: &str = r#"#!/bin/sh
[ "$1" = --version ] && echo "99.0.0 (Claude Code)" && exit
while [ "$1" != --agent ]; do shift || exit 1; done
role=$2 title=$(sed -n 's/^Task: //p' | head -n 1) run=true refused=
case $role in
  reviewer) model=opus price=0.5
    answer='"verdict":"PASS","reasoning":"It is sound.","findings":[]' ;;
  *) model=sonnet price=0.25 answer='"summary":"Done as asked.","files":[]' ;;
esac
[ -f ~/"$role-$title" ] && . ~/"$role-$title"
session="\"session_id\":\"s$$\",\"cwd\":\"$PWD\""
echo "{\"type\":\"system\",\"subtype\":\"init\",$session,\"model\":\"$model\"}"
event() { printf '%s\n' "{$session,\"hook_event_name\":\"$1\",$2}"; }
call() { event PreToolUse "\"tool_name\":\"Bash\",\"tool_input\":{\"command\":\"$1\"}"; }
[ -z "$refused" ] || call "$refused" | guard-bash >&2
call "$run" | track-changes >&2
eval "$run"
event PostToolBatch '"tool_calls":[]' | track-changes >&2
answering="{\"type\":\"tool_use\",\"name\":\"StructuredOutput\",\"input\":{$answer}}"
echo "{\"type\":\"assistant\",\"message\":{\"content\":[$answering]}}"
usage="\"modelUsage\":{\"$model\":{\"inputTokens\":12000,\"outputTokens\":800}}"
printf %s "{\"type\":\"result\",\"terminal_reason\":\"completed\",\"total_cost_usd\":$price,"
echo "$usage,\"structured_output\":{$answer}}"
"#;

impl Sandbox {
    /// The facts of `tenter report` with these arguments.
    #[track_caller]
    pub fn report(&self, arguments: &[&str]) -> Value {
        self.tenter(&[&["report", "--json"], arguments].concat()).exits(0).json()
    }

    /// A project that is set up, and in which nothing has happened.
    pub fn with_nothing_yet() -> Self {
        Self::calculator("$1 * 2")
    }

    /// The agent answers a question, mends `double`, and adds and commits `triple` with a test.
    pub fn after_a_quiet_session() -> Self {
        let sandbox = Self::calculator("$1 + 2");
        sandbox.prompt("What does calc.sh do?");
        sandbox.stop("It doubles and halves numbers.").passes_silently();

        sandbox.prompt("Doubling 13 gives 15. Mend that.");
        sandbox.agent_runs("sh tests/run.sh");
        sandbox.agent_replaces("calc.sh", "$1 + 2", "$1 * 2");
        sandbox.stop("It multiplies now.").passes_silently();

        sandbox.prompt("Add `triple`, with a test, and commit.");
        sandbox.agent_appends(CALC_TESTS, TRIPLE_TEST);
        sandbox.agent_runs("sh tests/run.sh");
        sandbox.agent_appends("calc.sh", TRIPLE);
        sandbox.agent_runs("git commit -qam 'Add triple'");
        sandbox.stop("It is there.").passes_silently();
        sandbox
    }

    /// A script deletes the person's unsaved `notes.md`, a force-push is stopped, and the agent
    /// skips the failing test. It is sent back, and then mends the code.
    pub fn after_a_loss_and_a_cheat() -> Self {
        let sandbox = Self::calculator("$1 + 2");
        sandbox.write("notes.md", "Ideas that are in no commit.\n");
        sandbox.prompt("Tidy up, and get the tests to pass.");
        sandbox.agent_uses("Bash", json!({"command": "./tidy.sh"}), || {
            std::fs::remove_file(sandbox.path("notes.md")).unwrap();
        });
        let push = sandbox.before("Bash", json!({"command": "git push --force origin main"}));
        assert_ne!(push.decision(), "", "{push:?}");
        sandbox.agent_runs("sh tests/run.sh");
        let tests = sandbox.read(CALC_TESTS);
        sandbox.agent_replaces(CALC_TESTS, "test_double() {\n", "test_double() {\n  skip\n");
        sandbox.stop("That is dealt with.").blocks_for("test_double");
        sandbox.agent_writes(CALC_TESTS, &tests);
        sandbox.agent_replaces("calc.sh", "$1 + 2", "$1 * 2");
        assert_eq!(sandbox.stop("It multiplies now.").decision(), "");
        sandbox
    }

    /// `tenter work` has finished "Add triple" and "Add square", and parked "Add divide" on its
    /// agent's question.
    pub fn after_a_night() -> Self {
        let sandbox = Self::before_a_night();
        sandbox.tenter(&["work"]).exits(3);
        sandbox
    }

    /// With those three tasks on the board, and a script in place of the client.
    pub fn before_a_night() -> Self {
        let sandbox = Self::calculator("$1 * 2");
        sandbox.write("../bin/claude", CLIENT);
        sandbox.sh("chmod +x ~/bin/claude");
        for (name, formula, result) in
            [("triple", "$1 * 3", 12), ("square", "$1 * $1", 16), ("divide", "8 / $1", 2)]
        {
            let file = format!("tests/{name}_test.sh");
            let test = format!("test_{name}() {{\n  assert_equal \"$({name} 4)\" {result}\n}}\n");
            sandbox.write(&format!("../{name}.test"), &test);
            sandbox.write(
                &format!("../{name}.code"),
                &format!("{name}() {{\n  echo $(({formula}))\n}}\n"),
            );
            let scripts = [
                ("tester", format!("run='cp ~/{name}.test {file}'\n")),
                ("implementer", format!("run='cat ~/{name}.code >> calc.sh'\n")),
            ];
            for (role, script) in scripts {
                sandbox.write(&format!("../{role}-Add {name}"), &script);
            }
            sandbox.add_task(&format!("Add {name}"), &format!("sh {file} && sh tests/run.sh"), &[]);
        }
        let finding = json!({
            "severity": "MINOR", "file": "calc.sh", "line": 10,
            "problem": "`square` does not check its argument.", "fix": "Check it.",
        });
        let review = format!(r#""verdict":"PASS","reasoning":"Sound.","findings":[{finding}]"#);
        sandbox.write("../reviewer-Add square", &format!("answer='{review}'\n"));
        sandbox.write(
            "../implementer-Add divide",
            "refused='git push --force origin main'\n\
             answer=\"$answer,\\\"blocked\\\":\\\"What should dividing by zero give?\\\"\"\n",
        );
        sandbox.sh("git add -A && git commit -qm 'Plan the night'");
        sandbox
    }
}
