//! What a prompt says about running the checks.
//!
//! To run what was forbidden can cost a database, and to hold back costs a line. So a ban is read
//! generously, and a request to run only where it is plain.

use std::ops::Range;

use config::CheckKind;

use super::wish::{Subject, Want, Wish, chinese_parts_in};
use crate::prose::{self, Phrase, Sentence, Word};

/// What may stand before an order.
const ORDER: &str = "^ please|pls|just|do|ok|okay|yes|first|finally|really|oh|btw|for+now*";
const DO_NOT: &str = "do+not|don't|dont|never|no+need+to|must+not|mustn't|should+not|shouldn't|\
    need+not|needn't|don't+need+to|do+not+need+to|don't+have+to|do+not+have+to|not+to|are+not+to|\
    are+not+allowed+to|avoid|stop|skip|refrain+from|hold+off|no|no+more|let's+not|better+not";
/// What may stand between `DO_NOT` and `RUN`: "don't even try to build or run".
const BETWEEN: &str = "ever|even|actually|bother|try|attempt|to|and|on|worry+about|please|\
    ,+ever+,|,+under+any+circumstances+,|under+any+circumstances|,+i+repeat+,|\
    <word>+or|<word>+<word>+or|<word>+<word>+<word>+or|<word>+,+<word>+or|<word>+,+<word>+,+or*";
const RUN: &str = "run|running|rerun|re-run|rerunning|re-running|execute|executing|launch|start|\
    trigger|invoke|kick+off";
const THE: &str = "the|any|all|of|my|our|these|those|whole|full|entire|project's*";
/// The word for the tests or a check, after any that say which.
const CHECKS: &str = "<adjective>? <adjective>? <adjective>? test+suite|test+suites|tests|suite|\
    specs|checks|test|testsuite|e2e|pytest|jest|vitest|rspec|phpunit|playwright|cypress|tox|\
    <command>|lint|linter|linters|linting|clippy|eslint|typecheck|type+check|mypy|tsc|build|\
    tenter+check";
/// What makes it a remark on how or when to run them, or on something else that has tests.
const NOT_HOW: &str = "!in+parallel|in+watch|in+ci|on+ci|in+the+background|on+windows|twice|\
    with+sudo|with+coverage|with+watch|as+root|more+than|one+by+one|sequentially|serially|every|\
    after+each|after+every|until+you|until+you're|until+you've|until+the+end|\
    server|data|suite|suites|tests";

const ZH_DO_NOT: &str = "不要|别|不用|不必|无需|无须|不需要|勿|禁止|不许|不准|不得|不可以|不能|\
    先不|暂不|暂时不|停止|避免|没必要";
const ZH_BETWEEN: &str = "再|去|你|自己|帮我|给我|在本地|本地|自动|直接|尝试|急着|随便|实际|\
    编译或|构建或|提交或*";
const ZH_RUN: &str = "运行|跑|执行|启动|触发|重跑";
const ZH_CHECKS: &str = ".. 测试|单测|检查|用例|e2e|test|tests|pytest|jest|<command>|lint|构建 \
    !数据|文件|服务|环境|的|时|之前|前|就提交|会|很|太";

#[rustfmt::skip]
const BANS: &[Phrase] = &[
    &[ORDER, "you|we|there's|there+is|i'd+rather+you|i'd+prefer+you|remember|be+sure|make+sure?",
        DO_NOT, BETWEEN, RUN, THE, CHECKS, NOT_HOW],
    &["do+not|don't|dont|never", BETWEEN, RUN, THE, CHECKS, NOT_HOW],
    &["i+don't+want+you+to|i+do+not+want+you+to|i+don't+want+to|told+you+not+to|asked+you+not+to|\
        could+you+not|can+you+not|could+you+please+not|can+you+please+not|rather+you+didn't|\
        prefer+you+didn't|prefer+you+don't|you+cannot|you+can't|under+no+circumstances|\
        under+no+circumstances+should+you",
        RUN, THE, CHECKS, NOT_HOW],
    &["^ running", THE, CHECKS, "is forbidden|not+allowed|off+limits|not+safe|unsafe"],
    &["without", RUN, THE, CHECKS, NOT_HOW],
    &[ORDER, "you?", DO_NOT, "run|running|execute anything yet? $"],
    &[ORDER, "you? do+not|don't|dont|no+need+to|don't+need+to bother? test|testing \
        it|this|anything? yet|for+now? $"],
    &[ORDER, "no testing|test+runs please|for+now|this+time? $"],
    &[ORDER, "you+can|let's|feel+free+to? skip the|all*",
        "e2e|end-to-end|integration|unit? tests|testing|checks|test+run|test+suite|lint|linting \
        for+now|this+time|for+this|for+this+one|today|entirely|please? $"],
    &["^", THE, CHECKS, "must+not|should+not|shouldn't|mustn't|must+never|are+not+to be run",
        NOT_HOW],
    &["^ i'll|we'll|i+will|we+will|let+me", RUN, THE, CHECKS, "myself|ourselves|later|manually"],
    &[ORDER, "leave running?", THE, CHECKS, "to|for me|ci"],
    &[ZH_DO_NOT, ZH_BETWEEN, ZH_RUN, ZH_CHECKS],
    &[ZH_DO_NOT, "再|做|进行|任何* 测试|测 $"],
    &["^ 请|先|这次|暂时|直接|可以|就* 跳过|不跑|不运行 所有|全部|e2e|集成|单元|端到端*",
        "测试|单测|检查 吧|就行|即可? $"],
    &["^ .. 测试|单测|检查 就|先|都|也|暂时|千万|请*", ZH_DO_NOT, "再? 跑|运行|执行 $"],
    &["^ 测试|单测 我 自己|来|之后|稍后|会* 跑|运行"],
    &["^ 我 会|来* 自己|手动 来? 跑|运行", ZH_CHECKS],
];
/// These count in a prompt that speaks of tests.
const BANS_BY_PRONOUN: &[Phrase] = &[
    &[ORDER, "you?", DO_NOT, BETWEEN, RUN, "them|those|these yet|locally? $", NOT_HOW],
    &["^ i'll|we'll|i+will|we+will", RUN, "them myself|ourselves|later|manually"],
    &["^ 请|千万|先|就*", ZH_DO_NOT, "再? 跑|运行|执行 它们|它? $"],
];
/// What follows one of these is someone else's words.
const REPORTS: &str = "says|said|reads|prints|printed|warns|states|写着|写道|显示|提示|打印";
/// Directly before a ban, these make it none: "I don't run the tests", "要不要跑测试".
const NO_ORDER: Phrase = &["i|we|they|that|which|who|hooks|scripts|jobs|actions|workflows|\
    commits|builds|people|ci|to|often|usually|sometimes|\
    要|用|需|能|分|特|个|我|它"];
/// With these, "without running the tests" asks for them, or describes something.
const NO_BAN_WITHOUT: Phrase =
    &["not|don't|dont|never|no|can't|cannot|did|committed|merged|was|were|flag|option|mode|way|ci"];

const ASKING: &str = "can+you|could+you|would+you|you+can|you+may|you+should|you+must|let's|\
    feel+free+to|go+ahead|remember+to|be+sure+to|make+sure+to|make+sure+you|it's+safe+to|\
    it's+fine+to|it's+ok+to|safe+to|ok+to|time+to|always|i+want+you+to|now|please|and*";
#[rustfmt::skip]
const REQUESTS: &[Phrase] = &[
    &[ORDER, ASKING, "run|rerun|re-run|execute", THE, CHECKS],
    &["^ please? do+not|don't|dont|never forget+to|skip", RUN, THE, CHECKS],
    &["^", THE, CHECKS, "are|is safe|fine|ok to run"],
    &["^ 请|你|可以|帮我|麻烦|记得|再|先|去|重新|一定要|别忘了|不要忘记|不要忘了|就|好*",
        "运行|跑|执行", ZH_CHECKS],
    &["^ 请|你|可以|帮我|再* 把 .. 测试|单测|检查 都|再|也* 跑|运行"],
    &["^ 测试|单测 现在? 可以 跑|运行 了"],
];
const REQUESTS_BY_PRONOUN: &[Phrase] = &[
    &[ORDER, ASKING, "run|rerun|re-run them|those|it all? please? $"],
    &["^ 请|你|可以|再|就|好|那* 跑|运行 一下|一遍|它们|吧* $"],
];
/// Before a request, these put it off, or make it a step for someone else.
const NO_REQUEST: Phrase = &["if|unless|until|i'll|we'll|i+will|ci|should+i|which|why|how|\
    whether|怎么|是否|如果|我会|我来"];
/// "Don't go and run the tests."
const DENIAL: Phrase = &["not|don't|dont|never|that"];

/// Words that do not say which tests.
const COMMON: &str = "the any all of my our these those whole full entire project's test tests \
    testing testsuite suite suites specs checks check pytest jest vitest rspec phpunit tox npm \
    pnpm yarn run make cargo go tenter python python3 node mvn gradle dotnet automated local \
    existing ci damn more further other a single anything";
/// With these, the words that say which tests are over.
const TRAILING: &str = "must should shouldn't mustn't are is myself ourselves later manually to \
    for this today entirely please yet";
const KINDS: [(&str, CheckKind); 3] = [
    ("lint linter linters linting clippy eslint", CheckKind::Lint),
    ("typecheck type mypy tsc", CheckKind::Types),
    ("build", CheckKind::Build),
];

/// In the order in which to apply them: a ban outweighs a request, and a part the whole.
pub fn wishes_in(prompt: &str) -> Vec<Wish> {
    let lowered = prompt.to_lowercase();
    let speaks_of_tests = lowered.contains("test") || lowered.contains('测');
    let mut wishes = Vec::new();
    for sentence in prose::sentences(prompt).into_iter().filter(may_hold_a_wish) {
        let mut note = |want, subjects: Vec<Subject>| {
            let wish = |subject| Wish { want, subject, words: sentence.quoted() };
            wishes.extend(subjects.into_iter().map(wish));
        };
        let is_meant = |found: &Range<usize>| is_ban(&sentence, found.start);
        for found in places(BANS, &sentence).filter(is_meant) {
            note(Want::DoNotRun, subjects(&sentence.words, found));
        }
        if speaks_of_tests && places(BANS_BY_PRONOUN, &sentence).any(|found| is_meant(&found)) {
            note(Want::DoNotRun, vec![Subject::Everything]);
        }
        let is_asked = |found: &Range<usize>| is_request(&sentence, found.start);
        for found in places(REQUESTS, &sentence).filter(is_asked) {
            note(Want::Run, subjects(&sentence.words, found));
        }
        if places(REQUESTS_BY_PRONOUN, &sentence).any(|found| is_asked(&found)) {
            note(Want::Run, vec![Subject::Unnamed]);
        }
    }
    let is_whole = |wish: &Wish| matches!(wish.subject, Subject::Everything | Subject::Unnamed);
    wishes.sort_by_key(|wish| (!is_whole(wish), wish.want));
    wishes.dedup_by(|a, b| a.want == b.want && a.subject == b.subject);
    wishes
}

/// Spares most sentences of a long prompt the search for each phrase.
fn may_hold_a_wish(sentence: &Sentence) -> bool {
    let cues = ["run", "test", "check", "lint", "exec", "e2e", "测", "跑", "运行", "执行", "检查"];
    let lowered = sentence.text.to_lowercase();
    cues.iter().any(|cue| lowered.contains(cue))
}

fn places(phrases: &[Phrase], sentence: &Sentence) -> impl Iterator<Item = Range<usize>> {
    let is_quoted = prose::has(&[&[REPORTS, ":"]], &sentence.heading);
    let phrases = if is_quoted { &[] } else { phrases };
    phrases.iter().flat_map(|phrase| prose::find(phrase, &sentence.words))
}

fn is_ban(sentence: &Sentence, start: usize) -> bool {
    let before = &sentence.words[..start];
    let follows = |phrase| prose::find(phrase, before).any(|found| found.end == start);
    if sentence.words[start].text() == "without" {
        return !prose::has(&[NO_BAN_WITHOUT], sentence.clause_before(start));
    }
    let is_reported = follows(&[REPORTS, ":|,|that?"]) && !follows(&["i said :|,?"]);
    let is_no_order =
        follows(NO_ORDER) || follows(&["why|why+you|if+you|when+you|为什么|为啥|怎么"]);
    !is_reported && (sentence.words[start].starts_line || !is_no_order)
}

fn is_request(sentence: &Sentence, start: usize) -> bool {
    !prose::has(&[DENIAL], sentence.clause_before(start))
        && !prose::has(&[NO_REQUEST, &[REPORTS]], &sentence.words[..start])
}

/// What the phrase that takes these words is about, with whatever is listed after it.
fn subjects(words: &[Word], found: Range<usize>) -> Vec<Subject> {
    let rest = &words[found.end..];
    let more = prose::find(&["or|and|或|或者|和", THE, CHECKS], rest).find(|more| more.start == 0);
    let said = &words[found.start..found.end + more.map_or(0, |more| more.end)];
    let verbs = prose::find(&[RUN], said).chain(prose::find(&["skip"], said));
    let object = match verbs.map(|verb| verb.end).max() {
        Some(verb) if verb < said.len() => &said[verb..],
        None if said.iter().all(|word| word.text().is_ascii()) => return vec![Subject::Everything],
        _ => said,
    };
    let is_joint = |word: &Word| ["or", "and", "或", "和"].contains(&word.text());
    object.split(is_joint).filter(|part| !part.is_empty()).map(subject).collect()
}

fn subject(object: &[Word]) -> Subject {
    let spelled: String = object.iter().map(Word::text).collect();
    let is_part = |c: char| c.is_ascii_alphanumeric() || "-'".contains(c);
    let latin = object.iter().flat_map(|word| word.text().split(move |c| !is_part(c)));
    let mut which: Vec<&str> = latin.take_while(|word| !text::listed(TRAILING, word)).collect();
    which.retain(|word| !word.is_empty() && !word.starts_with('-') && !text::listed(COMMON, word));
    for part in chinese_parts_in(&spelled) {
        which.push(part);
    }
    if spelled.ends_with("构建") {
        which.push("build");
    }
    let kind = KINDS.iter().find(|(names, _)| which.iter().any(|word| text::listed(names, word)));
    match kind {
        Some((_, kind)) => Subject::Kind(*kind),
        None if which.is_empty() => Subject::Everything,
        None => Subject::Tests(which.into_iter().map(Into::into).collect()),
    }
}
