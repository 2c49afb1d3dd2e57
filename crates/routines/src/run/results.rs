//! What a run has come to so far, for its later steps.

use std::collections::BTreeMap;

use formats::artifacts::{Changes, Review};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::corrections::CorrectedTests;
use super::job::{Job, Product};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Results {
    /// The state of the checks, in words.
    pub checks: String,
    /// What the last checks let pass that the person should know.
    pub caveats: Vec<String>,
    pub changes: Changes,
    /// The last one. Its findings are those that are still open.
    pub review: Option<Review>,
    /// What the implementer answered to it.
    pub reply: String,
    pub corrected: CorrectedTests,
    pub plan: PlanStanding,
    /// By step.
    pub products: BTreeMap<String, Product>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PlanStanding {
    /// The person has not been asked to look at it.
    #[default]
    Planners,
    Approved,
    Edited,
}

impl Results {
    pub fn keep_review(&mut self, review: Review) {
        self.review = Some(review);
        self.reply.clear();
    }

    pub fn forget_review(&mut self) {
        self.review = None;
        self.reply.clear();
    }

    pub fn answer_review(&mut self, answer: &Value, changed: &[String]) {
        let replies = answer["replies"].as_array().into_iter().flatten();
        let lines = replies.filter_map(Value::as_str).zip(1..);
        let replies: String = lines.map(|(reply, number)| format!("{number}. {reply}\n")).collect();
        let summary = answer["summary"].as_str().unwrap_or_default();
        let changed =
            if changed.is_empty() { "nothing".into() } else { text::listing(changed, 20) };
        self.reply = format!("{summary}\n{replies}\nChanged since that review: {changed}.");
    }

    /// Forgets what an earlier pass through the step came to.
    pub fn begin_step(&mut self, step: &str) {
        self.products.insert(step.into(), Product { ok: true, ..Product::default() });
    }

    pub fn keep_product(&mut self, job: &Job) {
        let whole = self.products.entry(job.step.clone()).or_default();
        if job.item.is_none() {
            whole.clone_from(&job.product);
            return;
        }
        whole.ran = true;
        whole.ok &= job.product.ok;
        whole.each.push(Product { passing: Vec::new(), ..job.product.clone() });
    }
}
