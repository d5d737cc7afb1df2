//! Finds the two best prototypes for a tile of rows by their approximate scores.

use fearless_simd::prelude::*;

use super::quantised_prototypes::{PROTOTYPES_PER_GROUP, QuantisedPrototypes};
use crate::numeric::quantisation::{TILE_ROWS, TileColumn};

/// A row's squared norm is inflated by this factor, so that its Hamerly bound covers all rounding
/// error.
const SQUARED_NORM_MARGIN: f32 = 1.05;

#[derive(Clone, Copy)]
pub(super) struct Tile<'a> {
    pub features: &'a [TileColumn],
    pub norms: &'a TileColumn,
    /// For each prototype, the part of its scores that comes from one-hot columns.
    pub one_hot_scores: Option<&'a [TileColumn]>,
}

/// Sets a tile's `winners` by approximate scores, and returns a bit mask of those that may be
/// wrong. Also refreshes any `bounds`: the tile's Hamerly limits, with the drift so far.
#[inline(always)]
pub(super) fn find_approximate_winners<S: Simd, const IS_I16: bool>(
    simd: S,
    prototypes: &QuantisedPrototypes,
    tile: Tile,
    winners: &mut [u32; TILE_ROWS],
    mut bounds: Option<(&mut TileColumn, f32)>,
) -> u64 {
    let lanes = S::f32s::LEN;
    let mut uncertain_mask = 0;
    for offset in (0..TILE_ROWS).step_by(2 * lanes) {
        let rankings = find_top_two::<S, IS_I16>(simd, tile, offset, prototypes);
        for (
            half,
            TopTwo {
                best,
                second,
                winner,
            },
        ) in rankings.into_iter().enumerate()
        {
            let start = offset + half * lanes;
            let norm = S::f32s::from_slice(simd, &tile.norms.0[start..start + lanes]);
            let error_bound =
                norm * prototypes.error_bound.per_length + prototypes.error_bound.base;
            // Negated, so that NaN counts as uncertain too.
            uncertain_mask |= (!(second - best).simd_gt(error_bound)).to_bitmask() << start;
            winner.store_slice(&mut winners[start..start + lanes]);
            if let Some((limits, drift)) = &mut bounds {
                // Two distances differ by the difference of their squares over their sum.
                let max_squared_distance =
                    (second + error_bound) * 2.0 + norm * norm * SQUARED_NORM_MARGIN;
                let margin = (second - best - error_bound) / max_squared_distance.sqrt();
                (margin + *drift).store_slice(&mut limits.0[start..start + lanes]);
            }
        }
    }
    uncertain_mask
}

#[derive(Clone, Copy)]
struct TopTwo<S: Simd> {
    best: S::f32s,
    second: S::f32s,
    winner: S::u32s,
}

#[inline(always)]
fn load_two_vectors<S: Simd>(simd: S, column: &TileColumn, offset: usize) -> [S::f32s; 2] {
    let lanes = S::f32s::LEN;
    [
        S::f32s::from_slice(simd, &column.0[offset..][..lanes]),
        S::f32s::from_slice(simd, &column.0[offset + lanes..][..lanes]),
    ]
}

/// Returns the two lowest scores, and the winner, for two SIMD vectors of rows.
#[inline(always)]
fn find_top_two<S: Simd, const IS_I16: bool>(
    simd: S,
    tile: Tile,
    offset: usize,
    prototypes: &QuantisedPrototypes,
) -> [TopTwo<S>; 2] {
    let worst = S::f32s::splat(simd, f32::INFINITY);
    let mut rankings = [TopTwo::<S> {
        best: worst,
        second: worst,
        winner: S::u32s::splat(simd, 0),
    }; 2];
    let mut index = S::u32s::splat(simd, 0);
    let groups = prototypes
        .coefficients
        .chunks_exact(tile.features.len() + 1);
    for (group_index, group) in groups.enumerate() {
        let mut products = [[S::i32s::splat(simd, 0); 2]; PROTOTYPES_PER_GROUP];
        if IS_I16 {
            for (column, pairs) in tile.features.iter().zip(&group[1..]) {
                let x = load_two_vectors(simd, column, offset);
                for (products, &pair) in products.iter_mut().zip(pairs) {
                    let pair: S::i16s = S::f32s::splat(simd, pair).bitcast();
                    products[0] += pair.pairwise_dot_product(x[0].bitcast::<S::i16s>());
                    products[1] += pair.pairwise_dot_product(x[1].bitcast::<S::i16s>());
                }
            }
        }
        let mut sums = [[worst; 2]; PROTOTYPES_PER_GROUP];
        for (sums, &constant) in sums.iter_mut().zip(&group[0]) {
            *sums = [S::f32s::splat(simd, constant); 2];
        }
        if let Some(one_hot_scores) = tile.one_hot_scores {
            for (sums, column) in sums
                .iter_mut()
                .zip(&one_hot_scores[group_index * PROTOTYPES_PER_GROUP..][..PROTOTYPES_PER_GROUP])
            {
                let part = load_two_vectors(simd, column, offset);
                *sums = [sums[0] + part[0], sums[1] + part[1]];
            }
        }
        if IS_I16 {
            let norms = load_two_vectors(simd, tile.norms, offset);
            for (sums, products) in sums.iter_mut().zip(products) {
                for half in 0..2 {
                    let product = S::f32s::float_from(products[half]);
                    sums[half] =
                        product.mul_add(norms[half] * prototypes.product_scale, sums[half]);
                }
            }
        } else {
            for (column, coefficients) in tile.features.iter().zip(&group[1..]) {
                let x = load_two_vectors(simd, column, offset);
                for (sums, &coefficient) in sums.iter_mut().zip(coefficients) {
                    *sums = [
                        x[0].mul_add(coefficient, sums[0]),
                        x[1].mul_add(coefficient, sums[1]),
                    ];
                }
            }
        }
        for sums in sums {
            for (ranking, score) in rankings.iter_mut().zip(sums) {
                ranking.winner = score.simd_lt(ranking.best).select(index, ranking.winner);
                ranking.second = ranking.second.min(ranking.best.max(score));
                ranking.best = ranking.best.min(score);
            }
            index += 1;
        }
    }
    rankings
}
