#include "group.h"

#include "linalg/panels.h"
#include "model/intercept.h"
#include "model/start.h"

bool open_group(Group *g, const Solve *const solves[], int count) {
    const Solve *s = solves[0];
    int64_t length = s->problem->n_weights, workers = count_workers(s->workers);
    *g = (Group){.count = count,
                 .problem = s->problem,
                 .workers = s->workers,
                 .arena = empty_arena(s->failure),
                 .room = (count + 7) / 8 * 8};
    size_t line = (size_t)g->room * sizeof(double);
    double *w_bars = reserve(&g->arena, length, line);
    double *products = reserve(&g->arena, s->problem->n_rows, line);
    g->panel = reserve(&g->arena, length, line);
    g->sums = reserve(&g->arena, workers * length, line);
    g->products = reserve(&g->arena, workers * MOST_BLOCK_ROWS, line);
    g->row_sums = reserve(&g->arena, workers * g->room, sizeof(RowSums));
    for (int k = 0; k < count && !failed(s); k++)
        g->columns[k] =
            (Column){solves[k], .w_bar = w_bars + k * length,
                     .products = products + k * s->problem->n_rows, .shrink_margin = INFINITY};
    return !failed(s);
}

void close_group(Group *g) { release(g->arena); }

static void load_panel(const Group *g, const double *const weights[]) {
    const Problem *p = g->problem;
    for (int64_t j = 0; j < p->n_weights; j++)
        for (int k = 0; k < g->count; k++) g->panel[j * g->count + k] = weights[k][j];
    for (int k = 0; p->has_free_intercept && k < g->count; k++)
        g->panel[p->X.n_features * g->count + k] *= intercept_unit(g, k);
}

typedef struct {
    const Group *group;
    ColumnTask *task;
    bool multiplies; /* by the panel, to give the task its products */
    bool adds;       /* X' times what the task leaves in their place, to give w-bar */
} Pass;

/* Z has room for the products of these rows. */
static void pass_over(const Pass *pass, const Worker *worker, Range rows, double *Z, double *sum) {
    const Group *g = pass->group;
    const int64_t K = g->count, size = block_rows(g->workers);
    if (pass->multiplies) multiply_panel(&g->problem->X, rows, g->panel, K, Z);
    for (int64_t first = rows.begin; first < rows.end; first += size) {
        const int64_t length = smaller(size, rows.end - first);
        double *own = Z + (first - rows.begin) * K, z[MOST_BLOCK_ROWS];
        for (int k = 0; k < K; k++) {
            for (int64_t i = 0; pass->multiplies && i < length; i++) z[i] = own[i * K + k];
            pass->task(g, k, worker, (Range){first, first + length}, z);
            for (int64_t i = 0; pass->adds && i < length; i++) own[i * K + k] = z[i];
        }
    }
    if (pass->adds) add_to_panel(&g->problem->X, rows, Z, K, sum);
}

/* A block of long rows is too few for a matrix product, so several are multiplied at once. */
static void pass_task(const void *context, const Worker *worker) {
    const Pass *pass = context;
    const Group *g = pass->group;
    const int64_t n = g->problem->n_rows, size = block_rows(g->workers);
    const int64_t height = larger(PANEL_BLOCK / size, 1) * size;
    const Range own = part_of((n + size - 1) / size, worker->rank, count_workers(g->workers));
    const int64_t end = smaller(own.end * size, n), length = g->problem->n_weights * g->count;
    double *Z = g->products + worker->rank * MOST_BLOCK_ROWS * g->room;
    double *sum = g->sums + worker->rank * length;
    if (pass->adds) clear(sum, length);
    for (int64_t first = own.begin * size; first < end && !halted(worker); first += height)
        pass_over(pass, worker, (Range){first, smaller(first + height, end)}, Z, sum);
}

static void run_pass(Pass pass) {
    const Group *g = pass.group;
    const int64_t length = g->problem->n_weights, size = length * g->count;
    on_workers(g->workers, pass_task, &pass);
    if (!pass.adds) return;
    for (int t = 1; t < count_workers(g->workers); t++)
        best_vector_code()->add(1, g->sums + t * size, g->sums, size);
    for (int64_t j = 0; j < length; j++)
        for (int k = 0; k < g->count; k++) g->columns[k].w_bar[j] = g->sums[j * g->count + k];
}

void multiply_group(const Group *g, const double *const weights[], ColumnTask *task) {
    load_panel(g, weights);
    run_pass((Pass){g, task, .multiplies = true});
}

void sum_group(const Group *g, ColumnTask *task) { run_pass((Pass){g, task, .adds = true}); }

static void keep_products(const Group *g, int k, const Worker *worker, Range rows, double *z) {
    (void)worker;
    copy(g->columns[k].products + rows.begin, z, length_of(rows));
}

static void certify_task(const Group *g, int k, const Worker *worker, Range rows, double *z) {
    const Solve *s = g->columns[k].solve;
    const double *alpha = s->certified_alpha + rows.begin, *y = s->problem->y + rows.begin;
    const double *products = g->columns[k].products + rows.begin;
    Block block;
    describe_rows(s->problem, rows, &block);
    for (int i = 0; i < block.count; i++)
        z[i] = block.loss.classifies ? y[i] * products[i] : products[i];
    add_row_sums(&block, z, alpha, 1, &g->row_sums[worker->rank * g->room + k]);
    for (int i = 0; i < block.count; i++) z[i] = block.loss.classifies ? y[i] * alpha[i] : alpha[i];
}

static void keep_and_certify(const Group *g, int k, const Worker *worker, Range rows, double *z) {
    keep_products(g, k, worker, rows, z);
    certify_task(g, k, worker, rows, z);
}

static void load_answers(const Group *g) {
    const double *weights[MOST_COLUMNS];
    for (int k = 0; k < g->count; k++) weights[k] = g->columns[k].solve->iterate.w;
    load_panel(g, weights);
}

void find_products(const Group *g) {
    load_answers(g);
    run_pass((Pass){g, keep_products, .multiplies = true});
}

/* Sums are taken by block and then by worker, as `certificate_of` allows for. */
static void certify_by(Group *g, Pass pass) {
    int workers = count_workers(g->workers);
    for (int k = 0; k < g->count && g->problem->has_free_intercept; k++)
        balance_alpha(g->columns[k].solve, g->columns[k].solve->certified_alpha);
    memset(g->row_sums, 0, (size_t)(workers * g->room) * sizeof(RowSums));
    run_pass(pass);
    for (int k = 0; k < g->count; k++) {
        RowSums all = {0};
        for (int t = 0; t < workers; t++) {
            RowSums part = g->row_sums[t * g->room + k];
            all = (RowSums){all.losses + part.losses, all.conjugates + part.conjugates,
                            all.product + part.product, all.squares + part.squares, 0};
        }
        Column *column = g->columns + k;
        column->certificate =
            certificate_of(column->solve, all, column->solve->iterate.w, column->w_bar);
    }
}

void certify_group(Group *g) {
    load_answers(g);
    certify_by(g, (Pass){g, keep_and_certify, .multiplies = true, .adds = true});
}

void certify_products(Group *g) { certify_by(g, (Pass){g, certify_task, .adds = true}); }

static void start_column_cold(Column *column) {
    const Problem *p = column->solve->problem;
    column->certificate = start_cold(column->solve);
    clear(column->w_bar, p->n_weights);
    for (int64_t i = 0; i < p->n_rows; i++) column->products[i] = p->X.bias * p->cold_intercept;
}

void start_group_cold(Group *g) {
    for (int k = 0; k < g->count; k++) start_column_cold(&g->columns[k]);
}

void start_group_warm(Group *g, const double *const w0[]) {
    const int64_t last = g->problem->X.n_features;
    bool lacks_weights = false;
    for (int k = 0; k < g->count; k++) {
        const Solve *s = g->columns[k].solve;
        clear_weights(s);
        lacks_weights |= !w0[k];
        if (w0[k]) copy(s->iterate.w, w0[k], s->problem->n_weights);
        if (w0[k] && s->problem->has_free_intercept) s->iterate.w[last] /= s->problem->X.bias;
    }
    certify_group(g);
    for (int k = 0; k < g->count; k++) {
        const Solve *s = g->columns[k].solve;
        if (w0[k]) continue;
        copy(s->iterate.w, g->columns[k].w_bar, n_penalised(s->problem));
        if (s->problem->has_free_intercept)
            s->iterate.w[last] = guess_intercept(s->problem, s->iterate.w);
    }
    if (lacks_weights) certify_group(g);
    /* A start that is worse than none would be magnified. */
    for (Column *column = g->columns; column < g->columns + g->count; column++)
        if (!is_finite(column->certificate) || column->certificate.dual < 0)
            start_column_cold(column);
}

void judge_group(Group *g, const char *method, Reviewer reviewer) {
    int count = 0;
    for (Column *column = g->columns; column < g->columns + g->count; column++) {
        const Solve *s = column->solve;
        column->older = s->monitor->last;
        /* An overflow may be the method's fault, and need not end the solve. */
        bool sound = is_finite(column->certificate);
        if (sound) judge(s, column->certificate, 1);
        if (sound && !finished(s) &&
            (!reviewer.stays || reviewer.stays(reviewer.context, g, column)))
            g->columns[count++] = *column;
        else if (epochs_spent(s) > 0)
            end_stage(s, method);
    }
    g->count = count;
}
