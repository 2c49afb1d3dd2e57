//! Running a task's verifier before the work and after it, and saying what that shows.

use anyhow::{Result, ensure};
use config::{Check, CheckKind};
use done::{Gate, Occasion, OldFailures, Policy, Standing, Start};
use runners::{Class, RecordedRun, Status, TestResult, same_test};
use serde::{Deserialize, Serialize};
use state::time;

use crate::pins::Verifier;
use crate::secrets::Secrets;
use crate::task::{Proof, Red, Task};

const MAX_FAILING: usize = 50;
const MISSING_NAME: &[&str] = &["No module named ", "Cannot find module ", "has no attribute "];
/// How tools say that they were asked for tests that are not there, and that they could not even
/// look.
const NO_TEST: &[&str] = &["no test target named", "directory not found", "no Go files in"];

const NO_START: &[&str] = &[
    "did not match any packages",
    "could not find `Cargo.toml`",
    "go.mod file not found",
    "does not contain main module",
    ": cd: ",
    "unexpected argument '-",
    ": bad option: ",
];

#[derive(Debug, thiserror::Error)]
pub enum NotRed {
    #[error("the verifier is already green: the task is stale, or the check is empty")]
    Green,
    /// A tester can mend this.
    #[error("the verifier matches no test, which is not red: {0}")]
    NoTest(String),
    #[error("the verifier cannot start or finish, which is not red: {0}")]
    CannotRun(String),
}

/// Why a task is not proven, for whoever must act on it.
#[derive(Debug)]
pub struct Unproven {
    pub reason: String,
    /// The environment is at fault, which no edit would mend.
    pub needs_person: bool,
    /// If it is the gate that does not pass.
    pub verdict: Option<Box<done::Verdict>>,
}

#[derive(Debug)]
pub struct Proven {
    pub proof: Proof,
    /// What the gate would have a person know.
    pub remarks: Vec<String>,
}

/// The project just before the work, against which the gate judges it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Baseline {
    pub start: Start,
    /// Other tasks' tests, as a rule. This task may change how they fail, and has not broken them.
    pub failing: Vec<String>,
}

impl Baseline {
    /// Runs the checks, unless they have run on this very tree.
    pub fn take(gate: &Gate) -> Result<Self> {
        let verdict = gate.judge(&Policy::whole_tree())?;
        let results =
            || verdict.checks().iter().flat_map(|check| &check.run).map(|run| &run.result);
        let mut failing: Vec<_> = results()
            .flat_map(|result| &result.failures)
            .map(|failure| failure.id.clone())
            .collect();
        // A test file that does not load fails with all its tests.
        let config = gate.project.config()?;
        let root = &gate.tree.project;
        for file in results().flat_map(|result| &result.build_errors).flat_map(|error| &error.file)
        {
            let path = root.join(file);
            if path.strip_prefix(root).is_ok_and(|inside| config.is_test(&inside.to_string_lossy()))
            {
                let tests =
                    done::tests_in(file, &text::read(&path).ok().flatten().unwrap_or_default());
                failing.extend(tests.into_iter().map(|(name, _)| name).chain([file.clone()]));
            }
        }
        Ok(Self { failing, start: gate.start()? })
    }
}

pub fn verifier_of(task: &Task) -> Check {
    Check::new("verify", CheckKind::Test, &task.script())
}

pub fn run_verifier(gate: &Gate, task: &Task) -> Result<RecordedRun> {
    gate.run(&verifier_of(task))
}

pub fn try_red(gate: &Gate, task: &Task) -> Result<Result<Red, NotRed>> {
    let run = run_verifier(gate, task)?;
    let verifier = Verifier::read(gate, task);
    if let Some(why) = not_red(gate, &verifier, &run) {
        return Ok(Err(why));
    }
    let secrets = Secrets::of(&gate.project.root);
    let failures = run.result.failures.iter().take(MAX_FAILING);
    let failing = failures.map(|failure| secrets.redact(&failure.id)).collect();
    let time = time::now();
    let pins = verifier.pins(&run)?;
    let support = verifier.support(&pins)?;
    Ok(Ok(Red {
        time,
        result: secrets.redact(&summary(&run)),
        verify: task.verify.clone(),
        failing,
        ran: ran(&run),
        recipe: verifier.recipe(),
        pins,
        support,
    }))
}

/// The note that a second red leaves, if it pins something else than the first.
pub fn repinning(gate: &Gate, task: &Task, old: &Red, again: bool) -> Result<Option<String>> {
    if old.verify != task.verify {
        return Ok(Some(format!("red again; the verifier was: {}", old.verify)));
    }
    let changed = text::listing(&Verifier::read(gate, task).loosened(old), 5);
    let advice = "Put it back. If the test was wrong, a person can pin it anew with `--again`";
    ensure!(again || changed.is_empty(), "{changed} changed since the first red. {advice}");
    Ok((!changed.is_empty()).then(|| format!("red again, after changes to {changed}")))
}

fn not_red(gate: &Gate, verifier: &Verifier, run: &RecordedRun) -> Option<NotRed> {
    let result = &run.result;
    let said = text::one_line(&run.last_lines, 300);
    if run.passed() || run.exit_code.is_none() {
        return Some(if run.passed() {
            NotRed::Green
        } else {
            NotRed::CannotRun(format!("it {}", summary(run)))
        });
    }
    let complaints = result
        .build_errors
        .iter()
        .fold(run.last_lines.clone(), |all, error| all + "\n" + &error.message);
    let is_missed = |path: &String| {
        !gate.tree.project.join(path).exists()
            && complaints.contains(path.rsplit('/').next().unwrap_or(path))
    };
    if let Some(path) = verifier.judges().into_iter().find(is_missed) {
        let why = format!("{path} does not exist");
        return Some(if verifier.is_test(&path) {
            NotRed::NoTest(why)
        } else {
            NotRed::CannotRun(why)
        });
    }
    // A name that is imported may be the one that the task is to write, but not one that the
    // command itself starts.
    let missing = MISSING_NAME
        .iter()
        .find_map(|phrase| complaints.split_once(phrase)?.1.split_whitespace().next());
    let missing = missing.map(|name| name.trim_matches(['\'', '"']));
    let is_started = missing.is_some_and(|name| {
        let mut words = verifier.script.commands.iter().flat_map(|command| command.args());
        words.any(|word| {
            word == name
                || !result.runners.is_empty() && format!(".{word}.").contains(&format!(".{name}."))
        })
    });
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| complaints.contains(phrase));
    if result.status == Status::NoTests {
        Some(NotRed::NoTest("no test ran".into()))
    } else if !result.failures.is_empty() {
        None
    } else if says(NO_TEST) || is_started && !result.runners.is_empty() {
        Some(NotRed::NoTest(said))
    } else {
        let is_to_write = missing.is_some() || verifier.unwritten().any(|path| is_missed(&path));
        let lacks = result.class == Some(Class::Environment) && !is_to_write;
        let is_garbled = verifier.script.garbled && run.exit_code == Some(2);
        (lacks || is_started || is_garbled || says(NO_START)).then_some(NotRed::CannotRun(said))
    }
}

/// The verifier, held to its red, and then the gate.
pub fn try_proof(
    gate: &Gate,
    task: &Task,
    baseline: &Baseline,
    corrected: &[done::Correction],
) -> Result<Result<Proven, Unproven>> {
    let unproven =
        |reason: String| Ok(Err(Unproven { reason, needs_person: false, verdict: None }));
    let Some(red) = &task.red else {
        return unproven(format!(
            "it was never red. Before the work, run `tenter task red {}`",
            task.id
        ));
    };
    if red.verify != task.verify {
        return unproven(format!(
            "the verifier has changed since it was red. Put back: {}",
            red.verify
        ));
    }
    let loosened = Verifier::read(gate, task).loosened(red);
    if !loosened.is_empty() {
        let what = text::listing(&loosened, 5);
        return unproven(format!(
            "what was red is pinned, and {what} changed. \
             Put it back, and change the code instead"
        ));
    }
    let secrets = Secrets::of(&gate.project.root);
    let mut run = run_verifier(gate, task)?;
    if let Some(reason) = shortfall(red, &run, &secrets) {
        return unproven(reason);
    }
    let verdict = gate.judge(&Policy {
        occasion: Occasion::Proof(task.id.clone()),
        all_checks: true,
        corrected,
        old_failures: OldFailures::ExcusedWith(&baseline.failing),
        // Its red is its test.
        has_test: true,
        ..Policy::since(&baseline.start)
    })?;
    if verdict.standing() > Standing::RedAsExpected {
        return Ok(Err(Unproven {
            reason: refusal_by_gate(&verdict),
            needs_person: verdict.standing() == Standing::NeedsPerson,
            verdict: Some(Box::new(verdict)),
        }));
    }
    // A formatter among the checks, or anyone else, may have changed the files since the verifier
    // saw them.
    if run.tree.as_deref() != Some(verdict.tree()) {
        run = run_verifier(gate, task)?;
        if let Some(reason) = shortfall(red, &run, &secrets) {
            return unproven(reason);
        }
    }
    let tree = gate.tree.fingerprint_now()?;
    done::journal::note_proof(&gate.project, &task.id, &run, &red.failing, &tree);
    let result = secrets.redact(&format!("{}; gate: {}", summary(&run), verdict.headline()));
    let proof = Proof { time: time::now(), result, seal: task.seal(&tree), tree };
    Ok(Ok(Proven { proof, remarks: verdict.for_person() }))
}

pub fn refusal_by_gate(verdict: &done::Verdict) -> String {
    let headline = verdict.headline();
    format!("the verifier passes, but the gate does not: {headline}\n{}", verdict.for_agent())
}

/// Why a run of the verifier does not answer its red: it fails, or what failed then has not passed
/// now.
fn shortfall(red: &Red, run: &RecordedRun, secrets: &Secrets) -> Option<String> {
    let result = &run.result;
    if !run.passed() {
        let details = Some(result.details(14)).filter(|details| !details.is_empty());
        let details = details.unwrap_or_else(|| run.last_lines.clone());
        return Some(
            format!(
                "the verifier does not pass: {}\n{details}\nLog: {}",
                summary(run),
                run.log.display()
            )
            .replace("\n\n", "\n"),
        );
    }
    let names_passes = result.tests.iter().any(|test| test.outcome == runners::Outcome::Passed);
    let is_silenced = |id: &&String| match outcome_of(result, id, secrets) {
        Some(outcome) => outcome != runners::Outcome::Passed,
        None => names_passes && ran(run) < red.ran || result.status == Status::Unknown,
    };
    let silenced: Vec<_> = red.failing.iter().filter(is_silenced).collect();
    match (red.ran, ran(run)) {
        _ if !silenced.is_empty() => {
            Some(format!("{} was red, and did not run now", text::listing(&silenced, 5)))
        }
        (Some(then), now) if !names_passes && now.unwrap_or(0) < then => Some(format!(
            "{} ran when it was red, and {} now",
            text::count(then as usize, "test"),
            now.unwrap_or(0)
        )),
        _ => None,
    }
}

/// The outcome of the test that a red names. Tests that differ only in a secret have one name there,
/// and pass only if all of them do.
fn outcome_of(result: &TestResult, id: &str, secrets: &Secrets) -> Option<runners::Outcome> {
    if !id.contains(text::MASK) {
        return result.outcome_of(id);
    }
    let named = result.tests.iter().filter(|test| same_test(&secrets.redact(&test.id), id));
    named.map(|test| test.outcome).max_by_key(|outcome| *outcome != runners::Outcome::Passed)
}

fn ran(run: &RecordedRun) -> Option<u32> {
    Some(run.result.passed? + run.result.failed?)
}

fn summary(run: &RecordedRun) -> String {
    match run.exit_code {
        None => format!("was killed after {:.0}s", run.seconds),
        Some(_) if !run.result.runners.is_empty() || run.result.status == Status::NoTests => {
            run.result.headline()
        }
        Some(0) if run.passed() => "passed with exit code 0".into(),
        Some(code) => format!("failed with exit code {code}"),
    }
}
