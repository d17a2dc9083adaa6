/* minimise  P(w) = |w|^2 / 2 + sum_i C_i loss(z_i, b_i),  where z_i = sign_i x_i . w
 *
 * The penalty may be another, and a free intercept is left out of it. A loss over K classes has K
 * weights for each feature, and K margins and alphas for each row, side by side. A problem never
 * changes once it is posed. */
#ifndef PASSCODE_PROBLEM_H
#define PASSCODE_PROBLEM_H

#include "linalg/rows.h"
#include "losses.h"

/* Sums over the rows, which bound what rounding can do. k is a row's stored values, and 2 more for
 * the intercept. q is at least the squared norm of its absolute values. */
typedef struct {
    double cost;    /* C */
    double norms;   /* C q */
    double reach;   /* C k^2 q */
    double targets; /* C (|b| + epsilon)^2 */
} Sizes;

/* l1 |w|_1 + l2 |w|^2 / 2. */
typedef struct {
    double l1, l2;
    bool positive; /* and w >= 0 */
} Penalty;

/* Whether it sets weights to exactly 0. */
INLINE bool selects(Penalty penalty) { return penalty.l1 > 0 || penalty.positive; }

INLINE bool is_plain(Penalty penalty) { return penalty.l2 == 1 && !selects(penalty); }
INLINE bool is_absent(Penalty penalty) { return penalty.l1 == 0 && penalty.l2 == 0; }

/* One-class loss has a free intercept b, and adds total * b to the primal, so the optimum is
 * -|w|^2 / 2 and alpha has to sum to the total. */
typedef struct {
    double nu, total;  /* which is nu times all the costs */
    double least_cost; /* above 0 */
    bool is_capped;    /* the costs were lowered, which is right only for weights with no loss */
    double longest;    /* at least the norm of any row that has a cost, without the bias */
    double miss;       /* a guess at how far margins spread */
    double negligible; /* an objective of this size counts as 0 */
} OneClass;

/* For a loss of K classes. Each array has a value for each. */
typedef struct {
    double rarest;                 /* the least total cost of one */
    const double *cold_intercepts; /* their weights, if they are free */
    const double *cold_losses;     /* of a row of cost 1 */
} Classes;

typedef struct {
    Rows X; /* with the bias */
    int64_t n_rows, n_weights;
    int64_t n_outputs; /* K, or 1 for a scalar loss */
    Penalty penalty;
    const double *y, *sample_weight;
    double C;
    Loss loss;
    const double *q;   /* the rows' squared norms */
    double n_movable;  /* zero rows and rows of zero cost take no steps */
    double difficulty; /* the mean of C q, to which the epochs of descent are proportional */
    bool has_free_intercept;
    double cold_intercept; /* its weight at a cold start, when the others are 0, */
    double cold_loss;      /* and the loss then */
    Sizes sizes;
    bool is_tall;       /* the movable rows far outnumber the weights */
    OneClass one_class; /* all 0 for another loss */
    Classes classes;    /* likewise */
} Problem;

INLINE int64_t n_penalised(const Problem *p) {
    return p->n_weights - p->has_free_intercept * p->n_outputs;
}
INLINE bool is_softmax(const Problem *p) { return p->loss.multiclass && p->loss.smooth; }
INLINE int64_t n_duals(const Problem *p) { return p->n_rows * p->n_outputs; }
INLINE double sign_of(const Problem *p, int64_t i) { return p->loss.classifies ? p->y[i] : 1; }
INLINE double target_of(const Problem *p, int64_t i) {
    return p->loss.classifies ? !p->loss.one_class : p->y[i];
}
INLINE double cost_of(const Problem *p, int64_t i) {
    return p->sample_weight ? p->C * p->sample_weight[i] : p->C;
}
INLINE bool is_movable(const Problem *p, int64_t i) { return p->q[i] > 0 && cost_of(p, i) > 0; }
/* Of a row's values, with the bias. */
static inline double absolute_sum(const Rows *X, int64_t i) {
    Row row = row_at(X->storage, X, i);
    double sum = fabs(X->bias);
    for (int64_t k = 0; k < row.length; k++) sum += fabs(value_at(X->storage, row, k));
    return sum;
}

/* What a gap is relative to. */
INLINE double size_of(const Problem *p, double primal) {
    return at_least(fabs(primal), p->one_class.negligible);
}
/* By how much a typical margin misses its target, at a cold start. */
INLINE double cold_miss(const Problem *p) {
    return p->loss.one_class ? p->one_class.miss : p->cold_loss / p->sizes.cost;
}
/* The primal's slope along the last weight, apart from the penalty and the losses. */
INLINE double last_slope(const Problem *p) { return p->one_class.total * p->X.bias; }
INLINE double mean_row_length(const Problem *p) { return p->X.n_values / (double)p->n_rows; }

#endif
