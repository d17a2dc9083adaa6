/* Coordinate descent on several columns at once: each row is read once, against the weights of all,
 * and stepped in each. They share the order of the rows and the proximal term's kappa, and a row is
 * shrunk only if it rests in them all.
 *
 * A stretch of sweeps starts from the margins and w-bar of the last certificates, and keeps only
 * the weights' change since then. So single precision serves for any tol, and one cache line holds
 * a feature's part of every column. */
#include "dual/proximal.h"
#include "group.h"

static const char *const NAME = "shared-descent";

typedef float Floats[SWEPT_COLUMNS];
typedef double Doubles[SWEPT_COLUMNS];

/* A row, in every column. */
typedef struct {
    Doubles alpha, y, first_product;
} Line;

typedef struct {
    Doubles squared_violations, n_moved;
    Doubles gain; /* in the dual, roughly */
} Tallies;

typedef struct {
    Rows X;
    Loss loss;
    Metric metric;
    Floats *W, *centres;
    Line *lines;
    Doubles *costs; /* for each row if they are weighted, and else for all */
    bool weighted;
    uint32_t *rows;
    int64_t n_listed, n_kept;
    Doubles shrink_margins;
    Tallies tallies;
} Sweep;

typedef struct {
    bool moves, matters;
} Outcome;

typedef struct {
    void (*walk)(Sweep *, Range);
} SweepCode;

INLINE uint32_t next_listed(Storage storage, const Sweep *sweep, int64_t k) {
    if (k + LIST_LEAD < sweep->n_listed) {
        int64_t i = sweep->rows[k + LIST_LEAD];
        prefetch_row(storage, &sweep->X, row_at(storage, &sweep->X, i));
        prefetch_span((const char *)&sweep->lines[i], sizeof(Line));
        if (sweep->weighted) prefetch_span((const char *)sweep->costs[i], sizeof(Doubles));
        Row next = row_at(storage, &sweep->X, sweep->rows[k + 1]);
        for (int64_t l = 0; storage & SPARSE && l < next.length; l++)
            __builtin_prefetch(sweep->W[column_at(storage, next, l)]);
    }
    return sweep->rows[k];
}

/* Steps row i in every column. `z` goes from its products with W to the multiples of it to write.
 */
INLINE Outcome step_lanes(Loss loss, Sweep *restrict sweep, int64_t i, float *restrict z) {
    const double q = sweep->metric.q[i], *costs = sweep->costs[sweep->weighted ? i : 0];
    Line *restrict line = &sweep->lines[i];
    Tallies *tallies = &sweep->tallies;
    int64_t moves = 0, matters = 0;
#pragma GCC unroll 1
    for (int k = 0; k < SWEPT_COLUMNS; k++) {
        double sign = loss.classifies ? line->y[k] : 1, b = loss.classifies ? 1 : line->y[k];
        double alpha = line->alpha[k], C = costs[k],
               margin = sign * (line->first_product[k] + z[k]);
        double best = loss_quick_step(loss, alpha, margin, q, b, C);
        line->alpha[k] = best = C > 0 ? best : 0;
        double step = best - alpha, violation = step * (q + loss_convexity(loss, C > 0 ? C : 1));
        matters |= (C > 0) & !(loss_slack(loss, alpha, margin, b, C) > sweep->shrink_margins[k]);
        moves |= step != 0;
        tallies->squared_violations[k] += violation * violation;
        tallies->n_moved[k] += step != 0 ? 1 : 0;
        tallies->gain[k] += step * violation / 2;
        z[k] = (float)(sign * step);
    }
    return (Outcome){moves, matters};
}

/* So that no loop branches on the kind of loss. */
#define UNIT_STEPS(unit, call)                                                                     \
    case unit##_unit:                                                                              \
        if (loss.smooth) return loss.classifies ? call : call;                                     \
        return loss.classifies ? call : call;

#define LOOPS "columns/sweep_loops.h"
#include "linalg/each_isa.h"

/* Lanes that have no column get no cost, and so never move. */
static void load_rows(Sweep *sweep, const Group *g) {
    const Problem *p = g->problem;
    const double *alpha[SWEPT_COLUMNS], *y[SWEPT_COLUMNS];
    for (int k = 0; k < g->count; k++) {
        alpha[k] = g->columns[k].solve->certified_alpha, y[k] = g->columns[k].solve->problem->y;
        sweep->shrink_margins[k] = g->columns[k].shrink_margin;
    }
    for (int64_t i = 0; i < p->n_rows; i++) {
        Line *line = &sweep->lines[i];
        *line = (Line){0};
        for (int k = 0; k < g->count; k++) {
            line->alpha[k] = alpha[k][i], line->y[k] = y[k][i];
            line->first_product[k] = g->columns[k].products[i];
        }
        for (int k = 0; (sweep->weighted || i == 0) && k < SWEPT_COLUMNS; k++)
            sweep->costs[i][k] = k < g->count ? cost_of(g->columns[k].solve->problem, i) : 0;
    }
}

static void list_all_rows(Sweep *sweep, const Problem *p) {
    sweep->n_listed = 0;
    for (int64_t i = 0; i < p->n_rows; i++)
        if (p->q[i] > 0) sweep->rows[sweep->n_listed++] = (uint32_t)i;
}

/* The centres are at the columns' weights. A balanced alpha does not pull a free intercept. */
static void load_weights(Sweep *sweep, const Group *g, const Proximal *proximal) {
    const Problem *p = g->problem;
    const double *w[SWEPT_COLUMNS];
    for (int k = 0; k < g->count; k++) w[k] = g->columns[k].solve->iterate.w;
    memset(sweep->W, 0, (size_t)p->n_weights * sizeof(Floats));
    memset(sweep->centres, 0, (size_t)proximal->count * sizeof(Floats));
    for (int64_t j = 0, t = proximal->count - p->n_weights; j < n_penalised(p); j++, t++)
        for (int k = 0; k < g->count; k++)
            sweep->W[j][k] =
                (float)((t < 0 ? 1 : proximal->shares[t]) * (g->columns[k].w_bar[j] - w[k][j]));
    sweep->metric = proximal->metric;
}

static void store(const Sweep *sweep, const Group *g) {
    const Problem *p = g->problem;
    Iterate to[SWEPT_COLUMNS];
    for (int k = 0; k < g->count; k++) to[k] = g->columns[k].solve->iterate;
    for (int64_t i = 0; i < p->n_rows; i++)
        for (int k = 0; k < g->count; k++) to[k].alpha[i] = sweep->lines[i].alpha[k];
    for (int64_t j = 0; j < p->n_weights; j++)
        for (int k = 0; k < g->count; k++)
            to[k].w[j] +=
                j < n_penalised(p) ? sweep->W[j][k] : sweep->W[j][k] / intercept_unit(g, k);
}

/* As `recentre`. */
static void move_centres(const Sweep *sweep, const Proximal *proximal) {
    Floats *W = sweep->W + proximal->solve->problem->n_weights - proximal->count;
    for (int64_t t = 0; t < proximal->count; t++) {
        float momentum = 1 - (t < proximal->n_penalised ? proximal->shares[t] : 0);
        for (int k = 0; k < SWEPT_COLUMNS; k++) {
            float w = W[t][k];
            W[t][k] += momentum * (w - sweep->centres[t][k]);
            sweep->centres[t][k] = w;
        }
    }
}

static void sweep_rows(Sweep *sweep, const Group *g, const SharedSweepTuning *tuning) {
    const Worker *leader = leader_of(g->workers);
    int64_t listed = sweep->n_listed, block = block_rows(g->workers);
    int64_t run = (double)listed > tuning->least_rows_for_runs ? count_of(tuning->run_rows) : 1;
    shuffle(leader->random, sweep->rows, listed / run, run);
    sweep->tallies = (Tallies){0};
    sweep->n_kept = 0;
    for (int64_t k = 0; k < listed && !halted(leader); k += block)
        BEST_CODE->walk(sweep, (Range){k, smaller(k + block, listed)});
    sweep->n_listed = sweep->n_kept;
    for (int k = 0; k < g->count; k++)
        spend_epochs(g->columns[k].solve,
                     at_least((double)listed / (double)g->problem->n_rows, LEAST_EPOCHS));
}

/* Takes note of a sweep, and says whether every column's certificate is likely to pass. */
static bool review_sweep(Sweep *sweep, Group *g, double shrink_factor,
                         const SharedSweepTuning *tuning) {
    const Tallies *tallies = &sweep->tallies;
    bool ready = true;
    for (int k = 0; k < g->count; k++) {
        Column *column = &g->columns[k];
        Tally tally = {.squared_violations = tallies->squared_violations[k],
                       .n_moved = tallies->n_moved[k]};
        if (shrink_factor > 0)
            sweep->shrink_margins[k] = column->shrink_margin =
                shrink_factor * typical_violation(tally);
        column->gain = tallies->gain[k];
        column->dual += column->gain;
        ready &= !(column->excess_per_gain * column->gain >
                   tuning->aim * tolerance(column->solve) * column->dual);
    }
    return ready;
}

/* Whether the weights lag behind w-bar by most of the gap, which falls slowly. */
static bool lingers(const Group *g, double sweeps, const SharedSweepTuning *tuning) {
    int count = 0;
    for (const Column *column = g->columns; column < g->columns + g->count; column++) {
        Certificate c = column->certificate;
        count += c.drift * c.drift / 2 > tuning->lingering_share * (c.primal - c.dual) &&
                 apparent_gap(c) > pow(tuning->lingering_ratio, sweeps) * column->older.gap;
    }
    return 2 * count > g->count;
}

/* Returns the number of sweeps. */
static double run_stretch(Sweep *sweep, Group *g, const Proximal *proximal, SweepOptions options) {
    const SharedSweepTuning *tuning = options.tuning;
    const Solve *s = g->columns[0].solve;
    double overdue = epochs_spent(s) + at_least(epochs_spent(s), tuning->usual_interval);
    double sweeps = 0, relisted = 0;
    for (Column *column = g->columns; column < g->columns + g->count; column++) {
        Certificate c = column->certificate;
        column->dual = c.dual;
        column->excess_per_gain = column->gain > 0     ? (c.primal - c.dual) / column->gain
                                  : sweep->loss.smooth ? tuning->excess_per_gain
                                                       : tuning->cornered_excess_per_gain;
    }
    load_rows(sweep, g);
    load_weights(sweep, g, proximal);
    list_all_rows(sweep, g->problem);
    for (double all = (double)sweep->n_listed; !failed(s);) {
        bool whole = (double)sweep->n_listed >= tuning->whole_share * all;
        if (sweeps++ > 0) move_centres(sweep, proximal);
        sweep_rows(sweep, g, tuning);
        bool ready = review_sweep(sweep, g, options.shrinking * tuning->shrink_factor, tuning);
        if (out_of_budget(s, 1) || (whole && ready) || (whole && epochs_spent(s) >= overdue)) break;
        /* Another look at the shrunk rows costs far less than a certificate that fails. */
        if (whole) relisted = epochs_spent(s);
        if (ready || epochs_spent(s) >= relisted + tuning->shrunk_epochs)
            list_all_rows(sweep, g->problem);
    }
    store(sweep, g);
    return sweeps;
}

/* A class against the rest is mostly rows that lie far from the boundary, where the loss is flat.
 */
static ProximalTuning for_rare_labels(const Group *g, SweepOptions options) {
    double balance = 0;
    for (const Column *column = g->columns; column < g->columns + g->count; column++) {
        const Problem *p = column->solve->problem;
        double tilt = 0;
        for (int64_t i = 0; p->loss.classifies && i < p->n_rows; i++)
            tilt += cost_of(p, i) * p->y[i];
        balance += at_least(1 - fabs(tilt) / p->sizes.cost, 0) / g->count;
    }
    return with_kappa_times(*options.proximal,
                            at_least(sqrt(balance), options.tuning->least_factor));
}

void descend_together(Group *g, Reviewer reviewer, SweepOptions options) {
    const Solve *first = g->columns[0].solve;
    const Problem *p = g->problem;
    judge_group(g, NAME, (Reviewer){0});
    if (g->count == 0) return;
    bool weighted = false;
    for (int k = 0; k < g->count; k++) weighted |= !!g->columns[k].solve->problem->sample_weight;
    Sweep sweep = {p->X,
                   p->loss,
                   .W = reserve(&g->arena, p->n_weights, sizeof(Floats)),
                   .centres = reserve(&g->arena, p->n_weights, sizeof(Floats)),
                   .lines = reserve(&g->arena, p->n_rows, sizeof(Line)),
                   .costs = reserve(&g->arena, weighted ? p->n_rows : 1, sizeof(Doubles)),
                   .weighted = weighted,
                   .rows = reserve(&g->arena, p->n_rows, sizeof(uint32_t))};
    /* The term is chosen for the first column, on weights that stand in for its own. */
    double *weights = reserve(&g->arena, p->n_weights, sizeof *weights);
    Solve model = {p, {weights, NULL}, NULL, g->workers, first->monitor, first->failure};
    if (failed(first)) return;
    clear(weights, p->n_weights);
    ProximalTuning tuning = for_rare_labels(g, options);
    Proximal proximal = no_proximal(&model, &tuning);
    start_proximal(&proximal, &g->arena);
    if (!failed(first)) hold_free_intercept(&proximal, &g->arena);

    while (g->count > 0 && !failed(first)) {
        double sweeps = run_stretch(&sweep, g, &proximal, options);
        certify_group(g);
        judge_group(g, NAME, reviewer);
        if (is_proximal(&proximal) && lingers(g, sweeps, options.tuning)) relax_proximal(&proximal);
    }
}
