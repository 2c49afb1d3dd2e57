mod proving;
mod view;

use std::path::PathBuf;

use anyhow::Result;
use board::github::{FromIssue, add_issue};
use board::{Board, Holder, Status, Task, Terms};
use config::Globs;
use formats::artifacts::Artifact;

pub use self::view::listing;
use crate::exit::Exit;
use crate::output::{self, Output};

/// Keep a board of tasks that close on proof alone
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tenter task add 'Reject empty names' --verify 'pytest tests/test_names.py'
  tenter task claim               take the first task that is ready
  tenter task red names           the verifier must fail before the work
  tenter task prove names         and pass after it, with the project's checks
  tenter task done names --commit

TASK is an id, the start of one, or words from the title.")]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

impl Args {
    pub fn runs_commands(&self) -> bool {
        matches!(self.action, Action::Red(_) | Action::Prove { .. } | Action::Done(_))
    }
}

#[derive(clap::Subcommand)]
enum Action {
    /// Add a task, and print its id
    #[command(after_help = "\
Examples:
  tenter task add 'Reject empty names' --verify 'pytest tests/test_names.py'
  tenter task add 'Sort by name'      `tenter work` has the tester supply a verifier
  tenter task add --issue 12
  tenter task add 'Show the error' --verify 'npm test -- form' \
    --after 'empty names' --non-goals 'No redesign.'")]
    Add {
        #[arg(required_unless_present = "issue")]
        title: Option<String>,
        /// Quote this GitHub issue, read through `gh`; it also gives the title, if you give none
        #[arg(long, value_name = "NUMBER|URL")]
        issue: Option<String>,
        #[command(flatten)]
        terms: TermArgs,
        #[command(flatten)]
        contract: Contract,
    },
    /// Add every task of a planner's plan, and print their ids
    #[command(after_help = "Examples:\n  tenter task import\n  tenter task import docs/plan.md")]
    Import {
        /// [default: .agent-workspace/plan.md]
        plan: Option<PathBuf>,
    },
    /// Change a task's verifier, dependencies, priority, paths or docs
    #[command(after_help = "Examples:\n  tenter task edit form --priority 1\n  \
            tenter task edit form --after ''")]
    #[command(mut_group("TermArgs", |terms| terms.required(true)))]
    Edit {
        task: String,
        #[command(flatten)]
        terms: TermArgs,
    },
    /// List the tasks, in the order in which they would be taken
    #[command(
        after_help = "Examples:\n  tenter task list\n  tenter task list --status open,parked --json"
    )]
    List {
        /// Only tasks that are in one of these states
        #[arg(long, value_delimiter = ',', ignore_case = true, value_parser = view::STATUSES)]
        status: Vec<String>,
    },
    /// Show a task in full
    #[command(
        after_help = "Examples:\n  tenter task show k3x9\n  tenter task show 'empty names' --json"
    )]
    Show { task: String },
    /// Name the first task that is open, unblocked and unclaimed; exit 1 if there is none
    #[command(after_help = "Examples:\n  tenter task next\n  tenter task next --json")]
    Next,
    /// Take a task, so that nobody else does; exit 1 if it is taken or none is ready
    #[command(after_help = "Examples:\n  tenter task claim\n  tenter task claim k3x9 --pid $$")]
    Claim {
        /// [default: the next one]
        task: Option<String>,
        /// The process that the claim lives and dies with [default: the Claude Code session, or
        /// else your shell]
        #[arg(long)]
        pid: Option<u32>,
    },
    /// Give a claimed task back
    #[command(after_help = "Example:\n  tenter task release k3x9")]
    Release { task: String },
    /// Add a note to a task
    #[command(
        after_help = "Example:\n  tenter task note k3x9 'The old API must keep working until June.'"
    )]
    Note {
        task: String,
        #[arg(allow_hyphen_values = true)]
        text: String,
    },
    /// Answer a parked task's question, so that `tenter work` goes on from the work that it has
    #[command(after_help = "Example:\n  tenter task answer k3x9 'Round half to even.'")]
    Answer {
        task: String,
        #[arg(allow_hyphen_values = true)]
        text: String,
    },
    /// Run the verifier before the work; exit 1 unless it fails
    #[command(after_help = "Example:\n  tenter task red k3x9")]
    Red(proving::Red),
    /// Run the verifier and the project's checks, and record the result for these very files
    #[command(after_help = "Example:\n  tenter task prove k3x9")]
    Prove { task: String },
    /// Close a task that was red and is freshly proven
    #[command(after_help = "Examples:\n  tenter task done k3x9 --commit\n  \
            tenter task done k3x9 --override 'Tried on a phone.'")]
    Done(proving::Done),
    /// Merge the branch on which a finished task waits, although its file is not committed
    #[command(after_help = "Example:\n  tenter task merge k3x9")]
    Merge { task: String },
    /// Set a task aside for a person; the tasks after it keep waiting
    #[command(after_help = "Example:\n  tenter task park k3x9 'Needs a staging key.'")]
    Park {
        #[command(flatten)]
        args: Reasoned,
        /// Also save what changed since its claim or red as a patch, and take that out of the
        /// working tree
        #[arg(long)]
        shelve: bool,
    },
    /// Close a task that will not be done; the tasks after it go ahead
    #[command(after_help = "Example:\n  tenter task drop k3x9 'Fixed upstream.'")]
    Drop(Reasoned),
    /// Put a parked, dropped or done task back on the board
    #[command(after_help = "Example:\n  tenter task reopen k3x9 'The key is in place.'")]
    Reopen(Reasoned),
}

#[derive(clap::Args)]
struct TermArgs {
    /// A shell command that fails until the task is done; it runs in the project's folder
    #[arg(long, value_name = "COMMAND")]
    verify: Option<String>,
    /// A task that must be closed first; repeat it for more
    #[arg(long, value_name = "TASK", value_delimiter = ',')]
    after: Option<Vec<String>>,
    /// 0 (first) to 9, or high, normal or low [default: 3]
    #[arg(long, value_parser = board::priority)]
    priority: Option<u8>,
    /// A file, folder or pattern that the task is meant to change; repeat it for more
    #[arg(long = "path", value_name = "PATTERN", value_parser = pattern)]
    paths: Option<Vec<String>>,
    /// A design document to read first; repeat it for more
    #[arg(long = "doc", value_name = "PATH")]
    docs: Option<Vec<String>>,
}

fn pattern(typed: &str) -> Result<String, String> {
    Globs::new((!typed.trim().is_empty()).then_some(typed)).map(|_| typed.into())
}

#[derive(clap::Args)]
struct Contract {
    /// What is wrong or missing
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    problem: Option<String>,
    /// What to do about it
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    actions: Option<String>,
    /// The names and signatures that others will rely on
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    interfaces: Option<String>,
    /// What to leave alone
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    non_goals: Option<String>,
}

#[derive(clap::Args)]
struct Reasoned {
    task: String,
    /// Recorded as a note
    reason: Option<String>,
}

pub fn run(args: Args, out: &Output) -> Result<Exit> {
    let board = &board(out)?;
    match args.action {
        Action::Add { title, issue: Some(issue), terms, contract } => {
            let FromIssue { task, warnings } =
                add_issue(board, &issue, title.as_deref(), &contract.markdown(), terms.into())?;
            warnings.iter().for_each(|warning| output::warn(warning));
            view::report(board, &task, out, &task.id)
        }
        Action::Add { title, issue: None, terms, contract } => {
            let task = board.add(&title.unwrap_or_default(), &contract.markdown(), terms.into())?;
            view::report(board, &task, out, &task.id)
        }
        Action::Import { plan } => import(board, plan, out),
        Action::Edit { task, terms } => {
            let task = board.amend(&board.find(&task)?.id, terms.into())?;
            view::report(board, &task, out, &format!("Changed {}", task.label()))
        }
        Action::List { status } => view::list(board, &status, out),
        Action::Show { task } => view::show(board, &board.find(&task)?, out),
        Action::Next => view::next(board, out),
        Action::Claim { task, pid } => {
            claim(board, task, &pid.map_or_else(Holder::caller, Holder::worker), out)
        }
        Action::Release { task } => {
            let task = board.find(&task)?;
            let claim = board.claims.release(&task.id)?;
            view::report(
                board,
                &task,
                out,
                &format!("Released {}, which was {claim}", task.label()),
            )
        }
        Action::Note { task, text } => {
            let task = board.note(&board.find(&task)?.id, &board.author(), &text)?;
            view::report(board, &task, out, &format!("Noted on {}", task.label()))
        }
        Action::Answer { task, text } => {
            let task = board.answer(&board.find(&task)?.id, &text)?;
            let id = text::quote(&task.id);
            let line = format!("Answered {}\n`tenter work {id}` goes on.", task.label());
            view::report(board, &task, out, &line)
        }
        Action::Red(args) => proving::red(board, &args, out),
        Action::Prove { task } => proving::prove(board, &task, out),
        Action::Done(args) => proving::done(board, args, out),
        Action::Merge { task } => {
            // Ctrl-C ends git alone, so that the task's file is put back.
            process::catch_interrupts()?;
            let task = board.find(&task)?;
            for copy in board::work::merge(board, &task)? {
                output::warn(&format!("your edits since the claim are in {}", copy.display()));
            }
            view::report(board, &task, out, &format!("Merged {}", task.label()))
        }
        Action::Park { mut args, shelve } => {
            if shelve && let Some(saved) = board.shelve(&board.find(&args.task)?)? {
                out.line(&saved);
                args.reason = Some(format!("{}\n{saved}", args.reason.unwrap_or_default()));
            }
            args.mark(board, Status::Parked, out)
        }
        Action::Drop(args) => args.mark(board, Status::Dropped, out),
        Action::Reopen(args) => args.mark(board, Status::Open, out),
    }
}

pub fn board(out: &Output) -> Result<Board> {
    Ok(Board::of(&crate::here::project_or_detected(out)?))
}

fn import(board: &Board, plan: Option<PathBuf>, out: &Output) -> Result<Exit> {
    let plan = plan.unwrap_or_else(|| board.project.state.path(Artifact::Plan.file()));
    let tasks = board::import(board, &plan)?;
    let listing = board.list()?;
    out.data(&tasks.iter().map(|(task, _)| view::View::of(&listing, task)).collect::<Vec<_>>());
    for (task, is_new) in &tasks {
        out.line(task.label() + if *is_new { "" } else { " (already on the board)" });
    }
    Ok(Exit::Success)
}

fn claim(board: &Board, query: Option<String>, holder: &Holder, out: &Output) -> Result<Exit> {
    let task = match query {
        Some(query) => {
            let task = board.find(&query)?;
            if let Some(old) = board.claim(&task, holder)? {
                output::warn(&format!("took over {}: it was {old}, which has ended", task.id));
            }
            task
        }
        None => {
            let listing = view::listing(board)?;
            let Some(task) = board.claim_next(&listing, holder)? else {
                return view::none_ready(board, out);
            };
            task
        }
    };

    view::report(board, &task, out, &task.label())
}

impl Reasoned {
    fn mark(self, board: &Board, status: Status, out: &Output) -> Result<Exit> {
        let Task { id, .. } = board.find(&self.task)?;
        let task = board.mark(&id, status, &board.author(), &self.reason.unwrap_or_default())?;
        view::report(board, &task, out, &format!("{} is {status}", task.label()))
    }
}

impl Contract {
    fn markdown(self) -> String {
        let [problem, actions, interfaces, non_goals] =
            &[self.problem, self.actions, self.interfaces, self.non_goals]
                .map(Option::unwrap_or_default);
        board::contract([
            ("Problem", problem),
            ("Actions", actions),
            ("Interfaces", interfaces),
            ("Non-goals", non_goals),
        ])
    }
}

impl From<TermArgs> for Terms {
    fn from(TermArgs { verify, after, priority, paths, docs }: TermArgs) -> Self {
        // An empty value clears a list.
        let filled =
            |items: Vec<String>| items.into_iter().filter(|item| !item.trim().is_empty()).collect();
        Self {
            verify,
            priority,
            after: after.map(filled),
            paths: paths.map(filled),
            docs: docs.map(filled),
            origin: None,
        }
    }
}
