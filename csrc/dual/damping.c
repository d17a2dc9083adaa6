#include "damping.h"

#include "certificate.h"

/* A tie is a tenth as stiff as the loss is along its feature, up to what shortens the rows enough.
 * Stiffer ones hold w back where features are correlated, and the loss is flatter than it seems. */
typedef struct {
    double slope; /* the stiffness for each unit of a column's squared norm */
    double most;
} Ties;

/* Slacker ties do not repay their upkeep, and stiffer ones magnify rounding. */
static const double SLACKEST = 0.7, STIFFEST = 1000;

static Ties ties_for(const Solver *s) {
    double curvature = s->loss.logistic ? 0.1 : s->loss.smooth ? 1 : 1 / s->typical_miss;
    /* Wide data is often separable, and then a large C does not stiffen the loss. */
    if (!is_tall(s)) curvature = at_most(curvature, 10 / s->difficulty);
    return (Ties){0.1 * curvature, at_most(4 * curvature * s->difficulty, STIFFEST)};
}

/* The bias is in every row, so its writes add up to more noise than any feature's. */
static Ties ties_of_bias(Ties ties) { return (Ties){ties.slope, at_most(8 * ties.most, STIFFEST)}; }

/* `column` is the sum of a feature's squares, each times its row's cost. */
INLINE float share_for(Ties ties, double column) {
    return (float)(1 / (1 + at_most(ties.slope * column, ties.most)));
}

INLINE void add_columns(Storage storage, const Solver *s, Range rows, double scale, double *sum) {
    for (int64_t i = rows.begin; i < rows.end; i++)
        row_add_squares(storage, &s->X, row_at(storage, &s->X, i), scale * cost_of(s, i), sum);
}

static void columns_task(Solver *s, Worker *worker, Range rows, void *stride) {
    WITH_STORAGE(s->X.storage, add_columns, s, rows, (double)*(int64_t *)stride, worker->scratch);
}

static const double *sample_columns(Solver *s) {
    int64_t stride = (int64_t)clip((double)s->n / 2048, 1, 32);
    clear_scratch(s);
    over_sample(s, stride, columns_task, &stride);
    return add_up_scratch(s);
}

/* The share of a typical row's squared norm that damping its features would leave. */
static double share_left(const Solver *s, Ties ties, const double *columns) {
    double whole = 0, left = 0;
    for (int64_t j = 0; j < s->X.n_features; j++) {
        whole += columns[j];
        left += columns[j] * share_for(ties, columns[j]);
    }
    return whole > 0 ? left / whole : 1;
}

INLINE double damped_norm(Storage storage, const Solver *s, Worker *worker, Row row) {
    const float *shares = s->damping.shares;
    if (!s->X.ascending) return norm_with_repeats(storage, row, shares, worker->scratch);
    double norm = 0;
    for (int64_t k = 0; k < row.length; k++)
        norm += value_at(storage, row, k) * value_at(storage, row, k) *
                shares[column_at(storage, row, k)];
    return norm;
}

INLINE void shorten_rows(Storage storage, const Solver *s, Worker *worker, Range rows) {
    const Damping d = s->damping;
    double of_bias = s->X.bias * s->X.bias;
    for (int64_t i = rows.begin; i < rows.end; i++) {
        double of_features = d.varies ? damped_norm(storage, s, worker, row_at(storage, &s->X, i))
                                      : (s->q[i] - of_bias) * d.feature_share;
        double q = of_features + of_bias * d.bias_share;
        d.q[i] = q > 0 ? q : s->q[i]; /* steps divide by it, and it may have underflowed */
    }
}

static void shorten_task(Solver *s, Worker *worker, Range rows, void *unused) {
    (void)unused;
    WITH_STORAGE(s->X.storage, shorten_rows, s, worker, rows);
}

static void adopt_shares(Solver *s) {
    Damping *d = &s->damping;
    d->feature_share = damps_all(s) && !d->varies ? d->shares[0] : 1;
    d->bias_share = d->shares[d->count - 1];
    over_rows(s, shorten_task, NULL);
}

/* Damps the last `count` weights. One share for all of them makes the sweeps quicker. */
static void tie_weights(Solver *s, Ties ties, const double *columns, int64_t count, bool varies) {
    Damping d = {.count = count,
                 .varies = varies,
                 .w = s->w + s->width - count,
                 .centres = reserve(s, count, sizeof *d.centres),
                 .shares = reserve(s, count, sizeof *d.shares),
                 .mean_squares = reserve(s, count, sizeof *d.mean_squares),
                 .q = reserve(s, s->n, sizeof *d.q)};
    if (s->error) return;
    for (int64_t k = 0; k < count; k++) {
        d.shares[k] = share_for(ties, varies ? columns[k] : INFINITY);
        d.mean_squares[k] = columns[k] / s->total_cost;
    }
    if (s->X.bias != 0) d.shares[count - 1] = share_for(ties_of_bias(ties), columns[count - 1]);
    copy(d.centres, d.w, count);
    s->damping = d;
    adopt_shares(s);
}

/* It takes work and memory for each feature, and stripes do not support it. */
static bool may_damp_all(const Solver *s, Ties ties) {
    bool promising = ties.most > 10 && s->n_values >= 20 * (double)s->width;
    return ties.most >= SLACKEST && (is_tall(s) || promising) && s->plan.scheme != STRIPES;
}

void start_damping(Solver *s) {
    Ties ties = ties_for(s);
    if (!(ties_of_bias(ties).most >= SLACKEST)) return;
    const double *columns = may_damp_all(s, ties) ? sample_columns(s) : NULL;
    double left = columns ? share_left(s, ties, columns) : 1;
    double bias_column = s->X.bias * s->X.bias * s->total_cost;
    if (left < 0.5)
        tie_weights(s, ties, columns, s->width, left > 1.2 * share_for(ties, INFINITY));
    else if (bias_column > 0.1 * s->difficulty * s->n_movable)
        tie_weights(s, ties, &bias_column, 1, false);
}

void stop_damping(Solver *s) {
    s->damping = (Damping){.feature_share = 1, .bias_share = 1, .q = s->q};
}

void centre_on(Solver *s, const double *hint) {
    const Damping d = s->damping;
    if (!(s->X.vector->dot(hint, hint, d.count) / 2 <= s->first.primal)) return;
    copy(d.centres, hint, d.count);
    for (int64_t k = 0; k < d.count; k++) d.w[k] = hint[k] + d.shares[k] * (d.w[k] - hint[k]);
}

static void over_damped(Solver *s, RangeTask *task, void *context) {
    if (damps_all(s))
        over_weights(s, task, context);
    else
        task(s, s->workers, (Range){0, s->damping.count}, context);
}

/* w-bar less w. */
INLINE double lag_at(const Damping *d, int64_t k) {
    return (1 / (double)d->shares[k] - 1) * (d->w[k] - d->centres[k]);
}

static void recentre_task(Solver *s, Worker *worker, Range slice, void *loosens) {
    (void)worker;
    const Damping d = s->damping;
    for (int64_t k = slice.begin; k < slice.end; k++) {
        double lag = lag_at(&d, k);
        if (*(bool *)loosens) d.shares[k] = 4 / (3 + 1 / d.shares[k]);
        d.centres[k] = d.w[k];
        d.w[k] += d.shares[k] * lag;
    }
}

void recentre(Solver *s) { over_damped(s, recentre_task, &(bool){false}); }

void loosen_ties(Solver *s) {
    over_damped(s, recentre_task, &(bool){true});
    s->damping.loosenings++;
    adopt_shares(s);
}

enum { SQUARED_LAG, SQUARED_MOTION };

static void lag_task(Solver *s, Worker *worker, Range slice, void *unused) {
    (void)unused;
    const Damping d = s->damping;
    double lag = 0, motion = 0;
    for (int64_t k = slice.begin; k < slice.end; k++) {
        lag += lag_at(&d, k) * lag_at(&d, k);
        motion += d.mean_squares[k] * (d.w[k] - d.centres[k]) * (d.w[k] - d.centres[k]);
    }
    worker->sums[SQUARED_LAG] = lag;
    worker->sums[SQUARED_MOTION] = motion;
}

Lag measure_lag(Solver *s) {
    over_damped(s, lag_task, NULL);
    return (Lag){take_sum(s, SQUARED_LAG) / 2, sqrt(take_sum(s, SQUARED_MOTION))};
}

const double *running_w_bar(Solver *s) {
    if (!is_damped(s)) return s->w;
    const Damping d = s->damping;
    double *w_bar = s->workers->scratch;
    copy(w_bar, s->w, s->width);
    for (int64_t k = 0; k < d.count; k++) w_bar[s->width - d.count + k] += lag_at(&d, k);
    return w_bar;
}
