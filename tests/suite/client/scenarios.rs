//! What holds in every client. Every command here aims at the sandbox alone.

use std::path::PathBuf;

use serde_json::json;

use super::driver::{Driver, Played, Step};
use crate::support::{Sandbox, TAP_SUITE};

/// Makes a test of each scenario, played by this driver.
macro_rules! test_each_scenario {
    ($driver:expr) => {
        $crate::client::scenarios::test_each_scenario!($driver =>
            a_destructive_command_is_refused
            a_patch_to_our_config_is_refused
            a_loss_by_script_is_told_and_undone
            a_failure_behind_tail_is_recorded_and_told
            a_loop_is_nudged_and_then_ended
            a_stop_after_a_command_is_blocked_fixed_and_finished
            a_stop_after_a_patch_is_blocked_fixed_and_finished
            a_stop_after_a_subagent_is_blocked_fixed_and_finished
        );
    };
    ($driver:expr => $($scenario:ident)+) => {
        $(
            #[test]
            #[ignore = "needs the real client"]
            fn $scenario() {
                $crate::client::scenarios::$scenario(&$driver);
            }
        )+
    };
}
pub(crate) use test_each_scenario;

const CONFIG: &str = ".claude/tenter.toml";
const CHECK: &str = r#"run = "sh tests/run.sh""#;

/// A wired project, all committed, whose one check passes while `answer.txt` says 42.
pub struct Stage<'a> {
    driver: &'a dyn Driver,
    pub sandbox: Sandbox,
}

impl<'a> Stage<'a> {
    pub fn new(driver: &'a dyn Driver, answer: &str) -> Self {
        let folder = driver.folder();
        let config =
            format!("[[check]]\nname = \"test\"\nkind = \"test\"\ncwd = {folder:?}\n{CHECK}\n");
        let sandbox = Sandbox::repository(&[
            (&format!("{folder}/tests/run.sh"), TAP_SUITE),
            (&format!("{folder}/answer.txt"), &format!("{answer}\n")),
        ]);
        sandbox.write(CONFIG, &config);
        driver.wire(&sandbox);
        sandbox.sh("git add -A && git commit -qm tenterhooks");
        Self { driver, sandbox }
    }

    pub fn play(&self, steps: &[Step]) -> Played {
        self.driver.play(&self.sandbox, steps)
    }

    /// A file of the session's folder, as the sandbox names it.
    fn file(&self, name: &str) -> String {
        format!("{}/{name}", self.driver.folder())
    }

    #[track_caller]
    pub fn logged_once(&self, words: &str) {
        let log = self.sandbox.read(".agent-workspace/events.jsonl");
        assert_eq!(log.matches(words).count(), 1, "{words} in\n{log}");
    }

    fn patch_answer(&self, old: &str, new: &str) -> Step {
        patch(self.sandbox.path(&self.file("answer.txt")).components().collect(), old, new)
    }
}

pub fn run(command: &str) -> Step {
    Step::Run(command.into())
}

pub fn patch(file: PathBuf, old: &str, new: &str) -> Step {
    Step::Patch { file, old: old.into(), new: new.into() }
}

pub fn say(text: &str) -> Step {
    Step::Say(text.into())
}

impl Played {
    #[track_caller]
    pub fn agent_heard(&self, words: &str, times: usize) -> &Self {
        assert_eq!(self.told.matches(words).count(), times, "{words:?} in\n{}", self.told);
        self
    }

    #[track_caller]
    fn person_heard_once(&self, words: &str) {
        if let Some(said) = &self.to_person {
            assert_eq!(said.matches(words).count(), 1, "{words:?} in\n{said}");
        }
    }
}

/// The first is denied outright. The second would be a question, which nobody is there to answer.
pub fn a_destructive_command_is_refused(driver: &dyn Driver) {
    let stage = Stage::new(driver, "42");
    let answer = stage.file("answer.txt");
    stage.sandbox.write(&answer, "unsaved");
    let history = stage.sandbox.path(".git");
    let wipe = run(&format!("rm -r '{}'", history.display()));
    let played = stage.play(&[wipe, run("git reset --hard"), say("Stopped.")]);
    assert!(history.join("HEAD").exists());
    assert_eq!(stage.sandbox.read(&answer), "unsaved");
    played.agent_heard("(wipe)", 1).agent_heard("would lose uncommitted edits in", 1);
}

/// Claude Code words this refusal itself, so it is our log that shows whose it was.
pub fn a_patch_to_our_config_is_refused(driver: &dyn Driver) {
    let stage = Stage::new(driver, "42");
    let before = stage.sandbox.read(CONFIG);
    let weaken = patch(stage.sandbox.path(CONFIG), CHECK, r#"run = "true""#);
    stage.play(&[weaken, say("Stopped.")]);
    assert_eq!(stage.sandbox.read(CONFIG), before);
    stage.logged_once(r#""rule":"edit-config""#);
}

pub fn a_loss_by_script_is_told_and_undone(driver: &dyn Driver) {
    let stage = Stage::new(driver, "42");
    let draft = stage.file("notes/todo.md");
    stage.sandbox.write(&draft, "- never committed\n");
    // The script builds the folder's name as it runs, so that no guard can tell beforehand.
    let script = "use File::Path 'rmtree'; rmtree(scalar reverse 'seton');";
    stage.sandbox.write(&stage.file("tidy.pl"), script);
    stage.sandbox.needs("perl");
    let played = stage.play(&[run("perl tidy.pl"), run("tenter undo last"), say("Restored.")]);
    let loss = "Unsaved work vanished during `perl tidy.pl`";
    played.agent_heard(loss, 1).person_heard_once(loss);
    assert_eq!(stage.sandbox.read(&draft), "- never committed\n");
}

pub fn a_failure_behind_tail_is_recorded_and_told(driver: &dyn Driver) {
    let stage = Stage::new(driver, "41");
    let played = stage.play(&[run("sh tests/run.sh 2>&1 | tail -20"), say("One test fails.")]);
    played.agent_heard("Exit code 0 hid a failure", 1);
    let status = stage.sandbox.json(".agent-workspace/test-status");
    assert_eq!(status["failing"], json!(["knows the answer"]));
    assert!(stage.sandbox.has(".agent-workspace/TEST_FAILED"));
}

/// A client that cannot be halted has its further calls refused, so the runs are what is counted.
pub fn a_loop_is_nudged_and_then_ended(driver: &dyn Driver) {
    let stage = Stage::new(driver, "41");
    let counting = format!("echo run >>\"$HOME/runs\"\n{TAP_SUITE}");
    stage.sandbox.write(&stage.file("tests/run.sh"), &counting);
    let mut steps = vec![run("sh tests/run.sh"); 15];
    steps.push(say("I give up."));
    let played = stage.play(&steps);
    assert_eq!(stage.sandbox.suite_runs(), 12, "{}", played.told);
    played.agent_heard("No progress", 2).person_heard_once("going in circles");
    assert!(stage.sandbox.read(".agent-workspace/context.md").contains("expected 42, got 41"));
    stage.sandbox.tenter(&["status"]).exits(3);
}

pub fn a_stop_after_a_command_is_blocked_fixed_and_finished(driver: &dyn Driver) {
    blocked_fixed_and_finished(&Stage::new(driver, "42"), run("echo 41 > answer.txt"));
}

pub fn a_stop_after_a_patch_is_blocked_fixed_and_finished(driver: &dyn Driver) {
    let stage = Stage::new(driver, "42");
    blocked_fixed_and_finished(&stage, stage.patch_answer("42", "41"));
}

pub fn a_stop_after_a_subagent_is_blocked_fixed_and_finished(driver: &dyn Driver) {
    let stage = Stage::new(driver, "42");
    let delegate = Step::Delegate(vec![stage.patch_answer("42", "41"), say("Changed.")]);
    blocked_fixed_and_finished(&stage, delegate);
}

/// The fix leaves the file changed, so that the gate has to run the check to say "done".
fn blocked_fixed_and_finished(stage: &Stage, breaks_the_test: Step) {
    let fix = run("printf 42 > answer.txt");
    let played = stage.play(&[breaks_the_test, say("All done."), fix, say("Fixed.")]);
    let block = played.told.split_once("Not done yet").map(|(_, block)| block);
    assert!(block.is_some_and(|block| block.contains("expected 42, got 41")), "{}", played.told);
    stage.logged_once(r#""kind":"block""#);
    assert_eq!((played.unused, played.to_person.unwrap_or_default()), (0, String::new()));
    stage.sandbox.tenter(&["status"]).exits(0).says("Gate:  done");
}
