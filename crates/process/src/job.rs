//! Run one command to its end or its deadline.

use std::io::{self, Read, Write};
use std::ops::ControlFlow;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc::{RecvTimeoutError, SyncSender, sync_channel};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use rustix::process::Signal;

use crate::capture::Capture;
use crate::group::{Group, interrupted};

/// How long a child has to clean up after SIGTERM.
const GRACE: Duration = Duration::from_secs(2);
/// How long output may trickle in after the end, from a daemon that left the group and kept the
/// pipe.
const DRAIN: Duration = Duration::from_millis(500);
const INTERRUPT_POLL: Duration = Duration::from_millis(50);
const LONGEST_LINE: usize = 32 << 20;

pub struct Job {
    pub command: Command,
    timeout: Duration,
    input: Option<String>,
    stop_signal: Signal,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// The exit code, or 128 plus the signal, as a shell reports it.
    Exited(i32),
    TimedOut,
    Interrupted,
}

#[derive(Debug)]
pub struct Finished {
    pub ending: Ending,
    /// Stdout and stderr, in the order written.
    pub output: String,
    /// Whether the middle of the output was dropped.
    pub truncated: bool,
    pub elapsed: Duration,
}

impl Finished {
    pub fn succeeded(&self) -> bool {
        self.ending == Ending::Exited(0)
    }

    /// The output, or an error that follows the program's name: `failed (exit code 1): …`.
    pub fn output_of_success(self) -> Result<String> {
        let how = match self.ending {
            Ending::Exited(0) => return Ok(self.output),
            Ending::Exited(code) => format!("failed (exit code {code})"),
            Ending::TimedOut => "timed out".into(),
            Ending::Interrupted => "was interrupted".into(),
        };
        bail!("{how}: {}", text::one_line(&self.output, 200))
    }
}

enum Message {
    Output(Vec<u8>),
    Exited(i32),
}

impl Job {
    pub fn new(command: Command, timeout: Duration) -> Self {
        Self { command, timeout, input: None, stop_signal: Signal::TERM }
    }

    pub fn shell(script: &str, cwd: &Path, timeout: Duration) -> Self {
        let mut command = Command::new("/bin/sh");
        command.args(["-c", script]).current_dir(cwd);
        Self::new(command, timeout)
    }

    /// Text for the child's stdin, which is otherwise empty.
    pub fn input(self, text: impl Into<String>) -> Self {
        Self { input: Some(text.into()), ..self }
    }

    /// Ask it to stop as Ctrl-C would: `claude -p` then still reports what it spent.
    pub fn stopped_by_sigint(self) -> Self {
        Self { stop_signal: Signal::INT, ..self }
    }

    pub fn run(self) -> Result<Finished> {
        self.supervise(|_| false)
    }

    /// Like `run`, and hands over each line of output as it arrives. A `Break` interrupts the job.
    pub fn run_by_line(self, mut on_line: impl FnMut(&str) -> ControlFlow<()>) -> Result<Finished> {
        let (mut line, mut cancelled) = (Vec::new(), false);
        let finished = self.supervise(|bytes| {
            for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
                line.extend(piece);
                if piece.ends_with(b"\n") || line.len() > LONGEST_LINE {
                    cancelled |= on_line(String::from_utf8_lossy(&line).trim_end()).is_break();
                    line.clear();
                }
            }
            cancelled
        });
        if !line.is_empty() {
            let _ = on_line(&String::from_utf8_lossy(&line));
        }
        finished
    }

    /// `on_output` says whether to cancel.
    fn supervise(self, mut on_output: impl FnMut(&[u8]) -> bool) -> Result<Finished> {
        let Self { mut command, timeout, input, stop_signal } = self;
        let (started, program) =
            (Instant::now(), command.get_program().to_string_lossy().into_owned());
        let (pipe, writer) = io::pipe()?;
        let stdin = if input.is_some() { Stdio::piped() } else { Stdio::null() };
        command.stdin(stdin).stdout(writer.try_clone()?).stderr(writer);
        let group = Group::new().context("cannot start /bin/sh")?;
        let mut child = group.spawn(command).with_context(|| format!("cannot start {program}"))?;

        if let Some((mut stdin, text)) = child.stdin.take().zip(input) {
            thread::spawn(move || stdin.write_all(text.as_bytes()));
        }
        let (sender, messages) = sync_channel(16);
        let exits = sender.clone();
        thread::spawn(move || forward(pipe, &sender));
        thread::spawn(move || {
            let code = child
                .wait()
                .ok()
                .and_then(|status| status.code().or(status.signal().map(|n| 128 + n)));
            exits.send(Message::Exited(code.unwrap_or(1)))
        });

        let (mut group, mut ending, mut deadline, mut capture) =
            (Some(group), None, timeout, Capture::default());
        loop {
            let (mut exited, mut cancelled) = (false, interrupted());
            match messages.recv_timeout(INTERRUPT_POLL) {
                Ok(Message::Output(bytes)) => {
                    cancelled |= on_output(&bytes);
                    capture.push(&bytes);
                }
                Ok(Message::Exited(code)) => {
                    (ending, exited) = (ending.or(Some(Ending::Exited(code))), true)
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
            let now = started.elapsed();
            match &group {
                Some(running) if ending.is_none() && (now > deadline || cancelled) => {
                    ending = Some(if cancelled { Ending::Interrupted } else { Ending::TimedOut });
                    running.signal(stop_signal);
                    deadline = now + GRACE;
                }
                Some(_) if exited || now > deadline => (group, deadline) = (None, now + DRAIN),
                None if now > deadline => break,
                _ => {}
            }
        }
        let (ending, truncated) = (ending.unwrap_or(Ending::Interrupted), capture.dropped > 0);
        Ok(Finished { ending, truncated, output: capture.into_text(), elapsed: started.elapsed() })
    }
}

fn forward(mut pipe: impl Read, sender: &SyncSender<Message>) {
    let mut buffer = vec![0; 64 << 10];
    while let Ok(length @ 1..) = pipe.read(&mut buffer)
        && sender.send(Message::Output(buffer[..length].to_vec())).is_ok()
    {}
}

#[cfg(test)]
mod tests {
    use super::*;

    fn job(script: &str) -> Job {
        Job::shell(script, Path::new("/"), Duration::from_secs(60))
    }

    #[test]
    fn both_streams_arrive_in_order_with_the_exit_code() {
        let mut lines = Vec::new();
        let job = job("cat; echo b >&2; printf c; exit 3").input("a\n");
        let finished = job
            .run_by_line(|line| {
                lines.push(line.to_owned());
                ControlFlow::Continue(())
            })
            .unwrap();
        assert_eq!((finished.ending, finished.output.as_str()), (Ending::Exited(3), "a\nb\nc"));
        assert_eq!(lines, ["a", "b", "c"]);
    }

    #[test]
    fn a_timeout_kills_the_whole_group_even_if_it_ignores_sigterm() {
        let (held, holder) = io::pipe().unwrap();
        let group = Group::new().unwrap();
        let mut command = Command::new("/bin/sh");
        command.args(["-c", "trap '' TERM; sleep 600 & wait"]).stdout(holder);
        let mut child = group.spawn(command).unwrap();
        drop(group);
        child.wait().unwrap();
        // The pipe closes only once the grandchild is dead too.
        assert_eq!(io::read_to_string(held).unwrap(), "");

        let stubborn =
            Job::shell("trap '' TERM; sleep 600", Path::new("/"), Duration::from_millis(200));
        assert_eq!(stubborn.run().unwrap().ending, Ending::TimedOut);
    }

    #[test]
    fn a_reader_can_cancel_the_job_and_still_hear_its_last_words() {
        let job = job("trap 'echo bye; exit' INT; echo go; while :; do sleep 1; done")
            .stopped_by_sigint();
        let finished = job.run_by_line(|_| ControlFlow::Break(())).unwrap();
        assert_eq!((finished.ending, finished.output.as_str()), (Ending::Interrupted, "go\nbye\n"));
    }

    #[test]
    fn a_background_child_does_not_hold_the_job_open() {
        assert_eq!(job("sleep 600 & echo done").run().unwrap().output, "done\n");
    }

    #[test]
    fn endless_output_keeps_its_start_and_its_end() {
        let finished = job("echo first; head -c 20000000 /dev/zero; echo last").run().unwrap();
        assert!(finished.truncated && finished.output.len() < 17_000_000);
        assert!(finished.output.starts_with("first\n") && finished.output.ends_with("last\n"));
    }
}
