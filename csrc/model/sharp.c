#include "sharp.h"

#include "intercept.h"
#include "linalg/wide.h"

/* The shares by which w may be lengthened. */
static const double NUDGES[] = {0x1p-50, 0x1p-42, 0x1p-34, 0x1p-26};

/* Covers the sum's error, its narrowing, and the rounding of adding this to it. */
static double doubt_of(Wide x) { return 2 * UNIT * (fabs(narrow(x)) + x.wear) + TINY; }
static double below(Wide x) { return narrow(x) - doubt_of(x); }
static double above(Wide x) { return narrow(x) + doubt_of(x); }

/* For the leader's loops over the penalised weights, which may be long. */
static bool goes_on_to(const Solve *s, int64_t j) {
    return j < n_penalised(s->problem) && (j % 65536 != 0 || !halted(leader_of(s->workers)));
}

/* One worker's. */
typedef struct {
    alignas(CACHE_LINE) Wide least, most, misfit;
    bool live; /* if w = 0: some row has a loss, or an alpha */
} Tally;

typedef struct {
    const Solve *solve;
    const double *w;
    double nudge;
    Tally *tallies;
} Job;

static double nudged(const Job *job, double w) { return rounded_product(w, 1 + job->nudge); }
static double weight_of(const Job *job, int64_t j) { return nudged(job, job->w[j]); }

enum { RUN = 256 };

/* Adds the products of a row's entries from the first, as many as make a run. */
static Wide add_run(const Job *job, Wide sum, Row row, int64_t first) {
    const Rows *X = &job->solve->problem->X;
    double values[RUN], weights[RUN];
    int64_t length = smaller(RUN, row.length - first);
    for (int64_t k = 0; k < length; k++) {
        values[k] = value_at(X->storage, row, first + k);
        weights[k] = job->w[column_at(X->storage, row, first + k)];
    }
    for (int64_t k = 0; job->nudge != 0 && k < length; k++) weights[k] = nudged(job, weights[k]);
    return X->vector->wide_dot(sum, values, weights, length);
}

/* It holds for the bias feature's weight, and for the intercept that is rounded from it. */
static Wide margin_of(const Job *job, int64_t i) {
    const Rows *X = &job->solve->problem->X;
    Row row = row_at(X->storage, X, i);
    Wide z = {0};
    if (X->bias != 0) {
        Wide exact = wide_add_product(z, X->bias, weight_of(job, X->n_features));
        z = (Wide){exact.head, 0, fabs(exact.tail) / UNIT};
    }
    if (X->storage == 0 && job->nudge == 0)
        z = X->vector->wide_dot(z, (const double *)row.values, job->w, row.length);
    else
        for (int64_t k = 0; k < row.length; k += RUN) z = add_run(job, z, row, k);
    return wide_signed(z, sign_of(job->solve->problem, i));
}

/* Of a loss with no tube, at a margin that falls short by r. It grows with r. */
static double loss_short_by(Loss centred, double r, double b, double C) {
    return loss_value(centred, centred.classifies ? -r : -at_least(r, 0), b, C);
}

/* A loss of b - z is measured from the edge of its tube, where nothing is left to cancel. */
static void add_row(const Job *job, int64_t i, Tally *tally) {
    const Problem *p = job->solve->problem;
    Loss centred = p->loss;
    centred.epsilon = 0;
    double alpha = job->solve->certified_alpha[i], size = fabs(alpha), C = cost_of(p, i);
    double origin = p->loss.translates ? target_of(p, i) : 0, b = target_of(p, i) - origin;
    Wide miss = wide_add(wide_signed(margin_of(job, i), -1), origin);
    double side = p->loss.classifies ? 1 : copysign(1, narrow(miss));
    Wide r = wide_add(wide_signed(miss, side), -p->loss.epsilon);
    Wide m = wide_add(wide_signed(miss, copysign(1, alpha)), -p->loss.epsilon);

    double most = loss_short_by(centred, above(r), b, C), pull = size * below(m);
    double conjugate = loss_conjugate(centred, size, b, C);
    double magnitude = most + fabs(conjugate) + fabs(pull) + 2 * size * b;
    double misfit = most + conjugate - pull + UNIT * (p->loss.roundings + 4) * magnitude;
    tally->least = wide_add(tally->least, loss_short_by(centred, below(r), b, C));
    tally->most = wide_add(tally->most, most);
    tally->misfit = wide_add(tally->misfit, misfit);
    tally->live |=
        C > 0 && (!p->loss.translates || narrow(r) + 2 * UNIT * r.wear > 0 || alpha != 0);
}

static void rows_task(const void *context, const Worker *worker, Range rows) {
    const Job *job = context;
    for (int64_t i = rows.begin; i < rows.end; i++) add_row(job, i, &job->tallies[worker->rank]);
}

static Certificate sharpen(const Job *job, Certificate known) {
    const Solve *s = job->solve;
    int count = count_workers(s->workers);
    memset(job->tallies, 0, (size_t)count * sizeof *job->tallies);
    over_rows(s->workers, rows_task, job);
    Tally all = {0};
    for (const Tally *part = job->tallies; part < job->tallies + count; part++)
        all = (Tally){wide_merge(all.least, part->least), wide_merge(all.most, part->most),
                      wide_merge(all.misfit, part->misfit), all.live || part->live};
    Wide half_square = {0};
    for (int64_t j = 0; goes_on_to(s, j); j++) {
        half_square = wide_add_product(half_square, weight_of(job, j) / 2, weight_of(job, j));
        all.live |= job->w[j] != 0 && !is_absent(s->problem->penalty);
    }
    if (!all.live) return (Certificate){.w = job->w, .is_sharp = true};
    if (!is_plain(s->problem->penalty)) return known;
    Wide least = wide_merge(all.least, half_square), most = wide_merge(all.most, half_square);
    SharpSums sums = {below(least), narrow(most), above(most), above(all.misfit)};
    return sharp_bounds(s->problem, sums, known);
}

/* To one class's weights. */
INLINE void add_wide_row(const Problem *p, Row row, double factor, Wide *sums) {
    const Rows *X = &p->X;
    for (int64_t k = 0; k < row.length; k++) {
        Wide *sum = &sums[column_at(X->storage, row, k) * p->n_outputs];
        *sum = wide_add_product(*sum, factor, value_at(X->storage, row, k));
    }
    if (n_penalised(p) == X->n_features * p->n_outputs) return;
    Wide *last = &sums[X->n_features * p->n_outputs];
    *last = wide_add_product(*last, factor, X->bias);
}

/* w-bar less w, which may be NULL, by a pass on the leader alone. NULL after failing the solve. */
static Wide *wide_drift(const Solve *s, const double *w, Arena *arena) {
    const Problem *p = s->problem;
    Wide *drift = reserve(arena, p->n_weights, sizeof *drift);
    for (int64_t j = 0; drift && goes_on_to(s, j); j++) drift[j] = (Wide){w ? -w[j] : 0, 0, 0};
    for (Range rows = {0}; !failed(s) && next_block(leader_of(s->workers), 1, 1, &rows);)
        for (int64_t i = rows.begin; i < rows.end; i++)
            for (int64_t k = 0; k < p->n_outputs; k++) {
                double factor = (p->loss.multiclass ? 1 : sign_of(p, i)) *
                                s->certified_alpha[i * p->n_outputs + k];
                if (factor != 0) add_wide_row(p, row_at(p->X.storage, &p->X, i), factor, drift + k);
            }
    return failed(s) ? NULL : drift;
}

/* At least the distance from w to w-bar. */
static double sharp_drift(const Solve *s, const double *w, Arena *arena) {
    Wide *drift = wide_drift(s, w, arena), squares = {0};
    if (!drift) return INFINITY;
    for (int64_t j = 0; goes_on_to(s, j); j++) {
        double most = fabs(narrow(drift[j])) + doubt_of(drift[j]);
        squares = wide_add_product(squares, most, most);
    }
    return sqrt(above(squares));
}

/* The heavier side has at least half of all the weight. */
static double sharp_imbalance(const Solve *s) {
    Wide net = {0}, total = {0};
    for (Range rows = {0}; next_block(leader_of(s->workers), 1, 1, &rows);)
        for (int64_t i = rows.begin; i < rows.end; i++) {
            net = wide_add(net, sign_of(s->problem, i) * s->certified_alpha[i]);
            total = wide_add(total, fabs(s->certified_alpha[i]));
        }
    if (narrow(total) == 0) return 0;
    return 2 * (fabs(narrow(net)) + UNIT * net.wear) / narrow(total) * 1.01;
}

static Certificate best_nudge(Job job, Certificate rough, double tol) {
    Certificate plain = sharpen(&job, rough), best = plain;
    for (size_t k = 0; k < sizeof NUDGES / sizeof *NUDGES; k++) {
        if (best.gap <= tol || NUDGES[k] > fmax(tol / 2, NUDGES[0]) || failed(job.solve)) break;
        Certificate known = best; /* what is known of the dual holds for any weights */
        known.nudge = job.nudge = NUDGES[k];
        known.gap = INFINITY;
        known.most_drift =
            (plain.most_drift + 2 * job.nudge * sqrt(2 * plain.high)) * (1 + 4 * UNIT);
        Certificate found = sharpen(&job, known);
        if (found.gap < best.gap) best = found;
    }
    return best;
}

static Certificate polish_plain(Job job, Certificate c, double tol, Arena *arena) {
    const double negligible = 0.01;
    const Solve *s = job.solve;
    double blur = (c.most_drift - c.drift) * (c.most_drift + c.drift) / 2;
    if (c.imbalance > 0) c.imbalance = fmin(c.imbalance, sharp_imbalance(s));
    double shift = c.imbalance > 0 ? c.imbalance * c.mass : 0;
    if (!(blur <= negligible * fmax(tol * c.primal, c.primal - c.dual)))
        c.most_drift = fmin(c.most_drift, (sharp_drift(s, c.w, arena) + shift) * (1 + 4 * UNIT));
    return failed(s) ? c : best_nudge(job, c, tol);
}

/* The rough formulas again, for a w-bar that is rounded once. The tail of a wide sum of N terms is
 * under N roundings of their size, and is itself rounded 2 N times. */
static Certificate with_sharp_w_bar(const Solve *s, Certificate rough, Arena *arena) {
    const Problem *p = s->problem;
    double miss = balance_alpha(s, s->certified_alpha),
           terms = (double)(p->n_rows + p->X.n_repeats) + 1;
    double *w_bar = reserve(arena, p->n_weights, sizeof *w_bar);
    const Wide *wide = wide_drift(s, NULL, arena);
    if (!wide) return rough;
    for (int64_t j = 0; j < n_penalised(p); j++) w_bar[j] = narrow(wide[j]);
    Depths depths = depths_of(s);
    depths.is_sharp = true;
    depths.w_bar = fmin(depths.w_bar, 1 + 4 * UNIT * terms * terms);
    if (p->has_free_intercept && !p->loss.multiclass && !p->loss.one_class)
        depths.balance = fmin(depths.balance, sharp_imbalance(s) / UNIT / 2);
    Certificate c = certify_balanced(s, rough.w, w_bar, NULL, miss, depths);
    c.w_bar = rough.w_bar, c.is_sharp = true;
    return c.gap < rough.gap ? c : rough;
}

Certificate polish(const Solve *s, Certificate c, double tol) {
    const Problem *p = s->problem;
    Arena arena = empty_arena(s->failure);
    Job job = {s, c.w, 0, reserve(&arena, count_workers(s->workers), sizeof(Tally))};
    bool is_scalar = !p->loss.multiclass && !p->loss.one_class;
    c.is_sharp = true;
    if (is_scalar && is_plain(p->penalty))
        c = polish_plain(job, c, tol, &arena);
    else if (is_scalar && c.primal == 0 && !failed(s))
        c = sharpen(&job, c); /* which can show that it is exactly 0 */
    else if (!is_absent(p->penalty))
        c = with_sharp_w_bar(s, c, &arena);
    release(arena);
    return c;
}
