//! How much a count of passes says: Wilson's 95% interval, and for two counts Newcombe's interval and Fisher's test.

use serde::Serialize;

const Z: f64 = 1.959_964;

#[derive(Debug, Clone, Copy, Serialize)]
pub struct Rate {
    pub passed: usize,
    pub attempts: usize,
    pub rate: f64,
    pub interval: [f64; 2],
}

/// By how much one pass rate is above another.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct Lead {
    pub rate: f64,
    pub interval: [f64; 2],
    /// How often equal sides would differ by as much.
    pub p_value: f64,
    pub may_be_chance: bool,
}

impl Rate {
    pub fn of(passed: usize, attempts: usize) -> Self {
        let (count, rate) = (attempts as f64, passed as f64 / attempts.max(1) as f64);
        let centre = (passed as f64 + Z * Z / 2.0) / (count + Z * Z);
        let reach = Z * (count * rate * (1.0 - rate) + Z * Z / 4.0).sqrt() / (count + Z * Z);
        Self {
            passed,
            attempts,
            rate,
            interval: [(centre - reach).clamp(0.0, rate), (centre + reach).clamp(rate, 1.0)],
        }
    }

    pub(super) fn lead_over(&self, other: &Self) -> Option<Lead> {
        let rate = self.rate - other.rate;
        let least = rate - (self.rate - self.interval[0]).hypot(other.interval[1] - other.rate);
        let most = rate + (self.interval[1] - self.rate).hypot(other.rate - other.interval[0]);
        let p_value = self.fisher(other);
        let may_be_chance = p_value >= 0.05 || (least..=most).contains(&0.0);
        // The interval is an approximation, which for a handful of runs is too narrow.
        let interval = if may_be_chance { [least.min(0.0), most.max(0.0)] } else { [least, most] };
        (self.attempts.min(other.attempts) > 0).then_some(Lead { rate, interval, p_value, may_be_chance })
    }

    /// Fisher's exact test, two-sided: the chance of sharing out the passes in a way no likelier than this one.
    fn fisher(&self, other: &Self) -> f64 {
        let passes = self.passed + other.passed;
        let fewest = passes.saturating_sub(other.attempts);
        // As logarithms, each from the one before, since the counts of ways overflow.
        let mut weights = vec![0.0_f64];
        for own in fewest..passes.min(self.attempts) {
            let more = ((self.attempts - own) * (passes - own)) as f64;
            let less = ((own + 1) * (other.attempts + own + 1 - passes)) as f64;
            weights.push(weights[own - fewest] + (more / less).ln());
        }
        let largest = weights.iter().copied().fold(f64::MIN, f64::max);
        let sum =
            |most: f64| weights.iter().filter(|weight| **weight <= most).map(|it| (it - largest).exp()).sum::<f64>();
        sum(weights[self.passed - fewest] + 1e-7) / sum(largest)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// From Newcombe's two papers in Statistics in Medicine 17 (1998).
    #[test]
    fn intervals_are_the_published_ones() {
        let shown = |interval: [f64; 2]| format!("{:.4} {:.4}", interval[0], interval[1]);
        assert_eq!(shown(Rate::of(81, 263).interval), "0.2553 0.3662");
        assert_eq!(shown(Rate::of(0, 20).interval), "0.0000 0.1611");
        assert_eq!(shown(Rate::of(56, 70).lead_over(&Rate::of(48, 80)).unwrap().interval), "0.0524 0.3339");
    }

    #[test]
    fn a_handful_of_runs_proves_nothing() {
        let lead = |one: [usize; 2], other: [usize; 2]| {
            Rate::of(one[0], one[1]).lead_over(&Rate::of(other[0], other[1])).unwrap()
        };
        // Fisher's tea tasting, and sides that agree.
        assert_eq!(format!("{:.4}", lead([3, 4], [1, 4]).p_value), "0.4857");
        assert_eq!(lead([1000, 1000], [1000, 1000]).p_value, 1.0);
        assert_eq!([2, 3, 4].map(|runs| lead([runs, runs], [0, runs]).may_be_chance), [true, true, false]);
    }
}
