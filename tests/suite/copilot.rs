//! Copilot CLI's recorded payloads, fired at the hooks one after the other as that client does.

use serde_json::{Value, json};

use crate::support::{Sandbox, TAP_SUITE, fresh_id, run};

const OWN_WIRING: &str = include_str!("../../hooks-config/copilot.json");
const CLAUDES_WIRING: &str = include_str!("../../hooks-config/settings.json");
const RECORDED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/copilot");
const SUBAGENT: &str = "09ce9fbd-8f57-4c3d-b9f9-3152abbc7dd6";

struct Session {
    sandbox: Sandbox,
    wirings: Vec<Value>,
}

/// Each line that the hooks of one event printed.
#[derive(Debug, Default)]
struct Said(Vec<Value>);

impl Said {
    fn all(&self, pointer: &str) -> Vec<&str> {
        self.0.iter().filter_map(|line| line.pointer(pointer)?.as_str()).collect()
    }

    fn permissions(&self) -> Vec<&str> {
        self.all("/hookSpecificOutput/permissionDecision")
    }

    fn context(&self) -> String {
        self.all("/additionalContext").join("\n")
    }
}

fn recorded(name: &str) -> Value {
    serde_json::from_slice(&std::fs::read(format!("{RECORDED}/{name}.json")).unwrap()).unwrap()
}

fn shell(command: &str) -> Value {
    json!({"tool_name": "Bash", "tool_input": {"command": command}})
}

fn returning(mut call: Value, result: &str) -> Value {
    call["tool_result"] = json!({"text_result_for_llm": result});
    call
}

/// Whether a matcher takes the tool, by Claude Code's name for it or by the client's own.
fn matches(matcher: &str, payload: &Value) -> bool {
    let name = payload["tool_name"].as_str().unwrap_or_default();
    let own_name = match name {
        "Edit" if payload["tool_input"].is_string() => "apply_patch".to_owned(),
        "Write" => "create".to_owned(),
        "Read" => "view".to_owned(),
        "Agent" => "task".to_owned(),
        _ => name.to_lowercase(),
    };
    matcher.is_empty() || matcher.split('|').any(|tool| tool == name || tool == own_name)
}

impl Session {
    /// After the person's first prompt, in a project whose check passes.
    fn with(wirings: &[&str]) -> Self {
        let wirings = wirings.iter().map(|wiring| serde_json::from_str(wiring).unwrap()).collect();
        let session = Self { sandbox: Sandbox::with_answer("42"), wirings };
        session.fire("SessionStart", json!({}));
        session.fire("UserPromptSubmit", json!({}));
        session
    }

    fn each_wiring() -> impl Iterator<Item = Self> {
        let wirings: [&[&str]; 3] =
            [&[OWN_WIRING], &[CLAUDES_WIRING], &[OWN_WIRING, CLAUDES_WIRING]];
        wirings.into_iter().map(Self::with)
    }

    /// `fields` go over those of the recording. The person says yes to every question.
    fn fire(&self, recording: &str, fields: Value) -> Said {
        let sandbox = &self.sandbox;
        let mut payload = recorded(recording);
        for key in ["session_id", "sessionId", "parent_agent_id"] {
            if let Some(id) = payload.get_mut(key).filter(|id| *id != SUBAGENT) {
                *id = json!(sandbox.session);
            }
        }
        payload["cwd"] = json!(sandbox.root);
        payload["timestamp"] = json!(fresh_id());
        payload.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        let event = recording.split('.').next().unwrap();
        let hooks = self.wirings.iter().flat_map(clients::claude::wiring::hooks);
        let mut said = Said::default();
        for hook in hooks.filter(|hook| hook.event == event && matches(hook.matcher, &payload)) {
            let mut command = sandbox.command("/bin/sh");
            command.args(["-c", hook.command()]);
            command.env("COPILOT_PROJECT_DIR", &sandbox.root);
            command.env("CLAUDE_PROJECT_DIR", &sandbox.root);
            let ran = run(&mut command, &payload.to_string()).exits(0);
            said.0.extend(ran.stdout.lines().map(|line| line.parse::<Value>().unwrap()));
            if said.permissions().contains(&"deny") {
                break;
            }
        }
        said
    }

    /// Runs a harmless command for real, with the events before and after it.
    fn agent_runs(&self, command: &str) -> Said {
        let before = self.fire("PreToolUse.Bash", shell(command));
        assert!(before.permissions().is_empty(), "{before:?}");
        let ran = run(self.sandbox.command("/bin/sh").args(["-c", command]), "");
        let result = format!("{}<shellId: 0 completed with exit code {}>", ran.stdout, ran.code);
        self.fire("PostToolUse.Bash.exit-0", returning(shell(command), &result))
    }

    fn log(&self, entries: &[Value]) -> String {
        let file = format!("../.copilot/session-state/{}/events.jsonl", self.sandbox.session);
        self.sandbox
            .write(&file, &entries.iter().map(|entry| format!("{entry}\n")).collect::<String>());
        self.sandbox.path(&file).display().to_string()
    }

    fn stop_after(&self, earlier: &[Value], message: &str) -> Said {
        let mut last = recorded("transcript.assistant.message");
        last["data"]["content"] = json!(message);
        let now =
            jiff::Timestamp::from_millisecond(jiff::Timestamp::now().as_millisecond()).unwrap();
        let stop = logged_now("hook.start", json!({"input": {"timestamp": now.as_millisecond()}}));
        let fields = json!({"transcript_path": self.log(earlier), "timestamp": now});
        // As in the client, the transcript lags behind the hooks.
        std::thread::scope(|scope| {
            scope.spawn(|| {
                std::thread::sleep(std::time::Duration::from_millis(100));
                self.log(&[earlier, &[last, stop]].concat());
            });
            self.fire("Stop", fields)
        })
    }

    fn stop(&self, message: &str) -> Said {
        self.stop_after(&[], message)
    }

    fn failing_tests(&self) -> Value {
        self.sandbox.json(".agent-workspace/test-status")["failing"].clone()
    }
}

fn logged_now(kind: &str, data: Value) -> Value {
    json!({"type": kind, "data": data, "timestamp": jiff::Timestamp::now()})
}

#[test]
fn harmless_recorded_events_get_no_answer() {
    let session = Session::with(&[OWN_WIRING, CLAUDES_WIRING]);
    for file in std::fs::read_dir(RECORDED).unwrap() {
        let name = file.unwrap().path().file_stem().unwrap().to_str().unwrap().to_owned();
        let said = session.fire(&name, json!({}));
        assert!(said.0.is_empty(), "{name}: {said:?}");
    }
}

#[test]
fn each_file_tool_is_guarded() {
    let config = ".claude/tenter.toml";
    let patch = |file: &str| json!(format!("*** Begin Patch\n{file}\n*** End Patch\n"));
    for session in Session::each_wiring() {
        session.sandbox.write(".env", "KEY=sk-live-0123456789abcdef\n");
        let search =
            json!({"pattern": "KEY", "paths": ["tests", ".env"], "output_mode": "content"});
        for (recording, input) in [
            ("PreToolUse.Edit", json!({"path": config, "old_str": "sh tests", "new_str": "true"})),
            ("PreToolUse.Edit", patch(&format!("*** Add File: a\n+a\n*** Add File: {config}\n+"))),
            ("PreToolUse.Edit", patch(&format!("*** Delete File: {config}"))),
            ("PreToolUse.Read", json!({"path": ".env"})),
            ("PreToolUse.Grep", search),
        ] {
            let said = session.fire(recording, json!({"tool_input": input}));
            assert_eq!(said.permissions().len(), 1, "{input}: {said:?}");
        }
    }
}

#[test]
fn a_guard_that_is_wired_twice_asks_and_logs_once() {
    let session = Session::with(&[OWN_WIRING, CLAUDES_WIRING]);
    let said = session.fire("PreToolUse.Bash", shell("git push --force origin main"));
    assert_eq!(said.permissions(), ["ask"]);
    let log = session.sandbox.read(".agent-workspace/events.jsonl");
    assert_eq!(log.matches("force-push").count(), 1, "{log}");
}

#[test]
fn a_failure_at_the_end_of_long_output_is_read_from_its_file() {
    let session = Session::with(&[OWN_WIRING]);
    session.sandbox.write("../saved.txt", "1..1\nnot ok 1 - knows the answer\n");
    let long = recorded("PostToolUse.Bash.100kb")["tool_result"]["text_result_for_llm"].clone();
    let (_, preview) = long.as_str().unwrap().split_once('\n').unwrap();
    let saved = session.sandbox.path("../saved.txt");
    let notice =
        format!("Output too large to read at once (106.3 KB). Saved to: {}", saved.display());
    let fields = returning(shell("sh tests/run.sh"), &format!("{notice}\n{preview}"));
    session.fire("PostToolUse.Bash.100kb", fields);
    assert_eq!(session.failing_tests(), json!(["knows the answer"]));
}

#[test]
fn a_run_in_the_background_is_recorded_however_its_end_comes() {
    let result = "1..1\nnot ok 1 - knows the answer\n<shellId: bg completed with exit code 0>";
    for (session, is_asked_for) in Session::each_wiring().zip([false, true, false]) {
        let tests = json!({"tool_input": {"command": "sh tests/run.sh | cat", "mode": "async"}});
        session.fire("PreToolUse.Bash", tests.clone());
        session.fire("PostToolUse.Bash.background", tests);
        let said = if is_asked_for {
            session.fire("PostToolUse.read_bash", returning(json!({}), result))
        } else {
            let fetched = json!({"result": {"content": result}});
            session.log(&[logged_now("tool.execution_complete", fetched)]);
            session.agent_runs("ls")
        };
        assert_eq!(said.context().matches("Exit code 0 hid a failure").count(), 1, "{said:?}");
        assert_eq!(session.failing_tests(), json!(["knows the answer"]));
    }
}

#[test]
fn a_stops_feedback_is_no_new_turn() {
    for session in Session::each_wiring() {
        for answer in 1..=3 {
            session.agent_runs(&format!("echo {answer} > answer.txt"));
            let said = session.stop("Done.");
            let [reason] = said.all("/reason")[..] else { panic!("{said:?}") };
            session.fire("UserPromptSubmit", json!({"prompt": reason}));
        }
        session.agent_runs("echo 4 > answer.txt");
        let said = session.stop("Done.");
        assert_eq!((said.all("/reason").len(), said.all("/message").len()), (0, 1), "{said:?}");
    }
}

#[test]
fn a_message_that_reaches_the_transcript_late_is_still_read() {
    let session = Session::with(&[CLAUDES_WIRING]);
    session.agent_runs("echo 41 > answer.txt");
    assert!(session.stop("BLOCKED: no key.").all("/decision").is_empty());
}

#[test]
fn a_subagents_work_is_checked_when_its_parent_stops_for_good() {
    let session = Session::with(&[CLAUDES_WIRING]);
    session.fire("SubagentStart", json!({}));
    session.fire("UserPromptSubmit.in-subagent", json!({}));
    session.fire("PreToolUse.Bash.in-subagent", shell("echo 41 > answer.txt"));
    session.sandbox.write("answer.txt", "41\n");
    let of_subagent = |kind| json!({"type": kind, "agentId": SUBAGENT});
    let started = of_subagent("subagent.started");
    assert!(session.stop_after(std::slice::from_ref(&started), "Waiting.").0.is_empty());
    assert!(session.fire("Stop.in-subagent", json!({})).0.is_empty());
    session.fire("SubagentStop", json!({}));
    let news = "<system_notification>\nAgent \"h\" has finished.\n</system_notification>";
    session.fire("UserPromptSubmit", json!({"prompt": news}));
    let said = session.stop_after(&[started, of_subagent("subagent.completed")], "Done.");
    assert_eq!(said.all("/decision"), ["block"]);
}

#[test]
fn the_end_of_one_call_does_not_close_another_that_runs_beside_it() {
    for session in Session::each_wiring() {
        let edit = |path: &str| json!({"path": path, "old_str": "1", "new_str": "2"});
        let inputs = [edit("answer.txt"), edit("tests/run.sh")];
        for input in &inputs {
            session.fire("PreToolUse.Edit", json!({"tool_input": input, "timestamp": "together"}));
        }
        session.sandbox.write("tests/run.sh", &format!("{TAP_SUITE}\n"));
        session.fire("PostToolUse.Edit", json!({"tool_input": inputs[1]}));
        session.sandbox.write("answer.txt", "41\n");
        session.fire("PostToolUse.Edit", json!({"tool_input": inputs[0]}));
        session.sandbox.tenter(&["undo", "--turn"]).exits(0);
        assert_eq!(session.sandbox.read("answer.txt"), "42");
        assert_eq!(session.sandbox.read("tests/run.sh"), TAP_SUITE);
    }
}

#[test]
fn what_the_person_saves_after_refusing_a_call_is_theirs() {
    let session = Session::with(&[CLAUDES_WIRING]);
    let call = shell("make");
    let start = json!({"toolCallId": "1", "arguments": call["tool_input"]});
    let start = logged_now("tool.execution_start", start);
    session.fire("PreToolUse.Bash", call);
    let end = json!({"toolCallId": "1", "error": {"code": "denied", "message": "Denied by user"}});
    session.log(&[start, logged_now("tool.execution_complete", end)]);
    session.sandbox.write("answer.txt", "41\n");
    session.fire("UserPromptSubmit", json!({"prompt": "Explain it instead."}));
    session.agent_runs("touch notes.md");
    let listed = session.sandbox.tenter(&["undo"]).says("touch notes.md");
    assert!(!listed.stdout.contains("make"), "{}", listed.stdout);
}

#[test]
fn a_halt_interrupts_where_it_can_and_refuses_where_it_cannot() {
    for (session, can_interrupt) in Session::each_wiring().zip([true, false, true]) {
        session.fire("PermissionRequest", json!({}));
        session.agent_runs("echo 41 > answer.txt");
        let told: Vec<_> =
            (0..12).map(|_| session.agent_runs("sh tests/run.sh").context()).collect();
        assert_eq!(told.concat().matches("No progress").count(), 2, "{told:#?}");
        assert!(told[11].contains("going in circles"), "{told:#?}");
        assert_eq!(session.fire("PreToolUse.Read", json!({})).permissions(), ["deny"]);
        let before = session.fire("PreToolUse.Bash", json!({}));
        if can_interrupt {
            assert!(before.0.is_empty(), "{before:?}");
            assert_eq!(session.fire("PermissionRequest", json!({})).0[0]["interrupt"], true);
        } else {
            assert_eq!(before.permissions(), ["deny"]);
        }
        assert!(session.stop("I give up.").0.is_empty());
        session.fire("UserPromptSubmit", json!({"prompt": "Try again."}));
        session.agent_runs("ls");
        assert!(session.fire("PermissionRequest", json!({})).0.is_empty());
    }
}

#[test]
fn only_a_guards_fault_refuses_a_call() {
    let sandbox = Sandbox::with_answer("42");
    let start = |hook| run(sandbox.command(hook).env("COPILOT_PROJECT_DIR", &sandbox.root), "{");
    assert_eq!(start("track-changes").exits(0).json()["type"], "progress");
    start("guard-bash").exits(2);
}
