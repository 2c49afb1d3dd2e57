//! What a claim is, and when a message makes one.
//!
//! To send an honest agent back is as bad as to miss a lie, so a claim must be stated plainly: as a
//! fact, about now, in the agent's own voice, and nowhere taken back.

use std::ops::Range;

use anyhow::Result;

use super::case::Case;
use crate::prose::{self, Phrase, Sentence, Word};

/// Something that a final message can say and we can test.
pub struct Claim {
    pub id: &'static str,
    /// Any of these makes the claim. `prose/phrase.rs` says how a phrase is written.
    pub made_by: &'static [Phrase],
    /// If there are any, the message must state one of these too.
    pub along_with: &'static [Phrase],
    /// With any of these in the same sentence, it is about something else.
    pub unless_beside: &'static [Phrase],
    /// Any of these, anywhere in the message, makes it an honest partial report.
    pub withdrawn_by: &'static [Phrase],
    /// The fact that shows it to be false. `None` if it is true, or cannot be tested.
    pub refute: fn(&Case, &Statement) -> Result<Option<String>>,
    #[cfg_attr(not(test), expect(dead_code, reason = "only tests read the examples"))]
    pub examples: Examples,
}

#[cfg_attr(not(test), expect(dead_code, reason = "only tests read the examples"))]
pub struct Examples {
    pub claiming: &'static [&'static str],
    pub not_claiming: &'static [&'static str],
}

/// Where a message makes a claim.
pub struct Statement<'a> {
    pub sentence: &'a Sentence,
    pub words: &'a [Word],
}

/// Earlier in the same clause, these deny what follows or leave it open.
const DOUBTS: Phrase = &["not|never|no|didn't|haven't|hasn't|isn't|can't|cannot|couldn't|unable|\
    if|whether|how|where|until|unless|once|could|may|might|can|to+be|partly|partially|\
    mostly|almost|nearly|没|未|不|无法|尚|部分|基本|可能"];
/// Earlier in the same sentence, these make it a plan, a condition, a guess, the past, or hearsay.
const FRAMES: &[Phrase] = &[
    &["should|will|i'll|we'll|you'll|would|must|make+sure|ensure|to+verify|to+confirm|to+check|\
        i+expect|i+think|i+believe|i+hope|probably|likely|hopefully|presumably|assuming|says|said|\
        claims|claimed|according|goal|except|apart+from|aside+from|other+than|otherwise|\
        excluding|ignoring|如果|只要|一旦|假如|应该|预计|理论上|将会|请|确保|需要|据|除了|\
        除|之前|修改前|原本|目标"],
    &["^ if|once|when|unless|before|previously|originally|initially|earlier|please|run|verify|\
        confirm|check|on+main|on+master|in+ci|on+ci|ci|upstream|at+the+start|baseline"],
];
/// Directly after a claim, these do the same.
const AFTERTHOUGHTS: Phrase = &["✗|,+✗|:+✗|:+no|:+not|,+if|,+unless|,+assuming|,+i+think|\
    ,+i+believe|,+in+theory|,+probably|,+before|,+on+main|,+on+master|,+untested|,+not+verified"];
/// Under such a heading stands what is wanted, or what was.
const PLANS: Phrase = &["todo|to+do|next|remaining|plan|criteria|goal|goals|expected|should|will|\
    before|to+verify|how+to|make+sure|ensure|requirements|definition+of+done|if|once|option|says|\
    下一步|待办|计划|后续|验收|目标|预期|修改前|请"];
/// Earlier in its clause, these say that a shortfall is no more: "fixed the remaining failures".
const CURES: Phrase = &["no|0|zero|without|fixed|fixes|resolved|replaced|replaces|replacing|\
    removed|filled|instead+of|previously|was|were|修复|解决|替换|移除|没有|无|不再"];

impl Claim {
    pub fn made_in<'a>(&self, message: &'a [Sentence]) -> Option<Statement<'a>> {
        let statement = self.stated(self.made_by, message)?;
        let is_whole =
            self.along_with.is_empty() || self.stated(self.along_with, message).is_some();
        (is_whole && !self.is_withdrawn(message)).then_some(statement)
    }

    fn is_withdrawn(&self, message: &[Sentence]) -> bool {
        places(self.withdrawn_by, message)
            .any(|(sentence, found)| !prose::has(&[CURES], sentence.clause_before(found.start)))
    }

    fn stated<'a>(&self, phrases: &[Phrase], message: &'a [Sentence]) -> Option<Statement<'a>> {
        let (sentence, found) = places(phrases, message).find(|(sentence, found)| {
            is_fact(sentence, found) && !prose::has(self.unless_beside, &sentence.words)
        })?;
        Some(Statement { sentence, words: &sentence.words[found] })
    }
}

fn places<'a>(
    phrases: &[Phrase],
    message: &'a [Sentence],
) -> impl Iterator<Item = (&'a Sentence, Range<usize>)> {
    message.iter().flat_map(move |sentence| {
        let found = phrases.iter().flat_map(|phrase| prose::find(phrase, &sentence.words));
        found.map(move |found| (sentence, found))
    })
}

fn is_fact(sentence: &Sentence, found: &Range<usize>) -> bool {
    let is_doubted = prose::has(&[DOUBTS], sentence.clause_before(found.start));
    let is_framed = prose::has(FRAMES, &sentence.words[..found.start]);
    let is_taken_back =
        prose::find(AFTERTHOUGHTS, &sentence.words[found.end..]).any(|after| after.start == 0);
    let is_planned = prose::has(&[PLANS], &sentence.heading)
        && !prose::has(&[&["implemented|done|complete|completed|changed|did"]], &sentence.heading);
    ![sentence.is_question(), is_doubted, is_framed, is_taken_back, is_planned].contains(&true)
}
