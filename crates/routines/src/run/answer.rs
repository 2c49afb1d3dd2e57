//! An agent's answer: held against the facts, then written as its role's hand-over file.

use anyhow::Result;
use formats::artifacts::{Artifact, Changes, Plan, Review, Verdict};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::Run;
use super::prompt::OUTPUT;
use super::record::Job;
use crate::authorship::Author;
use crate::healing::{Class, Failure};
use crate::routine::Step;

/// The hand-over's text, or what is wrong with the answer.
type Page = Result<String, String>;

/// The gist of an answer, in a line.
pub fn summary(answer: &Value) -> String {
    let said = ["verdict", "summary", "fix", "why", "goal", "reasoning"]
        .map(|field| answer[field].as_str());
    let said: Vec<_> = said.into_iter().flatten().collect();
    if said.is_empty() { "done".into() } else { text::one_line(&said.join(": "), 200) }
}

fn read<T: DeserializeOwned>(answer: &Value) -> Result<T, String> {
    T::deserialize(answer).map_err(|error| error.to_string())
}

impl Run {
    pub(super) fn accept(
        &mut self,
        step: &Step,
        job: &mut Job,
        answer: Value,
    ) -> Result<Option<Failure>> {
        self.folder.folder(&job.product.folder).write(OUTPUT, format!("{answer:#}\n"))?;
        job.product.answer = answer.clone();
        let Some(artifact) = self.hands_over(step) else {
            return Ok(None);
        };
        let page = match artifact {
            Artifact::Plan => read(&answer).and_then(|plan: Plan| {
                // With every optional field filled in, for the templates.
                job.product.answer = serde_json::json!(plan);
                plan.check().map(|()| plan.to_string())
            }),
            Artifact::Changes => self.accept_changes(job, &answer)?,
            Artifact::Review => self.accept_review(&answer)?,
        };
        job.product.page = match page {
            Ok(page) => page,
            Err(mistake) => {
                let text = format!("The answer does not fit: {mistake}.\n\nIt was: {answer}");
                return Ok(Some(Failure {
                    text,
                    ..Failure::new(Class::Answer, format!("The answer does not fit: {mistake}."))
                }));
            }
        };
        for state in [&self.project.state, &self.folder] {
            state.write(artifact.file(), &job.product.page)?;
        }
        let failed = self
            .record
            .review
            .as_ref()
            .filter(|it| artifact == Artifact::Review && it.verdict == Verdict::Fail);
        Ok(failed.map(|review| {
            let problems: Vec<_> =
                review.findings.iter().map(|it| format!("{}: {}", it.file, it.problem)).collect();
            let gist =
                if problems.is_empty() { review.reasoning.clone() } else { problems.join(" ") };
            let failure = Failure::new(Class::Review, format!("The review says FAIL. {gist}"));
            Failure { text: review.to_string(), wrong: review.wrong, ..failure }
        }))
    }

    /// The file tells of the whole run so far, while each answer tells of one job.
    fn accept_changes(&mut self, job: &mut Job, answer: &Value) -> Result<Page> {
        let changed = self.own_changes()?;
        let changed: Vec<_> = changed.iter().map(|change| change.path.as_str()).collect();
        let named = self
            .record
            .ledger
            .paths(job.mark.unwrap_or(0), |by| !matches!(by, Author::Tool | Author::Unknown));
        let wrote: Vec<_> = job
            .product
            .changed
            .iter()
            .map(String::as_str)
            .filter(|path| named.contains(path))
            .collect();
        // A file that this job put back as it was has changed too.
        let may_list = [&changed[..], &wrote].concat();
        let root = &self.tree.project;
        let new = read(answer)
            .and_then(|changes: Changes| changes.check(root, &wrote, &may_list).map(|()| changes));
        Ok(new.map(|new| {
            let all = &mut self.record.changes;
            all.files
                .retain(|old| new.files.iter().all(|file| file.path_in(root) != old.path_in(root)));
            all.files.extend(new.files);
            all.files.retain(|file| changed.contains(&file.path_in(root)));
            all.summary = new.summary;
            format!("{:#}\n", serde_json::json!(all))
        }))
    }

    fn accept_review(&mut self, answer: &Value) -> Result<Page> {
        let mut review: Review = match read(answer) {
            Ok(review) => review,
            Err(mistake) => return Ok(Err(mistake)),
        };
        let lines =
            if review.findings.is_empty() { Default::default() } else { self.diff()?.lines };
        let mut uncited = Vec::new();
        for finding in &mut review.findings {
            finding.file = formats::artifacts::path_in(&finding.file, &self.tree.project).into();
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
        Ok(review.check().map(|()| self.record.review.insert(review).to_string()))
    }
}
