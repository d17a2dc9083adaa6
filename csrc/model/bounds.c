#include "bounds.h"

static double root(double square) { return sqrt(square + TINY); }
static double half_square(double x) { return x * x / 2; }

/* The relative error of a sum of losses or of squares. */
static double share_at(const Problem *p, double depth) {
    return UNIT * (depth + p->loss.roundings + 8);
}

static double underflow_in(const Problem *p) { return TINY * (1 + p->sizes.cost); }

/* How far the bias feature's weight can move if the intercept underflows. */
static double grain_of(const Problem *p) { return p->X.bias != 0 ? 0x1p-1074 / p->X.bias : 0; }

/* What underflow can do to the primal of weights this long. */
static double underflow_at(const Problem *p, double length) {
    double slope = (double)p->n_outputs * (length + p->penalty.l1 + grain_of(p));
    return underflow_in(p) + 2 * grain_of(p) * slope;
}

/* The root of the sum of C e^2, where e is the error in a margin of weights this long. */
static double spread_at(const Problem *p, double length) {
    double unit = p->loss.multiclass ? 3 * UNIT : UNIT; /* it takes differences of margins */
    return unit * (length * root(p->sizes.reach) + p->loss.epsilon * root(p->sizes.cost));
}

static double loss_error(const Problem *p, double losses, double spread) {
    if (!p->loss.smooth) return spread * root(p->sizes.cost);
    spread /= sqrt(p->loss.multiclass ? 2 : loss_convexity(p->loss, 1));
    return spread * (root(2 * (losses + underflow_in(p))) + spread / 2);
}

/* Rounded upwards, and infinite if anything has overflowed. */
static double ratio(double excess, double primal) {
    bool sound = 0 < primal && primal < INFINITY && excess < INFINITY;
    return sound ? excess / primal * (1 + 0x1p-51) : INFINITY;
}

double gap_between(const Problem *p, Certificate c) {
    if (p->loss.one_class) return ratio(c.high - c.floor, fmax(-c.high, p->one_class.negligible));
    double gap = ratio(c.high - c.floor, c.floor >= 0 ? c.high : c.low);
    return c.floor >= 0 && c.high < INFINITY ? fmin(gap, 1) : gap;
}

/* The share by which entries of the certified alpha may have to change to be exactly feasible. */
static double imbalance_of(const Problem *p, Depths depths) {
    if (p->loss.multiclass) return UNIT * (2 * (double)p->n_outputs + 4);
    return p->has_free_intercept ? UNIT * (2 * depths.balance + 4) : 0;
}

double w_bar_error(const Problem *p, double mass, Depths depths) {
    return (UNIT * (depths.w_bar + 1) + imbalance_of(p, depths)) * mass;
}

/* A part of the penalty that is absent counts for nothing, even if its norm has overflowed. */
static double penalty_at(Penalty penalty, Norms norms) {
    bool is_barred = penalty.positive && !(norms.absolute < INFINITY);
    double lasso = is_barred ? INFINITY : penalty.l1 > 0 ? penalty.l1 * norms.absolute : 0;
    return (penalty.l2 > 0 ? penalty.l2 * norms.w / 2 : 0) + lasso;
}

/* The conjugates are at most `most`, and w-bar is within delta. With an L1 term alpha may be scaled
 * until l1 holds its pull, since g(theta alpha) <= theta (g(alpha) - (1 - theta) bend). */
static double dual_floor(Penalty penalty, Norms norms, double most, double bend, double delta,
                         double share) {
    double floor = -INFINITY; /* fmax passes over NaN */
    if (penalty.l2 > 0)
        floor =
            fmax(floor, -most - half_square(root(norms.w_bar) + delta) * (1 + share) / penalty.l2);
    if (penalty.l1 > 0 && most < 0 && !isnan(norms.w_bar + delta)) {
        double theta = penalty.l1 / fmax(norms.pull + delta, penalty.l1) * (1 - 4 * UNIT);
        floor = fmax(floor, theta * ((1 - theta) * bend - most) * (1 - share) - TINY);
    }
    return floor;
}

/* The most by which two of K optimal free intercepts can differ, from weights within `radius` of
 * the optimal ones. `sum` is at least the optimum plus their leads, and `spread` is at least the
 * range of their intercepts. */
static double intercept_range(const Problem *p, double sum, double spread, double radius) {
    return sum / p->classes.rarest + spread + radius * root(2 * p->sizes.norms / p->classes.rarest);
}

/* A floor less what it costs that alpha misses its balance. The optimum is bounded from the zero
 * weights, and then from the present ones, which each better floor proves to be nearer. */
static double balanced_floor(const Problem *p, Certificate c, double miss, double leads,
                             double intercepts) {
    const Penalty penalty = p->penalty;
    double optimum = fmin((1 + log((double)p->n_outputs)) * (p->sizes.cost + TINY), c.high);
    double radius = fmin(root(2 * optimum / penalty.l2), optimum / penalty.l1);
    double floor = fmax(-INFINITY, c.floor - miss * intercept_range(p, optimum, 0, radius) / 2);
    for (int round = 0; round < 3; round++) {
        radius = root(2 * (c.high - floor) / penalty.l2);
        double range = intercept_range(p, optimum + leads, 2 * intercepts, radius);
        floor = fmax(floor, c.floor - miss * range / 2);
    }
    return floor;
}

/* Without an L2 term, the dual as evaluated is right only if l1 holds alpha's pull. */
Certificate rough_bounds(const Problem *p, RowSums sums, Norms norms, Intercepts free,
                         Depths depths) {
    const Penalty penalty = p->penalty;
    double share = share_at(p, depths.sums), eta = imbalance_of(p, depths);
    double length = root(norms.w + free.squares), alphas = root(sums.squares),
           spread = spread_at(p, length);
    double mass = alphas * root(p->sizes.norms);
    double delta = w_bar_error(p, mass, depths);
    double miss = 0; /* at least how far the sum of alpha is from what K intercepts ask */
    if (p->loss.multiclass && p->has_free_intercept)
        miss =
            1.01 * (free.miss + (share + eta) * 2 * alphas * root(p->sizes.cost) + underflow_in(p));
    if (p->loss.one_class)
        delta += (2 * eta * p->one_class.total + underflow_in(p)) * p->one_class.longest;
    double terms = penalty_at(penalty, norms) + sums.losses;
    double linear = p->loss.one_class ? last_slope(p) * free.first : 0;
    Certificate c = {.primal = terms + linear,
                     .dual =
                         0 - (penalty.l2 > 0 ? norms.w_bar / 2 / penalty.l2 : 0) - sums.conjugates,
                     .size = size_of(p, terms + linear),
                     .losses = sums.losses,
                     .drift = sqrt(norms.drift),
                     .most_drift = (root(norms.drift) + delta) * (1 + share),
                     .imbalance = eta,
                     .mass = mass,
                     .theta = 1};

    double error = share * (terms + fabs(linear)) + loss_error(p, sums.losses, spread) +
                   underflow_at(p, length);
    c.low = c.primal - error;
    c.high = c.primal + error;

    double magnitude = fabs(sums.conjugates) + 2 * alphas * root(p->sizes.targets);
    double conjugates = sums.conjugates + (share + eta) * magnitude + underflow_in(p);
    double bend = p->loss.multiclass || !isfinite(sums.squares)
                      ? 0
                      : loss_convexity(p->loss, 1) / 2 * sums.squares * (1 - share - 2 * eta);
    c.floor =
        dual_floor(penalty, norms, conjugates, at_least(bend - underflow_in(p), 0), delta, share);
    if (is_plain(penalty) && !p->loss.one_class) {
        double product = sums.product + (share + eta) * (length * mass) + alphas * spread;
        if (miss > 0) product += miss * root(free.squares) * p->X.bias;
        c.floor = fmax(c.floor, norms.w / 2 * (1 - share) - product - conjugates -
                                    half_square(c.most_drift));
    }
    double leads = sums.leads + spread * root(p->sizes.cost) + underflow_in(p);
    if (miss != 0) c.floor = balanced_floor(p, c, miss, leads, root(free.squares) * p->X.bias);
    if (!is_plain(penalty)) { /* alpha = 0 is feasible too */
        c.floor = fmax(c.floor, 0);
        if (is_absent(penalty) || (!(c.dual > 0) && c.floor == 0)) c.dual = c.theta = 0;
    }

    c.gap = gap_between(p, c);
    if (!is_absent(penalty))
        c.noise = error + (c.dual - c.floor) + loss_error(p, sums.losses, spread_at(p, mass));
    return c;
}

Certificate sharp_bounds(const Problem *p, SharpSums sums, Certificate c) {
    double share = share_at(p, 0), length = root(2 * sums.most), error = underflow_at(p, length);
    c.primal = c.size = sums.primal;
    c.low = sums.least * (1 - share) - error;
    c.high = sums.most * (1 + share) + error;
    double drift = c.most_drift + UNIT * length + grain_of(p);
    double excess = (sums.misfit + c.imbalance * c.high + half_square(drift)) * (1 + share) +
                    2 * underflow_in(p);
    c.floor = fmax(c.floor, c.low - excess);
    c.gap = fmin(fmin(ratio(excess, c.low), gap_between(p, c)), c.gap);
    return c;
}
