//! What a run has come to so far: `Results` for its later steps, and a `Logbook` for the person.

use std::collections::BTreeMap;

use formats::artifacts::{Changes, Review};
use serde::{Deserialize, Serialize};

use super::job::{Job, Product};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Results {
    /// The state of the checks, in words.
    pub checks: String,
    /// What the last checks let pass that the person should know.
    pub caveats: Vec<String>,
    pub changes: Changes,
    pub review: Option<Review>,
    /// By step.
    pub products: BTreeMap<String, Product>,
}

impl Results {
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

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Logbook {
    pub workers: Vec<Worker>,
    /// For `context.md`, oldest first.
    pub failures: Vec<String>,
    pub notes: Vec<String>,
    /// What may have cost the person an edit, each with its `tenter undo`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub losses: Vec<String>,
}

/// An agent that really started, as its own stream tells it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Worker {
    pub role: String,
    pub session: String,
    pub cwd: String,
}

impl Logbook {
    pub fn tell_loss(&mut self, loss: String) {
        if !self.losses.contains(&loss) {
            self.losses.push(loss);
        }
    }

    pub fn note(&mut self, note: String) {
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }
}
