//! What the name of a job or a step says about it.

use crate::detect::step::mentions;

/// Work that is no check of this machine's, even where it runs tests.
const ELSEWHERE: &str = "bench benches benchmark benchmarks perf fuzz fuzzing fuzzer miri wasm \
    cross qemu windows win macos mac osx freebsd android ios valgrind sanitizer sanitizers asan \
    tsan msan downstream codeql mutation mutants msrv nightly flaky";
const SHIPPING: &str = "deploy deployment release publish pages docker image update bump";
const CHECKING: &str = "test tests lint check checks ci";

pub fn is_no_check(name: &str) -> bool {
    let is_for_linux_too = mentions(name, "linux ubuntu unix");
    (mentions(name, ELSEWHERE) && !is_for_linux_too)
        || (mentions(name, SHIPPING) && !mentions(name, CHECKING))
}
