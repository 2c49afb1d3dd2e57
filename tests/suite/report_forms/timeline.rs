//! Where the page's timeline puts things, drawn from fixed times.

use regex_lite::Regex;
use report::Clock;

use super::example::night;

#[test]
fn each_task_has_a_lane_with_its_runs_and_our_interventions() {
    let page = report::page(&night(4, str::to_owned), &Clock::utc()).unwrap();
    let placed = Regex::new(r#"<i class="([^"]+)"\s+style="left:([\d.]+)%"#).unwrap();
    let lanes: Vec<String> = page
        .split(r#"<div class="lane">"#)
        .skip(1)
        .map(|lane| {
            let shapes = placed.captures_iter(lane);
            let shapes = shapes.map(|shape| format!("{} {}", &shape[1], &shape[2]));
            shapes.collect::<Vec<_>>().join(", ")
        })
        .collect();
    // Three tasks run side by side for 9 minutes of 19, and the fourth starts at minute 10.
    let expected = [
        "bar good 0.0, mark red 10.5, mark green 42.1, mark stop 0.0",
        "bar bad 0.0, mark red 10.5, mark green 42.1, mark stop 0.0",
        "bar good 0.0, mark red 10.5, mark green 42.1, mark stop 0.0",
        "bar good 52.6, mark red 63.2, mark green 94.7, mark stop 52.6",
    ];
    assert_eq!(lanes, expected);
}
