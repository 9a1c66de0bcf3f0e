//! The kinds of value that a key can hold.

use glam::{Vec3, Vec4};
use toml::de::DeValue;

use super::slip::Slip;
use crate::definition::{Choice, choose};
use crate::error::Error;
use crate::wording::excerpt;

pub(crate) trait Value: Sized {
    /// The error continues a sentence that starts with the key.
    fn read(value: &DeValue<'_>) -> Result<Self, String>;
}

pub(crate) fn must_be(expected: &str, found: &DeValue<'_>) -> String {
    let found = match found {
        DeValue::String(text) if Slip::DecimalComma.is_in(text) => {
            format!("the text \"{}\"; {}", excerpt(text), Slip::DecimalComma)
        }
        DeValue::String(text) => format!("the text \"{}\"", excerpt(text)),
        DeValue::Integer(number) => excerpt(&number.to_string()),
        DeValue::Float(number) => excerpt(number.as_str()),
        DeValue::Boolean(truth) => truth.to_string(),
        DeValue::Datetime(_) => "a date".to_owned(),
        DeValue::Array(items) => format!("a list of {}", items.len()),
        DeValue::Table(_) => "a table".to_owned(),
    };
    format!("must be {expected}, not {found}")
}

fn integer(value: &DeValue<'_>) -> Option<i128> {
    value.as_integer().and_then(|number| i128::from_str_radix(number.as_str(), number.radix()).ok())
}

impl Value for f64 {
    fn read(value: &DeValue<'_>) -> Result<Self, String> {
        let float = value.as_float().and_then(|number| number.as_str().parse().ok());
        let number = float.or(integer(value).map(|number| number as f64));
        // Adding zero makes −0 read as 0.
        let number = number.filter(|number| number.is_finite()).map(|number| number + 0.0);
        number.ok_or_else(|| must_be("a finite number", value))
    }
}

impl Value for f32 {
    fn read(value: &DeValue<'_>) -> Result<Self, String> {
        let number = Some(f64::read(value)? as f32).filter(|number| number.is_finite());
        number.ok_or_else(|| must_be("a number under 3e38", value))
    }
}

impl Value for u64 {
    fn read(value: &DeValue<'_>) -> Result<Self, String> {
        let float = f64::read(value).ok().filter(|number| number.fract() == 0.0);
        let whole = integer(value).or(float.map(|number| number as i128));
        let whole = whole.and_then(|number| number.try_into().ok());
        whole.ok_or_else(|| must_be("a whole number from 0 to 1.8e19", value))
    }
}

impl Value for usize {
    fn read(value: &DeValue<'_>) -> Result<Self, String> {
        u64::read(value).map(|number| number.try_into().unwrap_or(usize::MAX))
    }
}

impl Value for u16 {
    fn read(value: &DeValue<'_>) -> Result<Self, String> {
        let small = u64::read(value).ok().and_then(|number| number.try_into().ok());
        small.ok_or_else(|| must_be("a whole number from 0 to 65535", value))
    }
}

impl Value for u8 {
    fn read(value: &DeValue<'_>) -> Result<Self, String> {
        let small = u64::read(value).ok().and_then(|number| number.try_into().ok());
        small.ok_or_else(|| must_be("a whole number from 0 to 255", value))
    }
}

impl Value for bool {
    fn read(value: &DeValue<'_>) -> Result<Self, String> {
        value.as_bool().ok_or_else(|| must_be("true or false", value))
    }
}

impl Value for String {
    fn read(value: &DeValue<'_>) -> Result<Self, String> {
        value.as_str().map(String::from).ok_or_else(|| must_be("text in quotes", value))
    }
}

impl<T: Value> Value for Option<T> {
    fn read(value: &DeValue<'_>) -> Result<Self, String> {
        T::read(value).map(Some)
    }
}

impl<T: Value> Value for Vec<T> {
    fn read(value: &DeValue<'_>) -> Result<Self, String> {
        let items = value.as_array().ok_or_else(|| must_be("a list", value))?;
        items.iter().map(|item| T::read(item.get_ref())).collect()
    }
}

impl Value for Vec3 {
    fn read(value: &DeValue<'_>) -> Result<Self, String> {
        let wrong = || must_be("three numbers, such as [0, 2.5, 0]", value);
        match value.as_array().map(|items| items.len()) {
            Some(3) => Ok(Self::from_slice(&Vec::read(value)?)),
            Some(4..=6) => Err(format!("{}; {}", wrong(), Slip::DecimalComma)),
            _ => Err(wrong()),
        }
    }
}

impl Value for (Vec3, Vec3) {
    fn read(value: &DeValue<'_>) -> Result<Self, String> {
        match value.as_array().map(|corners| &corners[..]) {
            Some([min, max]) if min.get_ref().is_array() => {
                Ok((Vec3::read(min.get_ref())?, Vec3::read(max.get_ref())?))
            }
            _ => Err(must_be("two finite corners, such as [[-9, -9, -9], [9, 9, 9]]", value)),
        }
    }
}

/// A colour.
impl Value for Vec4 {
    fn read(value: &DeValue<'_>) -> Result<Self, String> {
        let channels = match value.as_array() {
            Some(_) => Some(Vec::read(value)?),
            None => value.as_str().and_then(hex_channels),
        };
        match channels.as_deref() {
            Some(&[red, green, blue]) => Ok(Self::new(red, green, blue, 1.0)),
            Some(&[red, green, blue, alpha]) => Ok(Self::new(red, green, blue, alpha)),
            _ => Err(must_be("\"#rrggbb\", \"#rrggbbaa\", or 3 or 4 numbers from 0 to 1", value)),
        }
    }
}

fn hex_channels(text: &str) -> Option<Vec<f32>> {
    let digits = text.trim().trim_start_matches('#').chars().map(|digit| digit.to_digit(16));
    let digits: Vec<u32> = digits.collect::<Option<_>>()?;
    let width = [(3, 1), (4, 1), (6, 2), (8, 2)].iter().find(|form| form.0 == digits.len())?.1;
    Some(digits.chunks(width).map(|byte| (byte[0] * 16 + byte[width - 1]) as f32 / 255.0).collect())
}

pub(crate) fn one_of<T: Copy>(value: &DeValue<'_>, choices: &[(&str, T)]) -> Result<T, String> {
    choose("", &String::read(value)?, choices.iter().copied()).map_err(problem_of)
}

fn problem_of(error: Error) -> String {
    match error {
        Error::Invalid { problem, .. } => problem,
        other => other.to_string(),
    }
}

impl<T: Choice> Value for T {
    fn read(value: &DeValue<'_>) -> Result<Self, String> {
        one_of(value, T::NAMES)
    }
}
