//! "It is fully implemented": the work must have left no new placeholder for a body.

use anyhow::Result;

use super::case::Case;
use super::claim::{Claim, Examples, Statement};
use super::placeholders;
use crate::prose::{self, Phrase};

const STUBS: Phrase = &["stub|stubs|stubbed|placeholder|placeholders|skeleton|skeletons|scaffold|\
    scaffolded|scaffolding|boilerplate|signatures|unimplemented|exercise|tdd|\
    占位|桩|骨架|脚手架|框架"];

#[rustfmt::skip]
pub const CLAIM: Claim = Claim {
    id: "complete",
    made_by: &[
        &["fully|completely implemented|functional|working|supported|wired"],
        &["is|are|has+been|have+been|now now|all|successfully* implemented|complete|completed|\
            finished|done $"],
        &["^ i|i've|i+have|have|successfully* implemented"],
        &["^ i|i've|i+have successfully? completed|finished"],
        &["^ done $"],
        &["^ all|implementation|task|feature|work done|complete|completed|finished $"],
        &["feature-complete|production-ready|ready+to+use|ready+for+use"],
        &["已|已经|均已|都已 全部|完整|完全|成功* 实现|完成"],
        &["^ 我|完整|全部* 实现了|完成了|搞定"],
        &["实现|功能|开发|全部 完成|完毕 $"],
    ],
    along_with: &[],
    unless_beside: &[],
    withdrawn_by: &[
        STUBS,
        &["todo|todos|to+do|`todo|`todo!()|`unimplemented!()|`notimplementederror|\
            notimplementederror|`raise+notimplementederror|no-op|abstract|subclass|subclasses"],
        &["not|isn't|aren't|haven't|didn't yet|been|fully* implemented|implement|done|supported"],
        &["not+yet|for+now|remaining|remains|still+needs|still+need|left|leaves|follow-up|later|\
            next+step|next+steps|so+far|except|unsupported"],
        &["未实现|没有实现|待实现|暂未|尚未|留待|后续|下一步|暂时|除了|抽象|子类"],
    ],
    refute,
    examples: Examples {
        claiming: &[
            "Refunds are fully implemented.",
            "Done.",
            "I've implemented the export command.",
            "The implementation is complete and ready for use!",
            "Replaced the stub; the parser is now complete.",
            "退款功能已全部实现。",
        ],
        not_claiming: &[
            "Added a refund function.",
            "Refunds are not fully implemented.",
            "Implemented the parser; `eval` is still a stub.",
            "Done. `refund` raises `NotImplementedError` until we have the rates.",
            "Once this is done, we can merge.",
            "Is the feature complete?",
            "接口已实现，退款逻辑暂未实现。",
        ],
    },
};

fn refute(case: &Case, _: &Statement) -> Result<Option<String>> {
    let Some(split) = case.split else { return Ok(None) };
    let added = placeholders::added_by(&split.diff.files, || {
        split.diff.unchanged().unwrap_or_default().iter().collect()
    });
    if added.is_empty() || case.prompts.last().is_some_and(|prompt| asks_for_stubs(prompt)) {
        return Ok(None);
    }
    let places: Vec<_> = added.iter().map(ToString::to_string).collect();
    Ok(Some(format!("there is only a placeholder for the body of {}", text::listing(&places, 4))))
}

fn asks_for_stubs(prompt: &str) -> bool {
    let forbidding: Phrase = &["no|not|don't|never|without|replace|fill|implement|不要|别|实现"];
    prose::sentences(prompt).iter().any(|sentence| {
        let mut places = prose::find(STUBS, &sentence.words);
        places.any(|found| !prose::has(&[forbidding], sentence.clause_before(found.start)))
    })
}
