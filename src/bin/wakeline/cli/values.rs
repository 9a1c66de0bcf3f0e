//! Reading the values of flags as people type them. Each error says what is allowed.

use std::fmt;
use std::str::FromStr;

use wakeline::limits::{MAX_BUBBLES, MAX_STEP};

use wakeline::{Error, Simd};

use crate::console::grouped;
use crate::host;
use crate::slip::Slip;

const MOST_THREADS: usize = 1024;
const MOST_PIXELS: usize = 16_384;

type Parsed<T> = Result<T, String>;

/// The values of a flag that takes a comma list.
#[derive(Clone, Debug, PartialEq)]
pub struct List<T>(pub Vec<T>);

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Threads {
    #[default]
    Max,
    Exactly(usize),
}

impl Threads {
    pub fn count(self) -> usize {
        match self {
            Self::Max => host::cores().min(MOST_THREADS),
            Self::Exactly(count) => count,
        }
    }
}

impl fmt::Display for Threads {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Max => f.write_str("max"),
            Self::Exactly(count) => count.fmt(f),
        }
    }
}

impl FromStr for Threads {
    type Err = String;

    fn from_str(text: &str) -> Parsed<Self> {
        if text.trim().eq_ignore_ascii_case("max") {
            return Ok(Self::Max);
        }
        count(1, MOST_THREADS)(text).map(Self::Exactly).map_err(|problem| problem + ", or max")
    }
}

/// The most bubbles to draw; `None` for no limit.
#[derive(Clone, Copy, Debug)]
pub struct DrawBudget(pub Option<usize>);

impl FromStr for DrawBudget {
    type Err = String;

    fn from_str(text: &str) -> Parsed<Self> {
        if text.trim().eq_ignore_ascii_case("off") {
            return Ok(Self(None));
        }
        count(0, MAX_BUBBLES)(text)
            .map(|most| Self(Some(most)))
            .map_err(|problem| problem + ", or off")
    }
}

/// The demo's budget, which it can also choose by itself.
#[derive(Clone, Copy, Debug, Default)]
pub enum DemoBudget {
    #[default]
    Auto,
    Fixed(DrawBudget),
}

impl FromStr for DemoBudget {
    type Err = String;

    fn from_str(text: &str) -> Parsed<Self> {
        if text.trim().eq_ignore_ascii_case("auto") {
            return Ok(Self::Auto);
        }
        text.parse().map(Self::Fixed).map_err(|problem| problem + ", or auto")
    }
}

fn refuse_lookalikes(text: &str) -> Parsed<()> {
    Slip::lookalike_in(text.trim()).map_or(Ok(()), |slip| Err(slip.to_string()))
}

/// What is wrong with commas in a flag that takes one number.
fn misplaced_commas(text: &str) -> String {
    let has_one_comma = text.matches(',').count() == 1;
    let is_decimal = has_one_comma && !text.contains('.') && Slip::DecimalComma.is_in(text);
    if is_decimal {
        Slip::DecimalComma.to_string()
    } else {
        "takes one number, with no commas".to_owned()
    }
}

/// Whether commas split `text` as in 1,234,567.
fn has_thousands(text: &str) -> bool {
    let is_digits = |group: &str, least: usize| {
        (least..=3).contains(&group.len()) && group.bytes().all(|byte| byte.is_ascii_digit())
    };
    text.split_once(',').is_some_and(|(first, rest)| {
        is_digits(first, 1)
            && !first.starts_with('0')
            && rest.split(',').all(|group| is_digits(group, 3))
    })
}

pub fn whole_number(text: &str) -> Parsed<Option<u64>> {
    refuse_lookalikes(text)?;
    let text = text.trim();
    if text.contains(',') && !has_thousands(text) {
        let advice = if host::IS_BROWSER { "" } else { "; only `bench` takes a list of counts" };
        return Err(misplaced_commas(text) + advice);
    }
    let plain = text.replace([',', '_'], "").to_lowercase();
    let scaled = [('k', 1e3), ('m', 1e6), ('g', 1e9)]
        .iter()
        .find_map(|&(suffix, scale)| Some((plain.strip_suffix(suffix)?, scale)));
    let (digits, scale) = scaled.unwrap_or((&plain, 1.0));
    let value = digits.trim_end().parse::<f64>().ok().map(|value| value * scale);
    let value = value.filter(|value| {
        (0.0..9e15).contains(value) && (value - value.round()).abs() <= value * 1e-12
    });
    Ok(plain.parse().ok().or(value.map(|value| value.round() as u64)))
}

pub fn count(least: usize, most: usize) -> impl Fn(&str) -> Parsed<usize> + Clone {
    move |text| {
        let count = whole_number(text)?.and_then(|count| usize::try_from(count).ok());
        count.filter(|count| (least..=most).contains(count)).ok_or_else(|| {
            let examples = if most > 1_000_000 { " (such as 250000, 250k or 1.5M)" } else { "" };
            format!(
                "must be a whole number{examples} from {least} to the limit of {}",
                grouped(most)
            )
        })
    }
}

pub fn seed(text: &str) -> Parsed<u64> {
    whole_number(text)?.ok_or_else(|| format!("must be a whole number from 0 to {}", u64::MAX))
}

pub fn number(least: f64, most: f64) -> impl Fn(&str) -> Parsed<f64> + Clone {
    move |text| {
        refuse_lookalikes(text)?;
        if text.contains(',') {
            return Err(misplaced_commas(text));
        }
        let value = text
            .trim()
            .replace('_', "")
            .parse()
            .ok()
            .filter(|value| (least..=most).contains(value));
        value
            .ok_or_else(|| format!("must be a number from {:?} to {:?}", least as f32, most as f32))
    }
}

pub fn percent(text: &str) -> Parsed<f64> {
    number(0.0, 1e9)(text.trim_end().trim_end_matches('%'))
}

pub fn simd(text: &str) -> Parsed<Simd> {
    refuse_lookalikes(text)?;
    let simd: Simd = text.parse().map_err(|error: Error| error.to_string())?;
    let is_here = simd == Simd::Auto || Simd::available().any(|available| available == simd);
    if is_here { Ok(simd) } else { Err(Error::Unsupported(simd).to_string()) }
}

pub fn size(text: &str) -> Parsed<(u32, u32)> {
    refuse_lookalikes(text)?;
    let side = |text: &str| count(1, MOST_PIXELS)(text).ok().map(|pixels| pixels as u32);
    let sides =
        text.split_once(['x', 'X', '×']).and_then(|(width, height)| side(width).zip(side(height)));
    sides.ok_or_else(|| {
        format!("must be WIDTHxHEIGHT, such as 1280x720, each from 1 to the limit of {MOST_PIXELS}")
    })
}

pub fn list<T>(
    item: impl Fn(&str) -> Parsed<T> + Clone,
) -> impl Fn(&str) -> Parsed<List<T>> + Clone {
    move |text| text.split(',').map(&item).collect::<Parsed<_>>().map(List)
}

/// Parses a list of counts. `own`, which leaves a count to the scene, is `None`.
pub fn count_list(most: usize) -> impl Fn(&str) -> Parsed<List<Option<usize>>> + Clone {
    move |text| {
        let is_padded = |item: &str| {
            item.len() >= 3
                && item.starts_with('0')
                && item.as_bytes()[..3].iter().all(u8::is_ascii_digit)
        };
        // 100,200 is a likely list of torpedoes or cameras, and an unlikely one of bubbles.
        if text.split(',').skip(1).any(is_padded)
            || most == MAX_BUBBLES && has_thousands(text.trim())
        {
            return Err("this is ambiguous, because commas separate the counts of a list here: write 1M or 1000000 for one count, and 100,0.5k for two".to_owned());
        }
        let count_or_own = |item: &str| match item.trim().eq_ignore_ascii_case("own") {
            true => Ok(None),
            false => count(0, most)(item).map(Some).map_err(|problem| problem + ", or own"),
        };
        list(count_or_own)(text)
    }
}

pub fn step_lengths(text: &str) -> Parsed<List<f64>> {
    let is_cut_decimal = |item: &str| {
        item.len() > 1 && item.starts_with('0') && item.bytes().all(|byte| byte.is_ascii_digit())
    };
    if text.split(',').any(is_cut_decimal) {
        return Err(Slip::DecimalComma.to_string());
    }
    let lengths = list(number(0.0, MAX_STEP))(text)?;
    if lengths.0.iter().any(|&length| length > 0.0) {
        Ok(lengths)
    } else {
        Err("must have a step above 0".to_owned())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn counts_read_as_people_type_them() {
        let million = [
            "1000000",
            "1M",
            "1m",
            "1000k",
            "1e6",
            "1_000_000",
            "1,000,000",
            " 1.0 M",
            "1000000.0",
        ];
        for text in million {
            assert_eq!(count(0, MAX_BUBBLES)(text), Ok(1_000_000), "{text}");
        }
        assert_eq!(count(0, MAX_BUBBLES)("1.1k"), Ok(1100));
        assert_eq!(seed("18446744073709551615"), Ok(u64::MAX));
        for text in ["", "-1", "1.5", "nan", "inf", "1e30", "201M", "k", "1,5M", "1e-30"] {
            assert!(count(0, MAX_BUBBLES)(text).is_err(), "{text}");
        }
    }

    #[test]
    fn a_list_that_could_be_one_count_is_refused() {
        for text in ["1,000,000", "250,500", "1k,10,000"] {
            assert!(count_list(MAX_BUBBLES)(text).unwrap_err().contains("ambiguous"), "{text}");
        }
        assert_eq!(count_list(MAX_BUBBLES)("0,Own,1k"), Ok(List(vec![Some(0), None, Some(1000)])));
        assert_eq!(count_list(5000)("100,200"), Ok(List(vec![Some(100), Some(200)])));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_text_is_refused_or_read_within_range(text in "\\PC{0,6}|[0-9,._eExXkM×é +-]{0,12}") {
            prop_assert!(count(1, 5000)(&text).map_or(true, |count| (1..=5000).contains(&count)));
            prop_assert!(count_list(5000)(&text).map_or(true, |list| list.0.iter().all(|&count| count <= Some(5000))));
            prop_assert!(size(&text).map_or(true, |(w, h)| w.min(h) >= 1 && w.max(h) <= 16_384));
            prop_assert!(step_lengths(&text).map_or(true, |list| list.0.iter().all(|step| (0.0..=60.0).contains(step))));
        }
    }
}
