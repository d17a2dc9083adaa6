#include "intercept.h"

#include "class_intercepts.h"
#include "one_class.h"

typedef struct {
    int count;
    int64_t rows[MOST_BLOCK_ROWS];
} Sample;

/* Evenly spaced rows that have a cost. */
static Sample sample_rows(const Problem *p) {
    Sample sample = {0};
    for (int k = 0; k < MOST_BLOCK_ROWS; k++) {
        Range part = part_of(p->n_rows, k, MOST_BLOCK_ROWS);
        int64_t i = part.begin;
        while (i < part.end && !(cost_of(p, i) > 0)) i++;
        if (i < part.end) sample.rows[sample.count++] = i;
    }
    return sample;
}

/* A row's curvature is its squared norm, and about 1 / C more if its loss is smooth. One with a
 * corner gets a little of that, in the units of y, so that the intercept can move if X is zero.
 * The mean is geometric, or a few long rows would set a bias that swamps all the others. */
double choose_bias(const Problem *p, const double *squared_norms, const ModelTuning *tuning) {
    Sample sample = sample_rows(p);
    double cost = 0, spread = 0, logarithms = 0;
    for (const int64_t *i = sample.rows; i < sample.rows + sample.count; i++) {
        cost += cost_of(p, *i) / sample.count;
        spread += fabs(p->y[*i] - p->y[sample.rows[0]]) / sample.count;
    }
    double softness =
        p->loss.smooth ? 1 : tuning->corner_softness * (p->loss.multiclass ? 1 : spread);
    int count = 0;
    for (const int64_t *i = sample.rows; i < sample.rows + sample.count; i++)
        if (squared_norms[*i] > 0) logarithms += log(squared_norms[*i]), count++;
    double norm = count > 0 ? exp(logarithms / count) : 0;
    double square = tuning->intercept_share * (norm + softness / cost);
    return square > 0 ? ldexp(1, ilogb(clip(2 * square, 0x1p-900, 0x1p900)) / 2) : 1;
}

/* The intercepts that put some row on its target, if the other weights are 0. */
static Interval range_of_targets(const Problem *p) {
    Interval range = {INFINITY, -INFINITY};
    for (int64_t i = 0; i < p->n_rows; i++)
        if (cost_of(p, i) > 0)
            range = (Interval){at_most(range.lower, p->y[i]), at_least(range.upper, p->y[i])};
    return range;
}

/* By bisection on a sample. If one tube can hold every target the optimum is 0, and only an exact
 * answer has a small relative gap. So then the first try is the middle of them all. */
double guess_intercept(const Problem *p, const double *w) {
    const double beyond =
        p->loss.classifies && !p->loss.one_class ? 6 : 0; /* a sample may lack a rare label */
    const int halvings = 60;
    const Rows X = with_bias(p->X, 0);
    Sample sample = sample_rows(p);
    double scores[MOST_BLOCK_ROWS], middle = 0;
    Interval range =
        w || p->loss.classifies ? (Interval){INFINITY, -INFINITY} : range_of_targets(p);
    for (int k = 0; k < sample.count; k++) {
        int64_t i = sample.rows[k];
        scores[k] = w ? row_dot(X.storage, OWNED, &X, row_at(X.storage, &X, i), w) : 0;
        range =
            (Interval){at_most(range.lower, sign_of(p, i) * target_of(p, i) - scores[k] - beyond),
                       at_least(range.upper, sign_of(p, i) * target_of(p, i) - scores[k] + beyond)};
    }
    for (int halving = 0; halving < halvings; halving++) {
        double pull = 0;
        middle = range.lower + (range.upper - range.lower) / 2;
        for (int k = 0; k < sample.count; k++) {
            int64_t i = sample.rows[k];
            double sign = sign_of(p, i), z = sign * (scores[k] + middle);
            pull += sign * loss_response(p->loss, z, target_of(p, i), cost_of(p, i));
            pull -= p->one_class.nu * cost_of(p, i);
        }
        if (pull == 0) break;
        *(pull > 0 ? &range.lower : &range.upper) = middle;
    }
    return isfinite(middle / p->X.bias) ? middle / p->X.bias : 0;
}

/* For the rows whose sign times alpha is positive, and for the others. */
typedef struct {
    double up, down;
} Sides;

static void weigh_task(const void *solve, const Worker *worker, Range rows) {
    const Solve *s = solve;
    const Problem p = *s->problem;
    Sides block = {0}, *sums = worker->sums;
    for (int64_t i = rows.begin; i < rows.end; i++) {
        double pull = sign_of(&p, i) * s->iterate.alpha[i];
        block = (Sides){block.up + at_least(pull, 0), block.down + at_least(-pull, 0)};
    }
    *sums = (Sides){sums->up + block.up, sums->down + block.down};
}

typedef struct {
    const Solve *solve;
    Sides factors;
    double *balanced;
} Shrinking;

static void shrink_task(const void *context, const Worker *worker, Range rows) {
    (void)worker;
    const Shrinking job = *(const Shrinking *)context;
    const Problem p = *job.solve->problem;
    const double *alpha = job.solve->iterate.alpha;
    for (int64_t i = rows.begin; i < rows.end; i++)
        job.balanced[i] =
            alpha[i] * (sign_of(&p, i) * alpha[i] > 0 ? job.factors.up : job.factors.down);
}

static void balance_sides(const Solve *s, double *balanced) {
    Sides sides;
    over_rows(s->workers, weigh_task, s);
    take_sums(s->workers, &sides);
    double light = fmin(sides.up, sides.down), heavy = fmax(sides.up, sides.down);
    bool underflows = !(light >= TINY * fmax(heavy, 1) && heavy < INFINITY);
    Sides factors = underflows ? (Sides){0, 0} : (Sides){light / sides.up, light / sides.down};
    over_rows(s->workers, shrink_task, &(Shrinking){s, factors, balanced});
}

double balance_alpha(const Solve *s, double *balanced) {
    if (s->problem->loss.multiclass) return balance_classes(s, balanced);
    if (s->problem->loss.one_class)
        fill_alpha(s, balanced);
    else if (s->problem->has_free_intercept)
        balance_sides(s, balanced);
    return 0;
}

void scale_intercepts(const Problem *p, double *w, double factor) {
    for (int64_t j = n_penalised(p); j < p->n_weights; j++) w[j] *= factor;
}
