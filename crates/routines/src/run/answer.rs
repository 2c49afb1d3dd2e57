//! An agent's answer: held against the facts, then written as its role's hand-over file.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;
use formats::artifacts::{
    Artifact, Changes, FileChange, Finding, Plan, Review, Verdict, Wrong, path_in,
};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::brief::Brief;
use super::checks::file_name;
use super::folder::{OUTPUT, RunFolder};
use super::history::History;
use super::job::Job;
use super::results::Results;
use crate::healing::{Class, Failure};
use crate::routine::Step;

/// In `changes.json`, for a file that the answer left out.
const NOT_DESCRIBED: &str = "Not described.";
/// Where a finding may place what is missing.
const LINES_PAST_THE_END: usize = 2;

/// The numbers of the changed lines, by file.
type Lines = BTreeMap<String, BTreeSet<usize>>;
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
        match (artifact, &self.results.review) {
            (Artifact::Review, Some(review)) => self.failure_in(review),
            _ => Ok(None),
        }
    }

    /// The file tells of the whole run so far, while each answer tells of one job. The diff says
    /// which files changed, so a list that is slightly off is put right and not sent back.
    fn accept_changes(&mut self, job: &Job, answer: &Value) -> Result<Page> {
        let new: Changes = match read(answer) {
            Ok(changes) => changes,
            Err(mistake) => return Ok(Err(mistake)),
        };
        let changed = self.history.changed()?;
        let root = &self.history.tree().project;
        let has_changed = |file: &FileChange| changed.iter().any(|path| path == file.path_in(root));
        let claims_in_vain = !new.files.is_empty() && !new.files.iter().any(has_changed);
        if claims_in_vain && job.product.changed.is_empty() {
            let listed: Vec<_> = new.files.iter().map(|file| &file.path).collect();
            return Ok(Err(format!(
                "it lists {}, but no file changed",
                text::listing(&listed, 20)
            )));
        }
        let all = &mut self.results.changes;
        all.files
            .retain(|old| new.files.iter().all(|file| file.path_in(root) != old.path_in(root)));
        all.files.extend(new.files);
        for path in self.history.named_since(job.mark.unwrap_or(0)) {
            if all.files.iter().all(|file| file.path_in(root) != path) {
                all.files.push(FileChange { path: path.into(), change: NOT_DESCRIBED.into() });
            }
        }
        all.files.retain(has_changed);
        all.summary = new.summary;
        Ok(Ok(format!("{:#}\n", json!(all))))
    }

    /// A fault of a change may show anywhere: beside it, in a caller, or in a test that is missing.
    /// Only a place that does not exist is sent back.
    fn accept_review(&mut self, answer: &Value) -> Result<Page> {
        let mut review: Review = match read(answer) {
            Ok(review) => review,
            Err(mistake) => return Ok(Err(mistake)),
        };
        if review.verdict == Verdict::Fail {
            review.wrong.get_or_insert(Wrong::Code);
        }
        let in_diff =
            if review.findings.is_empty() { BTreeMap::new() } else { self.history.diff()?.lines };
        let root = &self.history.tree().project;
        let mut nowhere = Vec::new();
        for finding in &mut review.findings {
            finding.file = file_meant(path_in(&finding.file, root), root, &in_diff).into();
            if !self.has_place(finding, &in_diff) {
                nowhere.push(format!("{}:{}", finding.file, finding.line));
            }
        }
        if !nowhere.is_empty() {
            return Ok(Err(format!(
                "there is no {}; cite the changed line that is nearest to the fault",
                text::listing(&nowhere, 20)
            )));
        }
        Ok(review.check().map(|()| {
            let page = review.to_string();
            self.results.keep_review(review);
            page
        }))
    }

    fn has_place(&self, finding: &Finding, in_diff: &Lines) -> bool {
        let Finding { file, line, .. } = finding;
        let path = self.history.tree().project.join(file);
        let length = text::read(&path).ok().flatten().map_or(0, |source| source.lines().count());
        let is_in_file = path.exists() && *line <= length + LINES_PAST_THE_END;
        let is_missing_test = !path.exists() && self.brief.config.is_test(file);
        is_in_file || is_missing_test || in_diff.get(file).is_some_and(|lines| lines.contains(line))
    }

    /// Of a review that says FAIL.
    fn failure_in(&self, review: &Review) -> Result<Option<Failure>> {
        if review.verdict != Verdict::Fail {
            return Ok(None);
        }
        let findings = review.findings.iter();
        let problems: Vec<_> =
            findings.map(|finding| format!("{}: {}", finding.file, finding.problem)).collect();
        let is_about_findings = !problems.is_empty() && review.wrong != Some(Wrong::Request);
        let gist = if is_about_findings { problems.join(" ") } else { review.reasoning.clone() };
        let failure = Failure::new(Class::Review, format!("The review says FAIL. {gist}"));
        let text = review.to_string();
        let mut files = self.history.changed()?;
        files.retain(|file| text.contains(file_name(file)));
        files.extend(review.findings.iter().map(|finding| finding.file.clone()));
        Ok(Some(Failure { text, wrong: review.wrong, files, ..failure }))
    }
}

/// The one file of the diff whose path ends as `cited` does, or the other way round, as with
/// `b/src/cart.py` or `cart.py`. Otherwise `cited` itself.
fn file_meant<'a>(cited: &'a str, root: &Path, in_diff: &'a Lines) -> &'a str {
    let is_alike =
        |path: &&String| Path::new(path).ends_with(cited) || Path::new(cited).ends_with(path);
    match in_diff.keys().filter(is_alike).collect::<Vec<_>>()[..] {
        [path] if !root.join(cited).exists() => path,
        _ => cited,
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
