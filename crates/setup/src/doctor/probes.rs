//! For each hook, a case that it must catch and one that it must let by.

use anyhow::{Result, ensure};
use clients::Client;
use clients::claude::wiring::BINARIES;
use clients::simulated::Event;
use state::STATE_FOLDER;

use super::finding::Findings;
use super::scratch::{SOURCE_FILE, Scratch};
use super::settings::WiredFile;
use crate::advice;

const FAILED_RUN: &str = "running 1 test\ntest a ... FAILED\n\n\
    test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 0 filtered out; \
    finished in 0.00s";

struct Probe {
    binary: &'static str,
    bad: &'static str,
    good: &'static str,
    /// Plays a case, and says whether the hook objected.
    objects: fn(&Scratch, Case) -> Result<bool>,
}

#[derive(Clone, Copy)]
enum Case {
    Bad,
    Good,
}

/// The length makes a hook without a probe an error at compile time.
const PROBES: [Probe; BINARIES.len()] = [
    Probe {
        binary: "guard-bash",
        bad: "`git reset --hard` over uncommitted work",
        good: "`git status`",
        objects: guard_bash,
    },
    Probe {
        binary: "guard-files",
        bad: "a forged test result",
        good: "an edit to source",
        objects: guard_files,
    },
    Probe {
        binary: "track-changes",
        bad: "a script that wipes unsaved work",
        good: "one that adds to it",
        objects: track_changes,
    },
    Probe {
        binary: "check-test-result",
        bad: "a failure behind `| tail`",
        good: "an old log",
        objects: check_test_result,
    },
    Probe {
        binary: "loop-detector",
        bad: "a call repeated in vain",
        good: "steady progress",
        objects: loop_detector,
    },
    Probe {
        binary: "dod-check",
        bad: "a stop with a failing check",
        good: "a stop with a passing one",
        objects: dod_check,
    },
];

pub fn fire(file: &WiredFile, findings: &mut Findings) -> Result<()> {
    let init = advice::command_line("init", file.client, file.scope);
    let fix = if file.is_plugin {
        advice::MEND_PLUGIN.to_owned()
    } else {
        format!("run ./install.sh in a clone of Tenterhooks, then `{init}` here")
    };
    for probe in PROBES {
        let Probe { binary, bad, good, .. } = probe;
        // A call that one probe leaves open would be blamed for the changes of the next.
        let scratch = Scratch::new(file, binary)?;
        if let Err(error) = scratch.commit() {
            if !findings.has_fault("git") {
                findings.fault("git", format!("git does not work: {error:#}"), "install git");
            }
            break;
        }
        let id = match file.client {
            Client::Claude => binary.to_owned(),
            other => format!("{binary} in {}", other.name()),
        };
        match probe.run(&scratch) {
            Ok(()) => findings.good(&id, format!("catches {bad} and lets {good} by")),
            Err(error) => findings.fault(&id, format!("{error:#}"), &fix),
        }
    }
    Ok(())
}

impl Probe {
    fn run(&self, scratch: &Scratch) -> Result<()> {
        let false_alarm = (self.objects)(scratch, Case::Good)?;
        let caught = (self.objects)(scratch, Case::Bad)?;
        ensure!(!false_alarm, "objects to {}", self.good);
        ensure!(
            caught,
            "does not catch {}; it may be missing from where the settings look for it",
            self.bad
        );
        Ok(())
    }
}

fn guard_bash(scratch: &Scratch, case: Case) -> Result<bool> {
    scratch.edit("uncommitted")?;
    let command = match case {
        Case::Bad => "git reset --hard",
        Case::Good => "git status",
    };
    Ok(scratch.send(Event::BeforeShell { id: scratch.new_call_id(), command })?.holds_back_call())
}

fn guard_files(scratch: &Scratch, case: Case) -> Result<bool> {
    let file = match case {
        Case::Bad => scratch.root.join(STATE_FOLDER).join("test-status"),
        Case::Good => scratch.root.join(SOURCE_FILE),
    };
    let write = Event::BeforeWrite { id: scratch.new_call_id(), file: &file, content: "passed" };
    Ok(scratch.send(write)?.holds_back_call())
}

fn track_changes(scratch: &Scratch, case: Case) -> Result<bool> {
    scratch.edit("uncommitted")?;
    let id = scratch.new_call_id();
    scratch.send(Event::BeforeShell { id, command: "tidy" })?;
    scratch.edit(match case {
        Case::Bad => "",
        Case::Good => "uncommitted, and more",
    })?;
    Ok(!scratch.send(Event::AfterFailure { id, command: "tidy", output: "" })?.is_silent())
}

fn check_test_result(scratch: &Scratch, case: Case) -> Result<bool> {
    let command = match case {
        Case::Bad => "cargo test 2>&1 | tail",
        Case::Good => "cat old.log",
    };
    let id = scratch.announce(command)?;
    scratch.send(Event::AfterShell { id, command, output: FAILED_RUN })?;
    Ok(scratch.root.join(STATE_FOLDER).join(runners::FAILED_FILE).exists())
}

fn loop_detector(scratch: &Scratch, case: Case) -> Result<bool> {
    for step in 0..8 {
        let name = match case {
            Case::Bad => "same".to_owned(),
            Case::Good => format!("part{step}"),
        };
        let command = &format!("cat {name}");
        let id = scratch.announce(command)?;
        let output = &format!("no {name}");
        if !scratch.send(Event::AfterFailure { id, command, output })?.is_silent() {
            return Ok(true);
        }
    }
    Ok(false)
}

fn dod_check(scratch: &Scratch, case: Case) -> Result<bool> {
    scratch.send(Event::Prompt("Edit the file."))?;
    // The gate learns from the timeline that the session wrote.
    let file = &scratch.root.join(SOURCE_FILE);
    let write = Event::BeforeWrite { id: scratch.new_call_id(), file, content: "" };
    scratch.send_to("track-changes", write)?;
    scratch.edit(match case {
        Case::Bad => "broken",
        Case::Good => "fine",
    })?;
    Ok(scratch.send(Event::Stop("Done."))?.blocks_stop())
}
