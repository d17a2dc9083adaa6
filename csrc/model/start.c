#include "start.h"

#include <inttypes.h>

#include "class_intercepts.h"
#include "classes.h"
#include "intercept.h"
#include "linalg/algebra.h"
#include "linalg/products.h"
#include "one_class.h"

static void find_cold_margins(const Problem *p, Range rows, double *z) {
    for (int64_t i = rows.begin; i < rows.end; i++)
        z[i - rows.begin] = sign_of(p, i) * (p->X.bias * p->cold_intercept);
}

typedef const char *Fault(const void *context, int64_t i);

/* For a pass that has found some fault. */
static bool refuse_first(Failure *failure, Fault *fault_in, const void *context) {
    int64_t i = 0;
    while (!fault_in(context, i)) i++;
    return refuse_row(failure, i, "in row %" PRId64 ", %s", i, fault_in(context, i));
}

static inline const char *fault_beside_row(const void *problem, int64_t i) {
    const Problem *p = problem;
    double C = cost_of(p, i);
    if (!isfinite(p->y[i])) return "y is not finite";
    if (p->loss.classifies && !p->loss.multiclass && fabs(p->y[i]) != 1)
        return "y is neither +1 nor -1";
    if (!(C >= 0 && C < INFINITY)) return "C times sample_weight is negative or not finite";
    if (!isfinite(p->q[i])) return "the squared norm overflows with the bias: scale them down";
    return NULL;
}

typedef struct {
    const Problem *problem;
    const double *squared_norms;
    double *q; /* NULL if there is no bias to add */
} Survey;

typedef struct {
    double faults, movable, difficulty, loss;
    Sizes sizes;
} Totals;

/* The values of a repeated column may cancel in the row's norm, but they still round. */
static void add_sizes(const Problem *p, Range rows, const Block *block, Sizes *sizes) {
    const Rows X = p->X;
    double lengths[MOST_BLOCK_ROWS], q[MOST_BLOCK_ROWS];
    for (int k = 0; k < block->count; k++)
        lengths[k] = (double)row_at(X.storage, &X, rows.begin + k).length;
    for (int k = 0; X.n_repeats > 0 && k < block->count; k++)
        q[k] = pow(absolute_sum(&X, rows.begin + k), 2);
    add_row_sizes(block, lengths, X.n_repeats > 0 ? q : p->q + rows.begin, sizes);
}

/* A classifier's rows all have the same target, and a loss that depends on their label alone. */
static double cold_loss_of(const Problem *p, Range rows, const Block *block) {
    double z[MOST_BLOCK_ROWS], margin = p->X.bias * p->cold_intercept;
    if (!p->loss.classifies) {
        find_cold_margins(p, rows, z);
        return total_loss(block, z);
    }
    double b = block->b[0], up = loss_value(p->loss, margin, b, 1),
           down = loss_value(p->loss, -margin, b, 1);
    if (p->loss.multiclass)
        for (int k = 0; k < block->count; k++)
            z[k] = p->classes.cold_losses[label_of(p, rows.begin + k)];
    else
        for (int k = 0; k < block->count; k++) z[k] = p->y[rows.begin + k] > 0 ? up : down;
    return best_vector_code()->dot(block->C, z, block->count);
}

static void survey_task(const void *context, const Worker *worker, Range rows) {
    const Survey *survey = context;
    const Problem *p = survey->problem;
    const double bias = p->X.bias, *q = p->q + rows.begin;
    for (int64_t i = rows.begin; survey->q && i < rows.end; i++)
        survey->q[i] = survey->squared_norms[i] + bias * bias;
    Block block;
    describe_rows(p, rows, &block);
    Totals *totals = worker->sums;
    Census census = take_census(&block, p->y + rows.begin, q);
    totals->faults += census.faults;
    totals->movable += census.movable;
    totals->difficulty += best_vector_code()->dot(block.C, q, block.count);
    totals->loss += cold_loss_of(p, rows, &block);
    add_sizes(p, rows, &block, &totals->sizes);
}

static bool weighs_label(const Problem *p, double label) {
    for (int64_t i = 0; i < p->n_rows; i++)
        if (p->y[i] == label && cost_of(p, i) > 0) return true;
    return false;
}

/* Sets the sums over the rows, and says whether they were all valid. */
static bool take_survey(Problem *p, Workers *workers, const double *squared_norms, double *q) {
    Totals totals;
    over_rows(workers, survey_task, &(Survey){p, squared_norms, q});
    take_sums(workers, &totals);
    p->n_movable = totals.movable;
    p->difficulty = totals.difficulty / at_least(totals.movable, 1);
    p->sizes = totals.sizes;
    p->cold_loss = totals.loss;
    return totals.faults == 0;
}

static const char *fault_in_label(const void *problem, int64_t i) {
    const Problem *p = problem;
    bool valid = 0 <= p->y[i] && p->y[i] < (double)p->n_outputs && p->y[i] == floor(p->y[i]);
    return valid ? NULL : "y is not a class from 0 to n_classes - 1";
}

/* What the survey needs beyond the task: labels, and the intercepts of a cold start. */
static bool prepare_survey(Problem *p, Arena *arena) {
    if (p->loss.multiclass) {
        for (int64_t i = 0; i < p->n_rows; i++)
            if (fault_in_label(p, i)) return refuse_first(arena->failure, fault_in_label, p);
        p->loss.roundings += (double)p->n_outputs;
        p->classes = measure_classes(p, arena);
    } else if (p->loss.one_class) {
        double *ones = reserve(arena, p->n_rows, sizeof *ones);
        for (int64_t i = 0; ones && i < p->n_rows; i++) ones[i] = 1;
        p->y = ones;
    }
    return !arena->failure->error;
}

static void pose_one_class(Problem *p, double nu, const Data *data, Workers *workers,
                           const ModelTuning *tuning) {
    p->one_class = measure_one_class(p, nu, data->squared_norms, tuning);
    double excess = excess_of_costs(p->one_class);
    if (excess == 1) return;
    p->C /= excess;
    take_survey(p, workers, NULL, NULL);
    p->one_class = measure_one_class(p, nu * excess, data->squared_norms, tuning);
    p->one_class.is_capped = true;
}

static Problem problem_of(const passcode_task *task, const Data *data) {
    int64_t K = larger(task->n_classes, 1);
    bool has_penalty = isfinite(task->C);
    Problem p = {.X = with_bias(data->X, task->bias),
                 .n_rows = data->X.n_rows,
                 .n_weights = (data->X.n_features + (task->has_bias || task->fit_intercept)) * K,
                 .n_outputs = K,
                 .penalty = {has_penalty * task->l1_ratio, has_penalty * (1 - task->l1_ratio),
                             task->positive},
                 .y = task->y,
                 .sample_weight = task->sample_weight,
                 .C = has_penalty ? task->C : 1,
                 .loss = *any_loss_named(task->loss),
                 .q = data->squared_norms,
                 .has_free_intercept = task->fit_intercept};
    p.loss.epsilon = task->epsilon;
    return p;
}

const Loss *any_loss_named(const char *name) {
    return loss_named(name) ? loss_named(name) : class_loss_named(name);
}

bool pose_problem(Problem *p, const passcode_task *task, const Data *data, const Problem *sibling,
                  Workers *workers, Arena *arena, const ModelTuning *tuning) {
    Failure *failure = arena->failure;
    *p = problem_of(task, data);
    double *q = NULL;
    if (sibling && !task->fit_intercept && sibling->X.bias == task->bias)
        p->q = sibling->q;
    else if (task->bias != 0 || task->fit_intercept)
        p->q = q = reserve(arena, data->X.n_rows, sizeof *q);
    bool has_two_sides = !p->loss.multiclass && !p->loss.one_class;
    if (task->fit_intercept) {
        p->X = with_bias(data->X, choose_bias(p, data->squared_norms, tuning));
        if (has_two_sides) p->cold_intercept = guess_intercept(p, NULL);
    }
    if (!prepare_survey(p, arena)) return false;
    bool valid = take_survey(p, workers, data->squared_norms, q);
    if (failure->error) return false;
    if (!valid) return refuse_first(failure, fault_beside_row, p);
    if (task->fit_intercept && p->loss.classifies && has_two_sides &&
        !(weighs_label(p, 1) && weighs_label(p, -1)))
        return fail(failure, PASSCODE_BAD_DATA,
                    "fit_intercept needs both labels to have some weight");
    if (p->loss.one_class && !(0 < p->sizes.cost && p->sizes.cost < INFINITY))
        return fail(failure, PASSCODE_BAD_DATA,
                    "one_class loss needs a total cost above 0 that is finite");
    if (p->loss.one_class) pose_one_class(p, task->nu, data, workers, tuning);
    p->is_tall = is_tall(p->n_movable, (double)(p->n_weights / p->n_outputs), tuning);
    if (!isfinite(p->cold_loss))
        return fail(failure, PASSCODE_BAD_DATA, "the loss at w = 0 overflows: scale down y or C");
    return !failure->error;
}

typedef struct {
    const Problem *problem;
    int64_t stride;
} Sample;

static void columns_task(const void *context, const Worker *worker, Range rows) {
    const Sample *sample = context;
    double costs[MOST_BLOCK_ROWS];
    Selection weighted;
    for (int64_t i = rows.begin; i < rows.end; i++)
        costs[i - rows.begin] = (double)sample->stride * cost_of(sample->problem, i);
    select_rows(rows, costs, &weighted);
    add_normal_diagonal(&sample->problem->X, &weighted, worker->scratch);
}

const double *column_squares(const Solve *s, int64_t stride) {
    return sum_vectors(s->workers, stride, columns_task, &(Sample){s->problem, stride});
}

Problem without_penalty(const Solve *s) {
    Problem p = *s->problem;
    p.C = 1, p.penalty = (Penalty){0};
    take_survey(&p, s->workers, NULL, NULL);
    return p;
}

/* Softmax spreads its probability over all the classes, and Crammer-Singer over the others. */
static void settle_zero_row(const Problem *p, int64_t i, double *alpha) {
    const int64_t K = p->n_outputs;
    if (!p->loss.multiclass) {
        *alpha = loss_response(p->loss, 0, target_of(p, i), cost_of(p, i));
        return;
    }
    for (int64_t k = 0; k < K; k++) alpha[k] = -cost_of(p, i) / (double)(K - !p->loss.smooth);
    tidy_duals(p, i, alpha, 1, alpha);
}

/* Says whether there were any. */
static bool settle_zero_rows(const Solve *s, Range rows) {
    const Problem *p = s->problem;
    bool any = false;
    for (int64_t i = rows.begin; i < rows.end; i++)
        if (p->q[i] == 0) {
            settle_zero_row(p, i, s->iterate.alpha + i * p->n_outputs);
            any = true;
        }
    return any;
}

typedef struct {
    RowSums rows;
    double hidden; /* above 0 if these sums miss something, such as a norm that has underflowed */
} ColdSums;

static void cold_task(const void *solve, const Worker *worker, Range rows) {
    const Solve *s = solve;
    const int64_t K = s->problem->n_outputs;
    clear(s->iterate.alpha + rows.begin * K, length_of(rows) * K);
    if (!settle_zero_rows(s, rows)) return;
    ColdSums *sums = worker->sums;
    if (s->problem->loss.multiclass) {
        sums->hidden++;
        return;
    }
    Block block;
    double z[MOST_BLOCK_ROWS];
    describe_rows(s->problem, rows, &block);
    find_cold_margins(s->problem, rows, z);
    add_row_sums(&block, z, s->iterate.alpha + rows.begin, 1, &sums->rows);
    for (int64_t i = rows.begin; i < rows.end; i++)
        if (s->problem->q[i] == 0) sums->hidden += absolute_sum(&s->problem->X, i);
}

static ColdSums sum_cold_rows(const Solve *s) {
    ColdSums sums;
    over_rows(s->workers, cold_task, s);
    take_sums(s->workers, &sums);
    sums.rows.losses = s->problem->cold_loss;
    return sums;
}

void clear_alpha(const Solve *s) { sum_cold_rows(s); }

static void clear_intercepts(const Solve *s) {
    const Problem *p = s->problem;
    const double *cold = p->loss.multiclass ? p->classes.cold_intercepts : &p->cold_intercept;
    copy(s->iterate.w + n_penalised(p), cold, p->n_weights - n_penalised(p));
}

void clear_weights(const Solve *s) {
    set_weights(s->workers, s->iterate.w, NULL);
    clear_intercepts(s);
}

typedef struct {
    const Solve *solve;
    const double *w0;
} Guess;

/* From w0, or else from w-bar in the iterate. */
static void weights_task(const void *context, const Worker *worker, Range slice) {
    (void)worker;
    const Guess guess = *(const Guess *)context;
    const Penalty penalty = guess.solve->problem->penalty;
    double *w = guess.solve->iterate.w;
    for (int64_t j = slice.begin; j < slice.end; j++) {
        double given =
            guess.w0 ? guess.w0[j] : (w[j] - clip(w[j], -penalty.l1, penalty.l1)) / penalty.l2;
        w[j] = isfinite(given) && (given > 0 || !penalty.positive) ? given : 0;
    }
}

/* Says whether w0 has them. */
static bool take_intercepts(const Solve *s, const double *w0) {
    const Problem *p = s->problem;
    for (int64_t j = n_penalised(p); j < p->n_weights; j++)
        if (!w0 || !isfinite(s->iterate.w[j] = w0[j] / p->X.bias)) return false;
    return true;
}

void start_from_alpha(const Solve *s, const double *w0) {
    const Problem *p = s->problem;
    balance_alpha(s, s->iterate.alpha);
    if (is_plain(p->penalty) || !w0) imply_weights(s);
    if (!is_plain(p->penalty))
        over_slices(s->workers, n_penalised(p), weights_task, &(Guess){s, w0});
    if (take_intercepts(s, w0)) return;
    if (p->loss.multiclass)
        clear_intercepts(s);
    else
        s->iterate.w[p->X.n_features] = guess_intercept(p, s->iterate.w);
}

Certificate start_warm(const Solve *s, const double *w0) {
    const Problem *p = s->problem;
    start_from_alpha(s, w0);
    bool is_w_bar = is_plain(p->penalty) && !p->has_free_intercept && !p->loss.multiclass;
    return certify(s, s->iterate.w, is_w_bar ? s->iterate.w : NULL, NULL);
}

Certificate start_cold(const Solve *s) {
    clear_weights(s);
    ColdSums sums = sum_cold_rows(s);
    if (s->problem->loss.one_class) return start_warm(s, NULL); /* alpha = 0 is not feasible */
    set_vector(s->workers, s->certified_alpha, s->iterate.alpha, n_duals(s->problem));
    Certificate c = sums.hidden > 0 ? certify(s, s->iterate.w, NULL, NULL)
                                    : certificate_of(s, sums.rows, s->iterate.w, NULL);
    c.is_cold = true;
    return c;
}

/* Whether a row's entries cancel is left to the tidying that follows. */
static inline const char *fault_in_alpha(const void *solve, int64_t i) {
    const Problem *p = ((const Solve *)solve)->problem;
    const double *alpha = ((const Solve *)solve)->iterate.alpha + i * p->n_outputs;
    double C = p->one_class.is_capped && cost_of(p, i) > 0 ? INFINITY : cost_of(p, i);
    bool feasible = p->loss.multiclass || (isfinite(*alpha) && is_feasible(p->loss, *alpha, C));
    for (int64_t k = 0; p->loss.multiclass && k < p->n_outputs; k++)
        feasible &= k == label_of(p, i) ? 0 <= alpha[k] && alpha[k] <= C
                                        : -INFINITY < alpha[k] && alpha[k] <= 0;
    return feasible ? NULL : "alpha is outside the loss's dual domain";
}

static void alpha_task(const void *solve, const Worker *worker, Range rows) {
    int faults = 0;
    for (int64_t i = rows.begin; i < rows.end; i++) faults += fault_in_alpha(solve, i) != NULL;
    *(double *)worker->sums += faults;
    if (faults > 0) return;
    const Solve *s = solve;
    settle_zero_rows(s, rows);
    for (int64_t i = rows.begin; s->problem->one_class.is_capped && i < rows.end; i++)
        s->iterate.alpha[i] = at_most(s->iterate.alpha[i], cost_of(s->problem, i));
}

bool accept_alpha(const Solve *s) {
    double faults;
    over_rows(s->workers, alpha_task, s);
    take_sums(s->workers, &faults);
    return faults > 0 ? refuse_first(s->failure, fault_in_alpha, s) : !failed(s);
}
