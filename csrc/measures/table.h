/* Every measure. Python, the command line and the docs learn of them from here.
 *
 *     MEASURE(name, score, fields of measure_entry...)
 *
 * The score is an expression in s and t (the entry's sums over shared terms), x and y (each row's
 * sizes, which measure.h names for each transform) and p (the parameters). Searches call it with s
 * and t too high and the sizes too low, to bound a whole group of rows: it must then come out
 * closer, never farther and never NaN. `part(a, b)` is a / b held within 1, and 0 for 0 / 0.
 *
 * This file is included once for the descriptions and once per instruction set for the scores. */
/* clang-format off */

#define SIMILARITY(low, high) .info.lowest = (low), .info.highest = (high)
#define DISTANCE(high) .info.is_distance = 1, .info.highest = (high)
#define ANY_SIGN .info.allows_negative = 1
#define ON_PRESENCE .transform = AS_PRESENCE, .sums = {SUM_COUNT}, ANY_SIGN, \
    .info.on_presence = 1, .info.centre = "cut"
#define SMOOTHED DISTANCE(INFINITY), .info.asymmetric = 1, .info.reads_width = 1, \
    .info.centre = "cut", \
    .info.parameters = {{"smoothing", 0.1, 1}}, .sums = {SUM_PRODUCT}, .has_zero_form = true

MEASURE(dot, s,
        .info.formula = "x·y", SIMILARITY(-INFINITY, INFINITY), ANY_SIGN,
        .transform = AS_SQUARES, .sums = {SUM_PRODUCT}, .info.centre = "direction",
        .info.embedding = "plain")
MEASURE(cosine,
        s >= MAX(x.scaled_squares, y.scaled_squares) ? 1 : part(s, x.scaled_norm * y.scaled_norm),
        .info.formula = "x·y / (‖x‖ ‖y‖)", SIMILARITY(-1, 1), ANY_SIGN,
        .transform = AS_SCALED, .sums = {SUM_PRODUCT}, .info.centre = "direction",
        .info.embedding = "unit")
MEASURE(euclidean, sqrt(positive(x.squares + y.squares - 2 * s)),
        .info.formula = "‖x − y‖", DISTANCE(INFINITY), ANY_SIGN, .info.squared_loss = 1,
        .transform = AS_SQUARES, .sums = {SUM_PRODUCT}, .info.centre = "mean",
        .stable = stable_euclidean, .near_each = 1e-2, .reads_unshared = true)
MEASURE(tanimoto, part(s, x.squares + y.squares - s),
        .info.formula = "x·y / (‖x‖² + ‖y‖² − x·y)", SIMILARITY(-1. / 3, 1), ANY_SIGN,
        .transform = AS_SQUARES, .sums = {SUM_PRODUCT}, .info.centre = "direction")
MEASURE(manhattan, positive(x.total + y.total - 2 * s),
        .info.formula = "Σ abs(x − y)", DISTANCE(INFINITY), ANY_SIGN,
        .transform = AS_TOTAL, .sums = {SUM_MINIMUM}, .info.centre = "cut",
        .stable = stable_manhattan, .near_each = 1e-4, .reads_unshared = true)
MEASURE(weighted_jaccard, part(s, x.total + y.total - s),
        .info.formula = "Σ min(x, y) / Σ max(x, y)", SIMILARITY(0, 1),
        .transform = AS_TOTAL, .sums = {SUM_MINIMUM}, .info.centre = "cut")
MEASURE(jaccard, part(s, x.terms + y.terms - s),
        .info.formula = "I / U", SIMILARITY(0, 1), ON_PRESENCE)
MEASURE(dice, part(2 * s, x.terms + y.terms),
        .info.formula = "2I / (|x| + |y|)", SIMILARITY(0, 1), ON_PRESENCE)
MEASURE(overlap, part(s, MIN(x.terms, y.terms)),
        .info.formula = "I / min(|x|, |y|)", SIMILARITY(0, 1), ON_PRESENCE)
MEASURE(tversky,
        part(s, s + (p[0] * positive(x.terms - s) + p[1] * positive(y.terms - s))),
        .info.formula = "I / (I + alpha (|x| − I) + beta (|y| − I))", SIMILARITY(0, 1), ON_PRESENCE,
        .info.asymmetric = 1, .info.parameters = {{"alpha", 1, 1e100}, {"beta", 1, 1e100}})
MEASURE(cover, s > 0 ? positive(x.terms + y.terms - 2 * s) / (x.terms + y.terms) : 1,
        .info.formula = "(U − I) / (|x| + |y|)", DISTANCE(1), ON_PRESENCE)
MEASURE(blab,
        p[0] * part(s, x.terms + y.terms - s) + p[1] * part(2 * s, x.terms + y.terms),
        .info.formula = "alpha (1 − (U − I) / U) + beta 2I / (|x| + |y|)", SIMILARITY(0, 1),
        ON_PRESENCE, .info.parameters = {{"alpha", 0.5, 1e100}, {"beta", 0.5, 1e100}})
MEASURE(stb,
        part(s, x.total) * part(t, y.total) * (1 - (1 - part(s, x.total)) * (1 - part(t, y.total))),
        .info.formula = "A B (1 − (1 − A)(1 − B)); A = Σ_I p, B = Σ_I q", SIMILARITY(0, 1),
        .transform = AS_SHARES, .sums = {SUM_X, SUM_Y}, .info.centre = "cut")
MEASURE(pdsm, part(s, x.total + y.total - s) * part(t + 1, x.terms + y.terms - t + 1),
        .info.formula = "weighted_jaccard (I + 1) / (U + 1)", SIMILARITY(0, 1),
        .transform = AS_COUNTED, .sums = {SUM_MINIMUM, SUM_COUNT}, .info.centre = "cut")
MEASURE(smtp, part(s + p[0] * t, (x.terms + y.terms - t) + p[0] * (x.terms + y.terms - t)),
        .info.formula = "(Σ_I g + penalty I) / ((1 + penalty) U); g = ½ (1 + exp(−((x − y) / σ)²))",
        SIMILARITY(0, 1), .info.parameters = {{"penalty", 1, 1e100}}, .info.needs_statistics = 1,
        .transform = AS_STANDARD, .sums = {SUM_GAUSSIAN, SUM_COUNT}, .info.centre = "cut")
MEASURE(isc, part(2 * s, x.squares + y.squares),
        .info.formula = "Σ √(pq)", SIMILARITY(0, 1),
        .transform = AS_ROOTS, .sums = {SUM_PRODUCT}, .info.centre = "roots",
        .info.embedding = "roots")
MEASURE(bhattacharyya, s >= DBL_MIN ? positive(-logarithm(s)) : INFINITY,
        .info.formula = "−ln Σ √(pq)", DISTANCE(INFINITY),
        .transform = AS_ROOTS, .sums = {SUM_PRODUCT}, .info.centre = "roots",
        .stable = stable_bhattacharyya, .near = 1e-4)
MEASURE(hellinger, sqrt(positive(1 - s)),
        .info.formula = "√(1 − Σ √(pq))", DISTANCE(1),
        .transform = AS_ROOTS, .sums = {SUM_PRODUCT}, .info.centre = "roots",
        .stable = stable_hellinger, .near = 1e-2)
MEASURE(jensen_shannon, sqrt(positive(LN2 - positive(s) / 2)),
        .info.formula = "√(½ KL(p, m) + ½ KL(q, m)); m = (p + q) / 2", DISTANCE(0.8325546111576977),
        .transform = AS_SHARES, .sums = {SUM_MIXING}, .info.centre = "cut",
        .stable = stable_jensen_shannon, .near = 1e-2)
MEASURE(kl, positive(x.as_query + y.as_row - (1 - p[0]) * s),
        .info.formula = "Σ p′ ln(p′ / q′); v′ = (1 − smoothing) v + smoothing / M", SMOOTHED,
        .transform = AS_KL, .stable = stable_kl, .near = 1e-3, .reads_unshared = true)
/* Unsmoothed, a pair is infinitely far unless y has every term of x; 0 calls for `stable`. */
MEASURE(unsmoothed_kl, s >= x.terms && s > 0 ? 0 : INFINITY,
        DISTANCE(INFINITY), .transform = AS_SHARES, .sums = {SUM_COUNT}, .stable = stable_kl)
MEASURE(cross_entropy, positive(x.as_query + y.as_row - s),
        .info.formula = "−Σ p ln q′", SMOOTHED, .transform = AS_CROSS)
MEASURE(unsmoothed_cross_entropy, s >= x.terms && s > 0 ? 0 : INFINITY,
        DISTANCE(INFINITY), .transform = AS_SHARES, .sums = {SUM_COUNT},
        .stable = stable_cross_entropy)
MEASURE(shared_surprisal, t > 0 ? s / t : 0,
        .info.formula = "mean over I of −ln(p + q)", SIMILARITY(-LN2, INFINITY),
        .transform = AS_SHARES, .sums = {SUM_SURPRISAL, SUM_COUNT}, .info.centre = "cut",
        .irregular = true)
MEASURE(it_sim, part(2 * s, x.total + y.total),
        .info.formula = "2 Σ min(p, q) s / Σ (p + q) s; s = ln(N / df)", SIMILARITY(0, 1),
        .info.needs_statistics = 1,
        .transform = AS_INFORMED, .sums = {SUM_MINIMUM}, .info.centre = "cut")
/* clang-format on */
