//! Single comparisons, without chance.

use super::*;

const THREE: [&str; 3] = ["a", "b", "c"];

/// The samples of each stack, spread evenly over the minute.
fn steady(samples: &[u32]) -> Run {
    let second = |second: u32| {
        let part = move |samples: &u32| samples * (second + 1) / 60 - samples * second / 60;
        samples.iter().map(part).enumerate().map(move |(stack, count)| (second.into(), stack, count))
    };
    (0..60).flat_map(second).collect()
}

fn by(normalise: Normalisation, stacks: &[&str], before: &[u32], after: &[u32], points: f64) -> Diff {
    compare(stacks, [&[steady(before)], &[steady(after)]], normalise, points)
}

fn gate(stacks: &[&str], before: &[u32], after: &[u32], points: f64) -> String {
    blamed(&by(Normalisation::Share, stacks, before, after, points)).join(" ")
}

/// In points, each that is beyond noise.
fn changes(view: &Diff) -> Vec<String> {
    let changed = view.rows.iter().filter(|row| row.app_self.significant);
    changed.map(|row| format!("{} {:+.1}", row.name, row.app_self.change * 100.0)).collect()
}

#[test]
fn a_change_is_measured_against_what_did_not_change() {
    // Whatever the load.
    for after in [[1250, 1000, 1000], [2500, 2000, 2000]] {
        let view = by(Normalisation::Share, &THREE, &[1000; 3], &after, 5.0);
        assert_eq!((changes(&view), blamed(&view)), (vec!["acme.A.a +8.3".to_owned()], vec!["a"]));
        assert_eq!(view.whole.unwrap().difference.change, 0.083333);
    }
    assert_eq!(gate(&THREE, &[1000; 3], &[1250, 1000, 1000], 8.4), "");
    assert_eq!(gate(&THREE, &[1000; 3], &[1500, 1000, 2000], 5.0), "c a");
}

#[test]
fn a_small_method_is_no_yardstick_for_large_ones_that_all_differ() {
    let view =
        by(Normalisation::Share, &["a", "b", "c", "d"], &[900, 900, 570, 240], &[2400, 1100, 980, 110], 15.0);
    let rise = view.rows.iter().find(|row| row.name == "acme.A.a").unwrap().app_self.change;
    // Against `b` it is 41 points, against `c` 19, and against `d` 166.
    assert!((0.18..0.42).contains(&rise), "{rise}");
}

#[test]
fn a_small_method_is_no_yardstick_for_large_ones() {
    // `a` doubled, and half of `d` went to `c`. Against `d`, all three others would have more than doubled.
    let view = by(
        Normalisation::Share,
        &["a", "b", "c", "d"],
        &[1800, 1800, 1200, 600],
        &[3600, 1800, 1500, 300],
        15.0,
    );
    assert_eq!(blamed(&view), ["a"]);
    assert!(changes(&view).contains(&"acme.A.a +33.3".to_owned()), "{view:?}");
}

#[test]
fn weight_that_moves_to_a_caller_by_inlining_widens_no_other_methods_noise() {
    let view = by(
        Normalisation::Share,
        &["price", "index", "index;word", "index;word≈", "rank"],
        &[432, 287, 93, 0, 423],
        &[832, 349, 0, 57, 400],
        15.0,
    );
    assert_eq!(blamed(&view), ["price"], "{:?}", changes(&view));
}

#[test]
fn a_few_new_samples_do_not_rule_out_the_only_method_that_kept_its_weight() {
    let view = by(
        Normalisation::Share,
        &["a", "b", "c", "d", "e"],
        &[1489, 1249, 845, 400, 0],
        &[3041, 1251, 1181, 152, 9],
        15.0,
    );
    assert_eq!(blamed(&view), ["a"], "{:?}", changes(&view));
}

#[test]
fn a_speed_up_blames_nothing() {
    let view = by(Normalisation::Share, &THREE, &[1000; 3], &[500, 1000, 1000], 0.0);
    assert_eq!((changes(&view), blamed(&view)), (vec!["acme.A.a -16.7".to_owned()], vec![]));
    assert_eq!(gate(&THREE, &[2400, 300, 300], &[1200, 300, 300], 0.0), "", "of most of the time");
    assert_eq!(gate(&THREE, &[2400, 300, 300], &[2000, 500, 500], 0.0), "", "and for a fixed time");
    assert_eq!(gate(&THREE, &[1000; 3], &[500, 500, 1000], 0.0), "", "of most methods");
    assert_eq!(gate(&THREE, &[1000; 3], &[0, 1000, 1000], 0.0), "", "to nothing");
}

#[test]
fn of_two_methods_only_the_whole_can_tell_which_changed() {
    assert_eq!(gate(&THREE, &[1000, 2000], &[1500, 2000], 5.0), "a");
    assert_eq!(gate(&THREE, &[1000, 2000], &[1000, 3000], 5.0), "b");
    assert_eq!(gate(&THREE, &[1000, 2000], &[1000, 1000], 0.0), "");
    assert_eq!(gate(&THREE, &[1000, 2000], &[500, 2000], 0.0), "");
    let view = by(Normalisation::Share, &THREE, &[1000, 2000], &[1500, 1500], 5.0);
    assert!(blamed(&view).is_empty() && view.warnings[0].starts_with("Shares cannot tell"), "{view:?}");
}

#[test]
fn what_slows_everything_fails_by_time() {
    let [share, time] =
        [Normalisation::Share, Normalisation::Time].map(|each| by(each, &THREE, &[1000; 3], &[1300; 3], 5.0));
    assert_eq!((blamed(&share), blamed(&time)), (vec![], THREE.to_vec()));
    assert_eq!(share.whole.unwrap().summary, "The whole: +30.0% for each run, and +30.0% for each second.");

    let many = Vec::from_iter((0..50).map(|number| format!("serve;step{number}")));
    let many = Vec::from_iter(many.iter().map(String::as_str));
    assert_eq!(blamed(&by(Normalisation::Time, &many, &[60; 50], &[78; 50], 5.0)), ["serve"]);
}

#[test]
fn a_rise_that_is_spread_over_callees_is_laid_to_their_caller() {
    let checks = Vec::from_iter((0..20).map(|number| format!("audit;check{number}")));
    let stacks = Vec::from_iter(THREE.into_iter().chain(checks.iter().map(String::as_str)));
    let after = Vec::from_iter([1000; 3].into_iter().chain([15; 20]));
    assert_eq!(gate(&stacks, &[1000; 3], &after, 5.0), "audit");
}

#[test]
fn weight_that_moves_within_a_compiled_frame_is_no_change() {
    let (inlined, plain) =
        (["a≈", "b", "c;java.util.Arrays.sort", "d"], ["a", "b", "c;java.util.Arrays.sort", "d"]);
    let (apart, strayed) = ([150, 500, 350, 200], [550, 100, 350, 200]);
    assert_eq!(gate(&inlined, &apart, &strayed, 1.0), "");
    assert_eq!(gate(&inlined, &strayed, &apart, 1.0), "");
    assert_eq!(gate(&plain, &apart, &strayed, 1.0), "a", "nothing was inlined");
    assert_eq!(gate(&inlined, &apart, &[550, 500, 350, 200], 1.0), "a", "nothing lost it");
    assert_eq!(gate(&inlined, &apart, &[950, 100, 350, 200], 1.0), "a", "it gained more than was lost");

    assert_eq!(gate(&inlined, &[300, 900, 700, 700], &[600, 600, 700, 700], 1.0), "a", "`b` is still called");

    let nested = ["outer", "outer;inner", "b", "c"];
    assert_eq!(gate(&nested, &[100, 300, 300, 300], &[400, 0, 300, 300], 0.0), "", "inlined into its caller");
    let lambdas = ["a;lambda$a$1", "b;lambda$a$2", "c", "d"];
    assert_eq!(gate(&lambdas, &[300, 0, 300, 300], &[0, 300, 300, 300], 0.0), "", "numbered anew");
}

#[test]
fn phases_of_a_program_are_no_noise() {
    let phases =
        |first: u64| {
            Vec::from_iter((0..first + 32).map(|second| {
                (second, if second < first { 0 } else { 1 + (second - first) as usize / 16 }, 64)
            }))
        };
    assert_eq!(blamed(&compare(&THREE, [&[phases(16)], &[phases(20)]], Normalisation::Share, 5.0)), ["a"]);
}

#[test]
fn runs_that_differ_among_themselves_widen_the_noise() {
    let runs = |firsts: &[u32]| Vec::from_iter(firsts.iter().map(|first| steady(&[*first, 1000, 1000])));
    let gate = |before: &[u32], after: &[u32]| {
        blamed(&compare(&THREE, [&runs(before), &runs(after)], Normalisation::Share, 3.0)).join(" ")
    };
    assert_eq!(gate(&[990, 1000, 1010], &[1240, 1250, 1260]), "a");
    assert_eq!(gate(&[700, 1000, 1300], &[950, 1250, 1550]), "");
    assert_eq!(gate(&[990, 1000, 1010], &[1250]), "a");
    assert_eq!(gate(&[700, 1000, 1300], &[1250]), "", "a single run varies as the others do");
}

#[test]
fn a_method_that_varies_between_runs_of_the_same_work_hides_no_other() {
    let runs = |first: u32| [900, 1200, 1500].map(|varying| steady(&[first, varying, 600, 600]));
    let view = compare(&["a", "b", "c", "d"], [&runs(600), &runs(750)], Normalisation::Share, 3.0);
    assert_eq!(blamed(&view), ["a"]);
}

#[test]
fn programs_with_nothing_in_common_are_compared_by_plain_shares() {
    let view = by(Normalisation::Share, &THREE, &[1000, 0, 1], &[0, 3000, 1], 5.0);
    assert_eq!(changes(&view), ["acme.A.b +100.0", "acme.A.a -99.9"]);
    assert!(view.warnings[0].contains("plain shares"), "{view:?}");
}

#[test]
fn methods_that_all_differ_a_little_show_how_much_runs_vary() {
    let names = Vec::from_iter((0..12).map(|number| format!("m{number}")));
    let stacks = Vec::from_iter(names.iter().map(String::as_str));
    // Sampling explains 1.4% of each.
    let mut after = [92, 94, 96, 97, 99, 100, 100, 101, 103, 104, 106, 108].map(|percent| percent * 100);
    assert_eq!(changes(&by(Normalisation::Share, &stacks, &[10_000; 12], &after, 0.0)), [""; 0]);
    after[5] = 15_000;
    assert_eq!(gate(&stacks, &[10_000; 12], &after, 0.0), "m5");
}

#[test]
fn many_rare_methods_that_come_and_go_hide_nothing() {
    let names = Vec::from_iter((0..64).map(|number| format!("m{number}")));
    let stacks = Vec::from_iter(names.iter().map(String::as_str));
    let side = |hot: [u32; 4], rare: [u32; 2]| {
        Vec::from_iter(hot.into_iter().chain(rare.into_iter().cycle().take(60)))
    };
    let changed = |before, after| {
        changes(&by(Normalisation::Share, &stacks, &side(before, [8, 0]), &side(after, [0, 8]), 5.0))
    };
    assert_eq!(changed([760, 0, 0, 0], [0, 0, 0, 760]), ["acme.A.m0 -76.0", "acme.A.m3 +76.0"]);
    assert_eq!(changed([440; 4], [440, 440, 440, 660]), ["acme.A.m3 +11.0"]);
}

#[test]
fn weight_is_divided_among_blocks_by_its_distance_from_their_centres() {
    let range = |start, end| TimeRange { start: Timestamp(start), end: Timestamp(end) };
    let spread = |start, end| {
        let mut blocks = crate::diff::blocks::Blocks::default();
        blocks.add(range(0, 160), range(start, end), 8.0);
        blocks.0
    };
    assert_eq!(spread(10, 15)[..4], [0.0, 6.0, 2.0, 0.0]);
    assert_eq!(spread(10, 50)[..7], [0.0, 1.0, 2.0, 2.0, 2.0, 1.0, 0.0]);
    assert_eq!(spread(150, 160)[14..], [0.0, 4.0, 4.0]);
}
