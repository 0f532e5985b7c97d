//! How often the gate fails, over many pairs of random runs. `--nocapture` prints each rate.

use fastrand::Rng;

use super::*;

const PAIRS: u32 = 2_000;
/// The gate's promise for a program that is no slower: 1 in 50.
const MOST_FALSE_ALARMS: f64 = 0.02;

const FIFTHS: &[f64] = &[20.0; 5];
const THIRDS: &[f64] = &[1.0; 3];
/// The first is the hottest, and holds a fifth.
const SERVICE: &[f64] = &[
    20.0, 12.0, 10.0, 8.0, 8.0, 6.0, 6.0, 5.0, 4.0, 4.0, 3.0, 3.0, 3.0, 2.0, 2.0, 1.0, 1.0, 1.0, 0.5, 0.3,
    0.2,
];

#[derive(Clone, Copy, Debug)]
struct Trial {
    /// Of each method, in any unit.
    costs: &'static [f64],
    /// The first method's cost after, as a multiple of that before.
    factor: f64,
    points: f64,
    /// Of each run before. The work is fixed, so a slower run has more.
    samples: u32,
    runs: usize,
    /// The relative standard deviation of each method's cost between runs.
    between_runs: f64,
    /// The first method's samples come so many at a time.
    burst: u32,
    /// A timer samples a loop that calls each method in turn, and takes so many intervals a round. Otherwise the
    /// samples are independent.
    round: Option<f64>,
}

const USUAL: Trial = Trial {
    costs: FIFTHS,
    factor: 1.0,
    points: 3.0,
    samples: 3_000,
    runs: 1,
    between_runs: 0.0,
    burst: 1,
    round: None,
};

impl Trial {
    fn run(&self, factor: f64, random: &mut Rng) -> Run {
        let mut vary = || 1.0 + self.between_runs * ((0..12).map(|_| random.f64()).sum::<f64>() - 6.0);
        let mut costs = Vec::from_iter(self.costs.iter().map(|cost| cost * vary()));
        costs[0] *= factor / f64::from(self.burst);
        match self.round {
            Some(round) => self.timed(&costs, round, random),
            None => self.independent(&costs, random),
        }
    }

    /// Each call's length varies by up to a twentieth.
    fn timed(&self, costs: &[f64], round: f64, random: &mut Rng) -> Run {
        let (rounds, unit) =
            ((f64::from(self.samples) / round) as usize, round / self.costs.iter().sum::<f64>());
        let (mut methods, mut time) = (Vec::new(), random.f64());
        for (method, cost) in costs.iter().enumerate().cycle().take(rounds * costs.len()) {
            time += cost * unit * (0.95 + random.f64() / 10.0);
            methods.resize(time as usize, method);
        }
        let mut counts = vec![vec![0; 60]; costs.len()];
        methods.iter().enumerate().for_each(|(tick, method)| counts[*method][tick * 60 / methods.len()] += 1);
        rows(counts)
    }

    fn independent(&self, costs: &[f64], random: &mut Rng) -> Run {
        let all: f64 = costs.iter().sum();
        let draws = f64::from(self.samples) * all / self.costs.iter().sum::<f64>();
        let mut counts = vec![vec![0; 32]; costs.len()];
        for _ in 0..draws as u32 {
            let mut left = random.f64() * all;
            let method = costs.iter().position(|cost| {
                left -= cost;
                left < 0.0
            });
            counts[method.unwrap_or(0)][random.usize(..32)] += if method == Some(0) { self.burst } else { 1 };
        }
        rows(counts)
    }

    /// How often a slower first method is named, or else how often the gate fails at all.
    fn rate(self) -> f64 {
        let mut random = Rng::with_seed(1);
        let names = Vec::from_iter((0..self.costs.len()).map(|method| format!("m{method}")));
        let stacks = Vec::from_iter(names.iter().map(String::as_str));
        let fails = |_: &u32| {
            let [before, after] = [1.0, self.factor]
                .map(|factor| Vec::from_iter((0..self.runs).map(|_| self.run(factor, &mut random))));
            let view = compare(&stacks, [&before, &after], Normalisation::Share, self.points);
            blamed(&view).iter().any(|name| self.factor <= 1.0 || *name == "m0")
        };
        let rate = (0..PAIRS).filter(fails).count() as f64 / f64::from(PAIRS);
        println!("{:5.1}% {} methods, {:?}", rate * 100.0, self.costs.len(), Self { costs: &[], ..self });
        rate
    }
}

/// From each method's samples in each second.
fn rows(counts: Vec<Vec<u32>>) -> Run {
    let rows = counts
        .into_iter()
        .enumerate()
        .flat_map(|(method, counts)| (0..).zip(counts).map(move |(second, count)| (second, method, count)));
    rows.collect()
}

fn assert_rare(trials: impl IntoIterator<Item = Trial>) {
    let rates = Vec::from_iter(trials.into_iter().map(Trial::rate));
    assert!(rates.iter().all(|rate| *rate <= MOST_FALSE_ALARMS), "{rates:?}");
}

fn assert_usual(trials: impl IntoIterator<Item = Trial>) {
    let rates = Vec::from_iter(trials.into_iter().map(Trial::rate));
    assert!(rates.iter().all(|rate| *rate >= 0.95), "{rates:?}");
}

#[test]
fn two_runs_of_one_program_fail_at_most_once_in_fifty() {
    assert_rare([FIFTHS, THIRDS, SERVICE].map(|costs| Trial { costs, ..USUAL }));
    assert_rare([Trial { points: 0.0, ..USUAL }, Trial { samples: 300, ..USUAL }]);
}

#[test]
fn a_speed_up_fails_no_more_often() {
    assert_rare([FIFTHS, THIRDS, SERVICE].map(|costs| Trial { costs, factor: 0.5, ..USUAL }));
    assert_rare([FIFTHS, THIRDS, SERVICE].map(|costs| Trial { costs, factor: 0.8, ..USUAL }));
}

#[test]
fn bursts_and_runs_that_vary_fail_no_more_often() {
    assert_rare([
        Trial { burst: 20, ..USUAL },
        Trial { between_runs: 0.1, runs: 3, ..USUAL },
        Trial { between_runs: 0.04, runs: 3, ..USUAL },
    ]);
}

/// A call lasts for about one interval, or for thirty.
#[test]
fn a_timer_that_samples_long_calls_meets_both_promises() {
    let [short, long] = [5.3, 151.0].map(|round| Trial { round: Some(round), between_runs: 0.01, ..USUAL });
    assert_usual([short, long].map(|trial| Trial { factor: 1.25, ..trial }));
    assert_rare([Trial { between_runs: 0.03, ..long }]);
}

#[test]
fn a_slower_method_is_named_nineteen_times_in_twenty() {
    let slower = Trial { factor: 1.25, ..USUAL };
    assert_usual([
        Trial { samples: 6_000, ..slower },
        Trial { samples: 6_500, costs: THIRDS, points: 5.0, ..slower },
        Trial { runs: 3, ..slower },
        Trial { factor: 1.4, costs: SERVICE, points: 5.0, ..slower },
    ]);
}

/// What one or two runs a side cannot show. These miss the promise, by as much as the manual says.
#[test]
fn slight_speed_ups_and_few_runs_that_vary_fail_more_often() {
    let trials = [
        Trial { factor: 0.88, ..USUAL },
        Trial { between_runs: 0.04, costs: SERVICE, ..USUAL },
        Trial { between_runs: 0.1, runs: 2, round: Some(5.3), ..USUAL },
    ];
    assert_eq!(trials.map(Trial::rate), [0.024, 0.049, 0.021]);
}

/// A quarter more in a fifth is then 3.57 standard errors. A test of five such methods that errs once in 50 needs 2.65,
/// so none can name it more than 82 times in 100.
#[test]
fn with_3000_samples_it_is_named_almost_as_often_as_chance_allows() {
    let slower = Trial { factor: 1.25, ..USUAL };
    let rates = [slower, Trial { costs: SERVICE, ..slower }, Trial { costs: THIRDS, points: 5.0, ..slower }]
        .map(Trial::rate);
    assert!(rates.iter().all(|rate| *rate >= 0.75), "{rates:?}");
}
