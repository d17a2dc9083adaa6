/* Descent for a loss of K classes: each step is on a row's K duals at once.
 *
 * Steps are taken in batches, from the same weights. Each worker keeps a stripe of the features, so
 * none race, and dense rows go through the tiles of a matrix product. The steps of a batch get in
 * each other's way if its rows are alike, so that is measured, and sets its size. */
#include "centring.h"
#include "linalg/algebra.h"
#include "linalg/panels.h"
#include "model/classes.h"
#include "momentum.h"

typedef struct {
    Descent descent;
    const BlockTuning *tuning;
    int n_stripes;
    int64_t size, most_size, n_batches;
    int64_t ceiling; /* a size that had to be halved is not tried again in that sweep */
    double squared_move, squared_steps; /* of the batches measured: the first has the cross terms */
    Momentum momentum;
    bool is_pushing;   /* so the steps are momentum's, and need no margins */
    Centring centring; /* with free intercepts */

    /* Where w is short, the answer is its mean over the later part of a sweep, which is steadier.
     */
    double *average;
    int n_averaged;
    double rows_left, next_look; /* in the sweep */

    /* Each has K values for each row of a batch. */
    double *products; /* and for each stripe */
    double *changes, *work;
    RowList batch, written; /* whose steps are being taken, and whose have yet to reach w */
    uint32_t written_rows[PANEL_BLOCK];
    double *writes;
    struct {
        bool moved, stays;
        double squared_step;
    } outcomes[PANEL_BLOCK];
} Blocks;

static int64_t n_classes(const Blocks *b) { return b->descent.solve->problem->n_outputs; }

static double *products_of(const Blocks *b, int stripe, int64_t r) {
    return b->products + (stripe * PANEL_BLOCK + r) * n_classes(b);
}

/* The last batch's writes, and then this one's products. */
static void stripe_task(const void *context, const Worker *worker) {
    const Blocks *b = context;
    const Solve *s = b->descent.solve;
    const Rows *X = &s->problem->X;
    Stripe stripe = {worker->rank, b->n_stripes};
    if (stripe.number >= stripe.count) return;
    add_stripe(X, b->written, stripe, b->writes, n_classes(b), s->iterate.w);
    if (b->is_pushing) return;
    multiply_stripe(X, b->batch, stripe, s->iterate.w, n_classes(b),
                    products_of(b, stripe.number, 0));
}

static void find_row_margins(const Blocks *b, int64_t r, double *z) {
    const Solve *s = b->descent.solve;
    const Rows *X = &s->problem->X;
    int64_t K = n_classes(b);
    copy(z, products_of(b, 0, r), K);
    for (int t = 1; t < b->n_stripes; t++) X->vector->add(1, products_of(b, t, r), z, K);
    if (X->bias != 0) X->vector->add(X->bias, s->iterate.w + X->n_features * K, z, K);
    if (s->problem->has_free_intercept) complete_margins(&b->centring, b->batch.rows[r], z);
}

static void step_task(const void *context, const Worker *worker) {
    Blocks *b = (Blocks *)context;
    const Solve *s = b->descent.solve;
    const Problem *p = s->problem;
    if (worker->rank >= b->n_stripes) return;
    int64_t K = p->n_outputs;
    double *z = b->work + worker->rank * (STEP_VECTORS + 2) * K, *next = z + K;
    Range own = part_of(b->batch.count, worker->rank, b->n_stripes);
    for (int64_t r = own.begin; r < own.end; r++) {
        uint32_t i = b->batch.rows[r];
        double *alpha = s->iterate.alpha + i * K, *change = b->changes + r * K;
        double q = p->has_free_intercept ? centred_norm(&b->centring, i) : p->q[i];
        if (b->is_pushing)
            push_duals(&b->momentum, i, next);
        else {
            find_row_margins(b, r, z);
            step_classes(p, i, alpha, z, q, next, next + K);
        }
        for (int64_t k = 0; k < K; k++) change[k] = next[k] - alpha[k];
        copy(alpha, next, K);
        double squared = p->X.vector->dot(change, change, K);
        b->outcomes[r].moved = squared > 0;
        b->outcomes[r].squared_step = q * squared;
        b->outcomes[r].stays = squared > 0 || b->is_pushing || !b->descent.options.shrinking ||
                               !(class_slack(p, i, alpha, z) > b->descent.active.shrink_margin);
    }
}

static void run(Blocks *b, WorkerTask *task) {
    Workers *workers = b->descent.solve->workers;
    if (b->n_stripes > 1)
        on_workers(workers, task, b);
    else
        task(b, leader_of(workers));
}

/* Lists the steps that moved, and makes their writes to the bias feature's weights. */
static void gather_writes(Blocks *b, Part *part) {
    const Solve *s = b->descent.solve;
    const Problem *p = s->problem;
    int64_t K = p->n_outputs, count = 0;
    double *emptied = b->writes, *writes = b->writes = b->changes;
    b->changes = emptied;
    for (int64_t r = 0; r < b->batch.count; r++) {
        uint32_t i = b->batch.rows[r];
        if (b->outcomes[r].stays) part->rows[part->n_kept++] = i;
        if (!b->outcomes[r].moved) continue;
        part->tally = add_tallies(part->tally, (Tally){1, p->q[i] * b->outcomes[r].squared_step,
                                                       b->outcomes[r].squared_step, 0});
        if (count < r) copy(writes + count * K, writes + r * K, K);
        if (p->has_free_intercept)
            note_change(&b->centring, i, writes + count * K);
        else if (p->X.bias != 0)
            p->X.vector->add(p->X.bias, writes + count * K, s->iterate.w + p->X.n_features * K, K);
        b->written_rows[count++] = i;
    }
    b->written = (RowList){b->written_rows, count};
}

static void flush_writes(Blocks *b, RowList then) {
    b->batch = then;
    run(b, stripe_task);
    b->written.count = 0;
}

static double product_with_margins(const Blocks *b, int64_t r, const double *change) {
    find_row_margins(b, r, b->work);
    return best_vector_code()->dot(change, b->work, n_classes(b));
}

/* Threads pay only if each batch has enough work for them. */
static void resize(Blocks *b, int64_t size) {
    const Solve *s = b->descent.solve;
    b->size = size;
    b->squared_move = b->squared_steps = 0;
    double work =
        (double)(size * n_classes(b)) * (mean_row_length(s->problem) + b->tuning->step_values);
    b->n_stripes = (int)clip(work / b->tuning->least_work, 1, count_workers(s->workers));
}

/* The squared length of a batch's move in w is its changes times the change in their margins. */
static void step_and_measure(Blocks *b, Part *part) {
    const BlockTuning *tuning = b->tuning;
    int64_t K = n_classes(b);
    for (int64_t r = 0; r < b->batch.count; r++) {
        b->squared_move -= product_with_margins(b, r, b->changes + r * K);
        b->squared_steps += b->outcomes[r].squared_step;
    }
    gather_writes(b, part);
    flush_writes(b, b->written);
    for (int64_t r = 0; r < b->batch.count; r++)
        b->squared_move += product_with_margins(b, r, b->writes + r * K);
    if (b->squared_move > tuning->most_overlap * b->squared_steps)
        resize(b, b->ceiling = larger(b->size / 2, 1));
    else if (b->squared_move <= tuning->least_overlap * b->squared_steps && b->size < b->ceiling)
        resize(b, smaller(2 * b->size, b->ceiling));
    b->squared_move *= tuning->memory, b->squared_steps *= tuning->memory;
}

static void fold_into_average(Blocks *b) {
    const Solve *s = b->descent.solve;
    double share = 1.0 / ++b->n_averaged;
    flush_writes(b, (RowList){0});
    combine(s->workers, b->average, 1 - share, share < 1 ? b->average : s->iterate.w, share,
            s->iterate.w);
    if (s->problem->has_free_intercept) add_missing_part(&b->centring, share, b->average);
}

static void update(const void *context, Part *part, Range span) {
    Blocks *b = (Blocks *)context;
    if (b->average && b->rows_left <= b->next_look) {
        fold_into_average(b);
        b->next_look -= b->tuning->averaged_share * b->descent.solve->problem->n_movable /
                        b->tuning->averaged_states;
    }
    b->rows_left -= (double)length_of(span);
    while (span.begin < span.end) {
        int64_t left = length_of(span), count = left / ((left - 1) / b->size + 1);
        flush_writes(b, (RowList){part->rows + span.begin, count});
        run(b, step_task);
        span = (Range){span.begin + count, span.end};
        if (b->most_size > 1 && b->n_batches++ % count_of(b->tuning->batches_per_measure) == 0)
            step_and_measure(b, part);
        else
            gather_writes(b, part);
    }
}

static void update_pushed(const void *context, Part *part, Range span) {
    Blocks *b = (Blocks *)context;
    for (int64_t k = span.begin; k < span.end; k += b->most_size) {
        flush_writes(b, (RowList){part->rows + k, smaller(b->most_size, span.end - k)});
        run(b, step_task);
        gather_writes(b, part);
    }
}

static void push_blocks(Blocks *b) {
    ActiveSet *active = &b->descent.active;
    double n_moved = 0;
    begin_sweep(active);
    b->is_pushing = true;
    update_in_turns(active, update_pushed, b);
    b->is_pushing = false;
    for (int t = 0; t < active->n_parts; t++) n_moved += active->parts[t].tally.n_moved;
    end_push(&b->momentum, n_moved);
}

static void sweep(Descent *d) {
    Blocks *b = (Blocks *)d;
    const Problem *p = d->solve->problem;
    b->rows_left = next_sweep_epochs(&d->active) * p->n_movable;
    b->next_look = b->tuning->averaged_share * b->rows_left;
    b->n_averaged = 0;
    b->ceiling = smaller(2 * b->ceiling, b->most_size);
    if (p->has_free_intercept) move_intercepts(&b->centring, 1 - push_share(&b->momentum));
    if (ready_push(&b->momentum, p->q)) push_blocks(b);
    begin_sweep(&d->active);
    update_in_turns(&d->active, update, b);
    flush_writes(b, (RowList){0});
    if (p->has_free_intercept) complete_weights(&b->centring);
    if (b->average) fold_into_average(b);
    if (b->average) d->answer = b->average;
    tighten_shrinking(&d->active, end_sweep(&d->active), 0);
}

/* Momentum magnifies an overshoot that a batch's overlap, being a mean, does not show. */
static void conclude_blocks(Descent *d, Certificate c) {
    Blocks *b = (Blocks *)d;
    const passcode_progress before = d->solve->monitor->last;
    conclude_descent(d, c);
    if (has_started(&b->momentum) && is_setback(before, c)) {
        b->momentum.streak = 0;
        resize(b, b->most_size = larger(b->size / 4, 1));
    }
    consider_momentum(&b->momentum, d, before);
}

Descent *start_blocks(const Solve *s, DescentOptions options) {
    static const DescentCode code = {sweep, descend, conclude_blocks};
    const Problem *p = s->problem;
    const BlockTuning *tuning = &options.tuning->blocks;
    Blocks *b = new_descent(s, sizeof *b, &code, "block-descent",
                            plain_order(&options.tuning->order), options);
    if (!b) return NULL;
    Arena *arena = &b->descent.arena;
    int count = count_workers(s->workers);
    size_t row = (size_t)p->n_outputs * sizeof(double);
    b->tuning = tuning;
    b->momentum = (Momentum){&b->descent.active, .tuning = &options.tuning->momentum};
    bool is_sparse = p->X.storage & SPARSE;
    b->most_size =
        is_sparse && count == 1
            ? 1
            : smaller(count_of(is_sparse ? tuning->sparse_rows : tuning->dense_rows), PANEL_BLOCK);
    if (p->X.n_values > tuning->averaged_values * (double)p->X.n_features)
        b->average = reserve(arena, p->n_weights, sizeof(double));
    b->products = reserve(arena, count * PANEL_BLOCK, row);
    b->changes = reserve(arena, PANEL_BLOCK, row);
    b->writes = reserve(arena, PANEL_BLOCK, row);
    b->work = reserve(arena, count * (STEP_VECTORS + 2), row);
    if (p->has_free_intercept && !failed(s)) b->centring = start_centring(s, arena, tuning);
    b->ceiling = b->most_size;
    resize(b, 1);
    return started(&b->descent);
}
