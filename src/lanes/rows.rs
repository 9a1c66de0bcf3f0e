//! Transposing between a vector for each field and a row for each item, which is what hecs and
//! renderers hold.
//!
//! With an odd number of fields, the items of one field all land in different lanes of the rows. So
//! each field is permuted once, and each vector of rows is then a blend of the fields.

use super::{BLOCK, Float, Lanes};

/// For each lane of a result, the lane that it comes from.
pub(crate) type Order = [u32; BLOCK];

struct Interleaving<const FIELDS: usize> {
    /// For each field, from the order of items to the lanes that they have in rows.
    scatter: [Order; FIELDS],
    /// For each vector of rows and each field, a bitmask of the lanes that hold that field.
    masks: [[u32; FIELDS]; FIELDS],
}

impl<const FIELDS: usize> Interleaving<FIELDS> {
    const fn new(width: usize) -> Self {
        assert!(FIELDS % 2 == 1);
        let orders = [[0; BLOCK]; FIELDS];
        let mut weave = Self { scatter: orders, masks: [[0; FIELDS]; FIELDS] };
        let mut place = 0;
        while place < FIELDS * width {
            let item = place / FIELDS;
            let field = place % FIELDS;
            let vector = place / width;
            let lane = place % width;
            weave.scatter[field][lane] = item as u32;
            weave.masks[vector][field] |= 1 << lane;
            place += 1;
        }
        weave
    }
}

/// Vectors that, end to end, hold every field of the first item, then of the second, and so on.
#[cfg_attr(optimised, inline(always))]
pub(crate) fn to_rows<L: Lanes, const FIELDS: usize>(
    mut fields: [L::Float; FIELDS],
) -> [L::Float; FIELDS] {
    let weave = &const { Interleaving::<FIELDS>::new(L::WIDTH) };
    for (field, order) in fields.iter_mut().zip(&weave.scatter) {
        *field = field.permute(order);
    }
    let mut rows = [fields[0]; FIELDS];
    for (row, masks) in rows.iter_mut().zip(&weave.masks) {
        for field in 1..FIELDS {
            *row = fields[field].blend(masks[field], *row);
        }
    }
    rows
}

/// [`to_rows`] in two rounds of three, which takes half the blends.
#[cfg_attr(optimised, inline(always))]
pub(crate) fn nine_to_rows<L: Lanes>([a, b, c, d, e, f, g, h, i]: [L::Float; 9]) -> [L::Float; 9] {
    let x = to_rows::<L, 3>([a, d, g]);
    let y = to_rows::<L, 3>([b, e, h]);
    let z = to_rows::<L, 3>([c, f, i]);
    let [a, b, c] = to_rows::<L, 3>([x[0], y[0], z[0]]);
    let [d, e, f] = to_rows::<L, 3>([x[1], y[1], z[1]]);
    let [g, h, i] = to_rows::<L, 3>([x[2], y[2], z[2]]);
    [a, b, c, d, e, f, g, h, i]
}

/// [`to_rows`] for four fields. An even number of fields is interleaved in pairs.
#[cfg_attr(optimised, inline(always))]
pub(crate) fn four_to_rows<F: Float>([a, b, c, d]: [F; 4]) -> [F; 4] {
    let even = a.interleave(c);
    let odd = b.interleave(d);
    let [a, b] = even[0].interleave(odd[0]);
    let [c, d] = even[1].interleave(odd[1]);
    [a, b, c, d]
}

/// [`four_to_rows`] for eight fields.
#[cfg_attr(optimised, inline(always))]
pub(super) fn eight_to_rows<F: Float>([a, b, c, d, e, f, g, h]: [F; 8]) -> [F; 8] {
    let even = four_to_rows([a, c, e, g]);
    let odd = four_to_rows([b, d, f, h]);
    let [a, b] = even[0].interleave(odd[0]);
    let [c, d] = even[1].interleave(odd[1]);
    let [e, f] = even[2].interleave(odd[2]);
    let [g, h] = even[3].interleave(odd[3]);
    [a, b, c, d, e, f, g, h]
}
