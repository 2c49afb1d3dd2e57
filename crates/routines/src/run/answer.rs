//! An agent's answer: held against the facts, then written as its role's hand-over file.

use anyhow::Result;
use formats::artifacts::{Artifact, Changes, Plan, Review, Verdict, path_in};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::brief::Brief;
use super::folder::{OUTPUT, RunFolder};
use super::history::History;
use super::job::Job;
use super::results::Results;
use crate::healing::{Class, Failure};
use crate::routine::Step;

/// The hand-over's text, or what is wrong with the answer.
type Page = Result<String, String>;

/// The gist of an answer, in a line.
pub fn summary(answer: &Value) -> String {
    let fields = ["verdict", "summary", "fix", "why", "goal", "reasoning"];
    let said: Vec<_> = fields.into_iter().filter_map(|field| answer[field].as_str()).collect();
    if said.is_empty() { "done".into() } else { text::one_line(&said.join(": "), 200) }
}

pub struct Answers<'a> {
    pub brief: &'a Brief,
    pub folder: &'a RunFolder,
    pub history: &'a History,
    pub results: &'a mut Results,
}

impl Answers<'_> {
    pub fn accept(&mut self, step: &Step, job: &mut Job, answer: Value) -> Result<Option<Failure>> {
        self.folder.step(&job.product.folder).write(OUTPUT, format!("{answer:#}\n"))?;
        job.product.answer = answer.clone();
        let Some(artifact) = self.brief.hands_over(step) else {
            return Ok(None);
        };
        let page = match artifact {
            Artifact::Plan => accept_plan(job, &answer),
            Artifact::Changes => self.accept_changes(job, &answer)?,
            Artifact::Review => self.accept_review(&answer)?,
        };
        job.product.page = match page {
            Ok(page) => page,
            Err(mistake) => {
                let complaint = format!("The answer does not fit: {}", text::sentence(mistake));
                let text = format!("{complaint}\n\nIt was: {answer}");
                return Ok(Some(Failure { text, ..Failure::new(Class::Answer, complaint) }));
            }
        };
        for state in [&self.brief.project.state, &self.folder.files] {
            state.write(artifact.file(), &job.product.page)?;
        }
        Ok(match (artifact, &self.results.review) {
            (Artifact::Review, Some(review)) => failure_in(review),
            _ => None,
        })
    }

    /// The file tells of the whole run so far, while each answer tells of one job.
    fn accept_changes(&mut self, job: &Job, answer: &Value) -> Result<Page> {
        let changed = self.history.changed()?;
        let changed: Vec<_> = changed.iter().map(String::as_str).collect();
        let named = self.history.named_since(job.mark.unwrap_or(0));
        let mut wrote: Vec<_> = job.product.changed.iter().map(String::as_str).collect();
        wrote.retain(|path| named.contains(path));
        // A file that this job put back as it was has changed too.
        let may_list = [&changed[..], &wrote].concat();
        let root = &self.history.tree().project;
        let new = read(answer)
            .and_then(|changes: Changes| changes.check(root, &wrote, &may_list).map(|()| changes));
        Ok(new.map(|new| {
            let all = &mut self.results.changes;
            all.files
                .retain(|old| new.files.iter().all(|file| file.path_in(root) != old.path_in(root)));
            all.files.extend(new.files);
            all.files.retain(|file| changed.contains(&file.path_in(root)));
            all.summary = new.summary;
            format!("{:#}\n", json!(all))
        }))
    }

    fn accept_review(&mut self, answer: &Value) -> Result<Page> {
        let mut review: Review = match read(answer) {
            Ok(review) => review,
            Err(mistake) => return Ok(Err(mistake)),
        };
        let lines = if review.findings.is_empty() {
            Default::default()
        } else {
            self.history.diff()?.lines
        };
        let mut uncited = Vec::new();
        for finding in &mut review.findings {
            finding.file = path_in(&finding.file, &self.history.tree().project).into();
            if !lines.get(&finding.file).is_some_and(|lines| lines.contains(&finding.line)) {
                uncited.push(format!("{}:{}", finding.file, finding.line));
            }
        }
        if !uncited.is_empty() {
            return Ok(Err(format!(
                "each finding must cite a changed line of the diff, unlike {}",
                text::listing(&uncited, 20)
            )));
        }
        Ok(review.check().map(|()| self.results.review.insert(review).to_string()))
    }
}

fn read<T: DeserializeOwned>(answer: &Value) -> Result<T, String> {
    T::deserialize(answer).map_err(|error| error.to_string())
}

fn accept_plan(job: &mut Job, answer: &Value) -> Page {
    let plan: Plan = read(answer)?;
    // With every optional field filled in, for the templates.
    job.product.answer = json!(plan);
    plan.check()?;
    Ok(plan.to_string())
}

fn failure_in(review: &Review) -> Option<Failure> {
    if review.verdict != Verdict::Fail {
        return None;
    }
    let findings = review.findings.iter();
    let problems: Vec<_> =
        findings.map(|finding| format!("{}: {}", finding.file, finding.problem)).collect();
    let gist = if problems.is_empty() { review.reasoning.clone() } else { problems.join(" ") };
    let failure = Failure::new(Class::Review, format!("The review says FAIL. {gist}"));
    Some(Failure { text: review.to_string(), wrong: review.wrong, ..failure })
}
