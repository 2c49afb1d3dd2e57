//! The progress of a run, on stderr: a live line for each step on a terminal, and plain lines
//! elsewhere.

use std::cell::RefCell;
use std::collections::HashMap;
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};
use routines::{Progress, StepState};
use state::time;

use crate::output::{self, Tone};

const LINE: &str = "{spinner}    {prefix} {elapsed} {wide_msg}";

#[derive(Default)]
pub struct Live {
    lines: MultiProgress,
    /// Each with the action that it last showed.
    running: RefCell<HashMap<String, (ProgressBar, String)>>,
}

impl Live {
    pub fn show(&self, progress: &Progress) {
        let Progress { id, step, role, action, elapsed, tokens, cost, dollars, state } = progress;
        let who = text::one_line(&format!("{step} ({role})"), 80);
        let tokens = if *tokens > 0 { format!("{tokens} tokens, ") } else { String::new() };
        let about = if *state == StepState::Running { "~" } else { "" };
        let cost = if *cost > 0.0 { format!("{about}${cost:.2}, ") } else { String::new() };
        let what = format!("[{tokens}{cost}run ${dollars:.2}] {}", text::one_line(action, 300));
        let plain = format!("{who} {} {what}", time::brief(*elapsed));
        let mut running = self.running.borrow_mut();
        let ending = match state {
            StepState::Running => None,
            StepState::Waiting => Some((Tone::Warning, "wait")),
            StepState::Succeeded => Some((Tone::Good, "ok  ")),
            StepState::Failed => Some((Tone::Bad, "FAIL")),
        };
        if let Some((tone, label)) = ending {
            running.remove(id).inspect(|(line, _)| line.finish_and_clear());
            return self.lines.suspend(|| output::aside(tone, label, &plain));
        }
        let (line, shown) =
            running.entry(id.clone()).or_insert_with(|| (self.add_line(who), String::new()));
        line.set_message(what);
        if self.lines.is_hidden()
            && action != shown
            && !["", "thinking", "answering"].contains(&action.as_str())
        {
            output::aside(Tone::Warning, "    ", &plain);
        }
        shown.clone_from(action);
    }

    fn add_line(&self, who: String) -> ProgressBar {
        let style =
            ProgressStyle::with_template(LINE).unwrap_or_else(|_| ProgressStyle::default_spinner());
        let line = ProgressBar::new_spinner()
            .with_style(style)
            .with_prefix(who)
            .with_finish(ProgressFinish::AndClear);
        let line = self.lines.add(line);
        if !self.lines.is_hidden() {
            line.enable_steady_tick(Duration::from_millis(120));
        }
        line
    }
}
