//! Running a found check once, to mend or demote it before any agent is held to it.
//!
//! It runs through the gate, as under `tenter check`, so what fails now is on record as old.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use config::{Check, CheckKind, Config, Span, When};
use done::OnDemand;
use process::Job;
use project::Project;
use runners::{Class, RecordedRun, Status};
use state::{Notices, time};
use timeline::{Actor, Call, Name, Purpose, Tree};

use super::mend;
use super::rewrites::Rewrites;
use crate::detect::{Demotion, Found};

const SETUP_TIME: Duration = Duration::from_secs(20 * 60);
/// Their first run builds everything, and says little about the next.
const BUILD_TOOLS: &str = "cargo go gradle gradlew mvn mvnw dotnet swift cmake sbt bazel mix make";
/// What tools say, in lower case, when they give up before they have judged the code.
const GIVING_UP: [&str; 14] = [
    "errors prevented further checking",
    "oops! something went wrong",
    "no rule to make target",
    "missing script",
    "unrecognized argument",
    "unrecognized option",
    "unexpected argument",
    "unknown option",
    "unknown flag",
    "no such command",
    "usage: ",
    "internalerror>",
    "ruff failed",
    "can't load config",
];

pub struct Trials {
    project: Project,
    tree: Tree,
    /// The project's settings, whose checks each trial replaces.
    config: Config,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// With the count of its tests, if it has any.
    Passed(String),
    /// It works, and finds fault with the code as it is.
    Red(String),
    CannotStart(String),
    Aborts(String),
    /// The files, which are put back.
    Rewrites(String),
    /// It was still running when a stop's time was up.
    Slow(Duration),
}

pub struct Report {
    pub outcome: Outcome,
    /// If the check was mended, how it fared as it was found.
    pub unmended: Option<Outcome>,
}

impl Outcome {
    pub fn works(&self) -> bool {
        matches!(self, Self::Passed(_) | Self::Red(_))
    }

    pub fn demotion(&self) -> Option<Demotion> {
        match self {
            Self::Passed(_) | Self::Red(_) => None,
            Self::Slow(_) => Some(Demotion::TasksOnly(self.reason())),
            _ => Some(Demotion::Off(self.reason())),
        }
    }

    /// A clause: `it rewrites a.py`.
    pub fn reason(&self) -> String {
        match self {
            Self::Passed(words) | Self::Red(words) => words.clone(),
            Self::CannotStart(why) => format!("it cannot start ({why})"),
            Self::Aborts(why) => format!("it aborts ({why})"),
            Self::Rewrites(files) => format!("it rewrites {files}"),
            Self::Slow(limit) => format!("it takes over {}", time::brief(*limit)),
        }
    }
}

/// Why this check must not be tried on a general yes.
pub fn needs_own_yes(as_found: &Found, root: &Path) -> Option<String> {
    if let Some(Demotion::Off(why) | Demotion::TasksOnly(why)) = &as_found.demotion {
        return Some(why.clone());
    }
    let check = &as_found.check;
    if !matches!(check.kind, CheckKind::Test | CheckKind::Other) {
        return None;
    }
    runners::needs(&check.run, &root.join(&check.cwd)).map(|need| format!("it needs {need}"))
}

impl Trials {
    pub fn new(root: &Path, notices: &Notices) -> Result<Self> {
        process::catch_interrupts()?;
        let project = Project::at(root, notices);
        let config = project.config()?.clone();
        Ok(Self { tree: Tree::open(root, notices)?, project, config })
    }

    /// Tries the check, and other forms of it if that goes wrong. The first form that works
    /// replaces it. `on_run` hears of each command as it starts.
    pub fn mend(&self, found: &mut Found, on_run: impl Fn(&str)) -> Result<Report> {
        on_run(&found.check.run);
        let outcome = self.outcome(&found.check)?;
        let run = &found.check.run;
        let forms = match outcome {
            Outcome::CannotStart(_) => {
                mend::started_otherwise(run, &self.project.root.join(&found.check.cwd))
            }
            Outcome::Aborts(_) => mend::narrower(run),
            Outcome::Rewrites(_) => mend::only_reporting(run),
            _ => Vec::new(),
        };
        for form in forms {
            on_run(&form);
            let check = Check { run: form, ..found.check.clone() };
            let mended = self.outcome(&check)?;
            if mended.works() {
                found.origin += &format!("; mended, since as `{run}` {}", outcome.reason());
                found.check = check;
                return Ok(Report { outcome: mended, unmended: Some(outcome) });
            }
        }
        Ok(Report { outcome, unmended: None })
    }

    /// Installs the project's dependencies.
    pub fn set_up(&self, command: &str) -> Result<()> {
        let call = Call::own(&format!("`{command}`"), Purpose::Check, Actor::default());
        let job = Job::shell(command, &self.project.root, SETUP_TIME);
        let (finished, _) = self.tree.watch(&call, || job.run())?;
        self.tell_of_leftovers(&Rewrites::put_back(&self.tree, call.time)?);
        finished?.output_of_success().map(drop)
    }

    fn outcome(&self, check: &Check) -> Result<Outcome> {
        let (mut run, first) = self.run(check)?;
        if !first.names.is_empty() {
            // The person may have saved a file meanwhile. The check's part happens again.
            let second = self.run(check).inspect_err(|_| self.tell_of_way_back(&first));
            let (second_run, second) = second?;
            let saved = first.give_back_all_but(&second, &self.tree)?;
            let only_second = second.give_back_all_but(&first, &self.tree)?;
            let rewritten: Vec<_> = first.names.intersection(&second.names).cloned().collect();
            if !rewritten.is_empty() {
                self.tell_of_way_back(&first);
                return Ok(Outcome::Rewrites(listing(&rewritten)));
            }
            self.project.notices.add(format!(
                "{} changed during a trial but not in a second one, and is left as it is",
                listing(&[saved, only_second].concat())
            ));
            run = second_run;
        }
        if run.exit_code.is_none() && self.builds(check) {
            run = self.run(check)?.0;
        }
        Ok(judge(check, &run, self.config.done.budget()))
    }

    /// Whatever becomes of the run, what it rewrote is put back.
    fn run(&self, check: &Check) -> Result<(RecordedRun, Rewrites)> {
        let timeout = Some(Span(self.config.done.budget()));
        let checks = vec![Check { timeout, when: When::Stop, ..check.clone() }];
        // What the gate says about a check that rewrites is for one that stays.
        let aside = Notices::default();
        let project = Project::at(&self.project.root, &aside)
            .with_config(Config { checks, ..self.config.clone() });
        self.tree.snapshot().context("cannot keep a copy of your files")?;
        let began = time::now();
        let verdict = OnDemand::try_out(&project);
        let rewrites = Rewrites::put_back(&self.tree, began)?;
        self.tell_of_leftovers(&rewrites);
        if rewrites.names.is_empty() {
            aside.take().into_iter().for_each(|notice| self.project.notices.add(notice));
        }
        if process::interrupted() {
            self.tell_of_way_back(&rewrites);
        }
        let run = verdict?.checks().iter().find_map(|checked| checked.run.clone());
        ensure!(!process::interrupted(), "interrupted");
        Ok((run.context("the check did not run")?, rewrites))
    }

    fn builds(&self, check: &Check) -> bool {
        let script = shell::read(&check.run, &self.project.root.join(&check.cwd));
        script.commands.iter().any(|command| text::listed(BUILD_TOOLS, command.program()))
    }

    fn tell_of_way_back(&self, rewrites: &Rewrites) {
        if let Some(id) = &rewrites.undo {
            self.project.notices.add(format!(
                "what a trial changed in {} is put back. If you saved an edit there meanwhile, \
                 `tenter undo {id}` has it",
                listing(&Vec::from_iter(rewrites.names.iter().cloned()))
            ));
        }
    }

    fn tell_of_leftovers(&self, rewrites: &Rewrites) {
        if !rewrites.left.is_empty() {
            let files = text::listing(&rewrites.left, 5);
            self.project.notices.add(format!("a trial changed {files}, which cannot be put back"));
        }
        if !rewrites.created.is_empty() {
            self.project.notices.add(format!(
                "a trial left {}, which git does not ignore. Mind that before you commit",
                listing(&rewrites.created)
            ));
        }
    }
}

fn listing(names: &[Name]) -> String {
    text::listing(&Vec::from_iter(names.iter().map(Name::to_string)), 3)
}

fn judge(check: &Check, run: &RecordedRun, limit: Duration) -> Outcome {
    let Some(code) = run.exit_code else { return Outcome::Slow(limit) };
    let result = &run.result;
    if run.passed() {
        let counted = result.status == Status::Passed;
        return Outcome::Passed(if counted { result.headline() } else { "passed".into() });
    }
    let log = text::read(&run.log).ok().flatten().unwrap_or_else(|| run.last_lines.clone());
    let giving_up = log.lines().find(|line| {
        let line = line.to_lowercase();
        GIVING_UP.iter().any(|words| line.contains(words))
    });
    let first_error = result.build_errors.first().map(|error| error.message.as_str());
    let last_words = || {
        let line = giving_up.or(first_error).or(run.last_lines.lines().last());
        line.map_or(format!("exit code {code}"), |line| text::one_line(line, 120))
    };
    let has_run_tests = !result.failures.is_empty() || result.passed.is_some_and(|count| count > 0);
    let has_judged = has_run_tests || !run.diagnostics.is_empty();
    if !has_judged && (matches!(code, 126 | 127) || result.class == Some(Class::Environment)) {
        Outcome::CannotStart(last_words())
    } else if check.kind == CheckKind::Test && result.status == Status::NoTests {
        Outcome::Aborts("no test ran".into())
    } else if has_run_tests {
        Outcome::Red(result.headline())
    } else if giving_up.is_some() && (code > 1 || !has_judged) || is_crash(code) {
        Outcome::Aborts(last_words())
    } else if has_judged {
        Outcome::Red(format!("failed: {}", text::count(run.diagnostics.len(), "finding")))
    } else {
        Outcome::Red(format!("failed: {}", last_words()))
    }
}

/// A shell reports a fatal signal as 128 more than its number.
fn is_crash(code: i32) -> bool {
    (129..160).contains(&code)
}
