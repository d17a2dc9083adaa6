/* Bounds on the objectives that hold in spite of rounding, from sums that a pass has anyway.
 * reference/certificate.py is the specification, and docs/theory.md has the proof. */
#ifndef PASSCODE_BOUNDS_H
#define PASSCODE_BOUNDS_H

#include "problem.h"

/* One rounding, and 1% more for all terms of second order. */
static const double UNIT = 1.01 * 0x1p-53;
/* More than all the underflows in any one sum. */
static const double TINY = 0x1p-960;

/* Over the rows, at the computed margins: loss(z), g(alpha), alpha z and alpha^2 / C. */
typedef struct {
    double losses, conjugates, product, squares;
    /* With K free intercepts: C times the label's lead over the lowest class. The floor needs it
     * unless w is 0. */
    double leads;
} RowSums;

/* Over the penalised weights, for the computed w-bar. */
typedef struct {
    double w, w_bar, drift; /* squared norms: of w, of what l1 leaves of w-bar, and of w-bar - w */
    double absolute;        /* |w|_1 if the penalty selects, or infinite if it bars these weights */
    double pull;            /* then the largest of w-bar: in size, unless the penalty is positive */
} Norms;

/* What the norms leave out. */
typedef struct {
    double first, squares; /* of their weights */
    double miss;           /* for K classes, the 1-norm of the computed sum of the rows' alpha */
} Intercepts;

/* The most additions that a term has passed through: of those sums, of w-bar, and of the sums by
 * which alpha was balanced. */
typedef struct {
    double sums, w_bar, balance;
    bool is_sharp; /* the sums are the sharp stage's, so no closer look will follow */
} Depths;

/* At least the error in a w-bar of this mass. */
double w_bar_error(const Problem *p, double mass, Depths depths);

typedef struct {
    /* As evaluated, for steering a solve. */
    double primal, dual;
    double size;   /* what the gap is relative to */
    double losses; /* their part of the primal */
    double drift;  /* the distance from w to w-bar, the weights that alpha implies */
    double noise;  /* how much of primal - dual no solver in doubles can be sure to remove */

    /* Proved, of the exact values: low <= primal <= high, floor <= dual, drift <= most_drift, and
     * (primal - dual) / size <= gap. */
    double low, high, floor, most_drift, gap;

    /* With a free intercept, the dual is of alpha with one side shrunk by at most this share, which
     * balances it exactly. */
    double imbalance;
    double mass; /* at least the sum of |alpha| |x| */

    /* What it is of: the solve's certified alpha times theta, and w times 1 + nudge, with `rise`
     * added to a free intercept. */
    const double *w;
    double theta, nudge, rise;
    const double *w_bar; /* before theta, and until the workers' scratch is next used */
    bool is_cold, is_sharp;
} Certificate;

Certificate rough_bounds(const Problem *p, RowSums sums, Norms norms, Intercepts free,
                         Depths depths);

/* The gap that a certificate's low, high and floor prove. */
double gap_between(const Problem *p, Certificate c);

/* From margins that are all but exact, and but for the rounding of each loss. */
typedef struct {
    double least, primal, most;
    double misfit; /* at least the sum of loss(z) + g(alpha) + alpha z */
} SharpSums;

/* Tightens a certificate whose floor, gap and most_drift hold for these weights. */
Certificate sharp_bounds(const Problem *p, SharpSums sums, Certificate c);

/* The gap as evaluated, which proves nothing and may be negative. */
INLINE double apparent_gap(Certificate c) { return (c.primal - c.dual) / c.size; }

INLINE bool is_finite(Certificate c) { return isfinite(c.primal - c.dual); }

/* Whether only the allowance for rounding keeps the gap above tol. */
INLINE bool hides(Certificate c, double tol) {
    return is_finite(c) && !(c.gap <= tol) && c.primal - c.dual <= tol * c.size;
}

/* Whether rounding can account for all of the gap. */
INLINE bool is_noise(Certificate c) { return is_finite(c) && c.primal - c.dual <= c.noise; }

#endif
