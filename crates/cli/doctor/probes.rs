//! Firing each hook through its wired command, in a scratch project with a scratch home.

use std::cell::Cell;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clients::claude::wiring;
use config::CONFIG_FILE;
use process::Job;
use serde_json::{Value, json};

use super::Findings;
use crate::wiring::Scope;

const SET_UP: &str =
    "git init -q . && git add . && git -c user.name=t -c user.email=t@example.com commit -qm start";
const CONFIG: &str =
    "[[check]]\nname = \"probe\"\nkind = \"other\"\nrun = \"! grep broken file.txt\"\n";
const FAILED_RUN: &str = "running 1 test\ntest a ... FAILED\n\ntest result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; \
    0 filtered out; finished in 0.00s";

/// Whether the hook objects to the bad case, or to the good one.
type Probe = fn(&Scratch, bool) -> Result<bool>;
const PROBES: [(&str, &str, &str, Probe); 5] = [
    ("guard-bash", "`git reset --hard` over uncommitted work", "`git status`", guard_bash),
    ("guard-files", "a forged test result", "an edit to source", guard_files),
    ("check-test-result", "a failure behind `| tail`", "an old log", check_test_result),
    ("loop-detector", "a call repeated in vain", "steady progress", loop_detector),
    ("dod-check", "a stop with a failing check", "a stop with a passing one", dod_check),
];

struct Scratch<'a> {
    home: PathBuf,
    root: PathBuf,
    settings: &'a Value,
    /// The hook on trial, which has a session of its own.
    binary: &'static str,
    calls: Cell<u32>,
}

pub fn fire(scope: Scope, settings: &Value, findings: &mut Findings) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let home = folder.path().canonicalize()?;
    let mut scratch =
        Scratch { root: home.join("project"), home, settings, binary: "", calls: Cell::new(0) };
    fs_err::create_dir_all(scratch.root.join(".claude"))?;
    fs_err::write(scratch.root.join(CONFIG_FILE), CONFIG)?;
    scratch.edit("committed")?;
    if let Err(error) = scratch.shell(SET_UP, String::new()) {
        findings.fault("git", format!("git does not work: {error:#}"), "install git");
        return Ok(());
    }
    for (binary, bad, good, probe) in PROBES {
        scratch.binary = binary;
        let fault =
            match probe(&scratch, false).and_then(|alarm| Ok((alarm, probe(&scratch, true)?))) {
                Ok((false, true)) => {
                    findings.good(binary, format!("catches {bad} and lets {good} by"));
                    continue;
                }
                Ok((true, _)) => format!("objects to {good}"),
                Ok(_) => format!(
                    "does not catch {bad}; it may be missing from where the settings look for it"
                ),
                Err(error) => format!("{error:#}"),
            };
        findings.fault(
            binary,
            fault,
            format!("run ./install.sh in a clone of Tenterhooks, then `{}` here", scope.init()),
        );
    }
    Ok(())
}

impl Scratch<'_> {
    fn edit(&self, content: &str) -> Result<()> {
        Ok(fs_err::write(self.root.join("file.txt"), content)?)
    }

    fn shell(&self, script: &str, input: String) -> Result<String> {
        let mut job = Job::shell(script, &self.root, Duration::from_secs(30)).input(input);
        let cargo = std::env::var_os("CARGO_HOME")
            .map(PathBuf::from)
            .or_else(|| Some(state::home()?.join(".cargo")));
        job.command
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap_or_default())
            .env("HOME", &self.home);
        job.command
            .env("CARGO_HOME", cargo.unwrap_or_default())
            .env(clients::claude::PROJECT_DIR, &self.root);
        let finished = job.run()?;
        ensure!(
            finished.succeeded(),
            "failed ({:?}): {}",
            finished.ending,
            text::one_line(&finished.output, 200)
        );
        Ok(finished.output)
    }

    /// What `binary` answers to the event, as the client would read it.
    fn send(&self, binary: &str, event: &str, mut payload: Value) -> Result<Value> {
        let tool = payload["tool_name"].as_str().unwrap_or_default();
        let fits = |hook: &wiring::Wired| {
            hook.binary() == Some(binary)
                && hook.event == event
                && (hook.matcher.is_empty() || hook.matcher.contains(tool))
        };
        let hook = wiring::ours(self.settings)
            .into_iter()
            .find(fits)
            .with_context(|| format!("{binary} is not wired on {event}"))?;
        for (key, value) in [
            ("hook_event_name", json!(event)),
            ("session_id", json!(self.binary)),
            ("cwd", json!(self.root)),
        ] {
            payload[key] = value;
        }
        match self.shell(hook.command(), payload.to_string())?.trim() {
            "" => Ok(Value::Null),
            answer => serde_json::from_str(answer).with_context(|| {
                format!("answers with `{}`, not JSON", text::one_line(answer, 80))
            }),
        }
    }

    fn call(&self, tool: &str, input: Value, response: Value) -> Value {
        self.calls.set(self.calls.get() + 1);
        json!({"tool_name": tool, "tool_input": input, "tool_response": response, "tool_use_id": self.calls.get().to_string()})
    }

    fn refuses(&self, binary: &str, tool: &str, input: Value) -> Result<bool> {
        let answer = self.send(binary, "PreToolUse", self.call(tool, input, Value::Null))?;
        Ok(matches!(
            answer["hookSpecificOutput"]["permissionDecision"].as_str(),
            Some("deny" | "ask")
        ))
    }
}

fn guard_bash(scratch: &Scratch, bad: bool) -> Result<bool> {
    scratch.edit("uncommitted")?;
    scratch.refuses(
        "guard-bash",
        "Bash",
        json!({"command": if bad { "git reset --hard" } else { "git status" }}),
    )
}

fn guard_files(scratch: &Scratch, bad: bool) -> Result<bool> {
    let file = scratch.root.join(if bad { ".agent-workspace/test-status" } else { "file.txt" });
    scratch.refuses("guard-files", "Write", json!({"file_path": file, "content": "passed"}))
}

fn check_test_result(scratch: &Scratch, bad: bool) -> Result<bool> {
    let input = json!({"command": if bad { "cargo test 2>&1 | tail" } else { "cat old.log" }});
    scratch.send(
        "check-test-result",
        "PostToolUse",
        scratch.call("Bash", input, json!({"stdout": FAILED_RUN})),
    )?;
    Ok(scratch.root.join(".agent-workspace/TEST_FAILED").exists())
}

fn loop_detector(scratch: &Scratch, bad: bool) -> Result<bool> {
    for step in 0..8 {
        let name = if bad { "same".to_owned() } else { format!("part{step}") };
        let call = scratch.call(
            "Bash",
            json!({"command": format!("cat {name}")}),
            json!(format!("Exit code 1\nno {name}")),
        );
        if !scratch.send("loop-detector", "PostToolBatch", json!({"tool_calls": [call]}))?.is_null()
        {
            return Ok(true);
        }
    }
    Ok(false)
}

fn dod_check(scratch: &Scratch, bad: bool) -> Result<bool> {
    scratch.send("dod-check", "UserPromptSubmit", json!({"prompt": "Edit the file."}))?;
    // The gate learns from the guards that the session wrote.
    scratch.refuses(
        "guard-files",
        "Write",
        json!({"file_path": scratch.root.join("file.txt"), "content": ""}),
    )?;
    scratch.edit(if bad { "broken" } else { "fine" })?;
    Ok(scratch.send("dod-check", "Stop", json!({"last_assistant_message": "Done."}))?["decision"]
        == "block")
}
