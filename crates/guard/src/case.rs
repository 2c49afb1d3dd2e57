//! One tool call as the rules see it: its effects, the config and the facts.

use std::cell::{Cell, OnceCell};

use config::Config;
use config::permit::Permit;
use effects::{Disk, Effect, Effects, Entry, Kind, Model, Places, Step, Target};
use shell::Script;

use crate::facts::{Claim, Facts};
use crate::secret::Carried;
use crate::unsaved::UnsavedFile;

/// Questions to git besides the status. Past this many, the worst is assumed.
const MAX_QUESTIONS: usize = 100;

pub struct Case<'a> {
    pub script: &'a Script,
    /// A file tool's call is one step, whose command has no words.
    pub steps: &'a [Step<'a>],
    pub model: &'a Model,
    pub places: &'a Places,
    pub config: &'a Config,
    pub facts: &'a dyn Facts,
    pub disk: &'a dyn Disk,
    /// Empty for the main thread.
    pub agent_type: &'a str,
    /// Set for the agent of a routine.
    pub permit: Option<&'a Permit>,
    /// What the file will hold, for the tools that edit one.
    pub edited_text: Option<String>,
    /// For the client's own tool that searches files.
    pub search: Option<&'a agent::Search>,
    /// The secrets in what each command prints, by the command's id.
    pub secrets: OnceCell<Vec<Vec<Carried>>>,
    /// By step, then by effect.
    unsaved: Vec<OnceCell<Vec<Vec<UnsavedFile>>>>,
    questions: Cell<usize>,
}

impl<'a> Case<'a> {
    pub fn new(
        effects: &'a Effects<'a>,
        places: &'a Places,
        config: &'a Config,
        facts: &'a dyn Facts,
    ) -> Self {
        Self {
            script: effects.script,
            steps: &effects.steps,
            model: &effects.model,
            places,
            config,
            facts,
            disk: facts.disk(),
            agent_type: "",
            permit: None,
            edited_text: None,
            search: None,
            secrets: OnceCell::new(),
            unsaved: vec![OnceCell::new(); effects.steps.len()],
            questions: Cell::new(0),
        }
    }

    pub fn show(&self, target: &Target) -> String {
        let shown = target.show(self.places, self.disk);
        // At the end of a sentence, `.` would read as `..`.
        match shown.strip_suffix('.') {
            Some(start) if start.is_empty() || start.ends_with(' ') => {
                format!("{start}the project's folder")
            }
            _ => shown,
        }
    }

    /// Counts a question to git, and says whether the call may still ask one.
    pub fn may_ask_git(&self) -> bool {
        self.questions.replace(self.questions.get() + 1) < MAX_QUESTIONS
    }

    /// For each effect of `step`, the unsaved files that it destroys.
    pub fn unsaved(&self, step: &Step) -> &[Vec<UnsavedFile>] {
        let gather = || step.effects.iter().map(|effect| self.facts.unsaved(effect)).collect();
        self.unsaved[step.index].get_or_init(gather)
    }

    /// What `rule` should count as lost through the effects of `step` that `counts`.
    pub fn lost(&self, rule: &str, step: &Step, counts: fn(&Effect) -> bool) -> Vec<&UnsavedFile> {
        let is_located = |effect: &Effect| effect.destroys().and_then(Target::root).is_some();
        let effects = step.effects.iter().enumerate();
        let counted = effects.filter(|(_, effect)| is_located(effect) && counts(effect));
        counted.flat_map(|(index, _)| self.lost_through(rule, step, index)).collect()
    }

    /// What `rule` should count as lost through the effect at `index`.
    pub fn lost_through(&self, rule: &str, step: &Step, index: usize) -> Vec<&UnsavedFile> {
        let is_lost =
            |file: &&UnsavedFile| file.kind == Kind::Precious || !self.can_go(rule, step, file);
        self.unsaved(step)[index].iter().filter(is_lost).collect()
    }

    /// Whether nobody would miss `file`.
    pub fn can_go(&self, rule: &str, step: &Step, file: &UnsavedFile) -> bool {
        let shown = self.places.show(&file.path);
        let is_excused = self.config.guard.is_disposable(rule, shown.trim_start_matches('/'))
            || self.model.backups.hold(&file.path, file.kind, step.command, self.disk);
        match self.disk.own_entry(&file.path) {
            _ if is_excused => true,
            Entry::File { len: 0 } | Entry::Other => true,
            // No undo would mend a wrong guess about it.
            Entry::File { len } if len > timeline::LARGEST_COPY => false,
            _ => {
                // Outside the project a file is needed where it is, as a key or a profile is.
                let may_be_a_copy = !matches!(file.kind, Kind::History | Kind::Outside);
                self.facts.agent(Claim::AloneChanged(&file.path))
                    || (may_be_a_copy && self.facts.has_copy(&file.path))
            }
        }
    }
}
