//! Running processes side by side, and watching each to its end.

use std::io::Write;
use std::ops::ControlFlow;
use std::sync::mpsc::channel;

use anyhow::Result;
use clients::claude::headless::Transcript;
use process::Finished;
use state::State;

use super::folder::LOG;

pub enum Work {
    Command(process::Job),
    Agent { process: process::Job, files: State },
}

pub enum News {
    Action { action: String, model: String, tokens: u64 },
    Ended(Result<Finished>),
}

/// `hear` gets each piece of news on this thread, with the place of its work in `batch`. It gets
/// all of them even after an error, and the first error is returned.
pub fn run(batch: Vec<Work>, mut hear: impl FnMut(usize, News) -> Result<()>) -> Result<()> {
    let (sender, receiver) = channel();
    std::thread::scope(|scope| {
        for (at, work) in batch.into_iter().enumerate() {
            let sender = sender.clone();
            scope.spawn(move || {
                let tell = |news| drop(sender.send((at, news)));
                tell(News::Ended(watch(work, tell)));
            });
        }
        drop(sender);
        let mut result = Ok(());
        for (at, news) in receiver {
            result = result.and(hear(at, news));
        }
        result
    })
}

/// An agent's stream is logged as it comes, so that it outlives a kill.
fn watch(work: Work, tell: impl Fn(News)) -> Result<Finished> {
    let mut transcript = Transcript::of("");
    tell(action(&transcript));
    let (process, files) = match work {
        Work::Command(process) => return process.run(),
        Work::Agent { process, files } => (process, files),
    };
    files.write(LOG, "")?;
    let mut log = fs_err::OpenOptions::new().append(true).open(files.path(LOG))?;
    let mut logged = Ok(());
    let finished = process.run_by_line(|line| {
        if logged.is_ok() {
            logged = log.write_all(format!("{line}\n").as_bytes());
        }
        transcript.take_in(line);
        tell(action(&transcript));
        if logged.is_err() || transcript.must_be_stopped() {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    });
    logged?;
    finished
}

fn action(transcript: &Transcript) -> News {
    News::Action {
        action: transcript.action.clone(),
        model: transcript.model.clone(),
        tokens: transcript.usage().tokens.total(),
    }
}
