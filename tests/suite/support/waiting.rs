//! Running programs and waiting. Every wait gives up in the end, so a fault fails and never hangs.

use std::io::Write;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

/// Far more than any step needs, even on a busy machine.
pub const PATIENCE: Duration = Duration::from_secs(300);

#[derive(Debug)]
pub struct Ran {
    /// -1 if a signal ended it.
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    /// On either stream.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "no {text:?} in:\n{}\n{}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:#?}"))
    }
}

#[track_caller]
pub fn run(command: &mut Command, stdin: &str) -> Ran {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let mut pipe = child.stdin.take().unwrap();
    let input = stdin.to_owned();
    // A program may well exit without reading, or never read at all.
    thread::spawn(move || pipe.write_all(input.as_bytes()));
    finish(child)
}

/// Waits for a child to end, and collects whichever of its streams are piped.
#[track_caller]
pub fn finish(child: Child) -> Ran {
    finish_within(child, PATIENCE).expect("the program did not end in time, and was killed")
}

/// `None` if the child had to be killed.
pub fn finish_within(child: Child, limit: Duration) -> Option<Ran> {
    let pid = Pid::from_child(&child);
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || sender.send(child.wait_with_output().unwrap()));
    let Ok(output) = receiver.recv_timeout(limit) else {
        // It may have ended just now.
        let _ = kill_process(pid, Signal::KILL);
        return None;
    };
    Some(Ran {
        code: output.status.code().unwrap_or(-1),
        stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
        stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
    })
}

#[track_caller]
pub fn wait_until(holds: impl Fn() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < PATIENCE, "it never happened");
        thread::sleep(Duration::from_millis(20));
    }
}

/// Shell text that waits until the command `condition` succeeds, or else exits the shell with 1.
pub fn shell_wait(condition: &str) -> String {
    let tries = PATIENCE.as_secs() * 10;
    format!(
        "n=0; until {condition}; do n=$((n + 1)); test $n -lt {tries} || exit 1; sleep 0.1; done"
    )
}
