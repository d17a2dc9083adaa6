#include "proximal.h"

#include "linalg/algebra.h"
#include "profile.h"

/* kappa is a part of the loss's curvature along a feature, up to what shortens the rows enough.
 * More would hold w back where features are correlated, and the loss is flatter than it seems. */
typedef struct {
    double slope; /* for each unit of a column's squared norm */
    double most;
    double level; /* a column with a larger squared norm is first scaled down to this */
} Kappa;

static Kappa kappa_for(const Problem *p, double difficulty, const ProximalTuning *tuning) {
    double curvature = p->loss.smooth ? p->loss.typical_curvature : 1 / cold_miss(p);
    /* Wide data is often separable, and then a large C does not add to the curvature. */
    if (!p->is_tall) curvature = at_most(curvature, tuning->wide_difficulty / difficulty);
    return (Kappa){tuning->slope * curvature,
                   at_most(tuning->ceiling * curvature * difficulty, tuning->most_weight),
                   INFINITY};
}

/* The bias is in every row, so its writes add up to more noise than any feature's. That of a
 * free intercept is as large as the raw columns, and is levelled with them. */
static Kappa kappa_of_bias(Kappa kappa, const ProximalTuning *tuning) {
    return (Kappa){kappa.slope, at_most(tuning->bias_ceiling * kappa.most, tuning->most_weight),
                   tuning->bias_level * kappa.level};
}

/* `column` is the sum of a feature's squares, each times its row's cost. */
INLINE float share_for(Kappa kappa, double column) {
    double scale = column > kappa.level ? kappa.level / column : 1;
    return (float)(scale / (1 + at_most(kappa.slope * column * scale, kappa.most)));
}

/* Kappa is for the rows as levelling leaves them, if that is much shorter and shares are floats. */
static Kappa levelled_kappa(const Problem *p, Profile profile, const ProximalTuning *tuning) {
    Levelling levelling = level_columns(profile, &tuning->profile);
    if (!(1e-30 < levelling.share && levelling.share < tuning->most_left))
        return kappa_for(p, p->difficulty, tuning);
    Kappa kappa = kappa_for(p, p->difficulty * levelling.share, tuning);
    return kappa.level = levelling.level, kappa;
}

/* The share of a typical row's squared norm that a term on its features would leave. */
static double share_left(Kappa kappa, Profile profile) {
    double left = 0;
    for (int64_t k = 0; k < profile.count; k++)
        left += profile.seen[k] * share_for(kappa, profile.seen[k]);
    return profile.total > 0 ? left / profile.total : 1;
}

INLINE double norm_at_shares(Storage storage, const Rows *X, Row row, const float *shares,
                             double *scratch) {
    if (X->n_repeats > 0) return norm_with_repeats(storage, row, shares, scratch);
    double norm = 0;
    for (int64_t k = 0; k < row.length; k++)
        norm += value_at(storage, row, k) * value_at(storage, row, k) *
                shares[column_at(storage, row, k)];
    return norm;
}

INLINE void shorten_rows(Storage storage, const Proximal *proximal, double *scratch, Range rows) {
    const Problem *p = proximal->solve->problem;
    const Metric metric = proximal->metric;
    double of_bias = p->X.bias * p->X.bias;
    for (int64_t i = rows.begin; i < rows.end; i++) {
        double of_features =
            metric.shares
                ? norm_at_shares(storage, &p->X, row_at(storage, &p->X, i), metric.shares, scratch)
                : (p->q[i] - of_bias) * metric.feature_share;
        double q = of_features + of_bias * metric.bias_share;
        proximal->q[i] = q > 0 ? q : p->q[i]; /* steps divide by it, and it may have underflowed */
    }
}

static void shorten_task(const void *context, const Worker *worker, Range rows) {
    const Proximal *proximal = context;
    WITH_STORAGE(proximal->solve->problem->X.storage, shorten_rows, proximal, worker->scratch,
                 rows);
}

/* One share for all features makes the sweeps quicker. */
static void update_metric(Proximal *proximal) {
    const float *shares = proximal->shares;
    proximal->metric =
        (Metric){.q = proximal->q,
                 .shares = proximal->varies ? shares : NULL,
                 .feature_share = covers_all(proximal) && !proximal->varies ? shares[0] : 1,
                 .bias_share = shares[proximal->count - 1]};
    over_rows(proximal->solve->workers, shorten_task, proximal);
}

/* To the last `count` weights. */
static void add_term(Proximal *proximal, Arena *arena, Kappa kappa, const double *columns,
                     int64_t count, bool varies) {
    const Solve *s = proximal->solve;
    const Problem *p = s->problem;
    proximal->centres = reserve(arena, count, sizeof *proximal->centres);
    proximal->shares = reserve(arena, count, sizeof *proximal->shares);
    proximal->mean_squares = reserve(arena, count, sizeof *proximal->mean_squares);
    proximal->q = reserve(arena, p->n_rows, sizeof *proximal->q);
    if (failed(s)) return;
    proximal->count = count;
    proximal->n_penalised = count - p->has_free_intercept;
    proximal->varies = varies;
    proximal->level = kappa.level / p->sizes.cost;
    proximal->w = s->iterate.w + p->n_weights - count;
    for (int64_t k = 0; k < count; k++) {
        proximal->shares[k] = share_for(kappa, varies ? columns[k] : INFINITY);
        proximal->mean_squares[k] = columns[k] / p->sizes.cost;
    }
    if (p->X.bias != 0)
        proximal->shares[count - 1] =
            share_for(kappa_of_bias(kappa, proximal->tuning), columns[count - 1]);
    copy(proximal->centres, proximal->w, count);
    update_metric(proximal);
}

/* It takes work and memory for each feature. */
static bool might_pay_for_all(const Problem *p, Kappa kappa, const ProximalTuning *tuning) {
    bool promising = kappa.most > tuning->promising_weight &&
                     p->X.n_values >= tuning->promising_values * (double)p->n_weights;
    return kappa.most >= tuning->least_weight && (p->is_tall || promising);
}

Proximal no_proximal(const Solve *s, const ProximalTuning *tuning) {
    return (Proximal){.solve = s, .tuning = tuning, .metric = plain_metric(s->problem)};
}

/* Says whether that pays, and if so gives all the weights a term. */
static bool cover_all(Proximal *proximal, Arena *arena) {
    const ProximalTuning *tuning = proximal->tuning;
    const Problem *p = proximal->solve->problem;
    Arena brief = empty_arena(proximal->solve->failure);
    Profile profile = sample_profile(proximal->solve, &brief, &tuning->profile);
    Kappa kappa = levelled_kappa(p, profile, tuning);
    double left = share_left(kappa, profile);
    release(brief);
    if (!(left < (p->is_tall ? tuning->most_left : tuning->wide_most_left))) return false;
    add_term(proximal, arena, kappa, profile.columns, p->n_weights,
             kappa.level < INFINITY || left > tuning->least_variation * share_for(kappa, INFINITY));
    return true;
}

void start_proximal(Proximal *proximal, Arena *arena) {
    const ProximalTuning *tuning = proximal->tuning;
    const Problem *p = proximal->solve->problem;
    Kappa kappa = kappa_for(p, p->difficulty, tuning);
    if (!(kappa_of_bias(kappa, tuning).most >= tuning->least_weight)) return;
    if (might_pay_for_all(p, kappa, tuning) && cover_all(proximal, arena)) return;
    double bias_column = p->X.bias * p->X.bias * p->sizes.cost;
    if (bias_column > tuning->least_bias_part * p->difficulty * p->n_movable)
        add_term(proximal, arena, kappa, &bias_column, 1, false);
}

void hold_free_intercept(Proximal *proximal, Arena *arena) {
    const Problem *p = proximal->solve->problem;
    double column = p->X.bias * p->X.bias * p->sizes.cost;
    if (p->has_free_intercept && !is_proximal(proximal))
        add_term(proximal, arena, (Kappa){0, 0, INFINITY}, &column, 1, false);
}

void centre_on(Proximal *proximal, const double *guess) {
    Proximal t = *proximal;
    t.count = t.n_penalised;
    if (!(best_vector_code()->dot(guess, guess, t.count) / 2 <= t.solve->monitor->first.primal))
        return;
    copy(t.centres, guess, t.count);
    for (int64_t k = 0; k < t.count; k++) t.w[k] = guess[k] + t.shares[k] * (t.w[k] - guess[k]);
}

typedef struct {
    const Proximal *proximal;
    bool relaxes;
    double pace;
} Recentring;

static void recentre_task(const void *context, const Worker *worker, Range slice) {
    (void)worker;
    const Recentring job = *(const Recentring *)context;
    const Proximal t = *job.proximal;
    const float factor = (float)t.tuning->relaxation;
    for (int64_t k = slice.begin; k < slice.end; k++) {
        double lag = lag_at(&t, k);
        if (job.relaxes) t.shares[k] = factor / (factor - 1 + 1 / t.shares[k]);
        t.centres[k] += job.pace * (t.w[k] - t.centres[k]);
        t.w[k] += job.pace * t.shares[k] * lag;
    }
}

void recentre(Proximal *proximal, double pace) {
    over_slices(proximal->solve->workers, proximal->count, recentre_task,
                &(Recentring){proximal, false, pace});
}

void relax_proximal(Proximal *proximal) {
    over_slices(proximal->solve->workers, proximal->count, recentre_task,
                &(Recentring){proximal, true, 1});
    update_metric(proximal);
}

static void lag_task(const void *context, const Worker *worker, Range slice) {
    const Proximal t = *(const Proximal *)context;
    Lag squares = {0};
    for (int64_t k = slice.begin; k < slice.end; k++) {
        double square = lag_at(&t, k) * lag_at(&t, k), size = t.mean_squares[k];
        squares.excess += size > t.level ? square * (t.level / size) : square;
        squares.unrepaired += square;
        squares.motion += t.mean_squares[k] * (t.w[k] - t.centres[k]) * (t.w[k] - t.centres[k]);
    }
    *(Lag *)worker->sums = squares;
}

Lag measure_lag(const Proximal *proximal) {
    Lag squares;
    over_slices(proximal->solve->workers, proximal->count, lag_task, proximal);
    take_sums(proximal->solve->workers, &squares);
    return (Lag){squares.excess / 2, squares.unrepaired / 2, sqrt(squares.motion)};
}
